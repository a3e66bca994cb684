"""Gives each missing run its result: by a baseline, by the shared model, or by its own training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from xai_prune.evaluation import baselines
from xai_prune.evaluation.scoring import score_run
from xai_prune.experiment import effort, sets
from xai_prune.experiment.config import Config
from xai_prune.experiment.plan import in_batches, mask_source
from xai_prune.experiment.progress import ProgressBar
from xai_prune.nn import linear
from xai_prune.nn.forecaster import Forecaster, TrainedModel
from xai_prune.schema.results import Result
from xai_prune.schema.runs import (
    BASELINES,
    CALENDAR,
    COMPACT,
    LEARNED,
    PERSISTENCE,
    REFIT,
    UNPRUNED,
    Mask,
    Run,
)
from xai_prune.schema.store import StudyStore
from xai_prune.schema.study import Manifest
from xai_prune.selection.problem import Problem
from xai_prune.selection.selector import Scores
from xai_prune.training.backends.local import Backend, Task
from xai_prune.training.job import TrainingJob


@dataclass(frozen=True, eq=False)
class RunMaker:
    """For a study whose model has been chosen."""

    store: StudyStore
    manifest: Manifest
    problem: Problem
    config: Config
    backend: Backend
    progress: ProgressBar

    def make(self, runs: Sequence[Run]) -> None:
        missing = [run for run in runs if not self.store.is_finished(run) and self._can_choose(run)]
        trained = [run for run in missing if effort.is_trained(run, self.manifest.settings)]
        self._score([run for run in missing if run not in trained])
        for batch in in_batches(trained):
            self._train(batch)

    def extend_curve(self, method: str, sizes: Sequence[int]) -> None:
        """A curve keeps the method that it began with, until the learned one is asked for."""
        curve, model = self.store.read().curve, self.manifest.settings.model
        if curve and method == LEARNED != curve[0].run.method:
            curve = []
        if curve and self._can_choose(curve[0].run):
            method = curve[0].run.method
        known = {result.run.kept for result in curve}
        runs = [Run(model, method, size, 0) for size in sizes if size not in known]
        tasks = [partial(sets.score_for_curve, self.shared, run, self._mask(run)) for run in runs]
        for result in self.backend.each(tasks):
            curve = [*curve, result]
            self.progress.advance(effort.curve_point(self.problem))
        if runs or not curve:  # even an empty one, so that its loss would show
            self.store.save_curve(sorted(curve, key=lambda result: result.run.kept))

    def model_of(self, result: Result) -> TrainedModel:
        if not result.history.epochs:
            return self.shared
        weights = self.store.load_weights(result.run)
        return TrainedModel(self._forecaster(result.run), self.manifest.settings, weights)

    @cached_property
    def shared(self) -> TrainedModel:
        forecaster = self.config.forecaster(self.manifest.settings.model)
        return sets.shared_model(self.store, forecaster, self.config.plan.precision)

    @cached_property
    def _linear(self) -> TrainedModel:
        return TrainedModel(linear.FORECASTER, self.manifest.settings, linear.solve(self.problem))

    @cached_property
    def _ranking(self) -> sets.LearnedRanking:
        return sets.LearnedRanking(
            self.problem, self.shared if self.manifest.ranks_by_training else None
        )

    def _score(self, runs: list[Run]) -> None:
        """Seeds and methods often agree on a set, which is then scored once."""
        tasks: dict[Run, Task[Result]] = {}
        alike: dict[Run | bytes, list[Run]] = {}
        for run in runs:
            mask, task = self._task(run)
            twins = alike.setdefault(run if mask is None else mask.tobytes(), [])
            tasks |= {} if twins else {run: task}
            twins.append(run)
        twins_of = {each[0]: each for each in alike.values()}
        for result in self.backend.each(list(tasks.values())):
            for run in twins_of[result.run]:
                self.store.save_result(replace(result, run=run), weights={})
                self.progress.advance(effort.of_run(run, self.manifest.settings, self.problem))

    def _task(self, run: Run) -> tuple[Mask | None, Task[Result]]:
        """With the mask, if that alone decides the result."""
        if run.method == CALENDAR:
            models = (
                [self._linear, self.shared] if self.manifest.settings.shared else [self._linear]
            )
            return None, partial(baselines.floor, run, models)
        if run.method == PERSISTENCE:
            return None, partial(baselines.persistence, run)
        mask = self._mask(run)
        if run.method in BASELINES:
            return None, partial(sets.score_set, self._linear, run, mask)
        if (run.method, run.seed) == (LEARNED, 0):
            return None, partial(sets.refine_and_score, self.shared, self._scores(run), run, mask)
        return mask, partial(sets.score_set, self.shared, run, mask)

    def _train(self, runs: list[Run]) -> None:
        settings = self.manifest.settings
        # Beside a shared model, a run's own training confirms the set that the ranking gives.
        choosing = (UNPRUNED,) if settings.shared else (UNPRUNED, LEARNED)
        given = [run for run in runs if run.model == COMPACT or run.method not in choosing]
        masks = {run: self._mask(run) for run in given}
        masks |= self.backend.each(
            [
                partial(sets.refined, self.shared, self._scores(run), run, masks[run])
                for run in given
                if run.method == LEARNED and run.model != COMPACT
            ]
        )
        waiting = [run for run in runs if not self._copied(run, masks.get(run))]
        self.progress.skip((len(runs) - len(waiting)) * effort.training(settings, self.problem))
        if waiting:
            precision, forecaster = self.config.plan.precision, self._forecaster(runs[0])
            planned = self.store.load_manifest().runs  # levels may have been added since
            trained = [run for run in planned if effort.is_trained(run, settings)]
            places = {run: place for place, run in enumerate(trained)}
            job = TrainingJob(forecaster, settings, waiting, masks, precision, score_run, places)
            self.backend.train([job], self.store, self.progress)
            self.progress.advance(len(waiting) * effort.scoring(self.problem))

    def _copied(self, run: Run, mask: Mask | None) -> bool:
        """Settle a run without training, where another has already shown how it would end."""
        store, source = self.store, mask_source(run, self.manifest.settings.model)
        if source is None:
            return False
        if (result := store.load_result(source)).history.diverged:  # so its mask means nothing
            store.save_result(replace(result, run=run), weights={})
            return True
        # A refit on the very set of a run that never saw another is that run.
        twins = (run._replace(method=method) for method in self._choosing_first)
        for twin in filter(store.is_finished, twins if run.method == REFIT else []):
            if (result := store.load_result(twin)).history.epochs and np.all(result.mask == mask):
                store.save_result(replace(result, run=run), store.load_weights(twin))
                return True
        return False

    def _mask(self, run: Run) -> Mask:
        if source := mask_source(run, self.manifest.settings.model):
            return self.store.load_result(source).mask
        if run.method in self.manifest.own_sets:
            return np.isin(self.manifest.data.ids, self.manifest.own_sets[run.method])
        if run.kept == self.problem.sensors:
            return np.ones(run.kept, dtype=bool)
        return self.problem.constraints.best(self._scores(run), run.kept)

    def _scores(self, run: Run) -> Scores:
        if run.method == LEARNED:
            return self._ranking.scores(run.seed, run.kept)
        if run.method in BASELINES:
            return sets.LearnedRanking(self.problem, None).scores(run.seed, run.kept)
        return self.problem.scores(self.config.selectors[run.method], run.seed, run.kept)

    @property
    def _choosing_first(self) -> list[str]:
        """The methods whose set is fixed before its training begins."""
        return [*self.config.selectors, *([LEARNED] if self.manifest.settings.shared else [])]

    def _can_choose(self, run: Run) -> bool:
        """A user's method is not stored, so its runs wait until it is given again."""
        known = (LEARNED, REFIT, *self.config.selectors, *self.manifest.own_sets)
        return not run.is_candidate or run.method in known

    def _forecaster(self, run: Run) -> Forecaster:
        if run.model != COMPACT:
            return self.config.forecaster(run.model)
        from xai_prune.nn import compact  # it needs torch

        return compact.FORECASTER
