"""Which columns of a table hold its times."""

import numpy as np

from xai_prune.data.io import vocabulary
from xai_prune.data.io.hours import Hours
from xai_prune.data.io.table import Table, as_key
from xai_prune.data.io.timestamps import MIDNIGHT, is_clock, is_compact, is_date
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed
from xai_prune.wording import listed

_DATE_PARTS = (vocabulary.YEAR, vocabulary.MONTH, vocabulary.DAY)
_CLOCK_PARTS = (vocabulary.HOUR, vocabulary.MINUTE)


def time_columns(
    table: Table, columns: list[int], hours: Hours | None, options: DataOptions
) -> list[int]:
    """The time or its parts, from the largest to the smallest. Empty if there is none."""
    found = table.find_each(options.time_column, "time_column")
    if len(found) > 1:
        return (date_parts(table, found[:3]) or found[:3]) + found[3:]
    samples = {n: table.sample(n, size=5) for n in columns}
    clocks = [n for n in columns if any(map(is_clock, samples[n])) and n not in found]
    found = found or [n for n in columns if any(map(is_date, samples[n]))]
    if not found and (date := date_parts(table, columns)):
        rest = [n for n in columns if n not in date]
        parts = date + (_parts(table, rest, _CLOCK_PARTS) or clocks[:1])
        across = hours and len(parts) == 3 and not options.hours_across
        raise _in_parts(table, parts, f" {hours.advice(table)}" if hours and across else "")
    found = found or [n for n in table.named(vocabulary.TIME, columns) if n not in clocks]
    if not found and (packed := [n for n in columns if table.names[n] and _is_packed(table, n)]):
        has_clock = len(table.sample(packed[0])[0]) > len("20240131")
        parts = packed[:1] + ([] if has_clock else _parts(table, columns, _CLOCK_PARTS))
        name = table.spell(parts)
        raise InputError(
            f"{table.source}: {table.title(packed[0])} looks like dates. Give "
            f"{typed(time_column=name)} or, to leave it out, {typed(ignore_columns=name)}."
        )
    if len(found) > 1:
        first = [found[0], *(n for n in clocks if n == found[0] + 1)]
        raise InputError(
            f"{table.source} has times in more than one column ({listed(table.spell(found))}). "
            f"For the first, give {typed(time_column=table.spell(first))}."
        )
    if clocks and not found:
        problem = "there is a time of day but no date. Write times as 2024-01-31 06:00."
        raise table.refusal(0, clocks[0], problem)
    if not found or any(":" in MIDNIGHT.sub("", text) for text in table.sample(found[0])):
        return found
    if len(clocks) == 1:
        return found + clocks
    clock = _parts(table, [n for n in columns if n not in found], _CLOCK_PARTS) or clocks[:1]
    if clock and _repeats(table, found) and len(table.labels(clock[0])[0]) > 1:
        raise _in_parts(table, found + clock, "")
    return found


def date_parts(table: Table, columns: list[int]) -> list[int]:
    """The year, month and day, if there is a column for each."""
    parts = _parts(table, columns, _DATE_PARTS)
    return parts if len(parts) == 3 else []


def index_columns(table: Table, columns: list[int]) -> list[int]:
    """Those that label or count the rows. The last one stands in for times, if there are none."""
    return [column for column in columns if _is_index(table, column)]


def _is_index(table: Table, column: int) -> bool:
    if column < table.index_columns:
        return table.index_columns == 1 and as_key(table.names[column]) not in vocabulary.SENSOR
    if not table.has_header:
        return False
    if table.is_unnamed(column):
        return all(map(table.is_unnamed, range(column)))
    if as_key(table.names[column]) not in vocabulary.ROW_NUMBER:
        return False
    # These names also occur for sensors, so the column has to count the rows.
    labels, codes = table.labels(column)
    if not all(label.isdecimal() for label in labels if label):
        return False
    if sum(map(bool, labels)) == table.is_filled(column).sum():
        return True
    # Each file of several, and a logger after a reset, counts afresh.
    numbers = np.array([float(label or "nan") for label in labels])[codes]
    counts = np.mean(np.diff(numbers) == 1) > 0.9
    return bool(counts) and as_key(table.names[column]) not in vocabulary.SENSOR


def _parts(table: Table, columns: list[int], kinds: tuple[set[str], ...]) -> list[int]:
    """The first column with a name of each kind, as far as they go."""
    parts: list[int] = []
    for names in kinds:
        if not (found := [n for n in table.named(names, columns) if n not in parts]):
            break
        parts.append(found[0])
    return parts


def _is_packed(table: Table, column: int) -> bool:
    """Whether a column holds nothing but numbers such as 2024013106."""
    if not any(map(is_compact, table.sample(column, size=5))):
        return False
    return all(map(is_compact, filter(None, table.labels(column)[0]))) and not table.is_unnamed(
        column
    )


def _repeats(table: Table, columns: list[int]) -> bool:
    return len(table.combinations(columns)[0]) < len(table)


def _in_parts(table: Table, parts: list[int], more: str) -> InputError:
    advice = typed(time_column=table.spell(parts)) + more
    return InputError(f"{table.source} has its times in several columns. Give {advice}.")
