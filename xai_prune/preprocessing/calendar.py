"""Where each row lies in the day, the week or the year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset

DAY = pd.Timedelta("1D")
MOST_SLOTS = 288
MONTHS = 12
CLOCK_FEATURES = 16
BLOCKS_WITHOUT_DAYS = 60
FEWEST_DAYS = 20


@dataclass(frozen=True, eq=False)
class Calendar:
    """Each row's place in the season. Without timestamps, all rows share one place."""

    slots: int
    slot: NDArray[np.int64]
    """[row] the time of day, or the month where a step is a day or more."""
    weekday: NDArray[np.int64]
    """[row] from Monday, 0; always 0 where a step is longer than a day."""
    block: NDArray[np.int64]
    """[row] the day's number. Days are what is resampled, as rows depend on their neighbours.

    Data with few days, or with no more than a row a day, is cut into equal stretches instead.
    """
    hour: NDArray[np.int64]
    """[row] the hour of the day; always 0 where a step is a day or more."""

    @classmethod
    def from_dataset(cls, data: Dataset) -> "Calendar":
        rows, times, step = len(data.values), data.times, data.step
        zeros = np.zeros(rows, dtype=np.int64)
        block = np.arange(rows) * min(rows, BLOCKS_WITHOUT_DAYS) // rows
        if times is None or step is None:
            return cls(1, zeros, zeros, block, zeros)
        weekday = times.day_of_week.to_numpy(np.int64) if step <= DAY else zeros
        if step >= DAY:
            return cls(MONTHS, times.month.to_numpy(np.int64) - 1, weekday, block, zeros)
        slots, midnights = min(DAY // step, MOST_SLOTS), times.normalize()
        slot = ((times - midnights) * slots // DAY).to_numpy(np.int64)
        day = pd.factorize(midnights)[0]
        hour = times.hour.to_numpy(np.int64)
        return cls(slots, slot, weekday, day if day[-1] >= FEWEST_DAYS else block, hour)

    @property
    def cell(self) -> NDArray[np.int64]:
        """[row] an index into a profile: the weekday and the slot."""
        return self.weekday * self.slots + self.slot

    def clock(self) -> NDArray[np.float32]:
        """[row, CLOCK_FEATURES]: the weekend, four harmonics of the season, and the weekday."""
        angles = np.outer(2 * np.pi * self.slot / self.slots, np.arange(1, 5))
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(angles), -1)
        return np.column_stack([self.weekday >= 5, waves, np.eye(7)[self.weekday]]).astype(
            np.float32
        )

    def resample(self, train_rows: int, seed: int) -> NDArray[np.int64]:
        """[training row] how often its day is drawn in this seed's bootstrap sample of days."""
        blocks = self.block[train_rows - 1] + 1
        drawn = np.random.default_rng([seed, 3]).multinomial(blocks, np.full(blocks, 1 / blocks))
        return drawn[self.block[:train_rows]]
