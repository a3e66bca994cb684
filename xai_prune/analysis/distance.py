"""Does a dropped sensor's skill fall with its distance from the nearest kept one?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from xai_prune.analysis.moran import FEWEST_SENSORS, PERMUTATIONS, smaller_tail


class DistanceTest(NamedTuple):
    rho: float = np.nan
    """Spearman's correlation; negative when farther sensors do worse."""
    p_value: float = np.nan


def skill_against_distance(
    skill: pd.Series, selected: pd.Series, metres: pd.DataFrame
) -> DistanceTest:
    """Two-sided, against the distances that random masks of the same size would give.

    Shuffling the skills instead would ignore that neighbours are alike, and reject far too often.
    """
    xy, kept = metres.to_numpy(), selected.reindex(metres.index).to_numpy(bool)
    skills = skill.reindex(metres.index).to_numpy(float)
    scored = ~kept & ~np.isnan(skills)

    rng = np.random.default_rng(0)
    masks = [kept, *(rng.permutation(kept) for _ in range(PERMUTATIONS))]
    distances = np.full((len(masks), len(kept)), np.nan)
    for row, mask in zip(distances, masks, strict=True):
        if mask.any() and (tested := scored & ~mask).sum() >= FEWEST_SENSORS:
            row[tested] = KDTree(xy[mask]).query(xy[tested])[0]
    rhos = _spearman(distances, np.where(np.isnan(distances), np.nan, skills))
    if np.isnan(observed := rhos[0]):
        return DistanceTest()
    null = rhos[1:][~np.isnan(rhos[1:])]
    p_value = min(1.0, 2 * smaller_tail(observed, null)) if len(null) else np.nan
    return DistanceTest(float(observed), p_value)


def _spearman(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    """Row by row, of arrays that are NaN in the same places."""
    ranks = (pd.DataFrame(each).rank(axis=1).to_numpy() for each in (one, other))
    middle = ((~np.isnan(one)).sum(axis=1, keepdims=True) + 1) / 2
    x, y = (np.nan_to_num(each - middle) for each in ranks)
    with np.errstate(invalid="ignore"):
        return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
