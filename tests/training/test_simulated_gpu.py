"""Every kind of training, on a simulated GPU and replayed, gives exactly what it gives plainly."""

import dataclasses

import numpy as np
import pytest
import torch

from tests.api.models import Everything
from tests.helpers import TINY, analyze, network
from tests.training import simulated_gpu
from xai_prune.evaluation import explanation, search
from xai_prune.evaluation.scoring import score_run
from xai_prune.experiment import constraints, contest
from xai_prune.experiment.config import gather, resolve
from xai_prune.nn import compact, lite, masks, pipeline
from xai_prune.preprocessing import regions
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.schema.runs import Run
from xai_prune.selection.problem import Problem
from xai_prune.training import acceleration
from xai_prune.training.backends.workers import _TrainingTask
from xai_prune.training.job import TrainingJob
from xai_prune.training.optimizer import RAdam

DATA = network()
SHORT = {"epochs": 2, "epoch_steps": 4, "window": 2, "layers": 2, "batch_size": 64}


class Sharing(Everything):
    """Two of its layers hold the same buffer, as they might a graph."""

    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.first.register_buffer("graph", torch.eye(3))
        self.second.register_buffer("graph", self.first.graph)


GROUPS = {"groups": dict.fromkeys(DATA.ids[:2], "pair"), "must_keep": [DATA.ids[5]]}
VARIABLES = {"data": network(ids=DATA.ids[:5], variables=("speed", "flow"), positions=None)}
KINDS = {
    "lite, shared": ("shared", {"model": "lite"}),
    "prunegcrn, shared": ("shared", {}),
    "lite, swap": ("learned", {"model": "lite"}),
    "prunegcrn, swap": ("learned", {}),
    "lite, clamp": ("learned", {"model": "lite", "mask": "clamp"}),
    "prunegcrn, clamp": ("learned", {"preset": "paper", "mask_share": 0.3}),
    "compact": ("compact", {}),
    "groups, shared": ("shared", {"model": "lite", **GROUPS}),
    "groups, swap": ("learned", {"model": "lite", **GROUPS}),
    "lite, present": ("shared", {"model": "lite", "horizon": 0}),
    "prunegcrn, present": ("shared", {"horizon": 0, "metric": "rmse"}),
    "lite, variables": ("shared", {"model": "lite", **VARIABLES}),
    "prunegcrn, variables": ("learned", VARIABLES),
    "lite, regions": ("shared", {"model": "lite", "horizon": 0}),
    "own module": ("shared", {"model": Sharing}),
}


def job_of(kind):
    method, options = KINDS[kind]
    options = gather(TINY | SHORT | options, None)
    data = options.get("data", DATA)
    config = resolve(options, data)
    settings = dataclasses.replace(config.settings, validation_windows=64)
    problem = Problem(PreparedData(data, settings), constraints.rules(options, data))
    kept = problem.sensors if method == "shared" else 3
    runs = [Run(settings.model, method, kept, seed) for seed in range(2)]
    forecaster, given = config.forecaster(settings.model), {}
    if method == "compact":
        forecaster = compact.FORECASTER
        given = {run: np.roll(np.arange(problem.sensors) < kept, run.seed) for run in runs}
    return TrainingJob(forecaster, settings, runs, given, "fp32", score_run), problem


def trained(job, problem, device):
    return _TrainingTask(job, np.inf, {})(problem, device).finished


def check_on_simulated_gpu(kind, patch):
    job, problem = job_of(kind)
    plain = trained(job, problem, "cpu")
    with simulated_gpu.simulate(patch) as gpu:
        ours = trained(job, problem, simulated_gpu.DEVICE.type)
    for (result, weights), (expected, plain_weights) in zip(ours, plain, strict=True):
        assert not result.failed_speedups, str(result.failed_speedups)
        np.testing.assert_equal(weights, plain_weights, "The weights differ")
        np.testing.assert_equal(result.mask, expected.mask)
        assert result.history.epochs[-1][:4] == pytest.approx(expected.history.epochs[-1][:4])
        assert result.errors.error() == pytest.approx(expected.errors.error(), rel=1e-5)
    return [graph.replays for graph in gpu.graphs]


