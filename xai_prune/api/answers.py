"""The verdict of a study, and the sets that it recommends or is asked about."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.analysis import cautions, losses, statements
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


class Answers(StudyBase):
    def needed(self, tolerance: float | None = None, max_error: float | None = None) -> Verdict:
        """The study's verdict: how many sensors are needed, which, and with what cautions.

        By default it is the smallest set that keeps 90% of the value.

        Args:
            tolerance: A rise in error to accept instead, in percent.
            max_error: An error to accept instead, in the data's unit.

        >>> study.needed(tolerance=15).sensors
        ['road1-entry', 'road2-entry']
        """
        limits = build(Plan, {"tolerance": tolerance, "max_error": max_error})
        return Verdict.from_findings(self._findings, limits.tolerance, limits.max_error)

    def verdict(self) -> list[str]:
        """The sentences of `needed()`: its answer, how the methods compare, and its cautions.

        >>> study.verdict()[0]
        'Keep 2 of the 10 sensors.'
        """
        return self.needed().sentences

    def curve(self) -> pd.DataFrame:
        """A row per size, for its recommended set: `tables/curve.csv`.

        >>> study.curve()["kept"].tolist()
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
        """
        return self._findings.curve.copy()

    def recommended(self, keep: int | None = None) -> list[str]:
        """The verdict's sensors. Where the verdict names no set, that raises `InputError`.

        Args:
            keep: Instead, the best set of this size on validation rows. In a study with a set of
                your own, it defaults to that set's size.

        >>> study.recommended()
        ['road1-entry', 'road2-entry']
        """
        rule = Rule.from_options(self._findings.manifest)
        keep = keep or (int(rule.limit) if rule.kind == "own" else None)
        return self._findings.kept_ids(self._decided(keep))

    def remarks(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> list[str]:
        """The verdict as it bears on one set: whether that is the recommended one, and cautions.

        Args:
            keep, method, seed: Which set; see `Study`.

        >>> study.remarks(5)[1]
        'What follows is about a set of 5, which is not the recommended one.'
        """
        findings, verdict, result = self._findings, self.needed(), self.result(keep, method, seed)
        if result is findings.sets.get(verdict.kept or 0):
            return [*verdict.answer, *verdict.cautions]
        standing = "which is not the recommended one" if verdict.kept else "and recommends nothing"
        return [
            *(verdict.answer[:1] if verdict.kept else verdict.answer),
            f"What follows is about a set of {result.run.kept}, {standing}.",
            *statements.at_dropped(findings, result),
            *cautions.of_study(findings),
            *cautions.of_set(findings, result),
        ]

    def score(self, sensors: Any, *, data: Any = None, model: Any = None) -> pd.Series:
        """Any set's errors on the test rows, without training. It takes the readings.

        Args:
            sensors: Ids, or a file of them. The constraints do not apply.
            data, model: As for `use`.

        >>> sides = study.score(["side1", "side2"])
        >>> bool(sides["mae"] > 1.5 * sides["recommended_mae"])
        True
        """
        from xai_prune.data.io.listings import read_ids
        from xai_prune.data.options import DataOptions

        self.use(model=model, data=data)
        findings = self._findings
        mask = np.isin(findings.ids, read_ids(sensors, findings.ids, "--own", DataOptions()))
        result = self._score(Run(self.settings.model, OWN, int(mask.sum()), 0), mask)
        row = findings.curve_of([result]).iloc[0].drop(["method", "seed", "test_windows"])
        errors, rival = losses.losers(findings, result)["mae"], findings.sets.get(result.run.kept)
        kept = findings.kept_ids(result)
        doubts = [] if findings.support.holds else statements.unsupported(findings)
        doubts += [*cautions.of_study(findings), *cautions.of_errors(findings, result)]
        if unusable := sorted({*findings.manifest.preparation.unusable} & {*kept}):
            doubts.append(
                "Your set relies on sensors with too few readings, or none now: "
                f"{listed(unusable)}."
            )
        facts = {
            "sensors": kept,
            "worst_sensor": errors.idxmax() if len(errors) else None,
            "worst_mae": errors.max(),
            "recommended_mae": rival.errors.error() if rival else np.nan,
            "supported": findings.support.holds,
            "answer": statements.at_dropped(findings, result),
            "cautions": doubts,
        }
        return pd.Series(row.to_dict() | facts)

    def export(
        self, path: str | os.PathLike[str], keep: int | None = None, *, closed: bool = False
    ) -> Path:
        """Write the recommended set. Where the verdict names none, that raises `InputError`.

        Args:
            path: A name that ends in .csv, .geojson or .gpkg.
            keep: Instead, the best set of this size on validation rows.
            closed: Write the sensors that can close instead, with their `assessment`.

        >>> study.export("kept.geojson").name
        'kept.geojson'
        """
        findings, target, result = self._findings, Path(path).expanduser(), self._decided(keep)
        manifest, table = findings.manifest, findings.by_sensor(result)
        located = exports.is_geospatial(target) or findings.has_geography
        selected = table.pop("selected") == 1
        if closed:
            details = losses.assessment(findings, result, self._explanations.get(result.run))
            table = table[~selected & ~table.index.isin(manifest.preparation.unjudged)]
            table = table.drop(columns="mae").join(details.reset_index().set_index("sensor"))
        else:
            table = table[selected]
        units = dict(zip(self.data.variables, manifest.units, strict=False))
        if any(manifest.units) and (closed or not units):
            table = table.assign(unit=table["variable"].map(units) if units else manifest.units[0])
        if manifest.labels.title:
            table = table.assign(study=manifest.labels.title)
        with exports.writing_to(target):
            exports.write_sensors(target, table, findings.points if located else None)
        return target

    def _decided(self, keep: int | None) -> Result:
        """Refuses to hand out a set that neither the user nor the verdict has named."""
        findings = self._findings
        if keep is None and findings.recommended_size() is None:
            reasons = [*self.needed().answer, *cautions.integrity(findings)]
            raise InputError(
                f"{' '.join(reasons)} To have a set all the same, give its size with --keep."
            )
        if any(
            f"-k{keep}-" in name or name.startswith("curve") for name in findings.record.damaged
        ):
            raise InputError(" ".join(cautions.integrity(findings)))
        return self.result(keep)
