"""Everything that follows from a stored study, each part computed once and only on demand."""

from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from xai_prune.analysis import accuracy, decisions, usage
from xai_prune.analysis.differences import differences, loss_intervals
from xai_prune.errors import InputError
from xai_prune.schema.records import Run
from xai_prune.settings import MapOptions
from xai_prune.study import tables
from xai_prune.study.folder import StudyRecord

if TYPE_CHECKING:
    import geopandas as gpd

    from xai_prune.analysis.spatial import Spatial

FEWEST_LOCATED = 2
DETERMINISTIC = ("correlation", "greedy", "qr")
"""The selectors that vary only with the resample of days."""


class Findings:
    """Imports the geospatial packages only when asked where something is."""

    def __init__(self, stored: StudyRecord, options: MapOptions | None = None) -> None:
        self.stored, self.options = stored, options or MapOptions()
        self.manifest, self.results = stored.manifest, stored.results
        self.profile_mae, self.explanations = stored.profile_mae, stored.explanations

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return tables.metrics(self.results)

    @cached_property
    def sensors(self) -> pd.DataFrame:
        return tables.sensors(self.results, self.manifest.data.ids)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`over_seeds`, with an interval (`low`, `high`) for each pruned method's MAE."""
        intervals = loss_intervals(self._days)
        return accuracy.over_seeds(self.metrics).merge(intervals, how="left")

    @cached_property
    def recommended(self) -> pd.DataFrame:
        return accuracy.best_runs(self.metrics, by=["kept"])

    @property
    def levels(self) -> list[int]:
        """The numbers of kept sensors, from most to fewest."""
        return self.recommended["kept"].tolist()

    @cached_property
    def focus(self) -> int:
        """The level that answers the user's question: tolerance, budget, own set, or fewest."""
        manifest, levels = self.manifest, self.levels
        if manifest.tolerance is not None:
            return min(self.needed(manifest.tolerance).kept, levels[0])
        if manifest.rules.budget is not None:
            return levels[self.recommended["val_mae"].argmin()]
        own = [len(each) for each in manifest.own_sets.values() if len(each) in levels]
        return (own or levels)[-1]

    def recommended_run(self, kept: int) -> Run:
        return accuracy.runs_in(self.recommended)[self.levels.index(kept)]

    def recommended_sensors(self, kept: int) -> list[str]:
        return self.sensors_of(self.recommended_run(kept)).query("selected == 1")["sensor"].tolist()

    def needed(self, tolerance: float) -> decisions.Need:
        return decisions.needed(self.metrics, tolerance, len(self.manifest.data.ids))

    def why(self, kept: int) -> pd.DataFrame | None:
        """None until `analyze` has measured it."""
        run = self.recommended_run(kept)
        explanation = self.explanations.get(run)
        return explanation and decisions.why(self.sensors_of(run), explanation)

    def by_week(self, kept: int) -> pd.DataFrame:
        """The recommended set's test MAE by week since training, from 1."""
        weeks = tables.periods(self.results, "week")
        weeks["week"] += 1
        return decisions.beside_references(weeks, self.recommended_run(kept), "week")

    def by_hour(self, kept: int) -> pd.DataFrame:
        hours, run = tables.periods(self.results, "hour"), self.recommended_run(kept)
        return decisions.with_peaks(decisions.beside_references(hours, run, "hour"))

    def losers(self, kept: int) -> pd.DataFrame:
        """The dropped sensors, from the one whose error rises most."""
        table = decisions.beside_references(self.sensors, self.recommended_run(kept), "sensor")
        dropped = table.drop(self.recommended_sensors(kept)).dropna(subset="mae")
        dropped = dropped.assign(rise=dropped["mae"] - dropped["all_sensors"])
        return dropped.sort_values("rise", ascending=False)

    @cached_property
    def differences(self) -> pd.DataFrame:
        return differences(self._days)

    @cached_property
    def usage(self) -> pd.DataFrame:
        return usage.usage(self.sensors)

    @cached_property
    def stability(self) -> pd.DataFrame:
        fixed = () if self.manifest.settings.bootstrap else DETERMINISTIC
        table = usage.stability(self.sensors, (*fixed, *self.manifest.own_sets))
        return table.sort_values("kept", ascending=False, kind="stable", ignore_index=True)

    @property
    def located(self) -> int:
        return sum(point is not None for point in self.manifest.data.positions or [])

    @property
    def has_geography(self) -> bool:
        return self.located >= FEWEST_LOCATED

    @cached_property
    def points(self) -> "gpd.GeoSeries":
        if not self.has_geography:
            raise InputError(
                "The study has no coordinates. Repeat 'xai-prune analyze' with --coords; "
                "nothing is trained again."
            )
        from xai_prune.analysis.geography import locate

        data = self.manifest.data
        return locate(data.ids, data.positions or [], data.crs)

    @cached_property
    def spatial(self) -> "Spatial":
        from xai_prune.analysis.spatial import Spatial

        options = self.options
        return Spatial.from_points(self.points, self.sensors, options.neighbours, options.band)

    @cached_property
    def moran(self) -> pd.DataFrame:
        return self.spatial.moran(self.sensors)

    def sensors_of(self, run: Run) -> pd.DataFrame:
        """One run's rows of `sensors`, with their skill."""
        count, place = len(self.manifest.data.ids), [each.run for each in self.results].index(run)
        return self._with_skill.iloc[place * count : (place + 1) * count]

    def by_sensor(self, run: Run) -> pd.DataFrame:
        """By id: a run's choice, MAE and skill, how often its method chose each, costs, groups."""
        table = self.sensors_of(run).set_index("sensor")[["selected", "mae", "skill"]]
        counts = self.usage
        counts = counts[(counts["method"] == run.chosen_by) & (counts["kept"] == run.kept)]
        rules = {"cost": self.manifest.rules.costs, "group": self.manifest.rules.groups}
        return table.assign(
            frequency=counts.set_index("sensor")["frequency"],
            **{name: pd.Series(values) for name, values in rules.items() if values},
        )

    def with_clusters(self, run: Run) -> pd.DataFrame:
        """`by_sensor`, with each sensor's local Moran cluster. It takes coordinates."""
        return self.by_sensor(run).join(self.spatial.clusters(self.sensors_of(run))["cluster"])

    @cached_property
    def _with_skill(self) -> pd.DataFrame:
        return accuracy.with_skill(self.sensors)

    @cached_property
    def _days(self) -> pd.DataFrame:
        return tables.periods(self.results, "day")
