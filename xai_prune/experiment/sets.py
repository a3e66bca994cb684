"""Each method's sets, and their scores under a shared model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from xai_prune.evaluation import search
from xai_prune.evaluation.scoring import evaluate, score_run
from xai_prune.nn import linear
from xai_prune.nn.forecaster import Forecaster, TrainedModel
from xai_prune.preprocessing.prepared import TEST
from xai_prune.schema.results import Result
from xai_prune.schema.runs import LEARNED, RAW_MASK, Mask, Run
from xai_prune.schema.store import StudyStore
from xai_prune.selection import SELECTORS
from xai_prune.selection.problem import Problem
from xai_prune.selection.selector import Scores, log_ranks

CURVE_SHARE = 0.5
"""The curve's test windows, as a share of the validation windows: they choose nothing."""


@dataclass(frozen=True, eq=False)
class LearnedRanking:
    """The linear model's order on each seed's days, moved as the shared training moved it."""

    problem: Problem
    model: TrainedModel | None
    """None leaves the order as it starts."""

    def scores(self, seed: int, count: int) -> Scores:
        return log_ranks(linear.ranking(self.problem, seed, count)) + self._moves

    @cached_property
    def _moves(self) -> Scores:
        if self.model is None or RAW_MASK not in self.model.weights:
            return np.zeros(self.problem.sensors)
        moved = self.model.weights[RAW_MASK] - log_ranks(linear.ranking(self.problem, 0, 1))
        return np.nan_to_num(moved)


def shared_model(
    store: StudyStore, forecaster: Forecaster, precision: str = "auto"
) -> TrainedModel:
    """It multiplies in bf16 only if its training did, which checked that against fp32."""
    manifest = store.load_manifest()
    run = manifest.shared_run._replace(model=forecaster.name)
    precision = precision if "bf16" in store.load_result(run).trained_on else "fp32"
    return TrainedModel(
        forecaster, manifest.contenders[forecaster.name], store.load_weights(run), precision
    )


def score_set(model: TrainedModel, run: Run, mask: Mask, problem: Problem, device: str) -> Result:
    """On every test window."""
    return score_run(problem, model.on(problem.prepared.fitted, device), run, mask)


def refined(
    model: TrainedModel, scores: Scores, run: Run, mask: Mask, problem: Problem, device: str
) -> tuple[Run, Mask]:
    return run, search.refine(problem, model.on(problem.prepared.fitted, device), mask, scores)


def refine_and_score(
    model: TrainedModel, scores: Scores, run: Run, mask: Mask, problem: Problem, device: str
) -> Result:
    return score_set(model, *refined(model, scores, run, mask, problem, device), problem, device)


def choices(problem: Problem, runs: Sequence[Run]) -> list[Callable[[], object]]:
    """Work on the runs' sets that needs no trained model, and that `problem` remembers."""
    return [
        partial(problem.scores, SELECTORS[run.method], run.seed, run.kept)
        if run.method in SELECTORS
        else partial(linear.ranking, problem, run.seed, run.kept)
        for run in runs
        if run.method in (LEARNED, *SELECTORS)
    ]


def score_for_curve(
    model: TrainedModel, run: Run, mask: Mask, problem: Problem, device: str
) -> Result:
    """On a sample of the test windows, and without the sums by step, which would fill the disk."""
    prepared, predictor = problem.prepared, model.on(problem.prepared.fitted, device)
    starts = prepared.sample(TEST, curve_windows(problem))
    result = evaluate(predictor(mask), prepared, predictor.batch_size, run, mask, starts)
    over_steps = {
        name: getattr(result.errors, name).sum(axis=1, keepdims=True)
        for name in result.errors._fields[:6]
    }
    return replace(result, errors=result.errors._replace(**over_steps))


def curve_windows(problem: Problem) -> int:
    """With one step to score, a test window costs little."""
    prepared = problem.prepared
    windows = prepared.settings.validation_windows or len(prepared.split.test)
    return int(np.ceil(windows * (CURVE_SHARE if prepared.settings.outputs > 1 else 2)))
