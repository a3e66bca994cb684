"""Each series' mean and scale, and its weight in the network's error."""

import numpy as np
from numpy.typing import NDArray

from xai_prune.preprocessing.screening import typical

INPUT_BOUND = 20.0
"""In scales. A robust model sees nothing farther from the usual reading."""
SUSPECT_ZERO = 2
"""In scales. A zero that far from the usual reading is likely an outage."""
OUTSIZED = 8
"""A series whose errors are this many times the upper quartile's counts as that quartile does."""


def z_score(
    readings: NDArray[np.floating], judged: NDArray[np.bool_], scaling: str, variables: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """[series] the mean and the scale: each series' own, or that of its whole variable."""
    mean, scale = np.zeros(len(judged)), np.ones(len(judged))
    read = ~np.isnan(readings).all(axis=0)
    for variable in range(variables):
        among = np.arange(len(judged)) % variables == variable
        if not (judged & among).any():
            continue
        if scaling == "network":
            mean[among] = np.nanmean(readings[:, among], dtype=np.float64)
            scale[among] = np.nanstd(readings[:, among], dtype=np.float64)
            continue
        mean[read & among] = np.nanmean(readings[:, read & among], axis=0, dtype=np.float64)
        scale[judged & among] = np.nanstd(readings[:, judged & among], axis=0, dtype=np.float64)
        mean[~read & among] = np.median(mean[read & among])
        scale[~judged & among] = np.median(scale[judged & among])
    return mean, scale


def mean_size(residuals: NDArray[np.float32]) -> NDArray[np.float64]:
    """[series] the mean absolute value of [row, series]; NaN where there is none."""
    counts = np.count_nonzero(~np.isnan(residuals), axis=0)
    return np.nansum(np.abs(residuals), axis=0, dtype=np.float64) / np.where(counts, counts, np.nan)


def size_limits(
    sizes: NDArray[np.float64], train_sizes: NDArray[np.float64], variables: int
) -> NDArray[np.float64]:
    """[series] the factor that brings an outsized series' errors down to the others'; else 1."""
    usual = np.maximum(*(typical(each, variables, 0.75) for each in (sizes, train_sizes)))
    sizes = np.fmax(sizes, train_sizes)  # estimates keep the scale that they were trained on
    outsized = (sizes > OUTSIZED * usual) & (usual > 0)
    return np.divide(usual, sizes, out=np.ones(len(sizes)), where=outsized)


def variable_scales(train_sizes: NDArray[np.float64], variables: int) -> NDArray[np.float64]:
    """[variable] the error without sensors, which is the unit in which variables compare."""
    if variables == 1:
        return np.ones(1)
    medians = typical(train_sizes, variables, 0.5)[:variables]
    return np.where(medians > 0, medians, 1.0)


def variable_shares(judged: NDArray[np.bool_], variables: int) -> NDArray[np.float64]:
    """[series] weights under which a variable that few sensors measure counts like any other."""
    counts = judged.reshape(-1, variables).sum(axis=0)
    return np.tile(counts[counts > 0].mean() / counts.clip(min=1), len(judged) // variables)
