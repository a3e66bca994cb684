"""The rows and columns of a table that are read at all."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from xai_prune.data.ids import loosely
from xai_prune.data.io.table import Table, as_label
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed
from xai_prune.wording import listed


def split_condition(condition: str) -> tuple[str, bool, str]:
    """
    >>> split_condition("flag != bad,worse")
    ('flag', True, 'bad,worse')
    """
    found = re.fullmatch(r"(.+?)\s*(!?)==?\s*(.*)", condition)
    if found is None:
        raise InputError(f"--where cannot be '{condition}'. Give COLUMN=VALUE or COLUMN!=VALUE.")
    return found[1], bool(found[2]), found[3]


def apply_where(table: Table, options: DataOptions) -> tuple[Table, list[int]]:
    """The rows that meet every column's condition, and those columns."""
    conditions = defaultdict(list)
    for name, negated, text in map(split_condition, options.where):
        conditions[table.find(name, "where"), negated].append(as_label(text))
    kept, notes = np.ones(len(table), bool), []
    for (column, negated), texts in conditions.items():
        labels, codes = table.labels(column)
        wanted = [
            x.strip() for text in texts for x in ([text] if text in labels else text.split(","))
        ]
        found = {value: _equal(value, labels) for value in wanted}
        kept &= np.isin(codes, [code for each in found.values() for code in each]) != negated
        if absent := [value for value in wanted if not found[value]]:
            problem = f"{table.title(column)} is never {listed(map(repr, absent))}"
            if len(absent) == len(wanted) and not negated:
                raise InputError(
                    f"{table.source}: {problem}, but {listed(labels, 20)}. Correct --where."
                )
            notes.append(f"For --where, {problem}.")
    if conditions and not kept.any():
        raise InputError(f"{table.source} has no row that meets all of --where. Loosen it.")
    table = replace(table.take(np.flatnonzero(kept)), notes=(*table.notes, *notes))
    return table, [column for column, _ in conditions]


def unignored(table: Table, options: DataOptions) -> list[int]:
    """The columns but for those that the user leaves out, and empty ones without a name."""
    ignored = {
        column
        for name in options.ignore_columns
        for column in table.matching(name) or [table.find(name, "ignore_columns")]
    }
    return [n for n in range(len(table.names)) if n not in ignored and not _is_padding(table, n)]


def without_empty_rows(table: Table, time: list[int], rest: list[int]) -> Table:
    """Without times, an empty row between others still stands for a time step."""
    if not time:
        kept = np.any([table.is_filled(column) for column in rest], axis=0)
        kept = np.logical_or.accumulate(kept[::-1])[::-1]
    elif not (kept := np.all([table.is_filled(column) for column in time], axis=0)).all():
        timeless = table.take(np.flatnonzero(~kept))
        # A format that states the readings' columns repeats ids and positions in its padding.
        readings = table.find_each(table.stated.get("value_column", ()), "value_column") or rest
        if (filled := np.any([timeless.is_filled(column) for column in readings], axis=0)).any():
            row = int(filled.argmax())
            column = next(n for n in time if not timeless.is_filled(n)[row])
            advice = typed(where=f"{table.spell([column])[0]}!=")
            problem = f"the row has no time. Fill it in or, to leave such rows out, give {advice}."
            raise timeless.refusal(row, column, problem)
    if not kept.any():
        raise InputError(f"{table.source} has no rows of readings. Export it again.")
    return table if kept.all() else table.take(np.flatnonzero(kept))


def _equal(value: str, labels: list[str]) -> list[int]:
    """Numbers are equal by value. Letter case counts only where it tells labels apart."""
    spelling = loosely(value)
    if value in labels and not spelling.isdecimal():
        return [labels.index(value)]
    return [code for code, label in enumerate(labels) if loosely(label) == spelling]


def _is_padding(table: Table, column: int) -> bool:
    """As a separator at the end of each line leaves."""
    if not table.is_unnamed(column) or table.sample(column):
        return False
    is_last = column == len(table.names) - 1
    return (table.has_header or is_last) and not table.is_filled(column).any()
