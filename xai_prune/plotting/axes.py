"""Charts on matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from xai_prune.plotting.chart import Chart, Mark

TICK_AND_PADS = 12
"""The points below an axis that do not grow with the font."""
MOST_VECTOR_DOTS = 1000


def draw(chart: Chart, axes: Axes) -> Axes:
    for layer, mark in enumerate(chart.marks):
        _add(mark, axes, zorder=2 + layer / len(chart.marks))
    for name in chart.whole_numbers:
        locator = MaxNLocator(integer=True, nbins=7, steps=[1, 2, 5, 10], min_n_ticks=1)
        getattr(axes, f"{name}axis").set_major_locator(locator)
    if chart.log_ticks:
        axes.set_xscale("log")
        axes.set_xticks(chart.log_ticks, labels=map(str, chart.log_ticks))
        axes.minorticks_off()
    if chart.from_zero:
        axes.set_ylim(bottom=0)
    # A unit or a method's name is the user's, and may hold a dollar sign.
    axes.set_xlabel(chart.x_label, parse_math=False)
    axes.set_ylabel(chart.y_label, parse_math=False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="#e6e8eb")
    axes.spines[["top", "right"]].set_visible(False)
    if any(mark.label for mark in chart.marks):
        _legend_below(axes)
    return axes


def _add(mark: Mark, axes: Axes, zorder: float) -> None:
    x, y = np.asarray(mark.x, float), np.asarray(mark.y, float)
    shared: dict[str, Any] = {"color": mark.colour, "zorder": zorder}
    style: dict[str, Any] = shared | {"label": mark.label}
    line: dict[str, Any] = {
        "linestyle": mark.dash,
        "linewidth": mark.size * rcParams["lines.linewidth"],
    }
    if mark.kind == "line":
        axes.plot(x, y, marker=mark.marker, markersize=4.5, **line, **style)
    elif mark.kind == "dots":
        area, many = (4.5 * mark.size) ** 2, len(x) > MOST_VECTOR_DOTS
        axes.scatter(x, y, area, marker=mark.marker, rasterized=many, **style)
    elif mark.kind == "bars":
        axes.bar(x, y, width=mark.size, **style)
    elif mark.kind == "rule":
        axes.axhline(y[0], **line, **style)
    else:
        for middle in x:
            span = middle - mark.size / 2, middle + mark.size / 2
            axes.axvspan(*span, color=mark.colour, linewidth=0, zorder=0)
    if np.size(mark.low):
        axes.vlines(x, mark.low, mark.high, linewidth=1, alpha=0.7, **shared)


def _legend_below(axes: Axes) -> None:
    """Under the axis label, where it can hide no line."""
    drop = -(2.2 * float(axes.xaxis.label.get_fontsize()) + TICK_AND_PADS) / 72
    legend = axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(axes.transAxes, axes.get_figure(root=True), y=drop),
        ncols=3,
        frameon=False,
        borderaxespad=0,
        columnspacing=1.2,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
