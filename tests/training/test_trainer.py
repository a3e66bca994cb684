import json

import numpy as np
import pandas as pd
import pytest
import torch

import xai_prune as xp
from tests.helpers import TINY, analyze, assert_same_runs, make_learner, network
from xai_prune.evaluation.memory import peak_bytes
from xai_prune.training.backends import hardware, machine
from xai_prune.training.stack import RunStack

PER_SET = {"shared": False}
RECIPES = [{}, {"model": "lite"}, {"model": "lite", **PER_SET}, {"preset": "paper"}]


@pytest.fixture
def epochs_trained(monkeypatch):
    """For every epoch, the runs in the stack."""
    log, run_epoch = [], RunStack.run_epoch

    def logged(stack, *steps):
        checkpoints = run_epoch(stack, *steps)
        log.append([each.run for each in checkpoints])
        return checkpoints

    monkeypatch.setattr(RunStack, "run_epoch", logged)
    return log


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_an_interrupted_study_resumes_from_its_last_epoch(
    tmp_path, monkeypatch, epochs_trained, recipe
):
    whole = analyze(tmp_path / "whole", **recipe)
    needed, run_epoch = len(epochs_trained), RunStack.run_epoch

    def interrupted(stack, *steps):
        if len(epochs_trained) == needed + 2:
            raise KeyboardInterrupt
        return run_epoch(stack, *steps)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunStack, "run_epoch", interrupted)
        analyze(tmp_path / "parts", **recipe)
    assert_same_runs(whole, analyze(tmp_path / "parts", **recipe))
    assert len(epochs_trained) == 2 * needed


def test_no_run_is_trained_twice(tmp_path, epochs_trained):
    first = analyze(tmp_path, keep=None, prune=[0, 70, 65], methods="learned,random", **PER_SET)
    more = analyze(tmp_path, keep=[3, 5], seeds=2, methods="random")
    times = pd.Series([run for stack in epochs_trained for run in stack]).value_counts()
    assert (times == TINY["epochs"]).all()
    assert (
        len(times) == (more.metrics["epochs"] > 0).sum() == 2 + 4 + 2
    )  # all, random, learned and its refit
    assert_same_runs(first, more)


def test_a_shared_model_is_trained_once_for_every_seed_level_and_method(tmp_path, epochs_trained):
    first = analyze(tmp_path, methods="qr")
    assert_same_runs(first, analyze(tmp_path, keep=[2, 5], seeds=3))
    assert epochs_trained == [[first.findings.manifest.shared_run]] * TINY["epochs"]


def test_a_refit_on_a_selectors_own_set_is_that_selectors_run(tmp_path, epochs_trained):
    unmoved = {"mask_rate": 0, **PER_SET}  # so the learned mask stays greedy's
    copied = analyze(tmp_path / "a", methods="learned,greedy", **unmoved)
    assert "refit" not in {run.method for stack in epochs_trained for run in stack}
    trained = analyze(tmp_path / "b", methods="learned", **unmoved)
    refits = [each.metrics.query("method == 'refit'")["mae"].item() for each in (copied, trained)]
    assert refits[0] == pytest.approx(refits[1], rel=1e-4)


def test_a_stopped_run_hands_over_its_place(tmp_path, monkeypatch, epochs_trained):
    monkeypatch.setattr(hardware, "stack_size", lambda *_: 3)
    restless = {"learning_rate": 0.5, "schedule": "constant", "epochs": 20, "patience": 1}
    study = analyze(tmp_path, seeds=4, methods="random", **restless, **PER_SET)
    assert study.metrics.query("epochs > 0")["epochs"].nunique() > 1
    sizes = [len(stack) for stack in epochs_trained]
    assert sizes[0] == 3
    assert sizes == sorted(sizes, reverse=True)


