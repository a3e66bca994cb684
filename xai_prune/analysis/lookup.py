"""The part of a study that a level, a method or a seed names, or the reason why there is none."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from xai_prune.analysis import accuracy
from xai_prune.analysis.findings import Findings
from xai_prune.errors import InputError
from xai_prune.schema.records import CALENDAR, LEARNED, UNPRUNED, Run
from xai_prune.selection.top_k import kept_count
from xai_prune.settings import Plan
from xai_prune.wording import listed

if TYPE_CHECKING:
    import geopandas as gpd


def level(findings: Findings, keep: int | None) -> int:
    """`keep` if it has been trained; by default, the report's level."""
    levels = findings.levels
    if not levels or keep not in (None, *levels):
        raise InputError(
            f"The study has no level with {keep or 'fewer'} sensors. It has: {levels}."
        )
    return keep or findings.focus


def best_run(
    findings: Findings, kept: int, method: str | None = None, seed: int | None = None
) -> Run:
    """Among the runs of `method` and `seed`, the one with the lowest validation MAE."""
    runs = accuracy.pruned(findings.metrics).query(f"kept == {kept}").dropna(subset="val_mae")
    for name, wanted in (("method", method), ("seed", seed)):
        present = runs[name].unique().tolist()
        if wanted not in (None, *present):
            raise InputError(
                f"No run with --{name} {wanted} at this level. It has: {listed(present, most=20)}."
            )
        runs = runs if wanted is None else runs[runs[name] == wanted]
    return accuracy.runs_in(runs.nsmallest(1, "val_mae"))[0]


def counts(findings: Findings, kept: int, method: str | None = None) -> pd.DataFrame:
    """One method's rows of `usage`, most often kept first. By default, the learned mask's."""
    table = findings.usage[findings.usage["kept"] == kept]
    methods = list(table["method"].unique())
    method = method or (LEARNED if LEARNED in methods else methods[0])
    if method not in methods:
        raise InputError(f"No masks by '{method}' at this level. It has: {', '.join(methods)}.")
    chosen = table[table["method"] == method]
    return chosen.sort_values("times", ascending=False, kind="stable", ignore_index=True)


def with_references(table: pd.DataFrame, kept: int) -> pd.DataFrame:
    """One level's rows, then those with all sensors and with none."""
    references = table[table["method"].isin([CALENDAR, UNPRUNED])]
    return pd.concat([accuracy.pruned(table).query(f"kept == {kept}"), references])


def located(table: pd.DataFrame, points: "gpd.GeoSeries") -> "gpd.GeoDataFrame":
    """`table`, by sensor id, with positions. A sensor without one stays in, with none."""
    import geopandas as gpd

    return gpd.GeoDataFrame(table, geometry=points.reindex(table.index))


def percent_pruned(sensors: int, kept: int) -> float:
    """The `--prune` that keeps `kept`: one of the paper's, or else the shortest.

    It lines up the levels of networks of different sizes.

    >>> [percent_pruned(170, kept) for kept in (170, 42, 8, 9, 21)]
    [0.0, 75.0, 95.0, 94.7, 87.6]
    """
    exact = 100 * (sensors - kept) / sensors
    candidates = [*Plan().prune, *(math.floor(exact * 10**n) / 10**n for n in range(6))]
    return float(next(each for each in candidates if kept_count(sensors, each) == kept))
