"""Courses in time: a forecast beside the readings, and the progress of training."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from xai_prune.plotting.style import GREY, REFERENCE_LINES, finish, legend_below, look
from xai_prune.schema.runs import LEARNED


def example_forecast(trace: pd.DataFrame, step_seconds: float | None, axes: Axes) -> Axes:
    """`trace` is one sensor's part of `decisions.example`."""
    unit, steps = "Steps", trace["step"]
    if step_seconds:
        hours = steps * step_seconds / 3600
        unit, steps = ("Hours", hours) if hours.max() < 72 else ("Days", hours / 24)
    axes.plot(steps, trace["reading"], color=GREY, linewidth=0.8, label="reading")
    axes.plot(steps, trace["forecast"], color=look(LEARNED)["color"], label="forecast")
    finish(axes, f"{unit} into the test period", "Value")
    legend_below(axes)
    return axes


def training_curves(epochs: pd.DataFrame, axes: Axes) -> Axes:
    """Validation MAE after each epoch, with a line per run in `epochs`."""
    for method, runs in epochs.groupby("method", sort=False):
        style = REFERENCE_LINES.get(str(method), look(str(method)) | {"label": method})
        style = style | {"marker": "." if epochs["epoch"].max() < 12 else None, "linewidth": 1}
        for number, (_, rows) in enumerate(runs.groupby("seed")):
            style["label"] = None if number else style["label"]
            axes.plot(rows["epoch"], rows["val_mae"], **style)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    finish(axes, "Epoch", "Validation MAE")
    legend_below(axes)
    return axes
