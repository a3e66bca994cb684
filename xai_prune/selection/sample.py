"""What a selector may see."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xai_prune.selection.constraints import Constraints


@dataclass(frozen=True, eq=False)
class Sample:
    """The training rows, and one seed's resample of them."""

    readings: NDArray[np.float32]
    """[row, sensor], NaN where missing."""
    residuals: NDArray[np.float32]
    """[row, sensor] from the calendar profile, or from the mean without one; 0 where missing."""
    ticks: NDArray[np.int64]
    """[row] in steps, to tell which rows follow each other."""
    repeats: NDArray[np.int64]
    """[row] how often the row counts."""
    horizon: int
    seed: int
    constraints: Constraints
    cost_exponent: float = 0
    """How strongly to favour cheap sensors: 0 not at all, 1 by worth per cost."""

    @property
    def prices(self) -> NDArray[np.float64]:
        """[sensor] what to divide a sensor's worth by."""
        costs = self.constraints.costs
        return (costs / (costs.mean() or 1)).clip(min=0.01) ** self.cost_exponent

    def resampled(self) -> NDArray[np.float32]:
        """A copy of the drawn rows. Each day's stay in order, so that lags keep their meaning."""
        draws = [np.flatnonzero(self.repeats > draw) for draw in range(self.repeats.max())]
        return self.readings[np.concatenate(draws)]
