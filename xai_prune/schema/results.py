"""What is measured of a run, as plain arrays. A series is one variable of one sensor."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xai_prune.schema.runs import History, Mask, Run

COVERAGE = 0.9
"""The share of validation readings that an estimate's interval holds."""
EPISODES = ("hits", "misses", "false_alarms", "upper_hits", "upper_false_alarms")
"""Counts of readings. The last two are for an alarm that the interval's upper bound raises."""
NOTICEABLE = 0.01
"""A change in error by less than this share is none to speak of."""
WEEK_SECONDS = 7 * 86_400
NOTHING = np.empty(0, np.float32)

Sums = NDArray[np.float64]
Among = NDArray[np.bool_] | slice
"""Some of the series."""
ALL = slice(None)


class ErrorSums(NamedTuple):
    """Sums over test windows, from which every metric follows. The first six are [series, step]."""

    absolute: Sums
    observed: Sums
    squared: Sums
    relative: Sums
    nonzero: Sums
    covered: Sums
    by_day: Sums
    """[(weighted loss, weighted count), test day], and likewise by week and by hour. The loss is
    the absolute error or, where the metric is the RMSE, its square."""
    by_week: Sums
    by_hour: Sums
    weights: Sums
    """[(of an error, of a count), series] in the network's metrics; 1 on an ordinary network."""
    signed: Sums
    """[series] estimates minus readings."""
    level: Sums
    """[series] the readings' absolute values."""
    episodes: Sums
    """[EPISODES, series]"""

    def error(self, power: int = 1, among: Among = ALL) -> float:
        """The network's MAE, or with a `power` of 2 its RMSE, over some series."""
        losses = self.absolute if power == 1 else self.squared
        return _network_error(losses, self.observed, self.weights, power, among)


class ValidationSums(NamedTuple):
    """Sums over validation windows, which alone decide what is recommended."""

    loss: NDArray[np.float32]
    """[series, block of time]"""
    observed: NDArray[np.float32]
    absolute: Sums
    """[series]"""
    weights: Sums
    """As in `ErrorSums`."""
    powers: NDArray[np.int64]
    """[1] what `loss` raises errors to."""

    def error(self, among: Among = ALL) -> float:
        """In the study's metric."""
        return _network_error(self.loss, self.observed, self.weights, self.powers[0], among)

    def mae(self, among: Among = ALL) -> float:
        return _network_error(self.absolute[:, None], self.observed, self.weights, 1, among)

    def by_block(self, among: Among = ALL) -> Sums:
        """[block] the weighted loss."""
        return loss_weights(self.weights, self.powers[0])[0, among] @ self.loss[among]


def loss_weights(weights: Sums, power: int) -> Sums:
    """`weights` are for absolute errors. These are for errors raised to `power`."""
    errors, counts = weights
    return np.array([counts * (errors / counts) ** power, counts])


def _network_error(
    losses: NDArray[np.floating],
    observed: NDArray[np.floating],
    weights: Sums,
    power: int,
    among: Among,
) -> float:
    of_losses, of_counts = loss_weights(weights, power)[:, among]
    count = of_counts @ observed[among].sum(axis=1, dtype=float)
    loss = of_losses @ losses[among].sum(axis=1, dtype=float)
    return float((loss / count) ** (1 / power)) if count else np.nan


class Intervals(NamedTuple):
    """An interval is the estimate plus each margin times a width that grows with the estimate."""

    margins: NDArray[np.float32]
    """[(low, high), series, step]; NaN for a series without validation readings."""
    widths: NDArray[np.float32]
    """[3, series]: the width's constant, and its factors on |estimate| and |estimate - usual|."""

    def width(
        self, estimate: NDArray[np.float32], usual: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Each is [series, batch, step]."""
        constant, by_level, by_residual = self.widths[:, :, None, None]
        return constant + by_level * np.abs(estimate) + by_residual * np.abs(estimate - usual)

    def offsets(
        self, estimate: NDArray[np.float32], usual: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """[(low, high), series, batch, step] to add to the estimate."""
        return self.margins[:, :, None] * self.width(estimate, usual)


@dataclass(frozen=True, eq=False)
class Result:
    run: Run
    history: History
    """Empty unless the run had a training of its own."""
    mask: Mask
    val_mae: float
    validation: ValidationSums | None
    """None for a run that format 1 stored."""
    errors: ErrorSums
    """NaN for a run that diverged."""
    intervals: Intervals
    trained_on: str = ""
    sampled: bool = False
    """Whether `errors` are from the curve's sample of the test windows, and not from all."""
    failed_speedups: dict[str, str] = field(default_factory=dict)
    """By speed-up that its training had to do without, the cause."""

    @property
    def val_error(self) -> float:
        """In the study's metric."""
        return self.validation.error() if self.validation else self.val_mae

    @property
    def dropped_series(self) -> NDArray[np.bool_]:
        return ~self.mask.repeat(len(self.errors.signed) // len(self.mask))


class Explanation(NamedTuple):
    """What a run's kept sensors do for it. Sensors are given by their place in the data."""

    added: NDArray[np.float32]
    """[kept] the rise in the whole network's MAE when that sensor goes silent."""
    links: NDArray[np.int64]
    """[link, (silent sensor, harmed sensor)]"""
    link_added: NDArray[np.float32]
    """[link] the rise in the harmed sensor's own MAE."""
    substitutes: NDArray[np.int64]
    """[kept, candidate]; -1 for none."""
    substitute_added: NDArray[np.float32]
    """[kept, candidate] what is left of `added` when that dropped sensor stands in."""
    example_sensors: NDArray[np.int64]
    """Series, where a sensor has several."""
    example_ticks: NDArray[np.int64]
    example: NDArray[np.float32]
    """[(reading, forecast), example sensor, window] at the end of the horizon."""
    worst_pair: NDArray[np.float32] = NOTHING
    """Two kept sensors, and what their joint failure adds."""
    neighbours: NDArray[np.float32] = NOTHING
    """[(kept sensor or -1, training correlation), series]: the best-correlated kept neighbour."""
    interpolation: NDArray[np.float32] = NOTHING
    """[series] the test MAE of inverse-distance interpolation from the kept sensors."""
    graph: NDArray[np.float32] = NOTHING
    """[link, (listener, source, weight)]: the learned graph's strongest links from kept sensors."""
    shapley: NDArray[np.float32] = NOTHING
    """[(the test error that it saves, its standard error), kept]. It takes a shared model."""
    fidelity: NDArray[np.float32] = NOTHING
    """The paper's fidelity and infidelity. They take a shared model."""
