"""A study's results beside those in `analyses/published/results.toml`, given as `published`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from xai_prune.analysis import paper
from xai_prune.analysis.findings import Findings
from xai_prune.data.catalog import Benchmark
from xai_prune.errors import InputError
from xai_prune.schema.runs import LEARNED, UNPRUNED
from xai_prune.selection.top_k import kept_count

TOLERATED_PERCENT = 5


def check_size(benchmark: Benchmark, name: str, sensors: int, rows: int) -> None:
    """Errors on a part of a dataset do not compare with those on the whole."""
    if (sensors, rows) != (benchmark.sensors, benchmark.rows):
        raise InputError(
            f"{name} has {sensors} sensors and {rows:,} rows, so it is not the paper's "
            f"{benchmark.name} ({benchmark.sensors} and {benchmark.rows:,}). Give the whole "
            "dataset, or study this one with 'xai-prune analyze'."
        )


def errors(findings: Findings, published: Mapping[str, Any], dataset: str) -> pd.DataFrame:
    """A row per published error. Ours is NaN, with 0 seeds, where the study has no such run."""
    rows = []
    for metric, methods in published["errors"][dataset].items():
        for method, means in methods.items():
            levels = [(0, means)]
            if method != UNPRUNED:
                levels = list(zip(published["pruned_percent"], means, strict=True))
            rows += [(metric, method, float(percent), mean) for percent, mean in levels]
    theirs = pd.DataFrame(rows, columns=["metric", "method", "pruned_percent", "published"])
    ours = paper.errors(findings).rename(columns={"mean": "ours", "std": "ours_std"})
    table = theirs.merge(ours.drop(columns=["model", "kept"]), how="left")
    return table.assign(
        seeds=table["seeds"].fillna(0).astype(int),
        difference_percent=100 * (table["ours"] / table["published"] - 1),
    )


def moran(findings: Findings, published: Mapping[str, Any]) -> pd.DataFrame:
    """`published` is one dataset's part of `moran`. Refuses a study without such a run."""
    kept = kept_count(len(findings.manifest.data.ids), published["pruned_percent"])
    findings.best(kept, LEARNED)
    ours = paper.moran(findings, kept)[["weights", "moran_i", "p_one_sided", "p_value"]]
    theirs = {"published_i": published["moran_i"], "published_p": published["p_value"]}
    return pd.DataFrame({"weights": published["weights"], **theirs}).merge(ours)


def verdict(compared: pd.DataFrame) -> list[str]:
    """On the MAE in a table from `errors`: what is worse than published, and who comes first."""
    mae = compared[compared["metric"] == "mae"]
    measured = mae.dropna(subset="ours")
    worse = measured[measured["difference_percent"] > TOLERATED_PERCENT]
    lines = [
        f"Measured {len(measured)} of the {len(mae)} published MAEs; {len(worse)} of them "
        f"more than {TOLERATED_PERCENT}% worse."
    ]
    for percent, level in measured[measured["method"] != UNPRUNED].groupby("pruned_percent"):
        ours, theirs = (level["method"][level[side].idxmin()] for side in ("ours", "published"))
        if ours != theirs:
            lines.append(f"At {percent:g}% pruned, {ours} comes first; in the paper, {theirs}.")
    return lines
