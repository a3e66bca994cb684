"""What the columns that are not read say of the readings: units, names, positions and flags."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from xai_prune.data.io import vocabulary
from xai_prune.data.io.filters import split_condition
from xai_prune.data.io.readings import Indices, Readings
from xai_prune.data.io.sites import position_columns
from xai_prune.data.io.table import Table
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed
from xai_prune.wording import listed


def described(readings: Readings, options: DataOptions) -> Readings:
    """For readings that still have one record per row of their table."""
    table, series = readings.spare, readings.offsets
    if series is None or readings.stride > 1:
        return readings
    for column in table.named(vocabulary.ZONE):
        if len(zones := _filled(table, column)) > 1:
            name = table.names[column]
            raise InputError(
                f"{table.source} has times in several zones ({listed(zones)}). Give "
                f"{typed(zone_column=name)} or, for one clock, {typed(ignore_columns=name)}."
            )
    for column in table.named(vocabulary.VARIABLE) + table.named(vocabulary.UNIT):
        readings = _of_one_kind(readings, series, column, options)
    filtered = [table.matching(split_condition(each)[0]) for each in options.where]
    for column in table.named(vocabulary.FLAG):
        if [column] not in filtered and len(flags := table.labels(column)[0]) > 1:
            readings = readings.noting(
                f"Rows were read whatever their '{table.names[column]}' "
                f"({listed(map(repr, flags))}). To keep only some, give --where."
            )
    sensors, wanted = series // len(readings.variables), options.name_column
    names = table.matching(wanted) if wanted else table.named(vocabulary.NAME)
    return replace(
        readings,
        names=_label_of_each(table, names[0], sensors, len(readings.ids)) if names else (),
        sites=_sites(table, readings.ids, sensors),
    )


def _of_one_kind(
    readings: Readings, series: Indices, column: int, options: DataOptions
) -> Readings:
    """Check that a column of quantities or units has one for each variable."""
    table, variables = readings.spare, series % len(readings.variables)
    if not _pairs(table, column, variables)["owner"].duplicated().any():
        if column in table.named(vocabulary.UNIT) and not options.value_column[1:]:
            units = _label_of_each(table, column, variables, len(readings.variables))
            return replace(readings, units=units)
        return readings
    name, kinds = table.names[column], _filled(table, column)
    problem = f"{table.title(column)} holds {listed(kinds, 20)}"
    advice = f"{typed(where=f'{name}={kinds[0]}')} for the first, and so on"
    if not options.variable_column and not options.value_column[1:]:
        advice += f", or {typed(variable_column=name)} for each as a variable"
    if _pairs(table, column, series)["owner"].duplicated().any():
        raise InputError(
            f"{table.source}: {problem}, also for one sensor. Give {advice}; if they all mean "
            f"the same, {typed(ignore_columns=name)}."
        )
    return readings.noting(f"Sensors may measure different things: {problem}. Use {advice}.")


def _filled(table: Table, column: int) -> list[str]:
    return [label for label in table.labels(column)[0] if label]


def _pairs(table: Table, column: int, owners: Indices) -> pd.DataFrame:
    """The distinct labels that each owner has in a column."""
    labels, codes = table.labels(column)
    owner, code = np.divmod(pd.unique(owners * len(labels) + codes), len(labels))
    pairs = pd.DataFrame({"owner": owner, "label": np.array(labels, object)[code]})
    return pairs[pairs["label"] != ""]


def _label_of_each(table: Table, column: int, owners: Indices, count: int) -> tuple[str, ...]:
    labels = _pairs(table, column, owners).groupby("owner")["label"].first()
    return tuple(labels.reindex(range(count), fill_value=""))


def _sites(table: Table, ids: tuple[str, ...], sensors: Indices) -> Table | None:
    """A row for each position of each sensor."""
    if not (axes := position_columns(table)):
        return None
    points, codes = table.combinations(axes)
    rows = np.flatnonzero(~pd.Index(sensors * len(points) + codes).duplicated())
    sites = table.select(axes).take(rows)
    labels = pa.chunked_array([pa.array(ids).take(sensors[rows])])
    return replace(sites, names=["sensor", *sites.names], columns=[labels, *sites.columns])
