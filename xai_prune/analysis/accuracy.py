"""Errors by method and level, and the set to recommend."""

import pandas as pd

from xai_prune.schema.records import CALENDAR, COMPACT, PERSISTENCE, UNPRUNED, Run

REFERENCES = (UNPRUNED, PERSISTENCE, CALENDAR)


def pruned(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of runs that chose sensors, with the study's own model."""
    return table[~table["method"].isin(REFERENCES) & (table["model"] != COMPACT)]


def rows_of(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    return table[(table[list(Run._fields)] == list(run)).all(axis=1)]


def over_seeds(metrics: pd.DataFrame) -> pd.DataFrame:
    """Mean and standard deviation per model, method and level. Diverged runs are counted apart."""
    groups = metrics.groupby(["model", "method", "kept"], sort=False)
    table = groups.agg(
        seeds=("mae", "count"),
        diverged=("mae", lambda mae: int(mae.isna().sum())),
        **{name: (name, "mean") for name in ("mae", "rmse", "mape", "value_kept")},
        **{f"{name}_std": (name, "std") for name in ("mae", "rmse", "mape")},
    )
    return table.reset_index().sort_values(
        "kept", ascending=False, kind="stable", ignore_index=True
    )


def best_runs(metrics: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """In each group, the run with the lowest validation MAE. Test errors play no part."""
    ranked = pruned(metrics).dropna(subset="val_mae").sort_values("val_mae", kind="stable")
    best = ranked.drop_duplicates(by).sort_index()
    return best.sort_values("kept", ascending=False, kind="stable", ignore_index=True)


def runs_in(table: pd.DataFrame) -> list[Run]:
    return [Run(*row) for row in table[list(Run._fields)].drop_duplicates().itertuples(index=False)]


def with_skill(sensors: pd.DataFrame) -> pd.DataFrame:
    """Adds 1 - MAE / floor MAE, which takes out how hard each sensor is to begin with."""
    floor = sensors[sensors["method"] == CALENDAR].set_index("sensor")["mae"]
    return sensors.assign(skill=1 - sensors["mae"] / sensors["sensor"].map(floor.where(floor > 0)))
