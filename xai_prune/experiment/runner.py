"""Fills a study's store with what it lacks."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from xai_prune.analysis.findings import Findings
from xai_prune.analysis.recommendation import Rule
from xai_prune.evaluation.explanation import explain
from xai_prune.experiment import contest, effort, sets
from xai_prune.experiment.config import Config
from xai_prune.experiment.plan import curve_sizes, leading_method, planned_runs
from xai_prune.experiment.progress import ProgressBar
from xai_prune.experiment.runs import RunMaker
from xai_prune.schema.results import Explanation, Result
from xai_prune.schema.runs import Run
from xai_prune.schema.store import StudyStore
from xai_prune.schema.study import Manifest
from xai_prune.selection.problem import Problem
from xai_prune.settings import Plan
from xai_prune.training.backends import machine
from xai_prune.training.backends.local import Backend, Task

MOST_ADDED_LEVELS = 3


@dataclass(frozen=True, eq=False)
class Runner:
    """The store holds a manifest with the runs that the config asks for."""

    store: StudyStore
    problem: Problem
    config: Config
    backend: Backend
    progress: ProgressBar

    def run(self, wanted: Collection[Run]) -> None:
        self.make_runs(wanted)
        manifest = self.store.load_manifest()
        if manifest.settings.shared:
            self.maker.extend_curve(leading_method(self.config.plan), self._curve_sizes(manifest))
        self._narrow_down()
        if manifest.settings.shared:
            self._compare_at_recommended_size()
        self._explain()

    def make_runs(self, wanted: Collection[Run]) -> None:
        """The shared model, and with it or without it the runs at the levels. Of those that an
        earlier call left undone, only the `wanted` get a training of their own."""
        store, manifest = self.store, self.store.load_manifest()
        store.save_inputs(self.problem.prepared.fitted)
        if manifest.settings.shared:
            undone = [run for run in manifest.runs if not store.is_finished(run)]
            with machine.meanwhile(sets.choices(self.problem, undone)):
                contest.train_shared(store, self.problem, self.config, self.backend, self.progress)
        if manifest.settings.shared and not manifest.contest:
            manifest = contest.decide(store, self.problem, self.config, self.backend)
            sizes = {method: len(ids) for method, ids in manifest.own_sets.items()}
            runs = planned_runs(self.config.plan, manifest.settings, self.problem.sensors, sizes)
            store.save_manifest(manifest := replace(manifest, runs=runs))
            wanted = runs
            if len(manifest.contenders) > 1:
                self.progress.say(f"Validation chose the model {manifest.settings.model}.")
        self.maker.make(_due(manifest, wanted))

    @cached_property
    def maker(self) -> RunMaker:
        """Only once the model has been chosen."""
        manifest = self.store.load_manifest()
        return RunMaker(
            self.store, manifest, self.problem, self.config, self.backend, self.progress
        )

    def effort(self, wanted: Collection[Run]) -> float:
        """Of `run`, as far as it can be foreseen."""
        record, problem = self.store.read(), self.problem
        manifest, settings = record.manifest, record.manifest.settings
        missing = [run for run in _due(manifest, wanted) if not self.store.is_finished(run)]
        total = effort.of_runs(missing, settings, problem)
        levels = {run.kept for run in missing if run.is_candidate}
        total += len(levels) * effort.explaining(problem)
        if settings.shared and not record.shared:
            networks = [
                each
                for each in manifest.contenders.values()
                if self.config.forecaster(each.model).network
            ]
            total += sum(effort.training(each, problem) for each in networks)
        if settings.shared and not record.curve:
            total += len(curve_sizes(problem.constraints)) * effort.curve_point(problem)
            one_level = [run for run in missing if run.kept == max(levels, default=0)]
            total += effort.of_runs(one_level, settings, problem) + effort.explaining(problem)
        return total

    def _curve_sizes(self, manifest: Manifest) -> list[int]:
        levels = {run.kept for run in manifest.runs if run.is_candidate}
        return [size for size in curve_sizes(self.problem.constraints) if size not in levels]

    def _narrow_down(self) -> None:
        """Bisect between the smallest size that is good enough and the next below it that was
        tried: on the curve of a large network, or by training if the user has set a limit."""
        manifest, plan = self.store.load_manifest(), self.config.plan
        rule, shared, tried = Rule.from_options(manifest), manifest.settings.shared, set[int]()
        has_limit = plan.tolerance is not None or plan.max_error is not None
        while has_limit or (shared and rule.kind == "value"):
            findings = Findings(self.store.read())
            enough = findings.recommended_size() or self.problem.sensors
            too_few = max((kept for kept in [*findings.sets, *tried] if kept < enough), default=0)
            between = [kept for kept in self.problem.constraints.counts if too_few < kept < enough]
            if not between or not findings.support.holds:
                return
            tried.add(kept := between[len(between) // 2])
            if shared:
                self.maker.extend_curve(leading_method(plan), [kept])
            else:
                self.progress.say(f"It takes {too_few + 1} to {enough} sensors. Trying {kept}.")
                self._add_level(replace(plan, methods=(leading_method(plan),), refit=False), kept)

    def _compare_at_recommended_size(self) -> None:
        """A level's best set may meet the rule where the curve's did not, or the reverse."""
        compared = [None, self.problem.sensors]
        for _ in range(MOST_ADDED_LEVELS):
            if (kept := Findings(self.store.read()).recommended_size()) in compared:
                return
            compared.append(kept)
            self._add_level(self.config.plan, kept or 0)

    def _add_level(self, plan: Plan, kept: int) -> None:
        manifest = self.store.load_manifest()
        runs = planned_runs(
            replace(plan, keep=(kept,), compact=False), manifest.settings, self.problem.sensors
        )
        self.store.save_manifest(replace(manifest, runs=list(dict.fromkeys(manifest.runs + runs))))
        self.maker.make(runs)

    def _explain(self) -> None:
        findings, tasks = Findings(self.store.read()), list[Task[Any]]()
        settings, data = findings.settings, self.problem.prepared.data
        interpolates = data.positions is not None and not settings.horizon
        for kept in {*findings.levels, findings.recommended_size()}:
            result = findings.sets.get(kept or 0)
            if result is None or result not in findings.results:
                continue
            known = findings.record.explanations.get(result.run)
            if known is None or (interpolates and not len(known.interpolation)):
                models = self.maker.model_of(result), self.maker.shared if settings.shared else None
                tasks.append(partial(_explained, result, *models, findings.saved(result)))
        for run, explanation in self.backend.each(tasks):
            self.store.save_explanation(run, explanation)
            self.progress.advance(effort.explaining(self.problem))


def _due(manifest: Manifest, wanted: Collection[Run]) -> list[Run]:
    return [
        run
        for run in manifest.runs
        if run in wanted or not effort.is_trained(run, manifest.settings)
    ]


def _explained(result: Result, *others: Any) -> tuple[Run, Explanation]:
    return result.run, explain(result, *others)
