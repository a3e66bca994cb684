"""How long each part of a study takes, in training windows, for the progress bar."""

from collections.abc import Sequence

from xai_prune.evaluation import explanation, importance, search
from xai_prune.experiment.sets import curve_windows
from xai_prune.schema.runs import BASELINES, COMPACT, LEARNED, REFIT, Run
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings

SCORED = 0.08
"""A scored window, as a share of a trained one."""


def is_trained(run: Run, settings: Settings) -> bool:
    """Whether the run has a training of its own."""
    if run.method == REFIT or run.model == COMPACT:
        return True
    return settings.per_set and run.method not in BASELINES


def training(settings: Settings, problem: Problem) -> int:
    return settings.epochs * problem.prepared.epoch_steps(settings) * settings.batch_size


def scoring(problem: Problem) -> float:
    return SCORED * (len(problem.prepared.validation_starts) + len(problem.prepared.split.test))


def of_run(run: Run, settings: Settings, problem: Problem) -> float:
    if is_trained(run, settings):
        return training(settings, problem) + scoring(problem)
    swaps = search.EVALUATIONS * search.screening_windows(problem.prepared.series)
    return scoring(problem) + (SCORED * swaps if (run.method, run.seed) == (LEARNED, 0) else 0)


def of_runs(runs: Sequence[Run], settings: Settings, problem: Problem) -> float:
    return sum(of_run(run, settings, problem) for run in runs)


def curve_point(problem: Problem) -> float:
    prepared = problem.prepared
    test_windows = min(curve_windows(problem), len(prepared.split.test))
    return SCORED * (2 * len(prepared.validation_starts) + test_windows)


def explaining(problem: Problem) -> float:
    series = problem.prepared.series
    silencing = min(2 * explanation.SILENCING_CELLS / series, series * explanation.MOST_WINDOWS)
    return SCORED * (silencing + 2 * explanation.SHAPLEY_SETS * importance.order_windows(series))
