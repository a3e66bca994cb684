"""Errors by method and level."""

import pandas as pd

from xai_prune.schema.runs import BASELINES, COMPACT, UNPRUNED, Run


def pruned(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of runs that chose sensors, with the study's own model."""
    return table[~table["method"].isin([UNPRUNED, *BASELINES]) & (table["model"] != COMPACT)]


def rows_of(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    return table[(table[list(Run._fields)] == list(run)).all(axis=1)]


def over_seeds(metrics: pd.DataFrame) -> pd.DataFrame:
    """Mean and standard deviation per model, method and level. Diverged runs are counted apart."""
    groups = metrics.groupby(["model", "method", "kept"], sort=False)
    table = groups.agg(
        seeds=("mae", "count"),
        diverged=("mae", lambda mae: int(mae.isna().sum())),
        **{name: (name, "mean") for name in ("mae", "rmse", "mape", "value_kept", "mae_dropped")},
        **{f"{name}_std": (name, "std") for name in ("mae", "rmse", "mape")},
    )
    return table.reset_index().sort_values(
        "kept", ascending=False, kind="stable", ignore_index=True
    )
