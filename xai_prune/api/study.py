"""A study, for reading. Its questions are in the modules of its base classes, by topic."""

import importlib.util
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xai_prune.analysis import comparisons
from xai_prune.analysis.findings import Findings
from xai_prune.api.comparisons import Comparisons
from xai_prune.api.consequences import Consequences
from xai_prune.api.geography import Geography
from xai_prune.api.predictions import Predictions
from xai_prune.display import card, labelled
from xai_prune.errors import InputError
from xai_prune.options import build, refuse_unknown
from xai_prune.settings import MapOptions, ReportOptions
from xai_prune.study.files import write_atomically
from xai_prune.study.folder import StudyFolder

if TYPE_CHECKING:
    import folium

    from xai_prune.api.plots import StudyPlots

REPORT_PACKAGES = ("geopandas", "jinja2", "xstatic")


def check_report_packages() -> None:
    if absent := [name for name in REPORT_PACKAGES if not importlib.util.find_spec(name)]:
        raise InputError(
            f"The report needs {', '.join(absent)}. Install them, or train with --no-report "
            "and run 'xai-prune report' on another machine."
        )


class Study(Predictions, Consequences, Comparisons, Geography):
    """The results of `analyze` or `Study.open`. Reading them takes neither torch nor the readings.

    `keep` names a set by its number of sensors. It defaults to the recommended size or, where the
    verdict has none, to the smallest level. `method` and `seed` narrow the sets of a level. Of
    those that are left, the best on validation rows is meant.

    >>> study.levels, study.settings.model
    ([5, 2], 'linear')
    """

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], *, model: Any = None, data: Any = None, **options: Any
    ) -> "Study":
        """Read a study's folder.

        Args:
            path: The folder that `analyze` wrote.
            model, data: As for `use`.
            options: `neighbours`, `band` and `basemap`, as in `xai-prune report --help`.

        >>> xp.Study.open("study").recommended()
        ['road1-entry', 'road2-entry']
        """
        refuse_unknown(options, MapOptions)
        study = cls(StudyFolder(Path(path).expanduser()), build(MapOptions, options))
        if not study.findings.results:
            raise InputError(
                f"{path} is partial, with no finished run. Repeat its 'xai-prune analyze' command."
            )
        study.use(model=model, data=data)
        return study

    def with_options(self, **options: Any) -> "Study":
        """The same study, with its geography treated otherwise.

        Args:
            options: As for `open`.

        >>> study.with_options(neighbours=4).moran().equals(study.moran())
        False
        """
        chosen = build(MapOptions, vars(self._findings.options) | options)
        return Study(self._store, chosen, self._own_model, self._problem)

    @property
    def plot(self) -> "StudyPlots":
        """Every plot of the report and the paper, such as `study.plot.usage(16, ax=ax)`."""
        from xai_prune.api.plots import StudyPlots

        return StudyPlots(self)

    def map(self, keep: int | None = None) -> "folium.Map":
        """The report's map, with menus for the size, the method and the colouring.

        Args:
            keep: The size at which it opens; see `Study`.

        >>> study.map().save("map.html")
        """
        findings = self._findings
        findings.points  # noqa: B018 (refuses a study without coordinates)
        from xai_prune.plotting.maps.leaflet import sensor_map
        from xai_prune.plotting.maps.map_data import map_data

        return sensor_map(map_data(findings, findings.best(keep).run.kept))

    def report_summary(self) -> dict[str, Any]:
        """All that the report says, as plain values: `summary.json`.

        >>> summary = study.report_summary()
        >>> summary["kept"], summary["sizes"][0]["headline"]
        (2, 'With 1 of the 10 sensors')
        """
        from xai_prune.report.summary import summarise

        return summarise(self._findings)

    def write_report(self, *, title: str | None = None, unit: str | None = None) -> Path:
        """Write `report.html`, `summary.json` and the tables, and return the report's path.

        Args:
            title, unit: As for `analyze`. The study remembers them, for its exports too.

        >>> study.write_report().name
        'report.html'
        """
        check_report_packages()
        from xai_prune.report.page import render

        folder = StudyFolder(self.path)
        with folder.writing():
            if (labels := ReportOptions(title, unit)) != ReportOptions():
                folder.save_manifest(folder.load_manifest().labelled(labels))
                self._findings = Findings(folder.read(), self._findings.options)
            summary, findings = self.report_summary(), self._findings
            page = render(summary, findings)
            self.write_tables(folder)
            if findings.has_geography:
                folder.write_table("moran", findings.moran)
            write_atomically(folder.summary_path, json.dumps(summary, allow_nan=False).encode())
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
        runs = len(self._findings.results)
        return f"<Study of {self.data.name}: {runs} runs, levels {self.levels}>"

    def _repr_html_(self) -> str:
        data, settings = self.data, self.settings
        facts = {"Sensors": len(data.ids), "Model": settings.model, "Preset": settings.preset}
        caption = f"Test {settings.metric.upper()}, by method and sensors kept"
        shown = {caption: comparisons.overview(self._findings)}
        return card(f"Study of {labelled(data.name, data.simulated)}", facts, self.verdict(), shown)