def test_out_of_memory_means_smaller_stacks(tmp_path, monkeypatch):
    expected, train_step = analyze(False, **PER_SET), RunStack.train_step

    def cramped(stack):
        if len(stack.checkpoints) > 2 and stack.optimizer.steps.max() > 8:
            torch.empty(2**60, dtype=torch.uint8)
        train_step(stack)

    monkeypatch.setattr(RunStack, "train_step", cramped)
    pd.testing.assert_frame_equal(analyze(False, **PER_SET).sensors, expected.sensors, rtol=1e-4)
    monkeypatch.setattr(RunStack, "train_step", lambda stack: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(xp.InputError, match="One run does not fit"):
        analyze(tmp_path / "hopeless")


@pytest.mark.parametrize(("model", "free"), [("prunegcrn", 70e6), ("lite", 25e6)])
def test_a_stack_fits_the_free_memory(tmp_path, monkeypatch, model, free):
    monkeypatch.setattr(machine, "free_bytes", lambda device: free)
    sizes = {"model": model, "window": 12, "hidden": 32, "layers": 2, **PER_SET}
    assert 1 < hardware.stack_size(make_learner(**sizes), torch.float32) < 18
    work = lambda: analyze(tmp_path, seeds=3, epochs=1, epoch_steps=2, **sizes)  # noqa: E731
    assert free / 5 < peak_bytes(work, torch.device("cpu")) < free


def test_a_diverged_run_is_named_and_in_no_average(tmp_path, monkeypatch):
    train_step = RunStack.train_step

    def unlucky(stack):
        train_step(stack)
        for slot, each in enumerate(stack.checkpoints):
            if (each.run.method, each.run.seed) == ("learned", 1):
                stack.weights.data[slot] = np.nan

    monkeypatch.setattr(RunStack, "train_step", unlucky)
    study = analyze(tmp_path, seeds=2, methods="learned,random", **PER_SET)
    learned = study.summary().set_index("method").loc["learned"]
    assert (learned["seeds"], learned["diverged"]) == (1, 1)
    assert study.usage()["runs"].max() == 1
    assert "diverged and are in no average: prunegcrn-learned-k3-s1" in " ".join(study.verdict())
    assert (
        json.loads((tmp_path / "runs/prunegcrn-learned-k3-s1/history.json").read_text())["val_mae"]
        is None
    )


@pytest.mark.parametrize("model", ["prunegcrn", "lite"])
def test_refit_and_compact_runs_take_the_learned_mask(tmp_path, model):
    study = analyze(
        tmp_path, model=model, methods="learned", seeds=2, keep=[2, 6], compact=True, refit=True
    )
    masks = study.sensors.query("kept in [2, 6] and method != 'linear'").pivot(
        index=["kept", "seed", "sensor"], columns=["model", "method"], values="selected"
    )
    assert masks.shape == (40, 3)
    assert (masks.nunique(axis=1) == 1).all()
    cost = pd.read_csv(tmp_path / "tables/cost.csv")
    assert cost[["model", "kept"]].values.tolist() == [
        ["prunegcrn", 10],
        ["compact", 6],
        ["compact", 2],
    ]
    assert cost["memory_mb"].is_monotonic_decreasing


@pytest.mark.parametrize("recipe", [*RECIPES, {"model": "linear"}], ids=str)
def test_dead_and_constant_sensors_are_never_chosen(recipe):
    values = network().values.copy()
    values[:, 0], values[:, 1], values[:600, 2], values[:, 3] = np.nan, 7, np.nan, 0
    study = analyze(False, network(values=values), keep=[6], seeds=2, **recipe)
    chosen = study.sensors.query("kept == 6 and selected == 1")["sensor"]
    assert set(chosen) == set(network().ids[4:])
    assert study.metrics[["val_mae", "mae", "rmse", "mape"]].notna().all(axis=None)


@pytest.mark.parametrize("model", ["prunegcrn", "lite", "linear"])
@pytest.mark.parametrize("step", [None, "10s", "1h", "1D", "7D"])
def test_any_step_or_none_trains(model, step):
    times = step and pd.date_range("2001-01-01", periods=864, freq=step)
    data = network(times=times, step=step and pd.Timedelta(step))
    study = analyze(False, data, model=model, window=1, horizon=1, batch_size=5)
    assert (study.metrics["mae"] < 25).all()
