"""Where the sensors are, in metres, and which are neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from xai_prune.data.dataset import DEGREES
from xai_prune.data.quality import far_positions

EQUATOR = 4e7  # metres
POLAR_ZONE = 61  # in EPSG's numbering
BAND_MARGIN = 1.000001  # at exactly the smallest distance, rounding can leave an island


def locate(
    ids: Sequence[str], positions: Sequence[Sequence[float] | None], crs: str
) -> gpd.GeoSeries:
    """Points in degrees by sensor id, sorted by id. Sensors without a position are left out."""
    known = {sensor: point for sensor, point in zip(ids, positions, strict=True) if point}
    points = gpd.points_from_xy(*np.array(list(known.values())).T)
    return gpd.GeoSeries(points, index=list(known), crs=crs).to_crs(DEGREES).sort_index()


def located(table: pd.DataFrame, points: gpd.GeoSeries) -> gpd.GeoDataFrame:
    """`table`, by sensor id, with positions. A sensor without one stays in, with none."""
    return gpd.GeoDataFrame(table, geometry=points.reindex(table.index))


def far_sensors(points: gpd.GeoSeries) -> list[str]:
    """Those that lie far from all others, as after a wrong sign."""
    return list(points.index[far_positions(points.get_coordinates().to_numpy())])


def in_metres(points: gpd.GeoSeries) -> pd.DataFrame:
    """x and y in the network's own UTM zone or, beyond UTM's latitudes, on the polar plane."""
    network = points.drop(far_sensors(points))
    middle = network.y.mean()
    # The circular mean, so that a network across the date line is not centred on Greenwich.
    longitude = np.degrees(np.angle(np.exp(1j * np.radians(network.x)).mean()))
    zone = int((longitude + 180) // 6) % 60 + 1 if -80 < middle < 84 else POLAR_ZONE
    metres = points.to_crs((32600 if middle >= 0 else 32700) + zone).get_coordinates()
    return metres.clip(-EQUATOR, EQUATOR)  # a quarter of the earth away, UTM gives infinity


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Row-standardised spatial weights over `ids`."""

    ids: list[str]
    weights: csr_array
    band: float | None = None
    islands: tuple[str, ...] = ()
    """Sensors without a neighbour in the band. They are not among `ids`."""

    @classmethod
    def build_knn(cls, metres: pd.DataFrame, count: int) -> "Neighbours":
        """Ties, as between coincident sensors, go to the earlier row."""
        xy = metres.to_numpy()
        tree = KDTree(xy)
        reach = tree.query(xy, [min(count + 1, len(xy))])[0][:, 0]
        lists = []
        for own, near in enumerate(_others_within(tree, reach * BAND_MARGIN)):
            distances = np.linalg.norm(xy[near] - xy[own], axis=1)
            lists.append(near[np.argsort(distances, kind="stable")[:count]])
        return cls(list(metres.index), _standardised(lists))

    @classmethod
    def build_band(
        cls, metres: pd.DataFrame, band: float | None = None, far: Sequence[str] = ()
    ) -> "Neighbours":
        """By default, the smallest band that leaves no island but the `far` sensors."""
        nearest = KDTree(metres).query(metres, [2])[0][:, 0]
        if band is None:
            band = float(nearest[~metres.index.isin(far)].max(initial=0) * BAND_MARGIN)
        linked = metres[nearest <= band]
        weights = _standardised(_others_within(KDTree(linked), band))
        return cls(list(linked.index), weights, band, tuple(metres.index[nearest > band]))

    @property
    def counts(self) -> NDArray[np.int64]:
        """[sensor] its number of neighbours."""
        return np.diff(self.weights.indptr)

    @cached_property
    def moran_variance(self) -> float:
        """Of Moran's I, for independent normal values (Cliff and Ord), as every row sums to 1."""
        weights, count = self.weights, len(self.ids)
        s1, s2 = (weights + weights.T).power(2).sum() / 2, ((1 + weights.sum(axis=0)) ** 2).sum()
        return (s1 - s2 / count + 3) / (count**2 - 1) - 1 / (count - 1) ** 2


def _others_within(tree: KDTree, reach: float | NDArray[np.float64]) -> list[NDArray[np.int64]]:
    found = tree.query_ball_point(tree.data, reach)
    return [np.array(sorted({*near} - {own}), int) for own, near in enumerate(found)]


def _standardised(lists: list[NDArray[np.int64]]) -> csr_array:
    counts = np.array([len(near) for near in lists], int)
    columns = np.concatenate([np.empty(0, int), *lists])
    return csr_array(
        (1 / counts.repeat(counts), columns, np.r_[0, counts.cumsum()]), shape=(len(lists),) * 2
    )
