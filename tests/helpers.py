"""Small networks and studies that train in about a second."""

import dataclasses
import subprocess
import sys

import numpy as np

import xai_prune as xp
from xai_prune.experiment.config import find_forecaster, resolve
from xai_prune.nn.engine import Engine
from xai_prune.options import spelled
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.schema.runs import Run
from xai_prune.schema.study import Rules
from xai_prune.selection.problem import Problem
from xai_prune.study.folder import StudyFolder
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack

TINY = {
    "preset": "quick",
    "model": "prunegcrn",
    "window": 4,
    "horizon": 3,
    "hidden": 8,
    "embedding": 3,
    "batch_size": 32,
    "epochs": 3,
    "epoch_steps": 6,
    "seeds": 1,
    "keep": [3],
    "precision": "fp32",
    "device": "cpu",
}

WITHOUT_PACKAGES = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *where: None if name in {} else find(name, *where)
from xai_prune.cli import main
main()
"""


def network(**changes):
    """Ten simulated sensors over three days."""
    data = xp.simulate(roads=2, followers=3, side_streets=2, days=3)
    return dataclasses.replace(data, **changes)


def analyze(out, data=None, report=False, **options):
    return xp.analyze(data or network(), out, report=report, quiet=True, **(TINY | options))


def weights_of(study):
    """Of every run that had a training, the shared one included."""
    folder = StudyFolder(study.path)
    record = folder.read()
    trained = [each.run for each in record.results if each.history.epochs]
    trained += [record.shared.run] if record.shared else []
    return {run: folder.load_weights(run) for run in trained}


def forecast_of(study, result):
    """The function from windows to forecasts that is behind one of a study's results."""
    return study._model(result).on(study._store.load_inputs())(result.mask)


def make_problem(data=None, rules=None, **options):
    data = data or network()
    return Problem(PreparedData(data, resolve(TINY | options, data).settings), rules or Rules())


def make_learner(device="cpu", data=None, run=None, **options):
    problem = make_problem(data, **options)
    settings = problem.prepared.settings
    run, forecaster = run or Run(settings.model, "learned", 3, 0), find_forecaster(settings.model)
    return Learner(run, forecaster, settings, problem, str(device))


def command(*arguments, blocked=(), **run_options):
    """Run `xai-prune` as a real process, in which the `blocked` packages cannot be imported."""
    line = [sys.executable, "-c", WITHOUT_PACKAGES.format(list(blocked)), *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, **run_options)


def tiny_flags(**options):
    given = TINY | {"keep": 3} | options
    return [word for name, value in given.items() for word in spelled(name, value).split()]


def assert_same_runs(one, other):
    """Every run of `one` has exactly the weights and errors that it has in `other`."""
    theirs = weights_of(other)
    for run, weights in weights_of(one).items():
        np.testing.assert_equal(weights, theirs[run])
    assert len(one.sensors.merge(other.sensors)) == len(one.sensors)


def learned_start(learner, seed=0, kept=3):
    return learner.start(Run(learner.settings.model, "learned", kept, seed))


def one_epoch(learner, checkpoints):
    stack = RunStack(learner, checkpoints, Engine(learner.device))
    return stack.run_epoch(stack.train_step, stack.validation_step, lambda: None)
