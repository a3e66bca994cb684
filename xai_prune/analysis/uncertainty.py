"""The mean of a short series whose neighbours are alike, as consecutive days are."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

ALPHA = 0.05
MOST_BLOCKS = 64
CORRELATIONS, STRONGEST = 19, 0.97

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class MeanError:
    """How far a mean may lie from the truth: a mixture of scaled Student's t distributions."""

    chances: Vector
    variances: Vector
    freedom: Vector

    @classmethod
    def from_series(
        cls, values: Vector, weights: Vector, strongest: float = STRONGEST
    ) -> "MeanError":
        """Of the weighted mean of at least two values.

        They are taken to be autoregressive. A few of them say little about how strongly, so every
        correlation up to the `strongest` takes part, by its restricted likelihood.
        """
        blocks = min(len(values), MOST_BLOCKS)
        shares = weights / weights.sum()
        terms = np.bincount(
            np.arange(len(values)) * blocks // len(values), (values - values @ shares) * shares
        )
        precisions, log_factors, spreads = _autoregressions(blocks, strongest)
        squares = np.einsum("i,rij,j->r", terms, precisions, terms).clip(min=1e-300)
        likelihoods = log_factors - (blocks - 1) / 2 * np.log(squares)
        chances = np.exp(likelihoods - likelihoods.max())
        freedom = np.full(len(chances), blocks - 1.0)
        return cls(chances / chances.sum(), squares / (blocks - 1) * spreads, freedom)

    def plus(self, variance: float, freedom: int) -> "MeanError":
        """With an independent source of error. The degrees of freedom are a weighted harmonic
        mean; Satterthwaite's give too narrow an interval."""
        variances = self.variances + variance
        combined = variances / (self.variances / self.freedom + variance / freedom)
        return MeanError(self.chances, variances, combined)

    def p_value(self, mean: float) -> float:
        """Two-sided, for a truth of 0."""
        return float(
            2 * self.chances @ special.stdtr(self.freedom, -abs(mean) / np.sqrt(self.variances))
        )

    def margin(self) -> float:
        """Half of the 95% interval."""
        each = special.stdtrit(self.freedom, 1 - ALPHA / 2) * np.sqrt(self.variances)
        low, high = each.min(), each.max()
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (middle, high) if self.p_value(middle) > ALPHA else (low, middle)
        return float(high)


@functools.cache
def _autoregressions(count: int, strongest: float) -> tuple[Vector, Vector, Vector]:
    """By correlation: the precision about an unknown mean, the likelihood's constant, and the
    variance of the sum."""
    lags = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    covariances = np.linspace(0, strongest, CORRELATIONS)[:, None, None] ** lags
    inverses = np.linalg.inv(covariances)
    rows, totals = inverses.sum(axis=2), inverses.sum(axis=(1, 2))
    precisions = inverses - rows[:, :, None] * rows[:, None] / totals[:, None, None]
    log_factors = -(np.linalg.slogdet(covariances)[1] + np.log(totals)) / 2
    return precisions, log_factors, covariances.sum(axis=(1, 2))
