"""Which columns of a table hold sensor ids, variables and readings."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from xai_prune.data.io import details, filters, vocabulary
from xai_prune.data.io.clocks import in_zones
from xai_prune.data.io.hours import Hours, find_hours
from xai_prune.data.io.limits import check_size
from xai_prune.data.io.numerals import holds_words, is_word
from xai_prune.data.io.readings import Readings, Stamps
from xai_prune.data.io.series import read_series
from xai_prune.data.io.sites import position_columns
from xai_prune.data.io.table import Table, is_text
from xai_prune.data.io.time_columns import date_parts, index_columns, time_columns
from xai_prune.data.io.timestamps import is_date, read_stamps
from xai_prune.data.io.union import FILE_COLUMN
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed
from xai_prune.wording import listed

_HOUR_NAME = re.compile(r"(h|he|hr|hour|hora)[ _]?\d+|\d+:\d\d.*", re.IGNORECASE)


def to_readings(table: Table, options: DataOptions) -> Readings:
    """Read a wide table (a column per sensor) or a long one (a row per time and sensor)."""
    if sum(map(is_date, table.names)) > 2:
        raise InputError(
            f"{table.source} has times along its first row. Transpose it: rows must be times, "
            "and columns sensors."
        )
    options = replace(options, **table.stated)  # type: ignore[arg-type]
    table, filtered = filters.apply_where(table, options)
    columns = filters.unignored(table, options)
    if not len(table) or not columns:
        raise InputError(f"{table.source} has no rows of readings. Export it again.")
    chosen = _chosen(table, options)
    free = [n for n in columns if not any(n in each for each in chosen.values())]
    hours, indexes = find_hours(table, free, options), index_columns(table, free)
    time = time_columns(table, free, hours, options) or indexes[-1:]
    free = [n for n in free if n not in time]
    free = [n for n in free if n not in indexes or holds_words(table, n, options)]
    if not free and not chosen["value_column"]:
        raise InputError(
            f"{table.source} has no column of readings. Separate columns with commas, "
            "semicolons or tabs."
        )
    table = filters.without_empty_rows(table, time, free + chosen["value_column"])
    stamps = read_stamps(table, time, options) if time else None
    notes = [*table.notes, *(stamps.notes if stamps else ())]
    hours = _hours_to_read(table, hours, stamps, options, notes)
    if hours is not None:
        table = hours.masked(table, options)
        free = [n for n in free if n not in hours.columns + hours.flags]
    sensor = chosen["sensor_column"] or _sensor_column(
        table, free, filtered, stamps, options, notes
    )
    free = [n for n in free if n not in sensor]
    candidates = [n for n in free if n not in filtered]
    if stamps is None and (keys := sensor + chosen["variable_column"] + chosen["zone_column"]):
        raise InputError(
            f"{table.source} has labels in {table.title(keys[0])} but no times. Name their "
            "column with --time-column. A list of positions belongs after --coords."
        )
    if hours is not None:
        read = hours.columns
    elif sensor:
        read = chosen["value_column"] or _value_column(table, sensor, candidates, options, notes)
    else:
        read = _wide_columns(table, candidates, stamps, options, notes)
    readings = read_series(table, sensor, chosen["variable_column"], read, options)
    spare = table.select([n for n in free if n not in read])
    readings = replace(readings, spare=spare, stamps=stamps, notes=tuple(notes))
    readings.inferred["date_order"] = stamps and stamps.date_order
    readings = details.described(readings, options)
    if hours is not None:
        readings = hours.unpivot(readings, table.names[read[0]], options)
    for column in chosen["zone_column"]:
        readings = in_zones(readings, table, column)
    return readings


def _chosen(table: Table, options: DataOptions) -> dict[str, list[int]]:
    """The columns that options name."""
    if options.sensor_from_name and options.sensor_column:
        raise InputError("--sensor-from-name and --sensor-column both give the ids. Give one.")
    names = {
        "sensor_column": [FILE_COLUMN] if options.sensor_from_name else options.sensor_column,
        "value_column": options.value_column,
        "variable_column": [options.variable_column] if options.variable_column else [],
        "zone_column": [options.zone_column] if options.zone_column else [],
    }
    chosen = {option: table.find_each(each, option) for option, each in names.items()}
    if len(chosen["value_column"]) > 1 and options.variable_column:
        raise InputError("With --variable-column, the readings are in one --value-column.")
    if options.value_column and options.hours_across:
        raise InputError(
            "With --hours-across, the hours hold the readings. Leave out --value-column."
        )
    if options.valid_flag and not options.hours_across:
        raise InputError(
            "--valid-flag goes with --hours-across. For a column of flags, use --where."
        )
    return chosen


def _hours_to_read(
    table: Table, hours: Hours | None, stamps: Stamps | None, options: DataOptions, notes: list[str]
) -> Hours | None:
    if options.hours_across is not None:
        if hours is None or stamps is None or not stamps.are_days:
            raise InputError(
                f"{table.source}: --hours-across needs dates without a time of day, and columns "
                f"such as H01 to H24, or 00:00 to 23:30. It has: {listed(table.names)}."
            )
        return hours
    if hours is not None and stamps is not None and stamps.are_days and not options.value_column:
        advice = f"has a column for each hour, give {hours.advice(table)}."
        has_ids = table.named(vocabulary.SENSOR | vocabulary.PUBLISHERS_SENSOR)
        if has_ids or len(np.unique(stamps.clock)) <= len(table) / 2:
            raise InputError(
                f"{table.source} seems to have a row per sensor and day. If it {advice}"
            )
        if _HOUR_NAME.fullmatch(table.names[hours.columns[0]]):
            notes.append(f"Each column was read as a sensor. If the table {advice}")
    return None


def _sensor_column(
    table: Table,
    columns: list[int],
    filtered: list[int],
    stamps: Stamps | None,
    options: DataOptions,
    notes: list[str],
) -> list[int]:
    found = table.named(vocabulary.SENSOR, columns)
    if len(found) > 1 and options.name_column:
        found = [n for n in found if n not in table.matching(options.name_column)]
    is_long = bool(options.value_column or options.hours_across)
    if not found:
        repeats = stamps is not None and len(np.unique(stamps.clock)) <= len(table) * 0.75
        words = [
            n
            for n in columns
            if repeats and (is_long or not options.variable_column) and n not in filtered
            if n < table.index_columns or holds_words(table, n, options)
        ]
        found = table.named(vocabulary.PUBLISHERS_SENSOR, columns)
        # A lone column of words that tells as many sensors apart has precedence over their codes.
        counts = {len(table.labels(n)[0]) for n in words[:1] + found}
        if not found or (len(words) == len(counts) == 1 and not options.hours_across):
            notes += [
                f"The sensors' ids were read from {table.title(n)}."
                for n in words
                if n not in found
            ]
            found = words
    if len(found) > 1 or (is_long and not found):
        raise InputError(
            f"{table.source}: name the column of sensor ids with --sensor-column: "
            f"{listed(table.spell(found or columns), 30) or 'it has none'}. If each file is one "
            f"sensor, use {typed(sensor_from_name='{id}')}."
        )
    return found


def _value_column(
    table: Table, sensor: list[int], columns: list[int], options: DataOptions, notes: list[str]
) -> list[int]:
    others = position_columns(table)
    planar = table.named(vocabulary.EASTING | vocabulary.NORTHING, others)
    if planar and len(table.combinations(planar)[0]) > 2 * len(table.combinations(sensor)[0]):
        others = [n for n in others if n not in planar]  # an x and y that vary may be readings
    others += table.matching(options.name_column or "") + table.named(vocabulary.INSTRUMENT)
    found = [n for n in columns if n not in others] or columns
    if len(found) > 1:
        named = table.named(vocabulary.VALUE, found)
        found = [n for n in found if table.sample(n) and not holds_words(table, n, options)]
        found = sorted({*found, *named}, key=lambda n: (n not in named, n))
    if not columns:
        raise InputError(f"{table.source} has ids but no column of readings. Export it again.")
    if len(found) != 1:
        name = table.spell(sensor)[0]
        raise InputError(
            f"{table.source}: name the column of readings, or several, with --value-column: "
            f"{listed(table.spell(found or columns), 30)}. If each of these is a sensor, use "
            f"{typed(variable_column=name)} or {typed(ignore_columns=name)}."
        )
    if len(columns) > 1:
        left = listed(table.spell([n for n in columns if n not in found]))
        notes.append(f"Readings were taken from {table.title(found[0])}, and not from: {left}.")
    return found


def _wide_columns(
    table: Table, columns: list[int], stamps: Stamps | None, options: DataOptions, notes: list[str]
) -> list[int]:
    remarks = [n for n in columns if table.names[n] and _is_remark(table, n, options)]
    if remarks and table.has_header and len(columns) - len(remarks) > 1:
        columns = [n for n in columns if n not in remarks]
        notes.append(f"Left out for holding only words: {listed(table.spell(remarks))}.")
    if stamps is None and not any(table.names) and options.header is None:
        notes.append("The first row was read as readings. If it holds sensor ids, give --header.")
    check_size(table.source, len(table), len(columns))
    if not columns:
        raise InputError(f"{table.source} has no column of readings left. Check the options.")
    if not table.has_header:
        return columns
    odd = [n for n in columns if n < table.index_columns or not table.names[n]]
    if odd := sorted(
        {*odd, *table.named(vocabulary.NOT_SENSOR, columns), *date_parts(table, columns)}
    ):
        problem = "does not look like a sensor" if table.names[odd[0]] else "has values but no name"
        raise InputError(
            f"{table.source}: {table.title(odd[0])} {problem}. Write a sensor's id in the header "
            f"or, to leave it out, give {typed(ignore_columns=table.spell(odd))}."
        )
    if repeated := [name for name, count in Counter(table.spell(columns)).items() if count > 1]:
        raise InputError(
            f"{table.source}: the header repeats {listed(repeated)}. Give each sensor one column "
            "or, if the ids stand in the line above, leave this line out with --skip-rows."
        )
    return columns


def _is_remark(table: Table, column: int, options: DataOptions) -> bool:
    """Words without any digit. With one, the column may be a sensor with faulty cells."""
    cells = table.columns[column]
    if not is_text(cells) or not any(is_word(cell, options) for cell in table.sample(column, 5)):
        return False
    return not pc.any(pc.match_substring_regex(cells, r"\pN")).as_py()
