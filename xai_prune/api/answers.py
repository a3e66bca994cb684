"""A network owner's questions to a study."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.analysis import cautions, losses, reliance, statements, tables
from xai_prune.analysis.recommendation import Rule
from xai_prune.analysis.verdict import Verdict
from xai_prune.api import exports
from xai_prune.api.base import StudyBase
from xai_prune.errors import InputError
from xai_prune.options import build
from xai_prune.schema.results import Result
from xai_prune.schema.runs import OWN, Run
from xai_prune.settings import Plan
from xai_prune.wording import listed

SHAPLEY_ORDERS = 32


class Answers(StudyBase):
    def needed(self, tolerance: float | None = None, max_error: float | None = None) -> Verdict:
        """The study's verdict: how many sensors are needed, which, and with what cautions.

        By default it is the smallest set that keeps 90% of the value. `tolerance` is a rise in
        error to accept instead, in percent, and `max_error` an error in the data's unit.
        """
        limits = build(Plan, {"tolerance": tolerance, "max_error": max_error})
        return Verdict.from_findings(self._findings, limits.tolerance, limits.max_error)

    def verdict(self) -> list[str]:
        """The sentences of `needed()`: its answer, how the methods compare, and its cautions."""
        return self.needed().sentences

    def curve(self) -> pd.DataFrame:
        """A row per size, for its recommended set: `tables/curve.csv`."""
        return self._findings.curve.copy()

    def recommended(self, keep: int | None = None) -> list[str]:
        """The verdict's sensors, or those of the best set of `keep` on validation rows.

        Where the verdict has none, that raises `InputError`, unless you have named a size: as
        `keep`, or by giving the study a set of your own.
        """
        rule = Rule.from_options(self._findings.manifest)
        keep = keep or (int(rule.limit) if rule.kind == "own" else None)
        return self._findings.kept_ids(self._decided(keep))

    def remarks(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> list[str]:
        """The verdict as it bears on one set: whether that is the recommended one, and cautions."""
        findings, verdict, result = self._findings, self.needed(), self.result(keep, method, seed)
        if result is findings.sets.get(verdict.kept or 0):
            return [*verdict.answer, *verdict.cautions]
        size = (
            f"What follows is about a set of {result.run.kept}, which is not the recommended one."
        )
        size = (
            size
            if verdict.kept
            else f"What follows is about a set of {result.run.kept}, and recommends nothing."
        )
        opening = verdict.answer[: 1 if verdict.kept else None]
        doubts = [*cautions.of_study(findings), *cautions.of_set(findings, result)]
        return [*opening, size, *statements.at_dropped(findings, result), *doubts]

    def score(self, sensors: Any, *, data: Any = None, model: Any = None) -> pd.Series:
        """Any set of `sensors` on the test rows, without training. It takes the readings.

        `sensors` are ids, or a file of them. The constraints do not apply.
        """
        from xai_prune.data.io.listings import read_ids
        from xai_prune.data.options import DataOptions

        self.use(model=model, data=data)
        findings = self._findings
        mask = np.isin(findings.ids, read_ids(sensors, findings.ids, "--own", DataOptions()))
        result = self._score(Run(self.settings.model, OWN, int(mask.sum()), 0), mask)
        row = findings.curve_of([result]).iloc[0].drop(["method", "seed", "test_windows"])
        errors, rival = losses.losers(findings, result)["mae"], findings.sets.get(result.run.kept)
        unusable = sorted(
            set(findings.manifest.preparation.unusable) & set(findings.kept_ids(result))
        )
        doubts = [*cautions.of_study(findings), *cautions.of_errors(findings, result)]
        doubts += (
            [f"Your set relies on sensors with too few readings, or none now: {listed(unusable)}."]
            if unusable
            else []
        )
        facts = {
            "sensors": findings.kept_ids(result),
            "worst_sensor": errors.idxmax() if len(errors) else None,
            "worst_mae": errors.max(),
            "recommended_mae": rival.errors.error() if rival else np.nan,
            "supported": findings.support.holds,
            "answer": statements.at_dropped(findings, result),
            "cautions": doubts
            if findings.support.holds
            else [*statements.unsupported(findings), *doubts],
        }
        return pd.Series(row.to_dict() | facts)

    def why(self, keep: int | None = None) -> pd.DataFrame:
        """For each kept sensor, what its failure adds, who relies on it and its substitutes; for
        each dropped one, who covers it."""
        return reliance.why(self._findings, *self.explained(keep))

    def importance(
        self,
        keep: int | None = None,
        *,
        orders: int | None = None,
        data: Any = None,
        model: Any = None,
    ) -> pd.DataFrame:
        """Each kept sensor's Shapley `value`, with its standard `error`. They add up to the value
        kept on test rows; `saved` is the same in the data's unit.

        More random `orders` of adding the sensors lower the error, and take the readings.
        """
        from xai_prune.evaluation.importance import shapley

        self.use(model=model, data=data)
        findings, result = self._findings, self.result(keep, whole=True)
        stored = self._explanations.get(result.run)
        if orders is None and stored and len(stored.shapley):
            return reliance.importance(findings, result, stored.shapley)
        predictor, prepared = self._model().on(self._store.load_inputs()), self._readings().prepared
        values = shapley(
            prepared, predictor, result.mask, findings.saved(result), orders or SHAPLEY_ORDERS
        )
        return reliance.importance(findings, result, values)

    def failures(self, keep: int | None = None) -> pd.DataFrame:
        """The worst kept sensor to fail, and the worst two, with what they add to the MAE."""
        return reliance.failures(self._findings, *self.explained(keep))

    def by_week(self, keep: int | None = None) -> pd.DataFrame:
        """The set's test error by week since training, beside all sensors and none, and the
        `days` of each week that the test rows span."""
        return losses.by_week(self._findings, self.result(keep, whole=True))

    def by_hour(self, keep: int | None = None) -> pd.DataFrame:
        """The same by hour of the day. `peak` marks the hours in which the floor errs most."""
        return losses.by_hour(self._findings, self.result(keep, whole=True))

    def by_variable(self, keep: int | None = None) -> pd.DataFrame:
        """Each variable's errors and episodes at its dropped sensors, in its own unit."""
        return losses.by_variable(self._findings, self.result(keep, whole=True))

    def losers(self, keep: int | None = None) -> pd.DataFrame:
        """The dropped sensors, from the one whose test MAE rises most."""
        return losses.losers(self._findings, self.result(keep, whole=True))

    def assessment(self, keep: int | None = None) -> pd.DataFrame:
        """For each dropped sensor and variable: its errors, bias, episodes and best neighbour."""
        return losses.assessment(self._findings, *self.explained(keep))

    def folds(self) -> pd.DataFrame:
        """A row per block of `--folds`: `tables/folds.csv`."""
        if not self._findings.manifest.folds:
            raise InputError("The study has no folds. Repeat 'xai-prune analyze' with --folds 5.")
        return tables.folds(self._findings.manifest)

    def export(
        self, path: str | os.PathLike[str], keep: int | None = None, *, closed: bool = False
    ) -> Path:
        """Write the recommended set as .csv, .geojson or .gpkg, or else the `closed` sensors."""
        findings, target, result = self._findings, Path(path).expanduser(), self._decided(keep)
        located = exports.is_geospatial(target) or findings.has_geography
        table = findings.by_sensor(result)
        selected = table.pop("selected") == 1
        chosen = (
            table[~selected & ~table.index.isin(findings.manifest.preparation.unjudged)]
            if closed
            else table[selected]
        )
        if closed:
            details = losses.assessment(findings, result, self._explanations.get(result.run))
            details = details.reset_index().set_index("sensor")
            chosen = chosen.drop(columns="mae").join(details)
        units = dict(zip(self.data.variables, findings.manifest.units, strict=False))
        if any(findings.manifest.units) and (closed or not units):
            chosen = chosen.assign(
                unit=chosen["variable"].map(units) if units else findings.manifest.units[0]
            )
        with exports.writing_to(target):
            exports.write_sensors(target, chosen, findings.points if located else None)
        return target

    def predict(
        self,
        recent: Any,
        keep: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        *,
        model: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Forecast all sensors from the latest readings of the kept ones, with 90% intervals.

        `recent` and `options` are as for `load`, and `holidays` adds to the study's. The set is
        the recommended one or, among those of `method` and `seed`, the best on validation rows.
        `attrs` has its `run`, `test_coverage`, `remarks`, and `cautions` about these readings.
        """
        return self._estimate(recent, (keep, method, seed), model, options, latest=True)

    def fill(
        self, readings: Any, keep: int | None = None, *, model: Any = None, **options: Any
    ) -> pd.DataFrame:
        """Every sensor's series over the period of `readings`, from the kept ones alone.

        A row per `time` and `sensor`, with `kept`, `estimate`, `low` and `high`. The arguments
        and `attrs` are as for `predict`.
        """
        return self._estimate(readings, (keep, None, None), model, options, latest=False)

    def _estimate(
        self,
        source: Any,
        which: tuple[Any, Any, Any],
        model: Any,
        options: dict[str, Any],
        latest: bool,
    ) -> pd.DataFrame:
        from xai_prune.api.estimating import estimate

        self.use(model=model)
        result = self.result(*which)
        table = estimate(
            self._findings.manifest,
            result,
            self._model(result),
            self._store.load_inputs(),
            source,
            options,
            latest,
        )
        table.attrs |= {
            "run": result.run.name,
            "test_coverage": tables.coverage(result, self.settings),
            "remarks": self.remarks(*which),
        }
        return table

    def _decided(self, keep: int | None) -> Result:
        """Refuses to hand out a set that neither the user nor the verdict has named."""
        findings = self._findings
        if keep is None and findings.recommended_size() is None:
            verdict = self.needed()
            reasons = [*verdict.answer, *cautions.integrity(findings)]
            raise InputError(
                f"{' '.join(reasons)} To have a set all the same, give its size with --keep."
            )
        if any(
            f"-k{keep}-" in name or name.startswith("curve") for name in findings.record.damaged
        ):
            raise InputError(" ".join(cautions.integrity(findings)))
        return self.result(keep)
