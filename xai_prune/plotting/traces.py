"""Courses in time: an estimate beside the readings, and the progress of training."""

from typing import Any

import pandas as pd

from xai_prune.analysis.findings import Findings
from xai_prune.plotting.chart import Chart, Mark
from xai_prune.plotting.errors import error_label
from xai_prune.plotting.style import BLUE, GREY, look


def example_forecast(findings: Findings, trace: pd.DataFrame) -> Chart:
    """`trace` is one series' part of `reliance.example`."""
    manifest, unit, steps = findings.manifest, "Steps", trace["step"]
    if manifest.data.step_seconds:
        hours = steps * manifest.data.step_seconds / 3600
        unit, steps = ("Hours", hours) if hours.max() < 72 else ("Days", hours / 24)
    label = "forecast" if findings.settings.horizon else "estimate"
    marks = [
        Mark("line", steps, trace["reading"], "reading", GREY, size=0.6),
        Mark("line", steps, trace["forecast"], label, BLUE),
    ]
    value = manifest.units[0] if len(set(manifest.units)) == 1 else ""
    return Chart(f"{unit} into the test period", value or "Value", marks)


def training_curves(findings: Findings, kept: int) -> Chart:
    """The validation error after each epoch, with a line per training behind one level."""
    epochs, marks = findings.by_epoch(kept), []
    thin = {"marker": "o" if epochs["epoch"].max() < 12 else None, "size": 0.7}
    for method, runs in epochs.groupby("method", sort=False):
        for number, (_, rows) in enumerate(runs.groupby("seed")):
            style: dict[str, Any] = look(str(method)) | thin | ({"label": None} if number else {})
            marks.append(Mark("line", rows["epoch"], rows["val_mae"], **style))
    label = error_label(findings, f"Validation {findings.settings.metric.upper()}")
    return Chart("Epoch", label, marks, "x")
