"""The paper's Tables 1 to 4 in LaTeX, from those of `analysis.paper` with a column `study`."""

import math
from collections.abc import Iterable

import pandas as pd

from xai_prune.analysis.accuracy import pruned
from xai_prune.analysis.paper import HYPERPARAMETERS
from xai_prune.plotting.latex import ABSENT, across, escape, row, tabular
from xai_prune.schema.runs import CALENDAR, PERSISTENCE, UNPRUNED

METRIC_TITLES = {"mae": "MAE", "rmse": "RMSE", "mape": r"MAPE (\%)"}
COST_TITLES = {"batch_ms": "Time (ms)", "memory_mb": "Memory (MB)"}
MORAN_TITLES = {
    "moran_i": "Moran's $I$",
    "p_value": "$p$, two-sided",
    "p_one_sided": "$p$, one-sided",
}


def hyperparameters(table: pd.DataFrame) -> str:
    def rows(titles: dict[str, str]) -> list[str]:
        return [row([title, *map(escape, table[name])]) for name, title in titles.items()]

    blocks = [rows({"sensors": "Sensors", "rows": "Time steps"}), rows(HYPERPARAMETERS)]
    header = ["Hyperparameter", *map(escape, table["study"])]
    return tabular("The data's size and the hyperparameters.", 1, header, blocks)


def errors(table: pd.DataFrame) -> str:
    percents = sorted({0.0, *pruned(table)["pruned_percent"]})
    header, blocks = ["Metric", "Mask", *_percents(percents), "No sensors"], []
    for study, rows in table[table["method"] != PERSISTENCE].groupby("study", sort=False):
        trained = pd.concat([rows[rows["method"] == UNPRUNED], pruned(rows)])
        seeds = "--".join(map(str, sorted({*trained["seeds"].agg(["min", "max"]).dropna()})))
        about = rf"\textit{{{escape(study)}}} (model {rows['model'].iloc[0]}, seeds: {seeds})"
        block = [across(len(header), about), row(["Kept", "", *_kept(trained, percents), "0"])]
        for metric, scores in rows.groupby("metric", sort=False):
            block += [r"\addlinespace", *_metric_rows(METRIC_TITLES[metric], scores, percents)]
        blocks.append(block)
    caption = (
        "Test errors by share of sensors pruned: mean and standard deviation over seeds. "
        "The lowest mean is bold, whether or not its lead is significant."
    )
    return tabular(caption, 2, header, blocks)


def costs(table: pd.DataFrame) -> str:
    percents, blocks = sorted(set(table["pruned_percent"])), []
    header = ["Pruned", *_percents(percents)]
    for study, rows in table.groupby("study", sort=False):
        about = f"model {rows['model'].iloc[0]} at 0%, else compact; {rows['device'].iloc[0]}"
        levels = rows.set_index("pruned_percent").reindex(percents)
        block = [across(len(header), rf"\textit{{{escape(study)}}}")]
        block += [across(len(header), f"({escape(about)})"), row(["Kept", *_kept(rows, percents)])]
        for name, title in COST_TITLES.items():
            block.append(row([title, *(_number(value, 2) for value in levels[name])]))
        blocks.append(block)
    return tabular("The time and peak memory to forecast one batch.", 1, header, blocks)


def moran(table: pd.DataFrame) -> str:
    blocks = []
    for study, rows in table.groupby("study", sort=False):
        weights, run = rows.set_index("weights").loc[["distance", "knn"]], rows.iloc[0]
        block = [
            across(3, rf"\textit{{{escape(study)}}}"),
            across(3, f"({run['method']} mask, {run['kept']} kept)"),
            row(
                ["Neighbours", f"within {run['band_metres']:.0f} m", f"{run['neighbours']} nearest"]
            ),
        ]
        for name, title in MORAN_TITLES.items():
            block.append(row([title, *(_number(value, 4) for value in weights[name])]))
        blocks.append(block)
    caption = "Moran's I of the per-sensor test MAE, with p-values by permutation."
    return tabular(caption, 1, ["", "Distance", "KNN"], blocks)


def _metric_rows(title: str, scores: pd.DataFrame, percents: list[float]) -> list[str]:
    """A row per method. The errors with all sensors and with none are those of every method."""
    smallest = scores.loc[scores["mean"] > 0, "mean"].min()
    decimals = max(2, 3 - math.floor(math.log10(smallest))) if smallest > 0 else 2
    scores = scores.assign(mean=scores["mean"].round(decimals))  # equal in print is a tie
    rivals = pruned(scores).groupby("pruned_percent")["mean"]
    best = rivals.min()[rivals.count() > 1]

    def cell(method: str, percent: float) -> str:
        found = scores[(scores["method"] == method) & (scores["pruned_percent"] == percent)]
        if found["mean"].isna().all():
            return ABSENT
        mean, std = found[["mean", "std"]].iloc[0]
        text = f"{mean:.{decimals}f}" + ("" if math.isnan(std) else rf" $\pm$ {std:.{decimals}f}")
        return rf"\textbf{{{text}}}" if mean == best.get(percent) else text

    whole, floor = cell(UNPRUNED, 0), cell(CALENDAR, 100)
    return [
        row(
            ["" if place else title, method, whole, *(cell(method, p) for p in percents[1:]), floor]
        )
        for place, method in enumerate(list(pruned(scores)["method"].unique()) or [UNPRUNED])
    ]


def _percents(percents: Iterable[float]) -> list[str]:
    return [rf"{percent:g}\%" for percent in percents]


def _kept(rows: pd.DataFrame, percents: list[float]) -> list[str]:
    kept = dict(zip(rows["pruned_percent"], rows["kept"], strict=True))
    return [str(kept.get(percent, ABSENT)) for percent in percents]


def _number(value: float, decimals: int) -> str:
    return ABSENT if math.isnan(value) else f"${value:.{decimals}f}$"
