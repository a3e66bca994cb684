"""What users say about their sensors: lists of ids, costs and groups."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.data.ids import match
from xai_prune.data.io import files, sites, vocabulary
from xai_prune.data.io.numerals import decimal_mark, read_numbers
from xai_prune.data.io.table import Table, as_key, as_label
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import listed

LAYERS = (".geojson", ".json", ".gpkg", ".shp")


def read_ids(given: Any, ids: Sequence[str], option: str, options: DataOptions) -> list[str]:
    """From a list, text with commas, or a file with an id per row. In the order of `ids`."""
    if is_file(given) and str(given) not in ids:
        table = _read_table(Path(given), options)
        column = _column(table, vocabulary.SENSOR)
        # A bare list has no header, so its first line is an id too.
        names = [table.names[0], *_cells(table, 0)] if column is None else _cells(table, column)
    elif isinstance(given, str) and given not in ids:
        names = given.split(",")
    else:
        names = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        )
    labels = list(dict.fromkeys(filter(None, map(as_label, names))))
    places = match(labels, ids)
    if unknown := [label for label, place in zip(labels, places, strict=True) if place < 0]:
        raise InputError(
            f"{option}: '{listed(unknown)}' is neither a file nor among the data's sensors "
            f"({listed(ids, most=4)})."
        )
    if not labels:
        raise InputError(f"{option} names no sensor. Give ids such as {listed(ids[:2])}.")
    return [ids[place] for place in np.unique(places)]


def read_costs(given: Any, ids: Sequence[str], options: DataOptions) -> dict[str, float]:
    """A cost for every sensor, from a table with the columns sensor and cost, or a mapping."""
    table, sensors, column = _keyed_table(given, "cost", options)
    decimal = decimal_mark(table, [column], options)
    numbers = read_numbers(table, column, decimal, options, "Give costs as plain numbers.")
    for row in np.flatnonzero((numbers < 0) | np.isinf(numbers)):
        raise table.refusal(int(row), column, "a cost must be zero or more, and finite.")
    values = [None if np.isnan(number) else float(number) for number in numbers]
    costs = _by_sensor(table, sensors, values, ids)
    if lacking := [sensor for sensor in ids if sensor not in costs]:
        raise InputError(f"{table.source} has no cost for {listed(lacking)}. Give one, if only 0.")
    return costs


def read_groups(given: Any, ids: Sequence[str], options: DataOptions) -> dict[str, str]:
    """The group of some sensors, from a table with the columns sensor and group, or a mapping."""
    table, sensors, column = _keyed_table(given, "group", options)
    groups = _by_sensor(table, sensors, [name or None for name in _cells(table, column)], ids)
    if not groups:
        raise InputError(f"{table.source} has none of the sensors' ids ({listed(ids, most=3)}).")
    return groups


def is_file(given: Any) -> bool:
    # Unlike Path.is_file, this takes a list of ids that is too long to be a file's name.
    return isinstance(given, str | os.PathLike) and os.path.isfile(given)  # noqa: PTH113


def _keyed_table(given: Any, noun: str, options: DataOptions) -> tuple[Table, int, int]:
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["sensor", noun])
    if isinstance(given, pd.DataFrame):
        table = Table.from_frame(given, f"The table of {noun}s")
    else:
        table = _read_table(Path(given).expanduser(), options)
    sensors, column = _column(table, vocabulary.SENSOR), _column(table, {noun, f"{noun}s"})
    if sensors is None or column is None:
        raise InputError(f"{table.source} needs a header with the columns sensor and {noun}.")
    return table, sensors, column


def _read_table(path: Path, options: DataOptions) -> Table:
    if files.format_of(path) not in LAYERS:
        return files.read_table(path, options, "positions")
    frame = sites.read_geospatial(path)
    return Table.from_frame(frame.select_dtypes(exclude="geometry"), path.name)


def _column(table: Table, names: set[str]) -> int | None:
    return next((n for n, name in enumerate(table.names) if as_key(name) in names), None)


def _cells(table: Table, column: int) -> list[str]:
    labels, codes = table.labels(column)
    return [labels[code] for code in codes]


def _by_sensor(table: Table, column: int, values: list[Any], ids: Sequence[str]) -> dict[str, Any]:
    """Rows of other sensors, and rows without a value, are left out."""
    found: dict[str, Any] = {}
    for row, (place, value) in enumerate(
        zip(match(_cells(table, column), ids), values, strict=True)
    ):
        if place >= 0 and value is not None and found.setdefault(ids[place], value) != value:
            raise table.refusal(row, column, f"'{ids[place]}' has another value above. Keep one.")
    return {sensor: found[sensor] for sensor in ids if sensor in found}
