"""Moran's scatter plot."""

import pandas as pd

from xai_prune.plotting.chart import Chart, Mark
from xai_prune.plotting.maps.palette import CLUSTERS
from xai_prune.plotting.style import GREY


def moran_scatter(clusters: pd.DataFrame) -> Chart:
    """Each sensor's error against its neighbours', from `local_moran`. The slope is Moran's I."""
    marks = [Mark("rule", y=[0], colour=GREY, size=0.4)]
    if clusters["z"].notna().all() and len(clusters):
        for kind, colour in reversed(CLUSTERS.items()):
            if len(rows := clusters[clusters["cluster"] == kind]):
                label = "in no cluster" if kind == "none" else kind
                marks.append(Mark("dots", rows["z"], rows["lag"], label, colour, "o", size=0.75))
        ends, slope = clusters["z"].agg(["min", "max"]), (clusters["z"] * clusters["lag"]).mean()
        marks.append(Mark("line", ends, clusters["lag"].mean() + slope * ends, size=0.7))
    return Chart("Own error, in standard deviations", "Neighbours' mean", marks)
