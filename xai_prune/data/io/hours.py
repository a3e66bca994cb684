"""Tables with a row per day and a column per hour, each perhaps with a flag of validity."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xai_prune.data.io.numerals import holds_words
from xai_prune.data.io.readings import Readings
from xai_prune.data.io.table import Table
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed
from xai_prune.wording import listed

_NAME = re.compile(r"(\D*)(\d\d?)(?::(\d\d)(?::00)?)?(\D*)")
_DAY = 1440


@dataclass(frozen=True)
class Hours:
    columns: list[int]
    minutes: list[int]
    """[column] since midnight, as its name says."""
    flags: list[int]
    """[column], or empty."""

    def advice(self, table: Table) -> str:
        advice = typed(hours_across="ending" if self.minutes[0] else "beginning")
        flags: Counter[str] = Counter()
        for labels, codes in map(table.labels, self.flags):
            flags[labels[np.bincount(codes).argmax()] or "blank"] += 1
        return advice + (f" {typed(valid_flag=flags.most_common(1)[0][0])}" if flags else "")

    def masked(self, table: Table, options: DataOptions) -> Table:
        """Without the readings whose flag is not a valid one."""
        if options.valid_flag and not self.flags:
            raise InputError(f"{table.source} has no flag for each hour. Leave out --valid-flag.")
        columns, seen = list(table.columns), set()
        for column, flags in zip(self.columns, self.flags, strict=False):
            labels, codes = table.labels(flags)
            labels = [label or "blank" for label in labels]
            seen |= set(labels)
            valid = np.isin(labels, options.valid_flag)[codes]
            columns[column] = pc.if_else(pa.array(valid), columns[column], None)
        if self.flags and not seen & set(options.valid_flag):
            raise InputError(
                f"{table.source} flags each hour with {listed(sorted(seen))}. "
                f"Name those of valid readings with --valid-flag, as in {self.advice(table)}."
            )
        return replace(table, columns=columns)

    def unpivot(self, readings: Readings, name: str, options: DataOptions) -> Readings:
        """A record for each cell, at the time when its period begins."""
        step = self.minutes[1] - self.minutes[0]
        minutes = np.array(self.minutes) - (step if options.hours_across == "ending" else 0)
        days = readings.take(np.repeat(np.arange(len(readings.values)), len(minutes)))
        stamps = days.known_stamps.shift(np.tile(minutes, len(readings.values)).astype("m8[m]"))
        hour, minute = divmod(int(minutes[0]) % _DAY, 60)
        note = f"Column '{name}' was read as the period that begins at {hour:02}:{minute:02}."
        return replace(days, values=readings.values.reshape(-1, 1), stamps=stamps).noting(note)


def find_hours(table: Table, columns: Sequence[int], options: DataOptions) -> Hours | None:
    """Columns that are named alike but for a time of day, and divide the day evenly."""
    families: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for column in columns:
        if found := _NAME.fullmatch(table.names[column]):
            families[found[1], found[4]][column] = 60 * int(found[2]) + int(found[3] or 0)
    whole = []
    for family in families.values():
        minutes = list(family.values())
        minutes[-1] = minutes[-1] or _DAY  # the last period may end at 00:00
        steps = set(np.diff(minutes).tolist())
        if len(minutes) >= 24 and steps == {_DAY / len(minutes)} and minutes[0] in (0, *steps):
            whole.append((list(family), minutes))
    if not 1 <= len(whole) <= 2:
        return None
    whole.sort(key=lambda each: holds_words(table, each[0][0], options))
    (hours, minutes), flags = whole[0], whole[1][0] if len(whole) == 2 else []
    # Flags may also stand after their readings, all under one name or none.
    beside = [column + 1 for column in hours]
    if not flags and set(beside) <= set(columns) - set(hours):
        flags = beside
    return Hours(hours, minutes, flags if len(flags) == len(hours) else [])
