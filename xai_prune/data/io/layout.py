"""Which columns of a table hold times, sensor ids and readings."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from xai_prune.data.io import vocabulary
from xai_prune.data.io.limits import check_size
from xai_prune.data.io.numerals import holds_words, is_word, read_values
from xai_prune.data.io.readings import Readings, Stamps, numbered
from xai_prune.data.io.table import Table, as_key, is_text
from xai_prune.data.io.timestamps import is_clock, is_date, read_stamps
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import listed


def to_readings(table: Table, options: DataOptions) -> Readings:
    """Read a wide table (a column per sensor) or a long one (a row per time and sensor)."""
    if sum(map(is_date, table.names)) > 2:
        raise InputError(
            f"{table.source} has times along its first row. Transpose it: rows must be times, "
            "and columns sensors."
        )
    ignored = {table.find(name, "--ignore-columns") for name in options.ignore_columns}
    columns = [n for n in range(len(table.names)) if n not in ignored]
    columns = [n for n in columns if not _is_padding(table, n)]
    if not len(table) or not columns:
        raise InputError(f"{table.source} has no rows of readings. Export it again.")
    indexes = [n for n in columns if _is_index(table, n, options)]
    time = _time_columns(table, columns, options) or indexes[-1:]
    rest = [n for n in columns if n not in time]
    rest = [n for n in rest if n not in indexes or holds_words(table, n, options)]
    if not rest:
        raise InputError(
            f"{table.source} has no column of readings. Separate columns with commas, "
            "semicolons or tabs."
        )
    table = _without_empty_rows(table, time, rest)
    stamps = read_stamps(table, time, options) if time else None
    sensor = _sensor_column(table, rest, stamps, options)
    if sensor is None:
        return _from_wide(table, rest, stamps, options)
    if stamps is None:
        raise InputError(
            f"{table.source} has sensor ids in {table.title(sensor)} but no times. Name their "
            "column with --time-column. A list of positions belongs after --coords."
        )
    return _from_long(table, sensor, [n for n in rest if n != sensor], stamps, options)


def _is_padding(table: Table, column: int) -> bool:
    """An empty column without a name, as a separator at the end of each line leaves."""
    if not table.is_unnamed(column) or table.sample(column):
        return False
    is_last = column == len(table.names) - 1
    return (table.has_header or is_last) and not table.is_filled(column).any()


def _is_index(table: Table, column: int, options: DataOptions) -> bool:
    if column < table.index_columns:
        return table.index_columns == 1 and as_key(table.names[column]) not in vocabulary.SENSOR
    if not table.has_header:
        return False
    if table.is_unnamed(column):
        return all(map(table.is_unnamed, range(column)))
    if as_key(table.names[column]) not in vocabulary.ROW_NUMBER:
        return False
    # These names also occur for sensors, so the column has to count the rows.
    numbers = [label for label in table.labels(column)[0] if label]
    return len(numbers) == table.is_filled(column).sum() and all(map(str.isdecimal, numbers))


def _time_columns(table: Table, columns: list[int], options: DataOptions) -> list[int]:
    """One column, a column of dates and one of clock times, or none."""
    samples = {n: table.sample(n, size=5) for n in columns}
    clocks = [n for n in columns if any(map(is_clock, samples[n]))]
    if options.time_column is not None:
        found = [table.find(options.time_column, "--time-column")]
    else:
        named = [n for n in columns if as_key(table.names[n]) in vocabulary.TIME]
        found = [n for n in columns if any(map(is_date, samples[n]))]
        found = found or [n for n in named if n not in clocks]
    if len(found) > 1:
        raise InputError(
            f"{table.source} has times in more than one column "
            f"({listed(table.names[n] for n in found)}). Choose with --time-column."
        )
    if clocks and not found:
        problem = "there is a time of day but no date. Write times as 2024-01-31 06:00."
        raise table.refusal(0, clocks[0], problem)
    dates = [text.removesuffix(" 00:00:00") for n in found for text in table.sample(n)]
    lacks_clock = len(clocks) == 1 and not any(":" in text for text in dates)
    return found + clocks if lacks_clock else found


def _without_empty_rows(table: Table, time: list[int], rest: list[int]) -> Table:
    """Without times, an empty row between others still stands for a time step."""
    kept = np.ones(len(table), bool)
    for column in time:
        kept &= table.is_filled(column)
    if not time:
        for column in rest:
            kept &= ~table.is_filled(column)
        kept = ~np.logical_and.accumulate(kept[::-1])[::-1]
    elif not kept.all():
        timeless = table.take(np.flatnonzero(~kept))
        filled = np.any([timeless.is_filled(column) for column in rest], axis=0)
        if filled.any():
            problem = "the row has no time. Fill it in, or delete the row."
            raise timeless.refusal(int(filled.argmax()), time[0], problem)
    if not kept.any():
        raise InputError(f"{table.source} has no rows of readings. Export it again.")
    return table if kept.all() else table.take(np.flatnonzero(kept))


def _sensor_column(
    table: Table, columns: list[int], stamps: Stamps | None, options: DataOptions
) -> int | None:
    if options.sensor_column is not None:
        return table.find(options.sensor_column, "--sensor-column")
    found = [n for n in columns if as_key(table.names[n]) in vocabulary.SENSOR]
    if not found and stamps is not None and len(np.unique(stamps.clock)) <= len(table) * 0.75:
        found = [n for n in columns if n < table.index_columns or holds_words(table, n, options)]
    if len(found) > 1 or (options.value_column is not None and not found):
        raise InputError(
            f"{table.source}: name the column of sensor ids with --sensor-column: "
            f"{listed(table.names[n] for n in found or columns)}."
        )
    return found[0] if found else None


def _from_wide(
    table: Table, columns: list[int], stamps: Stamps | None, options: DataOptions
) -> Readings:
    notes = []
    remarks = [n for n in columns if table.names[n] and _is_remark(table, n, options)]
    if remarks and table.has_header and len(columns) - len(remarks) > 1:
        columns = [n for n in columns if n not in remarks]
        notes.append(f"Left out for holding only words: {listed(table.names[n] for n in remarks)}.")
    if stamps is None and not any(table.names) and options.header is None:
        notes.append("The first row was read as readings. If it holds sensor ids, give --header.")
    check_size(table.source, len(table), len(columns))
    ids = tuple(table.names[n] for n in columns) if table.has_header else numbered(len(columns))
    for column, name in zip(columns, ids, strict=True):
        if not name:
            raise InputError(
                f"{table.source}: {table.title(column)} has values but no name. Write the "
                f"sensor's id in the header, or give --ignore-columns {column + 1}."
            )
        if as_key(name) in vocabulary.NOT_SENSOR or column < table.index_columns:
            raise InputError(
                f"{table.source}: {table.title(column)} does not look like a sensor. Keep times "
                "in one column, and leave this one out with --ignore-columns or rename it."
            )
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"{table.source}: the header repeats {listed(repeated)}. Give each sensor one column."
        )
    values = read_values(table, columns, options)
    return Readings(
        table.source, ids, values, table.place, stamps, has_ids=table.has_header, notes=tuple(notes)
    )


def _is_remark(table: Table, column: int, options: DataOptions) -> bool:
    """Words without any digit. With one, the column may be a sensor with faulty cells."""
    cells = table.columns[column]
    if not is_text(cells) or not any(is_word(cell, options) for cell in table.sample(column, 5)):
        return False
    return not pc.any(pc.match_substring_regex(cells, r"\pN")).as_py()


def _from_long(
    table: Table, sensor: int, columns: list[int], stamps: Stamps, options: DataOptions
) -> Readings:
    labels, codes = table.labels(sensor)
    if "" in labels:
        row = int(np.argmax(codes == labels.index("")))
        raise table.refusal(row, sensor, "the row has no sensor id. Fill it in, or delete the row.")
    check_size(table.source, 1, len(labels))
    # Sorted, so that the order of the rows changes nothing; numbers go by value.
    ids = sorted(labels, key=lambda label: (label.zfill(30) if label.isdecimal() else label, label))
    rank = {label: n for n, label in enumerate(ids)}
    sensors = np.array([rank[label] for label in labels])[codes]
    values = read_values(table, [_value_column(table, columns, options)], options)
    return Readings(table.source, tuple(ids), values, table.place, stamps, sensors)


def _value_column(table: Table, columns: list[int], options: DataOptions) -> int:
    if options.value_column is not None:
        return table.find(options.value_column, "--value-column")
    found = [n for n in columns if as_key(table.names[n]) not in vocabulary.POSITION]
    if len(found) > 1:
        found = [n for n in found if table.sample(n) and not holds_words(table, n, options)]
    if len(found) != 1:
        raise InputError(
            f"{table.source}: name the column of readings with --value-column: "
            f"{listed(table.names[n] for n in found or range(len(table.names)))}. If each column "
            "is a sensor, leave out the column of ids with --ignore-columns."
        )
    return found[0]
