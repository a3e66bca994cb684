"""Forward selection of the sensors whose present says most about everyone's future."""

from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from xai_prune.selection.sample import Sample

STEPS_AHEAD = 4
RIDGE = 1e-3
RESERVES = 256
"""How many sensors are ranked beyond those to keep."""
TINY, LOWEST, HIGHEST = 1e-30, -200.0, 200.0


def score(sample: Sample, count: int) -> NDArray[np.float64]:
    """The logarithm of each sensor's gain, made to fall in the order in which they are added.

    Each is the one whose latest departure from the calendar profile explains most of the
    remaining variance of all sensors' residuals, at several steps of the horizon.
    """
    covariance, explained = _moments(sample)
    sensors = len(covariance)
    covariance[np.diag_indices(sensors)] *= 1 + RIDGE
    # A pivoted Cholesky factorisation of the covariance. With X the covariance of each sensor's
    # unexplained part with the future, `gain` is the diagonal of X Xᵀ.
    variance, gain = covariance.diagonal().copy(), explained.diagonal().copy()
    rules, prices, steps = sample.constraints, sample.prices, min(sensors, count + RESERVES)
    factor, overlap = np.zeros((2, steps, sensors))
    scores, latest = np.full(sensors, LOWEST), HIGHEST
    waiting, owed = (variance > 0) & rules.eligible, rules.required.copy()
    for order in range(min(steps, waiting.sum())):
        # Required sensors, and the rest of a group that has begun, come before any choice.
        forced = (waiting & owed).any()
        open_now = waiting & owed if forced else waiting
        worth = np.divide(gain, variance * prices, out=np.full(sensors, -np.inf), where=open_now)
        best = worth.argmax()
        if not forced:
            latest = min(np.log(max(worth[best], TINY)), latest - 1e-3)
        scores[best], waiting[best] = latest, False
        owed |= rules.leader == rules.leader[best]
        done, shared, spread = factor[:order], overlap[:order], np.sqrt(variance[best])
        factor[order] = (covariance[best] - done[:, best] @ done) / spread
        row = (explained[best] - done[:, best] @ shared - shared[:, best] @ done) / spread
        overlap[order] = row - factor[order] * row[best] / (2 * spread)
        variance -= factor[order] ** 2
        gain -= 2 * factor[order] * overlap[order]
    return scores


def _moments(sample: Sample) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The covariance of the present, and X Xᵀ for X its covariance with the future."""
    now = np.flatnonzero(
        sample.ticks[sample.horizon :] - sample.ticks[: -sample.horizon] == sample.horizon
    )
    residuals = sample.residuals.astype(np.float64)
    residuals -= np.average(residuals, axis=0, weights=sample.repeats)
    weighted = residuals[now].T * sample.repeats[now]
    aheads = np.unique(np.linspace(1, sample.horizon, STEPS_AHEAD).round().astype(int))
    futures = (weighted @ residuals[now + ahead] for ahead in aheads)
    return weighted @ residuals[now], reduce(iadd, (each @ each.T for each in futures))
