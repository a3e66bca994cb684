"""A study, for reading: a researcher's questions, beside the owner's in `answers`."""

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xai_prune.analysis import comparisons, paper, tables
from xai_prune.api.answers import Answers
from xai_prune.display import card, labelled
from xai_prune.errors import InputError
from xai_prune.options import build, refuse_unknown
from xai_prune.settings import MapOptions
from xai_prune.study.files import write_atomically
from xai_prune.study.folder import StudyFolder

if TYPE_CHECKING:
    import folium
    import geopandas as gpd

    from xai_prune.api.plots import StudyPlots


class Study(Answers):
    """The results of `analyze`. Reading them takes neither torch nor the readings.

    `keep` always names a set by its number of sensors. It defaults to the recommended size or,
    where the verdict has none, to the smallest level.
    """

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], *, model: Any = None, data: Any = None, **options: Any
    ) -> "Study":
        """`options` are `neighbours`, `band` and `basemap`, as in `xai-prune report --help`.
        `model` and `data` are as for `use`."""
        refuse_unknown(options, MapOptions)
        study = cls(StudyFolder(Path(path).expanduser()), build(MapOptions, options))
        if not study.findings.results:
            raise InputError(
                f"{path} is partial, with no finished run. Repeat its 'xai-prune analyze' command."
            )
        study.use(model=model, data=data)
        return study

    def with_options(self, **options: Any) -> "Study":
        """The same study, with other `neighbours`, `band` or `basemap`."""
        chosen = build(MapOptions, vars(self._findings.options) | options)
        return Study(self._store, chosen, self._own_model, self._problem)

    @property
    def plot(self) -> "StudyPlots":
        """Every plot of the report and the paper, such as `study.plot.usage(16, ax=ax)`."""
        from xai_prune.api.plots import StudyPlots

        return StudyPlots(self)

    @property
    def metrics(self) -> pd.DataFrame:
        """A row per run: `tables/metrics.csv`."""
        return self._findings.metrics.copy()

    @property
    def sensors(self) -> pd.DataFrame:
        """A row per run and sensor: `tables/sensors.csv`."""
        return self._findings.sensors.copy()

    @property
    def horizon(self) -> pd.DataFrame:
        """A row per run and step ahead: `tables/horizon.csv`."""
        return tables.horizon(self._findings.results, self.settings)

    @property
    def profile_mae(self) -> float:
        """The test MAE of the floor, the best forecast that needs no sensor."""
        return self._findings.floor.errors.error() if self._findings.floor else math.nan

    def summary(self) -> pd.DataFrame:
        """Mean and standard deviation over seeds, per method and level, with an interval."""
        return self._findings.summary.copy()

    def differences(self) -> pd.DataFrame:
        """Differences in error between methods, with intervals: `tables/differences.csv`."""
        return self._findings.differences.copy()

    def stability(self) -> pd.DataFrame:
        """How far each method's sets agree between seeds: 0 is chance, 1 is always the same."""
        return self._findings.stability.copy()

    def contenders(self) -> pd.DataFrame:
        """The validation error, at a few sizes, of each model that the study chose among."""
        return comparisons.contenders(self._findings)

    def usage(self, keep: int | None = None, method: str | None = None) -> pd.DataFrame:
        """How often each sensor was kept, most often first. By default, by the learned mask."""
        return self._findings.counts(self._findings.level(keep), method)

    def fidelity(self, keep: int | None = None) -> pd.Series:
        """The paper's Equations 1 and 2, in the data's unit: how far the forecast from all sensors
        moves without the set (`fidelity`), and with the set alone (`infidelity`)."""
        values = self.explained(keep)[1].fidelity
        if not len(values):
            raise InputError("Fidelity takes a shared model, which this study has not trained.")
        return pd.Series(values.astype(float), ["fidelity", "infidelity"])

    def adjacency(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """The learned graph: how much each row's sensor listens to each column's. It takes torch.

        It is that of the model behind the set or, if that has no graph, of another contender.
        """
        ids, fitted, others = self.data.ids, self._store.load_inputs(), self.contenders().index
        graph = self._model(self.result(keep, method, seed)).adjacency(fitted, len(ids))
        for name in others:
            graph = self._model(name=name).adjacency(fitted, len(ids)) if graph is None else graph
        if graph is None:
            raise InputError(
                f"The model {self.settings.model} learns no graph. Try --model prunegcrn."
            )
        return pd.DataFrame(graph, pd.Index(ids, name="sensor"), pd.Index(ids, name="source"))

    def by_sensor(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> "gpd.GeoDataFrame":
        """One set's choice, errors and clusters by sensor, with positions in degrees.

        It is the recommended set or, among those of `method` and `seed`, the best on validation
        rows.
        """
        points, table = (
            self._findings.points,
            self._findings.with_clusters(self.result(keep, method, seed)),
        )
        from xai_prune.analysis.geography import located

        return located(table, points)

    def cost(self) -> pd.DataFrame:
        """The time and memory to forecast one batch, by level, as `--compact` measured them."""
        return paper.costs(self._findings)

    def moran(self, keep: int | None = None) -> pd.DataFrame:
        """Moran's I of the per-sensor error, for every run at one level: `tables/moran.csv`."""
        findings = self._findings
        return findings.spatial.moran(findings.sensors.query(f"kept == {findings.level(keep)}"))

    def clusters(self, keep: int | None = None) -> pd.DataFrame:
        """Local Moran clusters of the recommended set's per-sensor error."""
        return self._findings.spatial.clusters(self._findings.sensors_of(self.result(keep)))

    def skill_against_distance(self, keep: int | None = None) -> pd.Series:
        """Whether dropped sensors do worse far from the recommended set: `rho` and `p_value`."""
        rows = self._findings.sensors_of(self.result(keep))
        return pd.Series(self._findings.spatial.skill_against_distance(rows)._asdict())

    def map(self, keep: int | None = None) -> "folium.Map":
        """The report's map, opening at one level, with menus for the method and the colouring."""
        findings, kept = self._findings, self._findings.level(keep)
        findings.points  # noqa: B018 (refuses a study without coordinates)
        from xai_prune.plotting.maps.leaflet import sensor_map
        from xai_prune.plotting.maps.map_data import map_data

        return sensor_map(map_data(findings, kept))

    def write_report(self) -> Path:
        """Write `report.html` and the tables, and return the report's path."""
        from xai_prune.report.page import render
        from xai_prune.report.summary import summarise

        folder, findings = StudyFolder(self.path), self._findings
        with folder.writing():
            page = render(summarise(findings))
            self.write_tables(folder)
            if findings.has_geography:
                folder.write_table("moran", findings.moran)
            write_atomically(folder.report_path, page.encode())
        return folder.report_path

    def write_tables(self, folder: StudyFolder) -> None:
        manifest = self._findings.manifest
        written = {
            "metrics": self.metrics,
            "sensors": self.sensors,
            "horizon": self.horizon,
            "curve": self.curve(),
            "differences": self.differences(),
            **({"cost": pd.DataFrame(manifest.costs)} if manifest.costs else {}),
            **({"folds": self.folds().reset_index()} if manifest.folds else {}),
        }
        for name, table in written.items():
            folder.write_table(name, table)

    def __repr__(self) -> str:
        return (
            f"<Study of {self.data.name}: {len(self._findings.results)} runs, levels {self.levels}>"
        )

    def _repr_html_(self) -> str:
        data, settings = self.data, self.settings
        facts = {"Sensors": len(data.ids), "Model": settings.model, "Preset": settings.preset}
        shown = {
            f"Test {settings.metric.upper()}, by method and sensors kept": comparisons.overview(
                self._findings
            )
        }
        return card(f"Study of {labelled(data.name, data.simulated)}", facts, self.verdict(), shown)
