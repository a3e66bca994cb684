"""Forward selection of the sensors whose present says most about everyone's future."""

import itertools
from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from xai_prune.selection.forward import forward_selection
from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Selector

STEPS_AHEAD = 4
RIDGE = 1e-3
RESERVES = 256
"""How many sensors are ranked beyond those to keep."""


def score(sample: Sample, count: int) -> NDArray[np.float64]:
    """The logarithm of each sensor's gain, made to fall in the order in which they are added.

    Each is the one whose latest residual explains most of the
    remaining variance of all sensors' residuals, at several steps of the horizon.
    """
    covariance, explained = _moments(sample)
    sensors = len(covariance)
    covariance[np.diag_indices(sensors)] *= 1 + RIDGE
    # A pivoted Cholesky factorisation of the covariance. With X the covariance of each sensor's
    # unexplained part with the future, `gain` is the diagonal of X Xᵀ.
    variance, gain = covariance.diagonal().copy(), explained.diagonal().copy()
    prices, steps = sample.prices, min(sensors, count + RESERVES)
    factor, overlap = np.zeros((2, steps, sensors))
    orders = itertools.count()

    def add(best: int) -> None:
        order = next(orders)
        done, shared, scale = factor[:order], overlap[:order], np.sqrt(variance[best])
        factor[order] = (covariance[best] - done[:, best] @ done) / scale
        row = (explained[best] - done[:, best] @ shared - shared[:, best] @ done) / scale
        overlap[order] = row - factor[order] * row[best] / (2 * scale)
        variance[:] -= factor[order] ** 2
        gain[:] -= 2 * factor[order] * overlap[order]

    def worth() -> NDArray[np.float64]:
        return np.divide(gain, variance * prices, out=np.zeros(sensors), where=variance > 0)

    return forward_selection(worth, add, variance > 0, sample.constraints, steps)


def _moments(sample: Sample) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The covariance of the present, and X Xᵀ for X its covariance with the future."""
    rows = len(sample.ticks) - sample.horizon
    now = np.flatnonzero(
        (sample.ticks[sample.horizon :] - sample.ticks[:rows] == sample.horizon)
        & (sample.repeats[:rows] > 0)
    )
    residuals = sample.residuals.astype(np.float64)
    residuals -= np.average(residuals, axis=0, weights=sample.repeats)
    weighted = residuals[now].T * sample.repeats[now]
    aheads = np.unique(
        np.linspace(min(1, sample.horizon), sample.horizon, STEPS_AHEAD).round().astype(int)
    )
    futures = (weighted @ residuals[now + ahead] for ahead in aheads)
    return weighted @ residuals[now], reduce(iadd, (each @ each.T for each in futures))


SELECTOR = Selector(
    "greedy",
    "One by one, the sensor that explains most of what the others leave unexplained.",
    score,
    nested=True,
    deterministic=True,
    stops_early=True,
)
