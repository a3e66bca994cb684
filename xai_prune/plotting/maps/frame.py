"""The projection of a static map, the rectangle that it shows, and its scale bar."""

import math
from typing import NamedTuple

import geopandas as gpd
import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

SHAPES = (0.5, 1.1)
"""The least and most height per width, so that a single road still makes a readable map."""
SCALE_STRIP = 0.12
"""The share of the width that is added below, so that the scale bar hides no sensor."""
LEAST_METRES = 200.0


def projected(sensors: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Those with a position, in metres on a plane through their middle, where north is up."""
    known = sensors[~sensors.geometry.isna()]
    # Not a mean: across the date line, that would lie on the other side of the earth.
    longitude, latitude = np.quantile(known.get_coordinates(), 0.5, axis=0, method="lower")
    return known.to_crs(f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +datum=WGS84")


class Frame(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, sensors: gpd.GeoDataFrame, shapes: tuple[float, float] = SHAPES) -> "Frame":
        (x, y), (width, height) = _middle_and_size(sensors)
        margin = 0.12 * max(width, height)
        width, height = width + margin, height + margin
        width = max(width, height / (shapes[1] - SCALE_STRIP))
        height = max(height, width * (shapes[0] - SCALE_STRIP))
        south = y - height / 2 - SCALE_STRIP * width
        return cls(x - width / 2, south, x + width / 2, y + height / 2)

    @classmethod
    def close_to(cls, group: gpd.GeoDataFrame, network: "Frame") -> "Frame":
        """A square that shows some of the surroundings, with room on its right for names."""
        (x, y), size = _middle_and_size(group)
        side = max(2.4 * size.max(), network.width / 12)
        return cls(x - 0.35 * side, y - side / 2, x + 0.65 * side, y + side / 2)

    @property
    def width(self) -> float:
        return self.east - self.west

    @property
    def height(self) -> float:
        return self.north - self.south

    def show(self, axes: Axes) -> None:
        axes.set(xlim=(self.west, self.east), ylim=(self.south, self.north), aspect="equal")
        axes.set(xticks=[], yticks=[], xlabel="", ylabel="", facecolor="#e7eaee")
        axes.spines[:].set(color="#aab1ba", linewidth=0.5, visible=True)
        metres = round_length(self.width / 4)
        label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        bar = AnchoredSizeBar(
            axes.transData,
            metres,
            label,
            "lower left",
            pad=0.3,
            frameon=False,
            label_top=True,
            size_vertical=self.width / 250,
            fontproperties={"size": "small"},
        )
        axes.add_artist(bar)


def round_length(most: float) -> float:
    """
    >>> round_length(4300), round_length(99), round_length(1000)
    (2000, 50, 1000)
    """
    unit = 10 ** math.floor(math.log10(most))
    return max(step * unit for step in (1, 2, 5) if step * unit <= most)


def _middle_and_size(sensors: gpd.GeoDataFrame) -> tuple[np.ndarray, np.ndarray]:
    low, high = sensors.total_bounds.reshape(2, 2)
    return (low + high) / 2, np.maximum(high - low, LEAST_METRES)
