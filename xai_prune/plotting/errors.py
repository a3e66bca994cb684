"""Forecast error against the number of sensors, the step ahead and the time."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from xai_prune.analysis.accuracy import pruned
from xai_prune.analysis.findings import Findings
from xai_prune.plotting.style import REFERENCE_LINES, finish, legend_below, look
from xai_prune.schema.runs import CALENDAR, LEARNED, UNPRUNED

DODGE = 0.008
CLOSEST_LABELS = 0.06


def error_curve(findings: Findings, axes: Axes) -> Axes:
    """The methods at the levels, with 95% intervals of their loss against all sensors."""
    summary, metric = findings.summary, findings.settings.metric
    methods, levels = pruned(summary).groupby("method", sort=False), pruned(summary)["kept"]
    span = levels.max() / levels.min() if levels.nunique() > 1 else 2
    for place, (method, rows) in enumerate(methods):
        # Slightly apart, so that methods with equal errors do not hide each other.
        kept = rows["kept"] * span ** (DODGE * (place - (len(methods) - 1) / 2))
        style = look(str(method))
        axes.plot(kept, rows[metric], label=method, markersize=5, **style)
        axes.vlines(kept, rows["low"], rows["high"], color=style["color"], linewidth=1, alpha=0.7)
    for method, end in ((UNPRUNED, findings.whole), (CALENDAR, findings.floor)):
        if end:
            axes.axhline(end.errors.error(findings.settings.power), **REFERENCE_LINES[method])
    labelled: list[int] = []
    for level in sorted(levels.unique()):
        if not labelled or level / labelled[-1] > span**CLOSEST_LABELS:
            labelled.append(level)
    axes.set_xscale("log")
    axes.set_xticks(labelled, labels=map(str, labelled))
    axes.set_xlim(levels.min() / span**0.07, levels.max() * span**0.07)
    axes.minorticks_off()
    finish(axes, "Sensors kept", f"Test {metric.upper()} over all sensors")
    legend_below(axes)
    return axes


def horizon_curve(horizon: pd.DataFrame, axes: Axes) -> Axes:
    """Test MAE by step ahead, as the mean over seeds, with a line per method in `horizon`."""
    for method, rows in horizon.groupby("method", sort=False):
        style = REFERENCE_LINES.get(str(method), look(str(method)) | {"label": method})
        style = style | {"marker": None if horizon["step"].max() > 1 else "o"}
        sns.lineplot(rows, x="step", y="mae", errorbar=None, ax=axes, **style)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    finish(axes, "Steps ahead", "Test MAE")
    legend_below(axes)
    return axes


def period_curve(by_period: pd.DataFrame, axes: Axes) -> Axes:
    """`by_period` is from `Findings.by_week` or `by_hour`. Peak hours are shaded."""
    axes.plot(by_period["mae"], label="recommended set", markersize=4, **look(LEARNED))
    for column, method in (("all_sensors", UNPRUNED), ("no_sensors", CALENDAR)):
        marker = "_" if len(by_period) == 1 else None
        axes.plot(by_period[column], marker=marker, **REFERENCE_LINES[method])
    for hour in by_period.index[by_period["peak"]] if "peak" in by_period else []:
        axes.axvspan(hour - 0.5, hour + 0.5, color="#fdf1d6", linewidth=0, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_ylim(bottom=0)
    label = {"week": "Week since the end of the training data", "hour": "Hour of the day"}
    finish(axes, label[str(by_period.index.name)], "Test MAE")
    legend_below(axes)
    return axes
