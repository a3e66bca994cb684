"""Whether one method's error really differs from another's."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from xai_prune.analysis.accuracy import pruned
from xai_prune.schema.records import LEARNED, REFIT, UNPRUNED

ALPHA = 0.05
COLUMNS = ["kept", "method", "against", "difference", "low", "high", "p_value"]


def differences(days: pd.DataFrame) -> pd.DataFrame:
    """Test MAE of the learned mask minus each other method's, and of the others minus random's.

    `days` has a row per run and test day. `verdict` allows for the number of rows.
    """
    rows = []
    for kept, level in pruned(days).groupby("kept", sort=False):
        methods = list(level["method"].unique())
        pairs = [(LEARNED, other) for other in methods if other != LEARNED]
        pairs += [(other, "random") for other in methods if other not in (LEARNED, REFIT, "random")]
        errors, weights = _by_seed_and_day(level)
        for pair in pairs:
            if set(pair) <= set(errors.index.unique("method")):
                paired = (errors.loc[pair[0]] - errors.loc[pair[1]]).dropna().to_numpy()
                rows += [(kept, *pair, *interval(paired, weights))] if len(paired) else []
    table = pd.DataFrame(rows, columns=COLUMNS)
    sides = np.where(table["difference"] < 0, "better", "worse")
    return table.assign(verdict=np.where(_discovered(table["p_value"]), sides, "no evidence"))


def loss_intervals(days: pd.DataFrame) -> pd.DataFrame:
    """Per method and level: the interval of its loss against all sensors, added to their MAE.

    Pairing takes out how hard each test day was, which all methods share.
    """
    rows, unpruned = [], days[days["method"] == UNPRUNED]
    for (model, method, kept), runs in pruned(days).groupby(["model", "method", "kept"]):
        errors, weights = _by_seed_and_day(pd.concat([runs, unpruned]))
        if {method, UNPRUNED} <= set(errors.index.unique("method")):
            paired = (errors.loc[method] - errors.loc[UNPRUNED]).dropna().to_numpy()
            mean, low, *_ = interval(paired, weights) if len(paired) else [np.nan] * 2
            mae = np.average(errors.loc[method].mean(), weights=weights)
            rows.append((model, method, kept, mae + low - mean, mae + mean - low))
    table = pd.DataFrame(rows, columns=["model", "method", "kept", "low", "high"])
    return table.astype({"model": str, "method": str, "kept": int, "low": float, "high": float})


def _by_seed_and_day(days: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    errors = days.pivot(index=["method", "seed"], columns="day", values="mae").dropna()
    return errors, days.groupby("day")["observed"].max().to_numpy()


def interval(
    paired: NDArray[np.float64], weights: NDArray[np.float64]
) -> tuple[float, float, float, float]:
    """The weighted mean of differences [seed, day], its 95% interval, and a two-sided p-value.

    Seeds and blocks of consecutive days each add their variance, and it takes two of each. The
    degrees of freedom are a weighted harmonic mean; Satterthwaite's give too narrow an interval.
    """
    seeds, days = paired.shape
    shares = weights / weights.sum()
    by_seed = paired @ shares
    mean = float(by_seed.mean())
    blocks = days // math.ceil(days ** (1 / 3))
    if seeds < 2 or blocks < 2:
        return mean, np.nan, np.nan, np.nan
    by_block = np.bincount(np.arange(days) * blocks // days, (paired.mean(axis=0) - mean) * shares)
    # Neighbouring blocks still share a little; this allows for a day's worth of each.
    overlap = 1 + blocks / days
    variances = np.array([by_seed.var(ddof=1) / seeds, by_block.var(ddof=1) * blocks * overlap])
    error = math.sqrt(variances.sum())
    if not error:
        return mean, mean, mean, float(mean == 0)
    freedom = error**2 / (variances / [seeds - 1, blocks - 1]).sum()
    margin = float(stats.t.ppf(1 - ALPHA / 2, freedom)) * error
    return mean, mean - margin, mean + margin, float(2 * stats.t.sf(abs(mean) / error, freedom))


def _discovered(p_values: pd.Series) -> pd.Series:
    """Benjamini-Hochberg: where no method differs, any claim at all has a chance of ALPHA."""
    tested = p_values.dropna().astype(float)
    passed = pd.Series(stats.false_discovery_control(tested) <= ALPHA, tested.index)
    return passed.reindex(p_values.index, fill_value=False)
