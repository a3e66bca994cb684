"""What users say about their sensors: lists of ids, costs and groups."""

import csv
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.data.ids import match
from xai_prune.data.io import files, sites, vocabulary
from xai_prune.data.io.numerals import decimal_mark, read_numbers
from xai_prune.data.io.opening import reading
from xai_prune.data.io.table import Table, as_key, as_label
from xai_prune.data.io.text import decoding
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import listed

LAYERS = (".geojson", ".json", ".gpkg", ".shp")


def read_ids(given: Any, ids: Sequence[str], option: str, options: DataOptions) -> list[str]:
    """From a list, text with commas, or a file of ids. In the order of `ids`."""
    if is_file(given) and str(given) not in ids:
        names = _listed_in(Path(given), ids, options)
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


def _listed_in(path: Path, ids: Sequence[str], options: DataOptions) -> list[str]:
    """A column of ids under its name, an id on each line, or all ids on one line."""
    rows = [row for row in _rows(path, ids, options) if any(row)]
    for at, row in enumerate(rows):
        for column, cell in enumerate(row):
            if as_key(cell) in vocabulary.SENSOR and cell not in ids:
                return [cell for below in rows[at + 1 :] for cell in below[column : column + 1]]
    if len(rows) == 1:
        return rows[0]
    if (match([cell for row in rows for cell in row[1:] if cell], ids) >= 0).any():
        raise InputError(
            f"{path.name} has ids in several columns. Write one id on each line, or all on one "
            "line, or name their column 'sensor'."
        )
    return [row[0] for row in rows]


def _rows(path: Path, ids: Sequence[str], options: DataOptions) -> list[list[str]]:
    if files.format_of(path) in (*LAYERS, *files.PARQUET, *files.WORKBOOK):
        table = _read_table(path, options)
        columns = [_cells(table, column) for column in range(len(table.names))]
        return [table.names, *map(list, zip(*columns, strict=True))]
    with reading(path), decoding(path, options.encoding) as text:
        lines = [line.strip("\r\n") for line in text.lines()]
        separator = next((each for each in "\t;|" if each in "".join(lines)), ",")
        # An id may itself hold a comma.
        rows = ([x] if x in ids else next(csv.reader([x], delimiter=separator)) for x in lines)
        return [list(map(as_label, row)) for row in rows]


def _keyed_table(given: Any, noun: str, options: DataOptions) -> tuple[Table, int, int]:
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["sensor", noun])
    if isinstance(given, pd.DataFrame):
        table = Table.from_frame(given, f"The table of {noun}s")
    else:
        table = _read_table(Path(given).expanduser(), options)
    sensors, columns = table.named(vocabulary.SENSOR), table.named({noun, f"{noun}s"})
    if not sensors or not columns:
        raise InputError(f"{table.source} needs a header with the columns sensor and {noun}.")
    return table, sensors[0], columns[0]


def _read_table(path: Path, options: DataOptions) -> Table:
    if files.format_of(path) not in LAYERS:
        return files.read_table(path, options, "positions")
    frame = sites.read_geospatial(path)
    return Table.from_frame(frame.select_dtypes(exclude="geometry"), path.name)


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
