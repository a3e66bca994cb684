"""The paper's Figures 2 to 9 and our error curve. Each raises `InputError` if the study lacks
what it shows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import geopandas as gpd
import pandas as pd

from xai_prune.analysis import paper, usage
from xai_prune.analysis.findings import Findings
from xai_prune.analysis.geography import located
from xai_prune.errors import InputError
from xai_prune.plotting.axes import draw
from xai_prune.plotting.errors import BEST_SET, error_curve
from xai_prune.plotting.maps import static
from xai_prune.plotting.maps.backdrop import Backdrop
from xai_prune.plotting.maps.frame import Frame, projected
from xai_prune.plotting.sheet import Draw, Sheet
from xai_prune.plotting.usage import usage_histogram
from xai_prune.schema.results import Result
from xai_prune.schema.runs import LEARNED, RANDOM, Run
from xai_prune.selection import correlation

HISTOGRAM_PERCENTS = (25, 50, 75)
CLOSE_UPS = "bcd"
"""Their panels, after the overview."""


@dataclass(frozen=True, eq=False)
class PaperFigures:
    findings: Findings
    keep: int | None
    backdrop: Backdrop

    def by_name(self) -> dict[str, Callable[[], Sheet]]:
        return {
            "figure2-usage-random": partial(self.usage, RANDOM),
            "figure3-usage-learned": partial(self.usage, LEARNED),
            "figure4-sensors": self.sensors,
            "figure5-random-and-learned": partial(self.beside_learned, RANDOM),
            "figure6-close-ups": self.close_ups,
            "figure7-correlation-and-learned": partial(
                self.beside_learned, correlation.SELECTOR.name
            ),
            "figure8-errors": self.errors,
            "figure9-frequency": self.frequency,
            "error-curve": self.error_curve,
        }

    def usage(self, method: str) -> Sheet:
        """At the paper's three levels; a study without them shows its largest."""
        counts = self.findings.usage
        levels = sorted(set(counts.loc[counts["method"] == method, "kept"]), reverse=True)
        if not levels:
            raise InputError(f"The study has no {method} masks. Add them with --methods {method}.")
        levels.sort(key=lambda kept: self._percent(kept) not in HISTOGRAM_PERCENTS)
        tables = {
            kept: usage.histogram(self._repeated(kept, method)).assign(method=method, kept=kept)
            for kept in sorted(levels[: len(HISTOGRAM_PERCENTS)], reverse=True)
        }
        panels: list[tuple[str, Draw]] = [
            (
                f"{self._percent(kept):g}% pruned, {kept} kept",
                partial(draw, usage_histogram(table, method)),
            )
            for kept, table in tables.items()
        ]
        return Sheet(panels, pd.concat(tables.values()), shape=0.1, margin=1.85)

    def sensors(self) -> Sheet:
        points = self.findings.points.rename_axis("sensor")
        sensors, count = gpd.GeoDataFrame(geometry=points), len(self.findings.manifest.data.ids)
        title = f"All {count} sensors"
        if len(points) < count:
            title = f"The {len(points)} of {count} sensors with a position"
        return self._maps("plain", {title: sensors})

    def beside_learned(self, method: str) -> Sheet:
        kept = self.findings.level(self.keep)
        results = [self.findings.best(kept, each) for each in (method, LEARNED)]
        return self._maps(
            "selected", {self._title(result): self._located(result) for result in results}
        )

    def close_ups(self) -> Sheet:
        result, sensors, places = self._gathered()
        groups = dict(zip(CLOSE_UPS, places, strict=False))
        panels: list[tuple[str, Draw]] = [
            (
                f"{result.run.method}, {result.run.kept} kept",
                partial(static.overview, sensors, groups, self.backdrop),
            )
        ]
        panels += [
            (f"{len(group)} kept together", partial(static.close_up, sensors, group, self.backdrop))
            for group in groups.values()
        ]
        panel_of = {sensor: panel for panel, group in groups.items() for sensor in group}
        numbers = _plain(sensors.assign(close_up=pd.Series(panel_of)))
        return Sheet(panels, numbers, shape=1, across_one_column=2, margin=0.4)

    def errors(self) -> Sheet:
        result = paper.mapped_run(self.findings, self.keep)
        return self._maps("mae", {self._title(result): self._located(result, "mae")})

    def frequency(self) -> Sheet:
        points, result = self.findings.points, paper.mapped_run(self.findings, self.keep)
        counts = self._repeated(result.run.kept, result.run.method).set_index("sensor")
        title = f"{self._title(result)}, {counts['runs'].iloc[0]} runs"
        return self._maps("frequency", {title: located(counts, points)})

    def error_curve(self) -> Sheet:
        findings, metric = self.findings, self.findings.settings.metric
        findings.level(None)  # refuses a study that pruned nothing
        numbers = findings.summary[["model", "method", "kept", metric, "low", "high"]]
        if findings.record.curve:
            curve = findings.curve.query("kept > 0")[["kept", metric]]
            curve = curve.assign(model=findings.settings.model, method=BEST_SET)
            numbers = pd.concat([numbers, curve])
        return Sheet([("", partial(draw, error_curve(findings)))], numbers, shape=0.25, margin=2.2)

    def _gathered(self) -> tuple[Result, gpd.GeoDataFrame, list[list[str]]]:
        """Few sensors seldom stand together, so unless a level is named, larger ones are tried."""
        first = self.findings.level(self.keep)
        larger = [] if self.keep else [kept for kept in self.findings.levels if kept > first]
        for kept in [first, *reversed(larger)]:
            result = paper.mapped_run(self.findings, kept)
            sensors = self._located(result)
            if places := static.places(sensors):
                return result, sensors, places
        raise InputError(static.NO_PLACES)

    def _maps(self, colour: str, by_title: dict[str, gpd.GeoDataFrame]) -> Sheet:
        panels: list[tuple[str, Draw]] = [
            (title, partial(static.static_map, sensors, colour, self.backdrop))
            for title, sensors in by_title.items()
        ]
        tables = list(by_title.values())
        static.check_colouring(tables[0], colour)
        frame = Frame.around(projected(tables[0]))
        return Sheet(panels, pd.concat(map(_plain, tables)), shape=frame.height / frame.width)

    def _repeated(self, kept: int, method: str) -> pd.DataFrame:
        counts = self.findings.counts(kept, method)
        if counts["runs"][0] < 2:
            raise InputError("One run shows no frequency. Add more with --seeds.")
        return counts

    def _located(self, result: Result, *columns: str) -> gpd.GeoDataFrame:
        rows = self.findings.sensors_of(result).set_index("sensor")
        return located(rows[[*Run._fields, "selected", *columns]], self.findings.points)

    def _title(self, result: Result) -> str:
        return (
            f"{result.run.method}, {result.run.kept} of {len(self.findings.manifest.data.ids)} kept"
        )

    def _percent(self, kept: int) -> float:
        return paper.percent_pruned(len(self.findings.manifest.data.ids), kept)


def _plain(sensors: gpd.GeoDataFrame) -> pd.DataFrame:
    table = pd.DataFrame(sensors.drop(columns="geometry"))
    return table.assign(latitude=sensors.geometry.y, longitude=sensors.geometry.x).reset_index()
