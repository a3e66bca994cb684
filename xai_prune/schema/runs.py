"""What a run is, and the state of its training."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

UNPRUNED = "all"
LEARNED = "learned"
REFIT = "refit"
OWN = "own"
RANDOM = "random"
"""The method that every other is tested against."""
SHARED = "shared"
"""The training under changing masks, whose model scores every set."""
CALENDAR = "calendar"
PROFILE = "profile"
PERSISTENCE = "persistence"
LINEAR_REFERENCE = "linear"
BASELINES = (CALENDAR, PERSISTENCE, LINEAR_REFERENCE)
COMPACT = "compact"
RAW_MASK = "raw_mask"
"""Among a run's weights, the values by which its mask or its ranking is learned."""

Arrays = dict[str, NDArray[Any]]
Mask = NDArray[np.bool_]
"""[sensor] true for the kept ones."""


class Run(NamedTuple):
    """One set of sensors under one model."""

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

    @property
    def is_candidate(self) -> bool:
        """Whether its set could be recommended: the study's own model chose or was given it."""
        return self.method not in (UNPRUNED, SHARED, PROFILE, *BASELINES) and self.model != COMPACT


class Epoch(NamedTuple):
    """The errors are RMSEs in a study whose metric that is."""

    train_mae: float
    val_mae: float
    sensors: int
    """How many sensors the mask let through at the end of the epoch."""
    fixed: bool
    """Whether the mask had been fixed by then. Only such an epoch can be the best."""
    seconds: float
    """The stack's time for the epoch, divided among its runs."""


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
    mask: Mask
    """All true while the mask is being learned."""
    weights: NDArray[np.float32]
    momentum: NDArray[np.float32]
    variance: NDArray[np.float32]
    best_weights: NDArray[np.float32]
