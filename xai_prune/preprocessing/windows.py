"""Readings served as windows. Each reading is held once, and windows are gathered on demand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xai_prune.settings import Settings

Values = NDArray[np.float32]


class Windows(NamedTuple):
    """[series, batch, step] in original units, NaN where missing."""

    past: Values
    targets: Values
    expected: Values
    """Over the whole span: the calendar profile or, without a calendar, the training mean."""
    clock: Values
    """[batch, window, feature]"""
    starts: NDArray[np.int64]
    """[batch] the first rows."""

    @property
    def usual(self) -> Values:
        """`expected` at the targets."""
        return self.expected[..., -self.targets.shape[-1] :]


class WindowSource:
    """Its arrays are [column, row], and end in a span of blanks that can fill up a short batch."""

    def __init__(self, values: Values, expected: Values, clock: Values, settings: Settings) -> None:
        """Each is given as [row, column]."""

        def padded(columns: Values, blank: float) -> Values:
            rows = np.full((columns.shape[1], len(values) + settings.span), blank, np.float32)
            rows[:, : len(values)] = columns.T
            return rows

        self.settings, self.blank = settings, len(values)
        self.readings, self.expected = padded(values, np.nan), padded(expected, 0)
        self.clock = padded(clock * settings.calendar, 0)

    def __call__(self, starts: NDArray[np.int64]) -> Windows:
        settings = self.settings
        rows = starts[:, None] + np.arange(settings.span)
        seen, targets = rows[:, : settings.window], rows[:, -settings.outputs :]
        return Windows(
            self.readings.take(seen, axis=1),
            self.readings.take(targets, axis=1),
            self.expected.take(rows, axis=1),
            self.clock.T[seen],
            starts,
        )

    def batches(self, starts: NDArray[np.int64], size: int) -> Iterator[Windows]:
        return (self(starts[first : first + size]) for first in range(0, len(starts), size))
