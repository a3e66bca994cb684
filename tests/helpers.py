"""Small networks and studies that train in about a second."""

import dataclasses
import subprocess
import sys

import numpy as np
import torch

import xai_prune as xp
from xai_prune.experiment.config import resolve
from xai_prune.nn.engine import Engine
from xai_prune.options import spelled
from xai_prune.schema.runs import Run
from xai_prune.study.folder import StudyFolder
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack
from xai_prune.training.windows import WindowDataset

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
    folder = StudyFolder(study.path)
    trained = [result.run for result in folder.read().results if result.history.epochs]
    return {run: folder.runs.load_weights(run) for run in trained}


def make_learner(device="cpu", data=None, run=None, **options):
    _, settings = resolve(TINY | options)
    series = WindowDataset(data or network(), settings, torch.device(device))
    return Learner(run or Run(settings.model, "learned", 3, 0), series)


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
    run = Run(learner.settings.model, "learned", kept, seed)
    return learner.start(run, np.ones(learner.series.sensors, dtype=bool))


def one_epoch(learner, checkpoints):
    group = RunStack(learner, checkpoints, Engine(learner.series.device))
    return group.run_epoch(group.train_step, group.validation_step, lambda: None)
