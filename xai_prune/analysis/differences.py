"""Whether one method's error really differs from another's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.analysis.accuracy import pruned
from xai_prune.analysis.uncertainty import ALPHA, MeanError
from xai_prune.schema.runs import LEARNED, RANDOM, REFIT

COLUMNS = ["kept", "method", "against", "difference", "low", "high", "p_value"]
FEWEST_DAYS = 3


def differences(days: pd.DataFrame) -> pd.DataFrame:
    """Test error of the learned mask minus each other method's, and of the others minus random's.

    `days` has a row per run and test day. `verdict` allows for the number of rows.
    """
    rows = []
    for kept, level in pruned(days).groupby("kept", sort=False):
        methods = list(level["method"].unique())
        pairs = [(LEARNED, other) for other in methods if other != LEARNED]
        pairs += [(other, RANDOM) for other in methods if other not in (LEARNED, REFIT, RANDOM)]
        errors, weights = _by_seed_and_day(level)
        for pair in pairs:
            if set(pair) <= set(errors.index.unique("method")):
                paired = (errors.loc[pair[0]] - errors.loc[pair[1]]).dropna().to_numpy()
                rows += [(kept, *pair, *interval(paired, weights))] if len(paired) else []
    table = pd.DataFrame(rows, columns=COLUMNS)
    sides = np.where(table["difference"] < 0, "better", "worse")
    return table.assign(verdict=np.where(discovered(table["p_value"]), sides, "no evidence"))


def loss_margins(days: pd.DataFrame, whole: pd.Series) -> pd.DataFrame:
    """Per method and level: half the interval of its loss against `whole`, all sensors' by day.

    Pairing takes out how hard each test day was, which all methods share.
    """
    rows = []
    for key, runs in pruned(days).groupby(["model", "method", "kept"]):
        errors, weights = _by_seed_and_day(runs)
        if len(paired := (errors - whole).dropna().to_numpy()):
            mean, low, *_ = interval(paired, weights)
            rows.append((*key, mean - low))
    table = pd.DataFrame(rows, columns=["model", "method", "kept", "margin"])
    return table.astype({"model": str, "method": str, "kept": int, "margin": float})


def interval(
    paired: NDArray[np.float64], weights: NDArray[np.float64]
) -> tuple[float, float, float, float]:
    """The weighted mean of differences [seed, day], its 95% interval, and a two-sided p-value.

    Seeds and days each add their variance, and it takes two seeds and three days.
    """
    seeds, days = paired.shape
    by_seed = paired @ (weights / weights.sum())
    mean = float(by_seed.mean())
    if seeds < 2 or days < FEWEST_DAYS:
        return mean, np.nan, np.nan, np.nan
    if not np.ptp(paired):
        return mean, mean, mean, float(mean == 0)
    error = MeanError.from_series(paired.mean(axis=0), weights)
    error = error.plus(by_seed.var(ddof=1) / seeds, seeds - 1)
    margin = error.margin()
    return mean, mean - margin, mean + margin, error.p_value(mean)


def _by_seed_and_day(days: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    errors = days.pivot(index=["method", "seed"], columns="day", values="mae").dropna()
    return errors, days.groupby("day")["observed"].max().to_numpy()


def discovered(p_values: pd.Series) -> pd.Series:
    """Benjamini-Hochberg: where no method differs, any claim at all has a chance of ALPHA."""
    ordered = p_values.dropna().astype(float).sort_values()
    passed = ordered[ordered <= ALPHA * np.arange(1, len(ordered) + 1) / len(ordered)]
    return p_values <= passed.max()
