"""The paper's second baseline: the sensors least like the others."""

import numpy as np
from numpy.typing import NDArray

from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Selector


def score(sample: Sample, count: int) -> NDArray[np.float64]:
    """Minus each sensor's mean Pearson correlation with the others."""
    pairs = pairwise_correlation(sample.resampled())
    np.fill_diagonal(pairs, np.nan)
    # A sensor that shares no rows with any other comes after even a perfect copy.
    return -np.ma.masked_invalid(pairs, copy=False).mean(axis=1).filled(2.0)


def pairwise_correlation(readings: NDArray[np.float32]) -> NDArray[np.float64]:
    """As `DataFrame.corr`, over the rows that both sensors have, but in four matrix products.

    >>> pairwise_correlation(np.array([[1, 6], [2, 4], [3, 2], [9, np.nan]]))[0].round(3)
    array([ 1., -1.])
    """
    seen = (~np.isnan(readings)).astype(np.float64)
    values = np.nan_to_num(readings).astype(np.float64)
    values = (values - values.sum(axis=0) / seen.sum(axis=0).clip(min=1)) * seen
    rows, sums, squares = seen.T @ seen, values.T @ seen, (values**2).T @ seen
    with np.errstate(divide="ignore", invalid="ignore"):
        variation = squares - sums**2 / rows
        variation[variation <= 1e-12 * squares] = np.nan  # constant but for rounding
        return (values.T @ values - sums * sums.T / rows) / np.sqrt(variation * variation.T)


SELECTOR = Selector(
    "correlation",
    "The sensors with the lowest mean correlation with the others.",
    score,
    nested=True,
    deterministic=True,
)
