"""Fills a study's folder with what it lacks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.analysis.findings import Findings
from xai_prune.evaluation.baselines import baseline_result
from xai_prune.evaluation.cost import prediction_cost
from xai_prune.evaluation.explanation import explain
from xai_prune.experiment.plan import in_batches, leading_method, mask_source
from xai_prune.experiment.progress import ProgressBar
from xai_prune.schema.records import CALENDAR, COMPACT, PERSISTENCE, REFIT, UNPRUNED, Result, Run
from xai_prune.selection import SELECTORS
from xai_prune.settings import Plan
from xai_prune.study.folder import StudyFolder
from xai_prune.training.backends.workers import Backend
from xai_prune.training.trainer import Masks
from xai_prune.training.windows import WindowDataset


@dataclass(frozen=True)
class Runner:
    folder: StudyFolder
    series: WindowDataset
    plan: Plan
    workplace: Backend
    progress: ProgressBar

    def complete(self, runs: list[Run]) -> None:
        """Train those of `runs` that are missing, and any stored run that is damaged."""
        store, manifest = self.folder.runs, self.folder.manifest()
        damaged = store.recover([*manifest.runs, manifest.profile_run])
        for run in damaged:
            self.progress.say(f"Run {run.name} is damaged, and is made again.")
        missing = [run for run in manifest.runs if run in {*runs, *damaged}]
        missing = [run for run in missing if not store.is_finished(run)]
        stored = sum(map(store.is_finished, runs))
        self.progress.say(f"Runs: {len(missing)} to train, {stored} already stored.")
        store.save_inputs(self.series.fitted)
        references = [run for run in missing if run.method in (CALENDAR, PERSISTENCE)]
        if self.series.settings.calendar and not store.is_finished(manifest.profile_run):
            references.append(manifest.profile_run)
        for run in references:
            store.save_result(baseline_result(run, self.series), weights={})
        self._train([run for run in missing if run not in references])
        if self.plan.tolerance is not None:
            self._search(self.plan.tolerance)
        self._explain()
        if self.plan.compact:
            self._time_predictions()
        self.folder.write_result_tables(self.folder.read())

    def _train(self, runs: list[Run]) -> None:
        if not runs:
            return
        steps = self.series.settings.epochs * self.series.epoch_steps
        with self.progress.training(len(runs) * steps):
            for batch in in_batches(runs):
                masks = self._given_masks(batch)
                waiting = [run for run in batch if not self._copied(run, masks.get(run))]
                self.progress.skip((len(batch) - len(waiting)) * steps)
                if waiting:
                    self.workplace.train(waiting, masks, self.folder.runs, self.progress)

    def _given_masks(self, runs: list[Run]) -> Masks:
        own_sets, ids = self.folder.manifest().own_sets, self.series.data.ids
        sources = {run: mask_source(run, self.series.settings.model) for run in runs}
        masks = {run: self.folder.runs.load_result(of).kept for run, of in sources.items() if of}
        own = [run for run in runs if run.method in own_sets]
        return masks | {run: np.isin(ids, own_sets[run.method]) for run in own}

    def _copied(self, run: Run, mask: NDArray[np.bool_] | None) -> bool:
        """Settle a run without training, where another has already shown how it would end."""
        store, source = self.folder.runs, mask_source(run, self.series.settings.model)
        if source is None:
            return False
        if (result := store.load_result(source)).history.diverged:  # so its mask means nothing
            store.save_result(replace(result, run=run), weights={})
            return True
        # A refit on the very set that a selector chose is that selector's run.
        twins = (run._replace(method=method) for method in SELECTORS)
        for twin in filter(store.is_finished, twins if run.method == REFIT else []):
            if np.all((result := store.load_result(twin)).kept == mask):
                store.save_result(replace(result, run=run), store.load_weights(twin))
                return True
        return False

    def _search(self, tolerance: float) -> None:
        """Bisect between the smallest level that is good enough and the next below it."""
        while True:
            findings = Findings(self.folder.read())
            enough = findings.needed(tolerance).kept
            too_few = max((kept for kept in findings.levels if kept < enough), default=0)
            between = [kept for kept in self.series.constraints.counts if too_few < kept < enough]
            kept = between[len(between) // 2] if between else enough
            method, manifest = leading_method(self.plan), findings.manifest
            runs = [Run(manifest.settings.model, method, kept, s) for s in range(self.plan.seeds)]
            missing = [run for run in runs if not self.folder.runs.is_finished(run)]
            if not between or not missing:  # the latter where a whole level has diverged
                return
            self.progress.say(f"It takes {too_few + 1} to {enough} sensors. Trying {kept}.")
            self.folder.accept(replace(manifest, runs=runs))
            self._train(missing)

    def _explain(self) -> None:
        findings = Findings(self.folder.read())
        runs = map(findings.recommended_run, findings.levels)
        lacking = [run for run in runs if run not in findings.explanations]
        if lacking:
            self.progress.say("Measuring what each recommended sensor does.")
        for run, explanation in self._on_models(explain, lacking):
            self.folder.runs.save_explanation(run, explanation)

    def _time_predictions(self) -> None:
        one_of_each_size = {
            each.run.kept: each.run
            for each in self.folder.read().results
            if (each.run.model == COMPACT or each.run.method == UNPRUNED)
            and not each.history.diverged
        }
        costs = dict(self._on_models(prediction_cost, list(one_of_each_size.values())))
        self.folder.write_table("cost", pd.DataFrame(map(costs.get, one_of_each_size.values())))

    def _on_models(self, measure: Callable[..., Any], runs: list[Run]) -> Any:
        store = self.folder.runs
        return self.workplace.each(
            partial(_measured, measure, store.load_result(run), store.load_weights(run))
            for run in runs
        )


def _measured(
    measure: Callable[..., Any], result: Result, weights: Any, series: WindowDataset
) -> tuple[Run, Any]:
    return result.run, measure(series, result, weights)
