"""A method looks the same in every figure. The colours are Okabe and Ito's, safe for all eyes."""

from typing import Any

import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from xai_prune.schema.records import CALENDAR, UNPRUNED

GREY = "#5b6470"
TICK_AND_PADS = 12
"""The points below an axis that do not grow with the font."""
REFERENCE_LINES: dict[str, dict[str, Any]] = {
    UNPRUNED: {"color": GREY, "linestyle": "--", "label": "all sensors"},
    CALENDAR: {"color": GREY, "linestyle": ":", "label": "no sensors"},
}
_LOOKS = {
    "learned": ("#0072b2", "o"),
    "refit": ("#56b4e9", "o"),
    "random": ("#8c8c8c", "s"),
    "correlation": ("#d55e00", "^"),
    "greedy": ("#e69f00", "D"),
    "qr": ("#cc79a7", "v"),
}


def look(method: str) -> dict[str, Any]:
    own_number = int("".join(filter(str.isdecimal, method)) or 1)
    colour, marker = _LOOKS.get(method, ("black", "*PXph"[(own_number - 1) % 5]))
    return {"color": colour, "marker": marker, "zorder": 4 if method == "learned" else 3}


def finish(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(axis="y", color="#e6e8eb")
    sns.despine(ax=axes)


def legend_below(axes: Axes) -> None:
    """Under the axis label, where it can hide no line."""
    drop = -(2.2 * float(axes.xaxis.label.get_fontsize()) + TICK_AND_PADS) / 72
    under = offset_copy(axes.transAxes, axes.get_figure(root=True), y=drop)
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=under,
        ncols=3,
        frameon=False,
        borderaxespad=0,
        columnspacing=1.2,
    )
