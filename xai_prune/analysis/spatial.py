"""The spatial statistics of a study's runs, on one set of neighbours."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from xai_prune.analysis.distance import DistanceTest, skill_against_distance
from xai_prune.analysis.geography import Neighbours, far_sensors, in_metres
from xai_prune.analysis.moran import Moran, local_moran, moran
from xai_prune.schema.runs import Run

RUN = list(Run._fields)


@dataclass(frozen=True, eq=False)
class Spatial:
    metres: pd.DataFrame
    knn: Neighbours
    distance: Neighbours

    @classmethod
    def from_points(
        cls, points: gpd.GeoSeries, sensors: pd.DataFrame, neighbours: int, band: float | None
    ) -> "Spatial":
        """A sensor without test readings has no error, so it is nobody's neighbour."""
        metres = in_metres(points)
        scored = metres[metres.index.isin(sensors.dropna(subset="mae")["sensor"])]
        return cls(
            metres,
            Neighbours.build_knn(scored, neighbours),
            Neighbours.build_band(scored, band, far_sensors(points)),
        )

    def moran(self, sensors: pd.DataFrame) -> pd.DataFrame:
        """Moran's I of the per-sensor MAE: a row per run in `sensors` and kind of weights."""
        rows = [
            (*run, name, *moran(errors["mae"], neighbours))
            for run, errors in sensors.set_index("sensor").groupby(RUN, sort=False)
            for name, neighbours in (("knn", self.knn), ("distance", self.distance))
        ]
        return pd.DataFrame(rows, columns=[*RUN, "weights", *Moran._fields])

    def clusters(self, one_run: pd.DataFrame) -> pd.DataFrame:
        """Local Moran of one run's per-sensor MAE, on the KNN weights."""
        return local_moran(one_run.set_index("sensor")["mae"], self.knn).rename_axis("sensor")

    def skill_against_distance(self, one_run: pd.DataFrame) -> DistanceTest:
        by_sensor = one_run.set_index("sensor")
        return skill_against_distance(by_sensor["skill"], by_sensor["selected"], self.metres)
