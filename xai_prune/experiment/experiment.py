"""One call of `analyze`, from checked options to a finished store."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from xai_prune import nn
from xai_prune.analysis.findings import Findings
from xai_prune.analysis.recommendation import Rule
from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.experiment import capacity, constraints, effort, folds
from xai_prune.experiment.config import Config, module_digest, resolve
from xai_prune.experiment.contest import with_better_calendar
from xai_prune.experiment.plan import allowed_levels, planned_runs
from xai_prune.experiment.progress import ProgressBar
from xai_prune.experiment.runner import Runner
from xai_prune.nn.forecaster import Forecaster
from xai_prune.options import build
from xai_prune.preprocessing.facts import data_facts, preparation
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.schema.runs import COMPACT, Arrays
from xai_prune.schema.store import StudyStore
from xai_prune.schema.study import Manifest
from xai_prune.selection.problem import Problem
from xai_prune.selection.selector import Selector
from xai_prune.settings import Plan, ReportOptions
from xai_prune.training.backends import machine
from xai_prune.training.backends.local import MOST_LANES, Backend, LocalBackend

LIBRARIES = ("xai-prune", "torch", "numpy", "pandas")


@dataclass(frozen=True, eq=False)
class Experiment:
    """A request that has passed every check. Nothing is written until it runs."""

    data: Dataset
    config: Config
    problem: Problem
    manifest: Manifest
    device: str
    lanes: int
    executor: Executor | None

    @classmethod
    def from_options(
        cls,
        data: Dataset,
        options: Mapping[str, Any],
        executor: Executor | None = None,
        stored: Manifest | None = None,
        fitted: Arrays | None = None,
    ) -> "Experiment":
        """`stored` and `fitted` are those of the study that it goes on with."""
        model = (
            stored.settings.model
            if stored and options.get("model", "auto") == "auto"
            else options.get("model")
        )
        device, elsewhere, on_gpu = _devices(build(Plan, options), executor, model)
        config, facts = resolve(options, data, stored, on_gpu), data_facts(data)
        rules, settings, plan = constraints.rules(options, data), config.settings, config.plan
        capacity.check_data(data)
        is_same = stored and (stored.settings, stored.data.fingerprint) == (
            settings,
            facts.fingerprint,
        )
        problem = Problem(PreparedData(data, settings, fitted if is_same else None), rules)
        if not stored:
            config, problem = with_better_calendar(data, options, config, problem)
            settings = config.settings
        fitting = capacity.check_models(config, problem.prepared.fitted, device, not elsewhere)

        own_sets = constraints.own_set(options, problem, stored)
        if not options.keys() & {"prune", "keep"}:
            plan = replace(plan, keep=allowed_levels(plan, problem.constraints))
        sizes = {method: len(sensors) for method, sensors in own_sets.items()}
        runs = planned_runs(plan, settings, problem.sensors, sizes)
        for kept in sorted({run.kept for run in runs} - {0, problem.sensors}):
            problem.constraints.check(kept)
        if plan.folds:
            folds.check(data, settings, plan.folds)
        described: list[Forecaster | Selector] = [
            *map(config.forecaster, config.contenders),
            *config.selectors.values(),
        ]
        manifest = Manifest(
            settings,
            facts,
            preparation(problem.prepared),
            runs,
            elsewhere or machine.device_name(device),
            machine.versions(LIBRARIES),
            rules=rules,
            own_sets=own_sets,
            tolerance=plan.tolerance,
            max_error=plan.max_error,
            commands=[constraints.command(options, data)],
            labels=build(ReportOptions, options),
            descriptions={each.name: each.description for each in described},
            module=module_digest(config.own_model, settings, problem.prepared.fitted),
            contenders=config.contenders,
            complete=False,
        )
        Rule.from_options(manifest, plan.tolerance, plan.max_error)  # refuses a meaningless limit
        lanes = 1 if device == "cuda" else min(machine.cores(), MOST_LANES, fitting)
        return cls(data, replace(config, plan=plan), problem, manifest, device, lanes, executor)

    @contextmanager
    def backend(self, data: Dataset, problem: Problem) -> Iterator[Backend]:
        plan = self.config.plan
        if self.executor is None and not plan.scheduler and not plan.all_gpus:
            yield LocalBackend(problem, self.device, self.lanes)
            return
        from xai_prune.training.backends.executors import worker_backend

        with worker_backend(data, problem, plan, self.executor) as workers:
            yield workers

    def run(self, store: StudyStore, backend: Backend, progress: ProgressBar) -> None:
        """`store` has accepted the manifest."""
        damaged = store.recover()
        wanted = {*self.manifest.runs, *damaged}
        for run in damaged:
            progress.say(f"Run {run.name} is damaged, and is made again.")
        runner, plan = Runner(store, self.problem, self.config, backend, progress), self.config.plan
        one_fold = effort.training(self.config.settings, self.problem) + 3 * effort.scoring(
            self.problem
        )
        with progress.working(runner.effort(wanted) + (plan.folds or 0) * one_fold):
            runner.run(wanted)
            findings = Findings(store.read())
            changes = {"folds": self._folds(findings, progress)}
            if plan.compact:
                changes["costs"] = self._costs(findings, backend)
        store.save_manifest(replace(findings.manifest, complete=True, **changes))  # type: ignore[arg-type]

    def _folds(self, findings: Findings, progress: ProgressBar) -> list[dict[str, Any]]:
        """Of the recommended set or, if the user has named a single level, of that."""
        known, plan = findings.manifest.folds, self.config.plan
        if not plan.folds or not findings.levels:
            return known
        named = {*plan.keep} & {*findings.levels}
        tested = findings.sets[min(named) if len(named) == 1 else findings.focus]
        if len(known) == plan.folds and known[0]["recommended_run"] == tested.run.name:
            return known
        return folds.run_folds(self.data, findings, tested, self.config, self.backend, progress)

    def _costs(self, findings: Findings, backend: Backend) -> list[dict[str, Any]]:
        """One at a time, as they are timed."""
        from xai_prune.evaluation.cost import prediction_cost

        sizes = {run.kept for run in findings.manifest.runs if run.model == COMPACT}
        tasks = [
            partial(prediction_cost, kept, findings.settings)
            for kept in sorted({self.problem.sensors, *sizes}, reverse=True)
        ]
        return [row for task in tasks for row in backend.each([task])]


def _devices(plan: Plan, executor: Executor | None, model: str | None) -> tuple[str, str, bool]:
    """This process's device, the workers if they train instead, and whether training has a GPU."""
    if executor is not None and (plan.scheduler or plan.all_gpus):
        raise InputError("An executor goes with neither scheduler nor all_gpus. Give one of them.")
    if plan.scheduler or executor is not None:
        return "cpu", "the workers", plan.device == "cuda"
    if nn.is_closed_form(model) and not plan.all_gpus:
        return "cpu", "", False
    import torch

    from xai_prune.training.backends.hardware import choose_device, gpu_trouble

    if plan.all_gpus:
        if trouble := gpu_trouble():
            raise InputError(f"--all-gpus: {trouble}. Leave it out.")
        return "cpu", f"{torch.cuda.device_count()} GPUs", True
    device = choose_device(plan.device)
    return device, "", device == "cuda"