@pytest.mark.parametrize("kind", KINDS)
def test_training_keeps_to_its_device_and_replays_exactly(kind, monkeypatch):
    if "regions" in kind:
        monkeypatch.setattr(regions, "MOST_SERIES", 4)
    replays = check_on_simulated_gpu(kind, monkeypatch)
    # One replay of each step is its check.
    assert replays == ([] if kind == "own module" else [1 + 2 * 4, 1 + 2])


def tensor_left_on_the_host(patch):
    mix = lite._mix
    patch.setattr(lite, "_mix", lambda matrix, features: mix(matrix.cpu(), features))


def numpy_without_a_transfer(patch):
    patch.setattr(torch.Tensor, "cpu", lambda tensor: tensor)
    patch.setattr(simulated_gpu.OnDevice, "tolist", lambda tensor: tensor.numbers.tolist())


def step_that_waits_for_the_device(patch):
    highest = masks.highest
    patch.setattr(masks, "highest", lambda x, counts: highest(x, counts * int(counts.min() > 0)))


def step_that_uploads(patch):
    highest = masks.highest
    patch.setattr(masks, "highest", lambda x, n: highest(x + torch.zeros(1).to(x.device), n))


def step_that_counts_in_python(patch):
    step = RAdam.step

    def warming_up(optimizer, weights, gradient):
        optimizer.calls = getattr(optimizer, "calls", 0) + 1
        step(optimizer, weights, gradient * (1 if optimizer.calls < 4 else 0.5))

    patch.setattr(RAdam, "step", warming_up)


@pytest.mark.parametrize(
    ("plant", "symptom"),
    [
        (tensor_left_on_the_host, "same device"),
        (numpy_without_a_transfer, "numpy"),
        (step_that_waits_for_the_device, "_local_scalar_dense.* is not permitted"),
        (step_that_uploads, "is not permitted"),
        (step_that_counts_in_python, "The weights differ"),
    ],
)
def test_the_simulation_finds_a_planted_fault(plant, symptom, monkeypatch):
    plant(monkeypatch)
    with pytest.raises((AssertionError, RuntimeError, TypeError), match=symptom):
        check_on_simulated_gpu("lite, swap", monkeypatch)


@pytest.mark.parametrize("winner", ["prunegcrn", "lite", "linear"])
def test_the_default_study_of_a_gpu_runs_with_every_speedup(tmp_path, monkeypatch, winner):
    def rigged(model, *rest):
        size, error = val_error(model, *rest)
        return size, error / (100 if model.forecaster.name == winner else 1)

    val_error = contest._val_error
    monkeypatch.setattr(contest, "_val_error", rigged)
    for module in (acceleration, pipeline):
        monkeypatch.setattr(module, "has_bf16", lambda device: True)
    monkeypatch.setattr(search, "EVALUATIONS", 4)
    monkeypatch.setattr(explanation, "SHAPLEY_SETS", 4)
    options = SHORT | {"layers": 1, "methods": "learned", "compact": True, "precision": "auto"}
    with simulated_gpu.simulate(monkeypatch):
        study = analyze(tmp_path, preset=None, model="auto", **options)
    assert (study.settings.preset, study.settings.model) == ("full", winner)
    assert study.settings.per_set == (winner != "linear")
    tried = {row["model"] for row in study.findings.manifest.contest}
    assert tried == {"prunegcrn", "lite", "linear"}
    assert study.metrics["mae"].notna().all()
    for model, used in (("lite", "bf16, replayed"), ("prunegcrn", "bf16, fused, replayed")):
        assert f"({used})" in (tmp_path / f"runs/{model}-shared-k10-s0/history.json").read_text()
