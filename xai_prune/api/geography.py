"""A study's errors by place. Each of these takes coordinates."""

from typing import TYPE_CHECKING

import pandas as pd

from xai_prune.api.base import StudyBase

if TYPE_CHECKING:
    import geopandas as gpd


class Geography(StudyBase):
    def by_sensor(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> "gpd.GeoDataFrame":
        """One set's choice, errors and clusters by sensor, with positions in degrees.

        Args:
            keep, method, seed: Which set; see `Study`.

        >>> list(study.by_sensor())
        ['selected', 'mae', 'skill', 'frequency', 'cluster', 'geometry']
        """
        points = self._findings.points  # refuses a study without coordinates
        from xai_prune.analysis.geography import located

        return located(self._findings.with_clusters(self.result(keep, method, seed)), points)

    def moran(self, keep: int | None = None) -> pd.DataFrame:
        """Moran's I of the per-sensor error, for every run at one level: `tables/moran.csv`.

        Args:
            keep: One of `levels`; by default the nearest to the recommended size.

        >>> sorted(set(study.moran()["weights"]))
        ['distance', 'knn']
        """
        findings = self._findings
        return findings.spatial.moran(findings.sensors.query(f"kept == {findings.level(keep)}"))

    def clusters(self, keep: int | None = None) -> pd.DataFrame:
        """Local Moran clusters of a set's per-sensor error.

        Args:
            keep: Which set; see `Study`.

        >>> list(study.clusters())
        ['z', 'lag', 'local_i', 'p_value', 'cluster']
        """
        return self._findings.spatial.clusters(self._findings.sensors_of(self.result(keep)))

    def skill_against_distance(self, keep: int | None = None) -> pd.Series:
        """Whether dropped sensors do worse far from the kept ones. A negative `rho` says so.

        Args:
            keep: Which set; see `Study`.

        >>> study.skill_against_distance().index.tolist()
        ['rho', 'p_value']
        """
        rows = self._findings.sensors_of(self.result(keep))
        return pd.Series(self._findings.spatial.skill_against_distance(rows)._asdict())
