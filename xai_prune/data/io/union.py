"""Several files as one table: a file per period, or per station."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from xai_prune.data.io import files
from xai_prune.data.io.limits import check_memory
from xai_prune.data.io.table import Table, as_label
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import listed

FILE_COLUMN = "sensor in the file's name"


def read_tables(paths: Sequence[Path], source: str, options: DataOptions) -> Table:
    """Columns are matched by name. One that a file lacks is empty there."""
    tables = [
        _labelled(files.read_table(path, options, "readings"), path, options) for path in paths
    ]
    first = tables[0]
    if len(tables) == 1:
        return replace(first, source=source)
    for table in tables:
        is_alike = table.has_header or len(table.names) == len(first.names)
        if table.pairs or table.has_header != first.has_header or not is_alike:
            raise InputError(
                f"{first.source} and {table.source} have different layouts. Give only files of "
                "readings, each with one row of column names."
            )
        for name, unit in table.units.items():
            if first.units.get(name, unit) != unit:
                raise InputError(
                    f"'{name}' is in {first.units[name]} in {first.source}, but in {unit} in "
                    f"{table.source}. Convert the files to one unit."
                )
    spellings: dict[str, str] = {}
    keyed = [dict(zip(_keys(table, spellings), table.columns, strict=True)) for table in tables]
    keys = list(dict.fromkeys(key for columns in keyed for key in columns))
    sizes = [len(table) for table in tables]
    check_memory(source, 8 * sum(sizes) * len(keys))
    columns = [_stacked([each.get(key) for each in keyed], sizes) for key in keys]
    starts, places = np.cumsum([0, *sizes]), [(table.source, table.place) for table in tables]

    def place(row: int) -> str:
        at = int(np.searchsorted(starts, row, side="right")) - 1
        return f"{places[at][0]}, {places[at][1](int(row - starts[at]))}"

    partial = [key[0] for key in keys if key[0] and not all(key in each for each in keyed)]
    return replace(
        first,
        source=source,
        names=[name for name, _ in keys],
        columns=columns,
        place=place,
        separator=";" if any(table.separator == ";" for table in tables) else first.separator,
        notes=(f"Not every file has these columns: {listed(partial)}.",) if partial else (),
    )


def _labelled(table: Table, path: Path, options: DataOptions) -> Table:
    """With the sensor that the file's name gives, and one name for what a pattern stands for."""
    patterns = [each for each in options.value_column if "*" in each]
    found = {table.find(each, "value_column"): each for each in patterns}
    names, columns = [found.get(n, name) for n, name in enumerate(table.names)], table.columns
    if options.sensor_from_name is not None:
        pattern = re.escape(options.sensor_from_name).replace(r"\*", ".*")
        sensor = re.fullmatch(pattern.replace(r"\{id\}", "(.+?)"), files.stem_of(path))
        if sensor is None or not sensor.groups():
            raise InputError(
                f"'{files.stem_of(path)}' does not fit --sensor-from-name. Write a file's name "
                "without its extension, with {id} for the id and * for any other text."
            )
        ids = pa.repeat(as_label(sensor[1]), len(table))
        names, columns = [*names, FILE_COLUMN], [*columns, pa.chunked_array([ids])]
    stated = table.stated | ({"value_column": options.value_column} if patterns else {})
    return replace(table, names=names, columns=columns, stated=stated)


def _keys(table: Table, spellings: dict[str, str]) -> list[tuple[str, int]]:
    """Names in the letter case of earlier files. Those that repeat are matched in order."""
    cases = Counter(name.casefold() for name in set(table.names))
    seen: Counter[str] = Counter()
    keys = []
    for name in table.names:
        if cases[name.casefold()] == 1:
            name = spellings.setdefault(name.casefold(), name)
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def _stacked(parts: list[pa.ChunkedArray | None], sizes: list[int]) -> pa.ChunkedArray:
    kinds = {part.type for part in parts if part is not None}
    kind = kinds.pop() if len(kinds) == 1 else pa.string()
    filled = [
        [pa.nulls(size, kind)] if part is None else part.cast(kind).chunks
        for part, size in zip(parts, sizes, strict=True)
    ]
    return pa.chunked_array([chunk for chunks in filled for chunk in chunks], kind)
