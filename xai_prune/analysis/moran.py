"""Moran's I: do neighbouring sensors have similar values?

esda is the tests' oracle. It takes seconds to import, and its permutation p-values are one-sided
and use numpy's global random state.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from xai_prune.analysis.differences import discovered
from xai_prune.analysis.geography import Neighbours
from xai_prune.analysis.uncertainty import ALPHA

PERMUTATIONS = 999
FEWEST_SENSORS = 4


class Moran(NamedTuple):
    moran_i: float = np.nan
    p_value: float = np.nan
    """Two-sided, by permutation."""
    p_one_sided: float = np.nan
    """On the side where I fell, as the paper's Table 4 appears to be."""
    p_normal: float = np.nan
    """Two-sided, assuming normal values."""


def moran(values: pd.Series, neighbours: Neighbours) -> Moran:
    """`values` is matched by sensor id. All NaN where I is undefined."""
    centred = _centred(values, neighbours)
    if centred is None:
        return Moran()
    weights, squares = neighbours.weights, centred @ centred
    statistic = float(centred @ (weights @ centred) / squares)
    shuffled = centred.take(_shuffles(len(centred), PERMUTATIONS).T)
    tail = smaller_tail(statistic, np.einsum("st,st->t", shuffled, weights @ shuffled) / squares)
    with np.errstate(all="ignore"):  # where all are neighbours, I has no variance
        z = (statistic + 1 / (len(centred) - 1)) / np.sqrt(neighbours.moran_variance)
    return Moran(statistic, min(1.0, 2 * tail), tail, float(2 * special.ndtr(-abs(z))))


def local_moran(values: pd.Series, neighbours: Neighbours) -> pd.DataFrame:
    """Per sensor: local I, its two-sided p-value, and its cluster after Benjamini-Hochberg.

    A cluster such as "high-low" is a high value among low neighbours. `z` is the standardised
    value, and `lag` the mean of the neighbours'.
    """
    undefined = dict.fromkeys(["z", "lag", "local_i", "p_value"], np.nan)
    table = pd.DataFrame(undefined | {"cluster": "none"}, neighbours.ids)
    centred = _centred(values, neighbours)
    if centred is None:
        return table
    count, lag = len(centred), neighbours.weights @ centred
    sizes, tails = neighbours.counts, np.ones(count)
    for size in np.unique(sizes):
        tails[sizes == size] = _local_tails(centred, lag, size)[sizes == size]
    p_values = np.minimum(1, 2 * tails)
    found = discovered(pd.Series(p_values))
    kinds = np.where(centred > 0, "high-", "low-") + np.where(lag > 0, "high", "low")
    return table.assign(
        z=centred / centred.std(),
        lag=lag / centred.std(),
        local_i=(count - 1) * centred * lag / (centred @ centred),
        p_value=p_values,
        cluster=np.where(found, kinds, "none"),
    )


def _local_tails(
    centred: NDArray[np.float64], lag: NDArray[np.float64], size: int
) -> NDArray[np.float64]:
    """`smaller_tail` of each sensor's lag among the means of `size` other sensors.

    All sensors share one set of draws, and each leaves out the draws that hold itself.
    """
    count = len(centred)
    # Enough that one sensor alone can be a discovery: 2 / draws < rate / count, with room to spare.
    wanted = max(9999, 4 * count / ALPHA) * count / (count - size)
    shuffles = _shuffles(count, math.ceil(wanted / (count // size)))
    members = shuffles[:, : count // size * size].reshape(-1, size)
    null, slack = centred[members].mean(axis=1), 1e-9 * np.abs(centred).max()
    ordered, gaps = np.sort(null), null[:, None] - lag[members]

    def holding_itself(draws: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.bincount(members[draws], minlength=count)

    below = ordered.searchsorted(lag + slack, "right") - holding_itself(gaps <= slack)
    above = len(null) - ordered.searchsorted(lag - slack) - holding_itself(gaps >= -slack)
    others = len(null) - np.bincount(members.ravel(), minlength=count)
    return (np.minimum(below, above) + 1) / (others + 1)


@functools.lru_cache(maxsize=4)
def _shuffles(count: int, times: int) -> NDArray[np.int32]:
    """[time, place]: permutations of the sensors, the same for every run."""
    return np.random.default_rng(0).permuted(
        np.tile(np.arange(count, dtype=np.int32), (times, 1)), axis=1
    )


def smaller_tail(observed: float, null: NDArray[np.float64]) -> float:
    """A permutation p-value on the observed side. Ties, up to rounding, count against it."""
    slack = 1e-9 * np.abs(null).max()
    beyond = min((null >= observed - slack).sum(), (null <= observed + slack).sum())
    return float((beyond + 1) / (len(null) + 1))


def _centred(values: pd.Series, neighbours: Neighbours) -> NDArray[np.float64] | None:
    aligned = values.reindex(neighbours.ids).to_numpy(float)
    if len(aligned) < FEWEST_SENSORS or not np.ptp(aligned) > 0:  # NaN too
        return None
    return aligned - aligned.mean()
