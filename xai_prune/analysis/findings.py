"""Everything that follows from a study's record, each part computed once and only on demand."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xai_prune.analysis import accuracy, recommendation, tables, usage
from xai_prune.analysis.differences import differences, loss_margins
from xai_prune.analysis.recommendation import Rule, Support
from xai_prune.errors import InputError
from xai_prune.schema.results import Result
from xai_prune.schema.runs import CALENDAR, LEARNED, PROFILE, UNPRUNED
from xai_prune.schema.study import StudyRecord
from xai_prune.selection import SELECTORS
from xai_prune.selection.constraints import Constraints
from xai_prune.settings import MapOptions
from xai_prune.wording import listed

if TYPE_CHECKING:
    import geopandas as gpd

    from xai_prune.analysis.spatial import Spatial

FEWEST_LOCATED = 2


class Findings:
    """A *level* is a size at which the methods are compared. The curve has the sizes in between."""

    def __init__(self, record: StudyRecord, options: MapOptions | None = None) -> None:
        self.record, self.options = record, options or MapOptions()
        self.manifest, self.results = record.manifest, record.results
        self.settings, self.ids = self.manifest.settings, self.manifest.data.ids
        self.floor = _best([*self._of(CALENDAR), *filter(None, [record.profile])])
        self.whole = _best(self._of(UNPRUNED))
        """The one run that "with all sensors" means."""
        sizes = {result.run.kept for result in self.results if result.run.is_candidate}
        best = {kept: _best(self._at(kept)) for kept in sorted(sizes, reverse=True)}
        at_levels = {kept: result for kept, result in best.items() if result}
        self.levels = list(at_levels)
        """From most sensors to fewest."""
        self.sets = {result.run.kept: result for result in record.curve} | at_levels
        """By size, the recommended set of that size."""
        if self.whole:
            self.sets[len(self.ids)] = self.whole

    @cached_property
    def support(self) -> Support:
        if not (self.floor and self.whole):
            return Support(False)
        return recommendation.support(self.floor, self.whole, self.sets, self.settings.horizon)

    @cached_property
    def ends(self) -> tables.Ends:
        """On test rows. Value is undefined in a study that is unsupported."""
        ends = (self.floor, self.whole)
        floor, whole = (
            each.errors.error(self.settings.power) if each else math.nan for each in ends
        )
        return tables.Ends(floor if self.support.holds else math.nan, whole)

    @cached_property
    def curve(self) -> pd.DataFrame:
        return self.curve_of(
            [*filter(None, [self.floor]), *(self.sets[kept] for kept in sorted(self.sets))]
        )

    def curve_of(self, results: list[Result]) -> pd.DataFrame:
        floor, whole = (each.val_error if each else math.nan for each in (self.floor, self.whole))
        validation = tables.Ends(floor if self.support.holds else math.nan, whole)
        return tables.curve(results, validation, self.ends, self.settings)

    def saved(self, result: Result) -> float:
        """The test error that a set saves against the floor."""
        floor = self.floor.errors.error(self.settings.power) if self.floor else math.nan
        return floor - result.errors.error(self.settings.power)

    @cached_property
    def constraints(self) -> Constraints:
        usable = ~np.isin(self.ids, self.manifest.preparation.unusable)
        return Constraints.from_rules(self.manifest.rules, self.ids, usable)

    def recommended_size(self, rule: Rule | None = None) -> int | None:
        """None where the study is unsupported or damaged, or where no size meets the rule."""
        if not self.support.holds or self.record.damaged:
            return None
        rule = rule or Rule.from_options(self.manifest)
        return recommendation.recommended_size(rule, self.allowed, self.manifest)

    @cached_property
    def allowed(self) -> pd.DataFrame:
        """The curve's rows that could be recommended."""
        assert self.floor
        rules, variables = self.constraints, len(self.manifest.preparation.variable_scales)
        sets = {
            kept: recommendation.is_harmless(result, self.floor, variables)
            for kept, result in self.sets.items()
            if rules.allows(result.mask)
            and (rules.useful[result.mask].all() or result.run.method in self.manifest.own_sets)
            # That every sensor is needed takes a curve on which each smaller size has failed.
            if kept < len(self.ids)
            or (self.settings.shared and self.manifest.complete)
            or set(rules.counts) <= set(self.sets)
        }
        rows = self.curve[self.curve["kept"].isin(sets)]
        return rows.assign(harmless=rows["kept"].map(sets).astype(bool))

    @cached_property
    def focus(self) -> int:
        """The level that is described by default: the recommended one, or else the smallest."""
        size = self.recommended_size() or 0
        return min(self.levels, key=lambda kept: abs(kept - size))

    def level(self, keep: int | None = None) -> int:
        if not self.levels or keep not in (None, *self.levels):
            raise InputError(
                f"The study has no level with {keep or 'fewer'} sensors. It has: {self.levels}."
            )
        return keep or self.focus

    def best(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> Result:
        """Among the sets of that size, method and seed, the best on validation rows."""
        if (
            method is None
            and seed is None
            and (size := keep or self.recommended_size()) in self.sets
        ):
            return self.sets[size or 0]
        kept = self.level(keep)
        results = [each for each in self._at(kept) if not math.isnan(each.val_error)]
        for name, wanted in (("method", method), ("seed", seed)):
            present = list(dict.fromkeys(getattr(each.run, name) for each in results))
            if wanted not in (None, *present):
                raise InputError(
                    f"No run with --{name} {wanted} at this level. It has: {listed(present, 20)}."
                )
            results = [each for each in results if wanted in (None, getattr(each.run, name))]
        return min(results, key=lambda each: each.val_error)

    def kept_ids(self, result: Result) -> list[str]:
        return [self.ids[sensor] for sensor in np.flatnonzero(result.mask)]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return tables.metrics(self.results, self.ends, self.settings)

    @cached_property
    def sensors(self) -> pd.DataFrame:
        return tables.sensors(self.results, self.manifest)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`over_seeds`, with an interval (`low`, `high`) for each pruned method's error."""
        whole = tables.by_period(self.whole, "day", self.settings)["mae"] if self.whole else np.nan
        table = accuracy.over_seeds(self.metrics).merge(loss_margins(self._days, whole), how="left")
        error, margin = table[self.settings.metric], table.pop("margin")
        return table.assign(low=error - margin, high=error + margin)

    @cached_property
    def differences(self) -> pd.DataFrame:
        return differences(self._days)

    @cached_property
    def usage(self) -> pd.DataFrame:
        return usage.usage(self.sensors, np.array(self.ids)[self.constraints.fixed])

    def counts(self, kept: int, method: str | None = None) -> pd.DataFrame:
        """One method's rows of `usage`, most often kept first. By default, the learned mask's."""
        table = self.usage[self.usage["kept"] == kept]
        methods = list(table["method"].unique())
        method = method or (LEARNED if LEARNED in methods else methods[0])
        if method not in methods:
            raise InputError(f"No masks by '{method}' at this level. It has: {', '.join(methods)}.")
        chosen = table[table["method"] == method]
        return chosen.sort_values("times", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def stability(self) -> pd.DataFrame:
        constant = [name for name, each in SELECTORS.items() if each.deterministic]
        constant = [*self.manifest.own_sets, *([] if self.settings.bootstrap else constant)]
        free = self.sensors[np.tile(~self.constraints.fixed, len(self.results))]
        table = usage.stability(free, tuple(constant))
        return table.sort_values("kept", ascending=False, kind="stable", ignore_index=True)

    def by_step(self, kept: int) -> pd.DataFrame:
        """One level's rows of `tables.horizon`, then those with all sensors and with none."""
        ends = [*filter(None, [self.whole, self.floor])]
        return tables.horizon([*self._at(kept), *ends], self.settings).replace(PROFILE, CALENDAR)

    def by_epoch(self, kept: int) -> pd.DataFrame:
        """`tables.epochs` of the trainings behind one level."""
        shared = filter(None, [self.record.shared])
        return tables.epochs([*self._at(kept), *self._of(UNPRUNED), *shared])

    def sensors_of(self, result: Result) -> pd.DataFrame:
        """A result's rows of `sensors`, with their skill: 1 - MAE / the floor's MAE."""
        table = tables.sensors([result], self.manifest)
        floor = tables.sensor_mae(self.floor, self.manifest) if self.floor else np.zeros(1)
        return table.assign(skill=1 - table["mae"] / np.where(floor > 0, floor, np.nan))

    def by_sensor(self, result: Result) -> pd.DataFrame:
        """By id: a run's choice, MAE and skill, how often its method chose each, costs, groups."""
        table = self.sensors_of(result).set_index("sensor")[["selected", "mae", "skill"]]
        counts, run, manifest = self.usage, result.run, self.manifest
        counts = counts[(counts["method"] == run.chosen_by) & (counts["kept"] == run.kept)]
        names = dict(zip(self.ids, manifest.data.names, strict=False))
        known = {"cost": manifest.rules.costs, "group": manifest.rules.groups, "name": names}
        return table.assign(
            frequency=counts.set_index("sensor")["frequency"],
            **{name: pd.Series(values) for name, values in known.items() if values},
        )

    def with_clusters(self, result: Result) -> pd.DataFrame:
        """`by_sensor`, with each sensor's local Moran cluster. It takes coordinates."""
        return self.by_sensor(result).join(
            self.spatial.clusters(self.sensors_of(result))["cluster"]
        )

    @property
    def located(self) -> int:
        return sum(point is not None for point in self.manifest.data.positions or [])

    @property
    def has_geography(self) -> bool:
        return self.located >= FEWEST_LOCATED

    @cached_property
    def points(self) -> "gpd.GeoSeries":
        """Imports the geospatial packages, which nothing before it needs."""
        if not self.has_geography:
            raise InputError(
                "The study has no coordinates. Repeat 'xai-prune analyze' with --coords; "
                "nothing is trained again."
            )
        from xai_prune.analysis.geography import locate

        return locate(self.ids, self.manifest.data.positions or [], self.manifest.data.crs)

    @cached_property
    def spatial(self) -> "Spatial":
        points, options = self.points, self.options
        from xai_prune.analysis.spatial import Spatial

        return Spatial.from_points(points, self.sensors, options.neighbours, options.band)

    @cached_property
    def moran(self) -> pd.DataFrame:
        return self.spatial.moran(self.sensors)

    @cached_property
    def _days(self) -> pd.DataFrame:
        return tables.days(self.results, self.settings)

    def _at(self, kept: int) -> list[Result]:
        return [each for each in self.results if each.run.is_candidate and each.run.kept == kept]

    def _of(self, method: str) -> list[Result]:
        return [result for result in self.results if result.run.method == method]


def _best(results: Iterable[Result]) -> Result | None:
    sound = [result for result in results if not math.isnan(result.val_error)]
    return min(sound, key=lambda result: result.val_error, default=None)
