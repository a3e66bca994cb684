"""What the calendar alone says about each sensor. Every table here is [day type x slot, series]."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from xai_prune.preprocessing.calendar import DAY_TYPES, Calendar

FOLDS = 8  # shares no factor with 7, so no fold takes all the Mondays
BLEND_STEPS = 5
BLEND_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Profile:
    """The usual readings, which the models start from.

    Each sensor blends four tables of training medians: overall, by kind of day and smoothed, and
    each weekday's own, smoothed and not. Its blend is the best on held-out training days.
    """

    table: NDArray[np.float32]
    expected: NDArray[np.float32]
    """[row, sensor]. A training row's comes from other days, or the profile would look better in
    training than it will ever be afterwards."""

    @classmethod
    def from_training(cls, calendar: Calendar, train: NDArray[np.float32]) -> "Profile":
        everything, cell = np.arange(len(train)), calendar.cell
        tables = _smoothed(_tables(calendar, train, everything), calendar.slots)
        unseen, fold = tables[:, cell[everything]], calendar.block[everything] % FOLDS
        for number in np.unique(fold):
            others = _tables(calendar, train, everything[fold != number])
            rows = everything[fold == number]
            unseen[:, rows] = _smoothed(others, calendar.slots)[:, cell[rows]]
        blend = _best_blend(unseen, train)
        table = np.einsum("st,tcs->cs", blend, tables)
        expected = table[cell]
        expected[everything] = np.einsum("st,trs->rs", blend, unseen)
        return cls(table, expected)


def _tables(
    calendar: Calendar, train: NDArray[np.float32], rows: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Medians of `rows` by sensor, by kind of day and by weekday. Each fills the next's gaps."""
    readings, slots = pd.DataFrame(train[rows]), calendar.slots

    def by(groups: NDArray[np.int64], fallback: NDArray[np.float32]) -> NDArray[np.float32]:
        cells = (groups[:, None] * slots + np.arange(slots)).ravel()
        medians = readings.groupby(cells[calendar.cell[rows]]).median().reindex(cells).to_numpy()
        return np.where(np.isnan(medians), fallback, medians)

    overall = readings.groupby(np.zeros(len(rows))).median().iloc[0]
    overall = overall.fillna(overall.dropna().median()).fillna(0)
    sensor = np.tile(overall.to_numpy(), (DAY_TYPES * slots, 1))
    kind = by(calendar.kinds, sensor)
    return np.stack([sensor, kind, by(np.arange(DAY_TYPES), kind)]).astype(np.float32)


def _smoothed(tables: NDArray[np.float32], slots: int) -> NDArray[np.float32]:
    """Each slot averaged with those within a quarter of an hour; then the finest table as it is."""
    kernel = np.bartlett(2 * (slots // 96) + 3)
    by_day = tables.reshape(-1, slots, tables.shape[-1])
    smooth = convolve1d(by_day, kernel / kernel.sum(), axis=1, mode="nearest").reshape(tables.shape)
    return np.concatenate([smooth, tables[-1:]])


def _best_blend(unseen: NDArray[np.float32], train: NDArray[np.float32]) -> NDArray[np.float32]:
    """[sensor, table]: shares that add up to 1."""
    stride = 1 + len(train) // BLEND_ROWS
    errors = np.nan_to_num(unseen[:, ::stride] - train[::stride])
    shares = itertools.product(range(BLEND_STEPS + 1), repeat=len(unseen))
    blends = (
        np.array([each for each in shares if sum(each) == BLEND_STEPS], np.float32) / BLEND_STEPS
    )
    totals = np.array([np.abs(np.tensordot(blend, errors, axes=1)).sum(axis=0) for blend in blends])
    return blends[totals.argmin(axis=0)]
