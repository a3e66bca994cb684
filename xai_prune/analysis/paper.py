"""The numbers of the paper's Tables 1 to 4, for one study."""

import math

import pandas as pd

from xai_prune.analysis import accuracy
from xai_prune.analysis.findings import Findings
from xai_prune.errors import InputError
from xai_prune.schema.results import Result
from xai_prune.schema.runs import COMPACT
from xai_prune.selection.top_k import kept_count
from xai_prune.settings import Plan

METRICS = ["mae", "rmse", "mape"]
HYPERPARAMETERS = {
    "model": "Model",
    "preset": "Preset",
    "batch_size": "Batch size",
    "embedding": "Embedding dimensions",
    "hidden": "Units",
    "layers": "Layers",
    "window": "Window",
    "horizon": "Horizon",
    "learning_rate": "Learning rate",
    "patience": "Early stop",
    "epochs": "Most epochs",
}


def hyperparameters(findings: Findings) -> pd.DataFrame:
    data, settings = findings.manifest.data, findings.manifest.settings
    chosen = {name: getattr(settings, name) for name in HYPERPARAMETERS}
    return pd.DataFrame([{"sensors": len(data.ids), "rows": data.rows, **chosen}])


def errors(findings: Findings) -> pd.DataFrame:
    """A row per method, level and metric: its mean and standard deviation over seeds."""
    table = accuracy.over_seeds(findings.metrics)
    table = _with_percent(table[table["model"] != COMPACT], findings)
    about = table[["model", "method", "pruned_percent", "kept", "seeds"]]
    parts = [
        about.assign(metric=name, mean=table[name], std=table[f"{name}_std"]) for name in METRICS
    ]
    return pd.concat(parts, ignore_index=True)


def costs(findings: Findings) -> pd.DataFrame:
    if not findings.manifest.costs:
        raise InputError("No model has been timed. Repeat 'xai-prune analyze' with --compact.")
    return _with_percent(pd.DataFrame(findings.manifest.costs), findings)


def moran(findings: Findings, keep: int | None) -> pd.DataFrame:
    """Of the errors that Figure 8 shows."""
    table = findings.spatial.moran(findings.sensors_of(mapped_run(findings, keep)))
    knn, band = findings.spatial.knn, findings.spatial.distance.band
    return table.assign(neighbours=knn.counts.max(), band_metres=band)


def mapped_run(findings: Findings, keep: int | None) -> Result:
    """The best learned run on validation rows; in a study without any, the first method's."""
    kept = findings.level(keep)
    return findings.best(kept, findings.counts(kept)["method"][0])


def percent_pruned(sensors: int, kept: int) -> float:
    """The `--prune` that keeps `kept`: one of the paper's, or else the shortest.

    It lines up the levels of networks of different sizes.

    >>> [percent_pruned(170, kept) for kept in (170, 42, 8, 9, 21)]
    [0.0, 75.0, 95.0, 94.7, 87.6]
    """
    exact = 100 * (sensors - kept) / sensors
    candidates = [*Plan().prune, *(math.floor(exact * 10**n) / 10**n for n in range(6))]
    return float(next(each for each in candidates if kept_count(sensors, each) == kept))


def _with_percent(table: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    sensors = len(findings.manifest.data.ids)
    percents = [percent_pruned(sensors, kept) if kept else 100.0 for kept in table["kept"]]
    return table.assign(pruned_percent=percents)
