"""A stored study, for reading."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xai_prune.analysis import accuracy, lookup, paper, statements
from xai_prune.analysis.decisions import Need
from xai_prune.analysis.findings import Findings
from xai_prune.api import exports
from xai_prune.display import card, labelled
from xai_prune.errors import InputError
from xai_prune.options import build, refuse_unknown
from xai_prune.settings import MapOptions, Plan, Settings
from xai_prune.study import tables
from xai_prune.study.files import write_atomically
from xai_prune.study.folder import StudyFolder
from xai_prune.study.manifest import DataFacts

if TYPE_CHECKING:
    import folium
    import geopandas as gpd

    from xai_prune.api.plots import StudyPlots


class Study:
    """The results in a study's folder. Reading them takes neither torch nor the readings.

    `keep` always names a level by its number of sensors, and defaults to the report's: the one
    that meets the study's tolerance, is best within its budget, or else is the smallest.
    """

    def __init__(self, folder: StudyFolder, findings: Findings) -> None:
        self._folder, self._findings = folder, findings

    @classmethod
    def open(cls, path: str | os.PathLike[str], **options: Any) -> "Study":
        """`options` are `neighbours`, `band` and `basemap`, as in `xai-prune report --help`."""
        refuse_unknown(options, MapOptions)
        folder = StudyFolder(Path(path).expanduser())
        stored = folder.read()
        if not stored.results:
            raise InputError(f"{path} has no finished run. Repeat its 'xai-prune analyze' command.")
        return cls(folder, Findings(stored, build(MapOptions, options)))

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def settings(self) -> Settings:
        return self._findings.manifest.settings

    @property
    def data(self) -> DataFacts:
        """What the study knows of its data: `name`, `ids`, `rows`, `simulated` and more."""
        return self._findings.manifest.data

    @property
    def findings(self) -> Findings:
        """What the plots and figures are drawn from. Its tables are shared: do not change them."""
        return self._findings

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
        return tables.horizon(self._findings.results)

    @property
    def profile_mae(self) -> float:
        """The test MAE of the finer calendar profile that the model starts from, with no sensor."""
        return self._findings.profile_mae

    @property
    def levels(self) -> list[int]:
        """The numbers of kept sensors that have been trained, from most to fewest."""
        return self._findings.levels

    def verdict(self) -> list[str]:
        """The report's opening sentences, and its cautions."""
        return statements.headline(self._findings) + statements.cautions(self._findings)

    def summary(self) -> pd.DataFrame:
        """Mean and standard deviation over seeds, per method and level, and MAE's interval."""
        return self._findings.summary.copy()

    def differences(self) -> pd.DataFrame:
        """Differences in MAE between methods, with intervals over seeds and test days."""
        return self._findings.differences.copy()

    def stability(self) -> pd.DataFrame:
        """How far each method's sets agree between seeds: 0 is chance, 1 is always the same."""
        return self._findings.stability.copy()

    def recommended(self, keep: int | None = None) -> list[str]:
        """The sensors of the run with the lowest validation MAE."""
        return self._findings.recommended_sensors(self._level(keep))

    def usage(self, keep: int | None = None, method: str | None = None) -> pd.DataFrame:
        """How often each sensor was kept, most often first. By default, by the learned mask."""
        return lookup.counts(self._findings, self._level(keep), method)

    def by_sensor(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> "gpd.GeoDataFrame":
        """One run's choice, errors and clusters by sensor, with positions in degrees.

        The run is the recommended one or, among those of `method` and `seed`, the best on
        validation rows.
        """
        findings = self._findings
        run = lookup.best_run(findings, self._level(keep), method, seed)
        return lookup.located(findings.with_clusters(run), findings.points)

    def cost(self) -> pd.DataFrame:
        """The time and memory to forecast one batch, by level, as `--compact` measured them."""
        return paper.costs(self._findings, self._folder.read_table("cost"))

    def moran(self, keep: int | None = None) -> pd.DataFrame:
        """Moran's I of the per-sensor error, for every run at one level: `tables/moran.csv`."""
        return self._findings.spatial.moran(self._at_level(keep))

    def clusters(self, keep: int | None = None) -> pd.DataFrame:
        """Local Moran clusters of the recommended set's per-sensor error."""
        return self._findings.spatial.clusters(self._recommended_rows(keep))

    def skill_against_distance(self, keep: int | None = None) -> pd.Series:
        """Whether dropped sensors do worse far from the recommended set: `rho` and `p_value`."""
        test = self._findings.spatial.skill_against_distance(self._recommended_rows(keep))
        return pd.Series(test._asdict())

    def needed(self, tolerance: float) -> Need:
        """The smallest trained level whose error rises by at most `tolerance` percent.

        `analyze(tolerance=...)` also trains the levels in between.
        """
        checked = build(Plan, {"tolerance": tolerance}).tolerance
        return self._findings.needed(checked or 0.0)

    def why(self, keep: int | None = None) -> pd.DataFrame:
        """For each kept sensor, what its failure adds, who relies on it and its substitutes; for
        each dropped one, who covers it. Measured on the recommended model."""
        table = self._findings.why(self._level(keep))
        if table is None:
            raise InputError("That is not measured yet. Repeat the 'xai-prune analyze' command.")
        return table

    def by_week(self, keep: int | None = None) -> pd.DataFrame:
        """The recommended set's test MAE by week since training, beside all sensors and none."""
        return self._findings.by_week(self._level(keep))

    def by_hour(self, keep: int | None = None) -> pd.DataFrame:
        """The same by hour of the day. `peak` marks the hours in which the calendar errs most."""
        return self._findings.by_hour(self._level(keep))

    def losers(self, keep: int | None = None) -> pd.DataFrame:
        """The dropped sensors, from the one whose test MAE rises most."""
        return self._findings.losers(self._level(keep))

    def export(self, path: str | os.PathLike[str], keep: int | None = None) -> Path:
        """Write the recommended set as .csv, .geojson or .gpkg."""
        findings, target = self._findings, Path(path).expanduser()
        located = exports.is_geospatial(target) or findings.has_geography
        table = findings.by_sensor(findings.recommended_run(self._level(keep)))
        chosen = table[table.pop("selected") == 1]
        with exports.writing_to(target):
            exports.write_sensors(target, chosen, findings.points if located else None)
        return target

    def predict(
        self,
        recent: Any,
        keep: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Forecast all sensors from the latest readings of the kept ones, with 90% intervals.

        `recent` and `options` are as for `load`. The run is the recommended one or, among those
        of `method` and `seed`, the best on validation rows; `attrs` names it and gives the share
        of test readings that its intervals held. This alone needs torch.
        """
        from xai_prune.api.forecasting import forecast

        findings = self._findings
        run = lookup.best_run(findings, self._level(keep), method, seed)
        row = accuracy.rows_of(findings.metrics, run).iloc[0]
        table = forecast(
            self._folder, findings.manifest, findings.results[row.name], recent, options
        )
        table.attrs = {"run": run.name, "test_coverage": row["coverage"]}
        return table

    def map(self, keep: int | None = None) -> "folium.Map":
        """The report's map, opening at one level, with menus for the method and the colouring."""
        findings, kept = self._findings, self._level(keep)
        findings.points  # noqa: B018 (refuses a study without coordinates)
        from xai_prune.plotting.maps.leaflet import sensor_map
        from xai_prune.plotting.maps.map_data import map_data

        return sensor_map(map_data(findings, kept))

    def write_report(self) -> Path:
        """Write `report.html` and the tables, and return the report's path."""
        from xai_prune.report.page import render
        from xai_prune.report.summary import summarise

        folder, findings = self._folder, self._findings
        with folder.writing():
            page = render(summarise(findings, folder.read_table("cost")))
            folder.write_result_tables(findings.stored)
            if findings.has_geography:
                folder.write_table("moran", findings.moran)
            write_atomically(folder.report_path, page.encode())
        return folder.report_path

    def __repr__(self) -> str:
        data, runs = self._findings.manifest.data, len(self._findings.results)
        return f"<Study of {data.name}: {runs} runs, levels {self._findings.levels}>"

    def _repr_html_(self) -> str:
        data, settings, errors = self.data, self.settings, paper.errors(self._findings)
        facts = {"Sensors": len(data.ids), "Model": settings.model, "Preset": settings.preset}
        means = errors.query("metric == 'mae'").set_index(["method", "kept"])["mean"]
        shown = {"Test MAE, by method and sensors kept": means.unstack(sort=False)}
        return card(f"Study of {labelled(data.name, data.simulated)}", facts, self.verdict(), shown)

    def _level(self, keep: int | None) -> int:
        return lookup.level(self._findings, keep)

    def _at_level(self, keep: int | None) -> pd.DataFrame:
        sensors = self._findings.sensors
        return sensors[sensors["kept"] == self._level(keep)]

    def _recommended_rows(self, keep: int | None) -> pd.DataFrame:
        return self._findings.sensors_of(self._findings.recommended_run(self._level(keep)))
