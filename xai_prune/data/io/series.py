"""The values of a table's chosen columns, and the sensor and variable that each belongs to."""

import numpy as np

from xai_prune.data.io.limits import check_size
from xai_prune.data.io.numerals import decimal_mark
from xai_prune.data.io.readings import Indices, Readings, numbered
from xai_prune.data.io.table import Table
from xai_prune.data.io.values import read_values
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed


def read_series(
    table: Table,
    sensor: list[int],
    variable: list[int],
    read: list[int],
    options: DataOptions,
) -> Readings:
    """A record for each row. Without a column of ids, each column that is `read` is a sensor."""
    names = tuple(table.spell(read))
    variables, offsets = (names if sensor and not options.hours_across else ("",)), None
    if variable:
        variables, offsets = _sorted_labels(table, variable, "variable")
    if sensor:
        ids, sensors = _sorted_labels(table, sensor, "sensor id")
        offsets = sensors * len(variables) + (0 if offsets is None else offsets)
    elif table.pairs:
        ids, variables = table.pairs
        if variable or len(read) != len(ids) * len(variables):
            raise InputError(f"{table.source} needs numbers in the column of each variable.")
    else:
        ids = names if table.has_header else numbered(len(read))
    check_size(table.source, 1, len(ids), len(variables))
    decimal = options.decimal or decimal_mark(table, read, options)
    return Readings(
        table,
        ids,
        read_values(table, read, decimal, options, offsets),
        np.arange(len(table)),
        offsets=offsets,
        stride=len(variables) if variable and not sensor else 1,
        variables=variables,
        has_ids=table.has_header or bool(sensor),
        units=tuple(
            table.units.get(name, "") for name in (names * len(variables))[: len(variables)]
        ),
        inferred={
            "decimal": decimal,
            "separator": table.separator,
            "sensor_column": [] if options.sensor_from_name else table.spell(sensor),
            "variable_column": "".join(table.spell(variable)),
            "value_column": list(names) if sensor and not options.hours_across else [],
        },
    )


def _sorted_labels(table: Table, columns: list[int], noun: str) -> tuple[tuple[str, ...], Indices]:
    """Sorted, so that the order of the rows changes nothing; numbers go by value."""
    parts, codes = table.combinations(columns)
    for code, cells in enumerate(parts):
        if not all(cells):
            column = columns[cells.index("")]
            advice = typed(where=f"{table.spell([column])[0]}!=")
            problem = (
                f"the row has no {noun}. Fill it in or, to leave such rows out, give {advice}."
            )
            raise table.refusal(int(np.argmax(codes == code)), column, problem)
    labels = ["-".join(cells) for cells in parts]
    ordered = sorted(set(labels), key=lambda x: (x.zfill(30) if x.isdecimal() else x, x))
    rank = {label: n for n, label in enumerate(ordered)}
    return tuple(ordered), np.array([rank[label] for label in labels])[codes]
