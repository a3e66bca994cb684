"""How often each sensor is chosen, and whether that is more than chance."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from xai_prune.analysis.accuracy import pruned
from xai_prune.schema.runs import REFIT

LEVEL = ["method", "kept"]


def usage(sensors: pd.DataFrame, fixed: Iterable[str] = ()) -> pd.DataFrame:
    """A row per method, level and sensor: in how many runs, and what share, it was kept.

    The `fixed` sensors are those that the constraints, and no method, decide on.
    """
    groups = _choices(sensors).groupby([*LEVEL, "sensor"], sort=False)["selected"]
    table = groups.agg(times="sum", runs="size", frequency="mean").reset_index()
    return table.assign(fixed=table["sensor"].isin(list(fixed)))


def histogram(counts: pd.DataFrame) -> pd.DataFrame:
    """For one method and level of `usage`: how many free sensors were kept 0, 1, ... times."""
    runs, free = counts["runs"].iloc[0], counts.loc[~counts["fixed"], "times"]
    times, share = np.arange(runs + 1), free.sum() / max(1, len(free)) / runs
    # The binomial law; scipy.stats takes longer to import than a report takes to draw.
    chances = special.binom(runs, times) * share**times * (1 - share) ** (runs - times)
    return pd.DataFrame(
        {
            "times": times,
            "sensors": np.bincount(free, minlength=runs + 1),
            "by_chance": len(free) * chances,
        }
    )


def stability(sensors: pd.DataFrame, deterministic: tuple[str, ...] = ()) -> pd.DataFrame:
    """A row per method and level. `deterministic` names the methods that could not have varied."""
    rows = []
    for (method, kept), level in _choices(sensors).groupby(LEVEL, sort=False):
        masks = level.pivot(index="seed", columns="sensor", values="selected").to_numpy(float)
        fixed = method in deterministic
        rows.append(
            (method, kept, len(masks), fixed, *([np.nan] * 3 if fixed else nogueira(masks)))
        )
    return pd.DataFrame(rows, columns=[*LEVEL, "runs", "deterministic", "stability", "low", "high"])


def nogueira(masks: NDArray[np.float64]) -> tuple[float, float, float]:
    """The stability of masks [run, sensor] (Nogueira et al., 2018), and its 95% interval.

    0 is chance and 1 is always the same set. The interval is a jackknife over runs with Student's
    t, as the paper's asymptotic one is too narrow for ten runs. It takes three runs whose
    overlaps differ: equal ones would give an interval of no width, which is false certainty.

    >>> nogueira(np.array([[1.0, 0, 0], [1, 0, 0], [1, 0, 0]]))
    (1.0, nan, nan)
    """
    runs, share = len(masks), masks.mean()
    if runs < 2 or share in (0, 1):
        return np.nan, np.nan, np.nan

    def estimate(some: NDArray[np.float64]) -> float:
        return round(float(1 - some.var(axis=0, ddof=1).mean() / (share * (1 - share))), 12)

    if runs < 3:
        return estimate(masks), np.nan, np.nan
    without = [estimate(np.delete(masks, run, axis=0)) for run in range(runs)]
    margin = float(special.stdtrit(runs - 1, 0.975) * np.sqrt((runs - 1) * np.var(without)))
    ends = estimate(masks) + np.array([-1, 1]) * (margin if margin > 1e-9 else np.nan)
    low, high = ends.clip(-1 / (runs - 1), 1).tolist()
    return estimate(masks), low, high


def _choices(sensors: pd.DataFrame) -> pd.DataFrame:
    """A refit repeats a learned mask, and a diverged run's mask means nothing."""
    chosen = pruned(sensors)
    scored = chosen.groupby([*LEVEL, "seed"])["mae"].transform("count") > 0
    return chosen[scored & (chosen["method"] != REFIT)]
