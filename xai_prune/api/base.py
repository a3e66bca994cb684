"""What every question starts from: a study's findings, and on demand its model and readings."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xai_prune.analysis.findings import Findings
from xai_prune.errors import InputError
from xai_prune.schema.results import Explanation, Result
from xai_prune.schema.runs import COMPACT, Mask, Run
from xai_prune.schema.store import StudyStore
from xai_prune.schema.study import DataFacts
from xai_prune.settings import MapOptions, Settings
from xai_prune.study.folder import StudyFolder

if TYPE_CHECKING:
    from xai_prune.nn.forecaster import Forecaster, TrainedModel
    from xai_prune.selection.problem import Problem


class StudyBase:
    def __init__(
        self,
        store: StudyStore,
        options: MapOptions,
        own_model: "Forecaster | None" = None,
        problem: "Problem | None" = None,
    ) -> None:
        self._store, self._own_model, self._problem = store, own_model, problem
        self._findings = Findings(store.read(), options)
        self._measured: dict[int, Result] = {}
        self._explanations = dict(self._findings.record.explanations)

    @property
    def is_stored(self) -> bool:
        """False for a study that `analyze(out=False)` left in memory."""
        return isinstance(self._store, StudyFolder)

    @property
    def path(self) -> Path:
        """The study's folder."""
        if not isinstance(self._store, StudyFolder):
            raise InputError("This study is in memory only. Give analyze() a folder as out=.")
        return self._store.path

    @property
    def settings(self) -> Settings:
        """The question, and how the study's model was trained."""
        return self._findings.settings

    @property
    def data(self) -> DataFacts:
        """What the study knows of its data: `name`, `ids`, `rows`, `simulated` and more."""
        return self._findings.manifest.data

    @property
    def findings(self) -> Findings:
        """What the plots and figures are drawn from. Its tables are shared: do not change them."""
        return self._findings

    @property
    def levels(self) -> list[int]:
        """The numbers of kept sensors at which the methods are compared, from most to fewest."""
        return self._findings.levels

    def use(self, *, model: Any = None, data: Any = None, **options: Any) -> None:
        """Give the study what a folder cannot hold.

        Args:
            model: The function that makes your own module, as `analyze` was given it.
            data: The readings that the study was made from, if they are no longer where they were.
            options: As for `load`.

        >>> shared = xp.Study.open("study")
        >>> shared.use(data=data)
        >>> shared.score(["side1"])["kept"]
        1
        """
        if model is not None:
            from xai_prune.experiment.config import as_forecaster, module_digest

            forecaster = replace(as_forecaster(model), name=self.settings.model)
            digest = module_digest(forecaster, self.settings, self._store.load_inputs())
            if digest != self._findings.manifest.module:
                raise InputError(
                    f"That is not the study's model, {self.settings.model}: its weights have other "
                    "names or shapes."
                )
            self._own_model = forecaster
        if data is not None:
            self._problem = self._prepare(data, options)

    def result(
        self,
        keep: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        *,
        whole: bool = False,
    ) -> Result:
        """The record of one set. A size off the curve is scored now, from the readings.

        Args:
            keep, method, seed: Which set; see `Study`.
            whole: Score it on every test window, if the curve did so on a sample only.

        >>> study.result(5, "random", seed=1).run.name
        'linear-random-k5-s1'
        """
        findings = self._findings
        if keep is None or not self.settings.shared or method is not None or seed is not None:
            result = findings.best(keep, method, seed)
        else:
            result = findings.sets.get(keep) or self._off_the_curve(keep)
        if whole and result.sampled:
            if result.run.kept not in self._measured:
                self._measured[result.run.kept] = self._score(result.run, result.mask)
            return self._measured[result.run.kept]
        return result

    def explained(self, keep: int | None = None) -> tuple[Result, Explanation]:
        """`result`, with what its sensors do. Away from the levels that takes the readings.

        Args:
            keep: Which set; see `Study`.

        >>> result, explanation = study.explained(5)
        >>> result.run.kept
        5
        """
        result = self.result(keep, whole=True)
        if result.run not in self._explanations:
            from xai_prune.evaluation.explanation import explain

            if not self.settings.shared and self._problem is None:
                raise InputError(
                    "That is not measured yet. Repeat the 'xai-prune analyze' command."
                )
            shared = self._model() if self.settings.shared else None
            own, saved = self._model(result), self._findings.saved(result)
            explanation = explain(result, own, shared, saved, self._readings(), "cpu")
            self._explanations[result.run] = explanation
        return result, self._explanations[result.run]

    def _off_the_curve(self, kept: int) -> Result:
        if kept not in self._measured:
            constraints, curve = self._findings.constraints, self._findings.record.curve
            if not 0 < kept < len(self.data.ids) or not curve:
                self._findings.level(kept)  # refuses
            constraints.check(kept)
            # The sensors in the order in which the curve's sets take them up.
            mask = constraints.best(sum(each.mask.astype(float) for each in curve), kept)
            self._measured[kept] = self._score(curve[0].run._replace(kept=kept), mask)
        return self._measured[kept]

    def _score(self, run: Run, mask: Mask) -> Result:
        from xai_prune.experiment.sets import score_set

        return score_set(self._model(), run, mask, self._readings(), "cpu")

    def _model(self, result: Result | None = None, name: str | None = None) -> "TrainedModel":
        """A result's own if it was trained for its set, and else the shared one."""
        from xai_prune.experiment.config import find_forecaster
        from xai_prune.experiment.sets import shared_model
        from xai_prune.nn.forecaster import TrainedModel

        if self._findings.manifest.module and self._own_model is None:
            raise InputError(
                f"That takes the study's model, {self.settings.model}, which is your own and is "
                "not stored. In Python, give its function again: Study.open(path, model=...)."
            )
        forecaster = find_forecaster(name or self.settings.model, self._own_model)
        if result and result.history.epochs and result.run.model != COMPACT:
            return TrainedModel(forecaster, self.settings, self._store.load_weights(result.run))
        if not self.settings.shared:
            raise InputError(
                "This study trained a model for each set, and none that can score any other. Give "
                "your set to 'xai-prune analyze --own', or start a study under --preset quick."
            )
        return shared_model(self._store, forecaster)

    def _readings(self) -> "Problem":
        self._problem = self._problem or self._prepare(None, {})
        return self._problem

    def _prepare(self, given: Any, options: dict[str, Any]) -> "Problem":
        from xai_prune.api import sources
        from xai_prune.preprocessing.prepared import PreparedData
        from xai_prune.selection.problem import Problem

        data = sources.find(
            self.data, given, options, self.path.parent if self.is_stored else Path()
        )
        prepared = PreparedData(
            data, self.settings, self._store.load_inputs(), trains=not self.settings.shared
        )
        return Problem(prepared, self._findings.manifest.rules)
