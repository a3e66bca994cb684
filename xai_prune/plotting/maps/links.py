"""The strongest links of a learned graph, on the static map."""

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import FancyArrowPatch

from xai_prune.plotting.maps.backdrop import Backdrop
from xai_prune.plotting.maps.frame import projected
from xai_prune.plotting.maps.palette import shades
from xai_prune.plotting.maps.static import static_map


def strongest(graph: pd.DataFrame, count: int) -> pd.Series:
    """Weights by (listener, source), from the strongest, without a sensor's link to itself.

    >>> strongest(pd.DataFrame([[0.9, 0.1], [0.3, 0.7]], ["a", "b"], ["a", "b"]), 1).to_dict()
    {('b', 'a'): 0.3}
    """
    weights = graph.mask(np.eye(len(graph), dtype=bool), 0).stack()
    return weights[weights > 0].nlargest(count)


def link_map(
    sensors: gpd.GeoDataFrame, graph: pd.DataFrame, count: int, backdrop: Backdrop, axes: Axes
) -> Axes:
    """Arrows run from source to listener. They bend, so that the two ways of a pair both show."""
    static_map(sensors, "selected", backdrop, axes)
    points = projected(sensors).get_coordinates()
    links = strongest(graph.loc[points.index, points.index], count)
    if links.empty:
        return axes
    scale = ScalarMappable(Normalize(0, links.max()), ListedColormap(shades("frequency")))
    for (listener, source), weight in links[::-1].items():
        arrow = FancyArrowPatch(
            tuple(points.loc[source]),
            tuple(points.loc[listener]),
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.2",
            mutation_scale=7,
            shrinkB=3.5,
            color=scale.to_rgba(weight),
            linewidth=0.4 + 1.2 * weight / links.max(),
            zorder=1.9,
        )
        axes.add_patch(arrow)
    bar = axes.inset_axes((1.025, 0, 0.035, 1))
    axes.figure.colorbar(scale, cax=bar, label="Learned weight").outline.set(linewidth=0.5)
    return axes
