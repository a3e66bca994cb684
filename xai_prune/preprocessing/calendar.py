"""Where each row lies in the day, the week or the year."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DAY = pd.Timedelta("1D")
MOST_SLOTS = 288
MONTHS = 12
CLOCK_FEATURES = 16
BLOCKS_WITHOUT_DAYS = 60
FEWEST_DAYS = 20
HOLIDAY = 7
DAY_TYPES = 8
"""The weekdays from Monday, 0, and then holidays."""
USUAL_KINDS = np.array([0, 0, 0, 0, 0, 1, 1, 1])


@dataclass(frozen=True, eq=False)
class Calendar:
    """Each row's place in the season. Without timestamps, all rows share one place."""

    slots: int
    slot: NDArray[np.int64]
    """[row] the time of day, or the month where a step is a day or more."""
    day_type: NDArray[np.int64]
    """[row]; always 0 where a step is longer than a day."""
    block: NDArray[np.int64]
    """[row] the day's number. Days are what is resampled, as rows depend on their neighbours.

    Data with few days, or with no more than a row a day, is cut into equal stretches instead.
    """
    hour: NDArray[np.int64]
    """[row] the hour of the day; always 0 where a step is a day or more."""
    kinds: NDArray[np.int64] = field(default_factory=USUAL_KINDS.copy)
    """[day type] which days are alike: 0 for working days."""

    @classmethod
    def from_times(
        cls,
        rows: int,
        times: pd.DatetimeIndex | None,
        step: pd.Timedelta | None,
        holidays: Sequence[str] = (),
    ) -> "Calendar":
        zeros = np.zeros(rows, dtype=np.int64)
        block = np.arange(rows) * min(rows, BLOCKS_WITHOUT_DAYS) // rows
        if times is None or step is None:
            return cls(1, zeros, zeros, block, zeros)
        midnights = times.normalize()
        day_type = np.where(midnights.isin(pd.DatetimeIndex(holidays)), HOLIDAY, times.day_of_week)
        day_type = day_type.astype(np.int64) if step <= DAY else zeros
        if step >= DAY:
            return cls(MONTHS, times.month.to_numpy(np.int64) - 1, day_type, block, zeros)
        slots = min(DAY // step, MOST_SLOTS)
        slot = ((times - midnights) * slots // DAY).to_numpy(np.int64)
        day = np.cumsum(np.r_[False, midnights[1:] != midnights[:-1]])
        hour = times.hour.to_numpy(np.int64)
        return cls(slots, slot, day_type, day if day[-1] >= FEWEST_DAYS else block, hour)

    @property
    def cell(self) -> NDArray[np.int64]:
        """[row] an index into a profile: the type of day and the slot."""
        return self.day_type * self.slots + self.slot

    def clock(self) -> NDArray[np.float32]:
        """[row, CLOCK_FEATURES]: a day of rest, four harmonics of the season, and the weekday."""
        angles = np.outer(2 * np.pi * self.slot / self.slots, np.arange(1, 5))
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(angles), -1)
        weekday = np.eye(DAY_TYPES, 7)[self.day_type]
        return np.column_stack([self.kinds[self.day_type] > 0, waves, weekday]).astype(np.float32)

    def resample(self, train_rows: int, seed: int) -> NDArray[np.int64]:
        """[training row] how often its day is drawn in this seed's bootstrap sample of days."""
        blocks = self.block[train_rows - 1] + 1
        drawn = np.random.default_rng([seed, 3]).multinomial(blocks, np.full(blocks, 1 / blocks))
        return drawn[self.block[:train_rows]]
