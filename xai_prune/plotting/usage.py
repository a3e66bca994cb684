"""The paper's Figures 2 and 3."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from xai_prune.plotting.style import finish, look


def usage_histogram(histogram: pd.DataFrame, method: str, axes: Axes) -> Axes:
    """How many sensors were kept how often, in front of what chance would give."""
    times = histogram["times"]
    axes.bar(times, histogram["by_chance"], width=1, color="#dfe3e8", label="by chance")
    axes.bar(times, histogram["sensors"], width=0.55, color=look(method)["color"], label=method)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, nbins=7, steps=[1, 2, 5, 10]))
    axes.margins(y=0.25)  # room for the legend, as a bar of any height can be anywhere
    axes.legend(loc="upper center", ncols=2, frameon=False, borderaxespad=0, handlelength=1)
    finish(axes, f"Times kept in {times.max()} runs", "Sensors")
    return axes
