"""Moran's scatter plot."""

import pandas as pd
from matplotlib.axes import Axes

from xai_prune.plotting.maps.palette import CLUSTERS
from xai_prune.plotting.style import GREY, finish, legend_below


def moran_scatter(clusters: pd.DataFrame, axes: Axes) -> Axes:
    """Each sensor's error against its neighbours', from `local_moran`. The slope is Moran's I."""
    for kind, colour in reversed(CLUSTERS.items()):
        if len(rows := clusters[clusters["cluster"] == kind]):
            label, many = "in no cluster" if kind == "none" else kind, len(rows) > 1000
            axes.scatter(rows["z"], rows["lag"], s=12, color=colour, label=label, rasterized=many)
    if clusters["z"].notna().all() and len(clusters):
        slope = (clusters["z"] * clusters["lag"]).mean()
        axes.axline((0, clusters["lag"].mean()), slope=slope, color="black", linewidth=1)
        legend_below(axes)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.axvline(0, color=GREY, linewidth=0.5)
    finish(axes, "Own error, in standard deviations", "Neighbours' mean")
    return axes
