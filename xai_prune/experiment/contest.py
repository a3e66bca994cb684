"""Lets validation choose the study's calendar, and its model among the trained contenders."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.evaluation.scoring import evaluate, validate
from xai_prune.experiment.config import Config
from xai_prune.experiment.sets import LearnedRanking, shared_model
from xai_prune.nn import linear
from xai_prune.nn.forecaster import Predictor, TrainedModel
from xai_prune.preprocessing.prepared import TEST, PreparedData
from xai_prune.schema.results import Result
from xai_prune.schema.runs import Mask, Run
from xai_prune.schema.store import StudyStore
from xai_prune.schema.study import Manifest
from xai_prune.selection.problem import Problem
from xai_prune.training.backends.local import Backend
from xai_prune.training.job import Callback, TrainingJob

CLEARLY_BETTER = 0.99
SHARES = (0.1, 0.25, 0.5, 0.75, 1)
"""Of the network, at which the contenders are compared."""


def with_better_calendar(
    data: Dataset, options: Mapping[str, Any], config: Config, problem: Problem
) -> tuple[Config, Problem]:
    """At horizon 0 the kept sensors may say all that a profile does, and without its noise."""
    if config.settings.horizon or "calendar" in options or config.settings.preset == "paper":
        return config, problem
    contenders = {name: replace(each, calendar=False) for name, each in config.contenders.items()}
    plain = replace(config, contenders=contenders)
    without = Problem(PreparedData(data, plain.settings), problem.rules)
    is_better = linear.validation_loss(without) < CLEARLY_BETTER * linear.validation_loss(problem)
    return (plain, without) if is_better else (config, problem)


def train_shared(
    store: StudyStore, problem: Problem, config: Config, backend: Backend, callback: Callback
) -> None:
    """Every contender until validation has chosen, and from then on the winner if it was lost."""
    manifest, jobs, everyone = store.load_manifest(), [], np.ones(problem.sensors, dtype=bool)
    for name in [manifest.settings.model] if manifest.contest else manifest.contenders:
        forecaster, settings = config.forecaster(name), manifest.contenders[name]
        missing = [
            run for run in [manifest.shared_run._replace(model=name)] if not store.is_finished(run)
        ]
        if forecaster.network:
            jobs.append(
                TrainingJob(
                    forecaster, settings, missing, {}, config.plan.precision, _score_briefly
                )
            )
        elif missing and forecaster.solve:
            model = TrainedModel(forecaster, settings, forecaster.solve(problem))
            result = _score_briefly(
                problem, model.on(problem.prepared.fitted), missing[0], everyone
            )
            store.save_result(result, model.weights)
    if any(job.runs for job in jobs):
        backend.train(jobs, store, callback)


def decide(store: StudyStore, problem: Problem, config: Config, backend: Backend) -> Manifest:
    """The manifest with the winner's settings. All are judged on the same sets and windows."""
    manifest, rules = store.load_manifest(), problem.constraints
    largest = problem.sensors - (0 if manifest.settings.horizon else 1)
    sizes = sorted({math.ceil(share * largest) for share in SHARES})

    def errors(model: TrainedModel, ranking: LearnedRanking) -> list[float]:
        tasks = [
            partial(_val_error, model, rules.top(ranking.scores(0, size), size)) for size in sizes
        ]
        return [error for _, error in sorted(backend.each(tasks))]

    models = {
        name: shared_model(store, config.forecaster(name), config.plan.precision)
        for name in manifest.contenders
    }
    table = {name: errors(model, LearnedRanking(problem, None)) for name, model in models.items()}
    means = {name: float(np.mean(row)) for name, row in table.items() if np.isfinite(row).all()}
    if not means:
        raise InputError("The training diverged. Start a new study with a smaller --learning-rate.")
    winner = min(means, key=means.__getitem__)
    is_trained = config.forecaster(winner).network is not None
    return replace(
        manifest,
        settings=manifest.contenders[winner],
        contest=[
            {"model": name, "kept": size, "val_error": None if math.isnan(error) else error}
            for name, row in table.items()
            for size, error in zip(sizes, row, strict=True)
        ],
        ranks_by_training=is_trained
        and bool(
            np.mean(errors(models[winner], LearnedRanking(problem, models[winner])))
            <= means[winner]
        ),
    )


def _val_error(model: TrainedModel, mask: Mask, problem: Problem, device: str) -> tuple[int, float]:
    predictor = model.on(problem.prepared.fitted, device)
    return int(mask.sum()), validate(
        predictor(mask), problem.prepared, predictor.batch_size
    ).error()


def _score_briefly(problem: Problem, predictor: Predictor, run: Run, mask: Mask) -> Result:
    """A shared run's own scores are in no table: the winner's sets are scored afterwards."""
    prepared, size = problem.prepared, predictor.batch_size
    return evaluate(predictor(mask), prepared, size, run, mask, prepared.sample(TEST, size))
