"""Tries every speed-up on this machine, against plain training of a simulated network."""

import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from xai_prune.data.simulate import simulate
from xai_prune.experiment.config import resolve
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.schema.runs import LEARNED, SHARED, Run
from xai_prune.schema.study import Rules
from xai_prune.selection.problem import Problem
from xai_prune.training.acceleration import Accelerator, MismatchError, obstacles, require_close
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack

PLAIN = "Plain step"
TRAININGS: dict[str, dict[str, Any]] = {
    "lite, shared training": {"preset": "full", "model": "lite"},
    "PruneGCRN, shared training": {"preset": "full", "model": "prunegcrn"},
    "PruneGCRN, paper preset": {"preset": "paper"},
}
# From its sixth step, RAdam would blow up the rounding of tiny gradients.
SHORT = {"epochs": 2, "epoch_steps": 2, "validation_windows": 64}
RUNS = 2
TIMED_STEPS = 3


class Check(NamedTuple):
    name: str
    outcome: Literal["ok", "skipped", "FAILED"]
    detail: str


@dataclass(frozen=True)
class _Trial:
    """A short training."""

    changes: list[Tensor]
    step_ms: float


def checks(training: str, device: str) -> Iterator[Check]:
    """As in a study, each speed-up is added to those that passed before it."""
    name, passed = PLAIN, list[str]()
    try:
        learner = _learner(TRAININGS[training], device)
        plain = _train(learner, [])
        if not all(each.isfinite().all() for each in plain.changes):
            raise MismatchError("its numbers are not finite")
        yield Check(name, "ok", f"{plain.step_ms:.1f} ms a step")
    except Exception as error:  # a bug report needs it, and the other checks too
        yield _failure(name, error)
        return
    for name, obstacle in obstacles(learner).items():
        if obstacle:
            yield Check(name, "skipped", obstacle)
            continue
        try:
            trial = _train(learner, [*passed, name])
            off = require_close(trial.changes, plain.changes)
            passed.append(name)
            yield Check(name, "ok", f"{trial.step_ms:.1f} ms a step, {off:.2%} off the plain one")
        except Exception as error:
            yield _failure(name, error)


def _learner(options: dict[str, Any], device: str) -> Learner:
    data = simulate(days=7, followers=4)
    config = resolve(options | SHORT, data)
    settings = config.settings
    problem = Problem(PreparedData(data, settings), Rules())
    return Learner(_run(problem, 0), config.forecaster(settings.model), settings, problem, device)


def _run(problem: Problem, seed: int) -> Run:
    settings = problem.prepared.settings
    if settings.shared:
        return Run(settings.model, SHARED, problem.sensors, seed)
    return Run(settings.model, LEARNED, problem.sensors // 4, seed)


def _train(learner: Learner, speedups: list[str]) -> _Trial:
    starts = [learner.start(_run(learner.problem, seed)) for seed in range(RUNS)]
    accelerator = Accelerator(learner, starts[0], "auto", lambda message: None, speedups)
    stack = RunStack(learner, starts, accelerator.engine())
    train, validate = accelerator.steps(stack)
    for error in accelerator.failures.values():
        raise error
    before = stack.weights.detach().clone()
    for _ in range(learner.settings.epochs):
        ends = stack.run_epoch(train, validate, lambda: None)
    errors = torch.tensor([each.history.epochs[-1].val_mae for each in ends])
    changes = [stack.weights.detach() - before, stack.optimizer.momentum.clone(), errors]
    began = time.perf_counter()
    for _ in range(TIMED_STEPS):
        train()
    stack.totals.tolist()  # waits for the device
    return _Trial(changes, 1e3 * (time.perf_counter() - began) / TIMED_STEPS)


def _failure(name: str, error: Exception) -> Check:
    is_plain = isinstance(error, MismatchError)
    detail = str(error) if is_plain else "\n" + "".join(traceback.format_exception(error))
    return Check(name, "FAILED", detail.rstrip())
