"""What lies beneath the sensors of a static map: street tiles, or the user's own roads."""

import importlib.util
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import xyzservices
from matplotlib.axes import Axes
from pyogrio.errors import DataLayerError, DataSourceError

from xai_prune.data.io.opening import reading
from xai_prune.errors import InputError
from xai_prune.plotting.maps.frame import Frame
from xai_prune.plotting.maps.tiles import is_address, tiles

TIMEOUT_SECONDS = 20


@dataclass(frozen=True, eq=False)
class Backdrop:
    roads: gpd.GeoSeries | None = None
    provider: Any = None
    """Of tiles: xyzservices' own, or an address with {z}, {x} and {y}."""

    @classmethod
    def from_options(cls, roads: Any = None, basemap: str = "none") -> "Backdrop":
        return cls(None if roads is None else _lines(roads), _provider(basemap))

    def draw(self, frame: Frame, crs: Any, axes: Axes) -> None:
        """`axes` must already show `frame`."""
        if self.provider is not None:
            self._draw_tiles(crs, axes)
        if self.roads is not None:
            lines = self.roads.to_crs(crs).clip_by_rect(*frame)
            if len(lines := lines[~lines.is_empty]):
                lines.plot(ax=axes, color="#b9c0c9", linewidth=0.6, markersize=1, zorder=1)

    def _draw_tiles(self, crs: Any, axes: Axes) -> None:
        import contextily

        try:
            contextily.add_basemap(
                axes,
                crs=crs.to_wkt(),
                source=self.provider,
                alpha=0.6,
                attribution_size=3,
                timeout=TIMEOUT_SECONDS,
            )
        except OSError as error:  # the errors of requests are OSErrors
            raise InputError(
                "The tiles of --basemap could not be fetched. Check the connection and the "
                "provider, or give your own --roads instead."
            ) from error


def _provider(basemap: str) -> Any:
    if tiles(basemap) is None:
        return None
    if importlib.util.find_spec("contextily") is None:
        raise InputError("--basemap needs contextily. Run: pip install contextily")
    return basemap if is_address(basemap) else xyzservices.providers.query_name(basemap)


def _lines(roads: Any) -> gpd.GeoSeries:
    """Areas become their outlines."""
    name = "The road layer"
    if not isinstance(roads, gpd.GeoDataFrame | gpd.GeoSeries):
        path = Path(str(roads)).expanduser()
        with reading(path, DataSourceError, DataLayerError):
            name, roads = path.name, gpd.read_file(path)
    if getattr(roads, "crs", None) is None:
        raise InputError(
            f"{name} has no geometry with a coordinate system. Give --roads a GeoJSON file, a "
            "GeoPackage, or a shapefile with its .prj."
        )
    shapes = roads.geometry.dropna()
    return shapes.where(~shapes.geom_type.str.contains("Polygon"), shapes.boundary)
