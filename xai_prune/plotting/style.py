"""A method looks the same in every figure. The colours are Okabe and Ito's, safe for all eyes."""

import zlib
from typing import Any

import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from xai_prune.schema.runs import CALENDAR, LEARNED, OWN, REFIT, UNPRUNED
from xai_prune.selection import SELECTORS

GREY = "#5b6470"
TICK_AND_PADS = 12
"""The points below an axis that do not grow with the font."""
REFERENCE_LINES: dict[str, dict[str, Any]] = {
    UNPRUNED: {"color": GREY, "linestyle": "--", "label": "all sensors"},
    CALENDAR: {"color": GREY, "linestyle": ":", "label": "no sensors"},
}
_LOOKS = [
    ("#0072b2", "o"),
    ("#56b4e9", "o"),
    ("#8c8c8c", "s"),
    ("#d55e00", "^"),
    ("#e69f00", "D"),
    ("#cc79a7", "v"),
]
_BY_METHOD = dict(zip([LEARNED, REFIT, *SELECTORS], _LOOKS, strict=False))


def look(method: str) -> dict[str, Any]:
    """The user's sets are black, and further methods green, each with a marker by its name."""
    is_own = method.rstrip("0123456789") == OWN
    number = int(method.removeprefix(OWN) or 1) - 1 if is_own else zlib.crc32(method.encode())
    other = ("black" if is_own else "#009e73", "*PXph<>"[number % 7])
    colour, marker = _BY_METHOD.get(method, other)
    return {"color": colour, "marker": marker, "zorder": 4 if method == LEARNED else 3}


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
