"""What training produces, as plain arrays, and what it asks of the place that keeps them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

UNPRUNED = "all"
LEARNED = "learned"
REFIT = "refit"
CALENDAR = "calendar"
PROFILE = "profile"
PERSISTENCE = "persistence"
COMPACT = "compact"
OWN = "own"

COVERAGE = 0.9
"""The share of validation readings that a forecast's interval holds."""


class Run(NamedTuple):
    model: str
    method: str
    kept: int
    seed: int

    @property
    def chosen_by(self) -> str:
        """The method that picked this run's sensors."""
        return LEARNED if self.method == REFIT else self.method

    @property
    def name(self) -> str:
        return f"{self.model}-{self.method}-k{self.kept}-s{self.seed}"


class Epoch(NamedTuple):
    train_mae: float
    val_mae: float
    sensors: int
    """How many sensors the mask let through at the end of the epoch."""
    fixed: bool
    """Whether the mask had been fixed by then. Only such an epoch can be the best."""
    seconds: float
    """The group's time for the epoch, divided among its runs."""


@dataclass(frozen=True)
class History:
    epochs: tuple[Epoch, ...] = ()
    penalty_kept: int | None = None
    """How many sensors the penalty alone had left when a learned mask was fixed."""

    @property
    def best(self) -> int | None:
        """The index of the earliest epoch with exactly k sensors and the lowest validation MAE."""
        eligible = [
            (epoch.val_mae, index)
            for index, epoch in enumerate(self.epochs)
            if epoch.fixed and np.isfinite(epoch.val_mae)
        ]
        return min(eligible)[1] if eligible else None

    @property
    def diverged(self) -> bool:
        return bool(self.epochs) and not np.isfinite(self.epochs[-1].val_mae)

    def is_over(self, most_epochs: int, patience: int) -> bool:
        stale = 0 if self.best is None else len(self.epochs) - 1 - self.best
        return self.diverged or stale >= patience or len(self.epochs) >= most_epochs

    @property
    def val_mae(self) -> float:
        """That of the best epoch. A run that diverged has none."""
        return np.nan if self.diverged or self.best is None else self.epochs[self.best].val_mae


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A run between two epochs. The weights and RAdam's moments are flat vectors."""

    run: Run
    history: History
    kept: NDArray[np.bool_]
    """[sensor]; all true while the mask is being learned."""
    weights: NDArray[np.float32]
    momentum: NDArray[np.float32]
    variance: NDArray[np.float32]
    best_weights: NDArray[np.float32]


class ErrorSums(NamedTuple):
    """Sums over windows, from which every metric follows. The first six are [sensor, horizon]."""

    absolute: NDArray[np.float64]
    observed: NDArray[np.float64]
    squared: NDArray[np.float64]
    relative: NDArray[np.float64]
    nonzero: NDArray[np.float64]
    covered: NDArray[np.float64]
    by_day: NDArray[np.float64]
    """[(absolute, observed), test day], and likewise by week since training and by hour."""
    by_week: NDArray[np.float64]
    by_hour: NDArray[np.float64]

    @property
    def mae(self) -> float:
        return float(self.absolute.sum() / self.observed.sum())


@dataclass(frozen=True, eq=False)
class Result:
    run: Run
    history: History
    kept: NDArray[np.bool_]
    val_mae: float
    errors: ErrorSums
    """On the test windows. NaN for a run that diverged."""
    margins: NDArray[np.float32]
    """[(low, high), sensor, horizon] from a forecast to its interval; empty for references."""
    trained_on: str


class Explanation(NamedTuple):
    """What a run's kept sensors do for it. Sensors are given by their place in the data."""

    added: NDArray[np.float32]
    """[kept] the rise in the whole network's MAE when that sensor goes silent."""
    links: NDArray[np.int64]
    """[link, (silent sensor, harmed sensor)]: the strongest few for each sensor on either side."""
    link_added: NDArray[np.float32]
    """[link] the rise in the harmed sensor's own MAE."""
    substitutes: NDArray[np.int64]
    """[kept, candidate]; -1 for none."""
    substitute_added: NDArray[np.float32]
    """[kept, candidate] what is left of `added` when that dropped sensor stands in."""
    example_sensors: NDArray[np.int64]
    example_ticks: NDArray[np.int64]
    example: NDArray[np.float32]
    """[(reading, forecast), example sensor, window] at the end of the horizon."""


class RunStore(Protocol):
    def load_checkpoint(self, run: Run) -> Checkpoint | None: ...

    def save_checkpoints(self, checkpoints: Sequence[Checkpoint]) -> None:
        """All of them or none, so that a resumed group is the same group."""

    def save_result(self, result: Result, weights: dict[str, NDArray[np.float32]]) -> None: ...
