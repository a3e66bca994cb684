"""The six rules of docs/method.md, in order."""

import json

import numpy as np
import pytest
import torch

from tests.helpers import (
    analyze,
    assert_same_runs,
    learned_start,
    make_learner,
    network,
    one_epoch,
    weights_of,
)
from xai_prune.evaluation.scoring import score
from xai_prune.nn.engine import Engine
from xai_prune.preprocessing.split import Split
from xai_prune.schema.runs import Epoch, History
from xai_prune.selection.top_k import kept_count
from xai_prune.study.folder import StudyFolder
from xai_prune.training.stack import RunStack

RECIPES = [{}, {"model": "lite"}, {"preset": "full"}, {"preset": "paper"}]
every_recipe = pytest.mark.parametrize("recipe", RECIPES, ids=str)
ROWS, VALIDATION_START, TEST_START = 864, 519, 692


def changed(rows, sensors=slice(None), to=None):
    values = network().values.copy()
    noise = np.random.default_rng(1).normal(500, 100, values.shape).astype(np.float32)
    values[rows, sensors] = noise[rows, sensors] if to is None else to
    return network(values=values)


def stored_forecasts(study, data, **recipe):
    """Each trained run's result, and its forecasts [window, step, sensor] of the test part."""
    folder = StudyFolder(study.path)
    for run, weights in weights_of(study).items():
        learner, result = make_learner(data=data, run=run, **recipe), folder.runs.load_result(run)
        starts = torch.from_numpy(learner.series.split.test)[None]
        yield (
            result,
            learner.trained(weights, result.kept)(learner.series.windows(starts))[0]
            .permute(1, 2, 0)
            .numpy(),
        )


def test_k_is_rounded_down_in_exact_arithmetic():
    assert [kept_count(170, share) for share in (25, 50, 75, 90, 95)] == [127, 85, 42, 17, 8]
    for sensors in range(1, 400):
        for share in (10, 30, 80, 90, 95, 99):
            assert kept_count(sensors, share) == max(1, sensors * (100 - share) // 100)


@every_recipe
@pytest.mark.parametrize("epochs", [1, 3])
def test_every_method_ends_with_exactly_k(tmp_path, recipe, epochs):
    study = analyze(tmp_path, keep=[1, 7], epochs=epochs, **recipe)
    counts = study.sensors.groupby(["method", "kept"])["selected"].sum()
    assert {("learned", 1), ("random", 7), ("correlation", 7)} <= set(counts.index)
    assert counts.tolist() == counts.index.get_level_values("kept").tolist()
    assert study.metrics["epochs"].max() == epochs


def test_the_count_left_by_the_penalty_is_recorded(tmp_path):
    options = {"preset": "paper", "methods": "learned", "mask_share": 0.9, "epoch_steps": 40}
    slow = analyze(tmp_path / "slow", **options).metrics.set_index("method")
    fast = analyze(tmp_path / "fast", mask_rate=0.3, **options).metrics.set_index("method")
    assert slow.loc["learned", "penalty_kept"] == 10
    assert fast.loc["learned", "penalty_kept"] < 7


def test_only_epochs_with_exactly_k_can_be_best_and_patience_counts_from_there():
    learning = [Epoch(1, 1.0, 9, False, 0)] * 5
    fixed = [Epoch(1, val_mae, 3, True, 0) for val_mae in (4.0, 3.0, 3.5, 3.0)]
    assert not History(tuple(learning)).is_over(most_epochs=99, patience=2)
    assert not History(tuple(learning + fixed[:3])).is_over(most_epochs=99, patience=2)
    history = History(tuple(learning + fixed))
    assert history.is_over(most_epochs=99, patience=2)
    assert (history.best, history.val_mae) == (6, 3.0)


def test_the_stored_weights_are_those_of_the_best_epoch(tmp_path):
    recipe = {"learning_rate": 0.5, "schedule": "constant", "epochs": 30, "patience": 2}
    study = analyze(tmp_path, methods="random", **recipe)
    assert study.metrics["epochs"].max() < 30
    for run, weights in weights_of(study).items():
        learner, result = make_learner(**recipe), StudyFolder(tmp_path).runs.load_result(run)
        forecast, series = learner.trained(weights, result.kept), learner.series
        sums = score(forecast, series, series.split.validation, 50)
        val_maes = [epoch.val_mae for epoch in result.history.epochs]
        assert sums.absolute.sum() / sums.observed.sum() == pytest.approx(min(val_maes), rel=1e-5)
        assert np.argmin(val_maes) == len(val_maes) - 3


@every_recipe
def test_training_sees_no_validation_or_test_row(tmp_path, recipe):
    honest = analyze(tmp_path / "a", epochs=1, **recipe)
    other = analyze(tmp_path / "b", changed(slice(VALIDATION_START, None)), epochs=1, **recipe)
    np.testing.assert_equal(weights_of(honest), weights_of(other))
    assert honest.sensors["selected"].equals(other.sensors["selected"])
    inputs = [(study.path / "runs/inputs.safetensors").read_bytes() for study in (honest, other)]
    assert inputs[0] == inputs[1]
    assert (honest.metrics["val_mae"] != other.metrics["val_mae"]).all()


def test_test_rows_pick_neither_checkpoint_nor_recommendation(tmp_path):
    honest = analyze(tmp_path / "a", seeds=2)
    other = analyze(tmp_path / "b", changed(slice(TEST_START, None)), seeds=2)
    np.testing.assert_equal(weights_of(honest), weights_of(other))
    assert honest.metrics["val_mae"].equals(other.metrics["val_mae"])
    assert honest.recommended() == other.recommended()
    assert (honest.metrics["mae"] != other.metrics["mae"]).all()


@every_recipe
@pytest.mark.parametrize("to", [None, np.nan])
def test_a_dropped_sensors_input_changes_no_forecast(tmp_path, recipe, to):
    study = analyze(tmp_path, methods="learned", compact=True, **recipe)
    test_rows = slice(TEST_START, None)
    for result, forecast in stored_forecasts(study, network(), **recipe):
        if result.run.method == "all":
            continue
        for sensors, is_same in ((~result.kept, True), (result.kept, False)):
            others = stored_forecasts(study, changed(test_rows, sensors, to), **recipe)
            again = next(values for each, values in others if each.run == result.run)
            assert np.isfinite(again).all()
            assert np.array_equal(forecast, again) == is_same


def test_no_window_spans_a_gap_or_two_parts():
    ticks = np.arange(ROWS) + 5 * (np.arange(ROWS) >= 100) + (np.arange(ROWS) >= 800)
    split = Split.from_dataset(network(ticks=ticks), window=4, horizon=3)
    assert split.train.tolist() == [*range(94), *range(100, VALIDATION_START - 6)]
    assert split.validation.tolist() == list(range(VALIDATION_START, TEST_START - 6))
    assert split.test.tolist() == [*range(TEST_START, 794), *range(800, ROWS - 6)]


def test_the_loss_leaves_out_missing_targets():
    def gradient(data, first_rows):
        learner = make_learner(data=data, preset="paper", batch_size=2)
        group = RunStack(learner, [learned_start(learner, kept=10)], Engine(learner.series.device))
        group.draws.starts.copy_(torch.tensor(first_rows))
        return group.gradient()

    # Outside the training rows, so that the scaler is the same.
    targets = slice(704, 707)
    only_the_other = gradient(network(), [10, 10])
    torch.testing.assert_close(gradient(changed(targets, to=np.nan), [10, 700]), only_the_other)
    assert not torch.allclose(
        gradient(changed(targets, to=0), [10, 700]), only_the_other, atol=1e-3
    )


def test_a_metric_with_nothing_to_average_is_nan(tmp_path):
    study = analyze(tmp_path, changed(slice(TEST_START, None), 4, to=np.nan))
    unread = study.sensors["sensor"] == network().ids[4]
    assert study.sensors["mae"].isna().equals(unread)
    assert study.metrics[["mae", "rmse", "mape"]].notna().all(axis=None)
    zeros = analyze(tmp_path.with_name("zeros"), changed(slice(TEST_START, None), to=0))
    assert zeros.metrics["mape"].isna().all()
    assert (zeros.metrics.query("method != 'persistence'")["mae"] > 1).all()


@every_recipe
def test_metrics_are_in_original_units_over_every_test_window(tmp_path, recipe):
    values, draw = network().values.copy(), np.random.default_rng(0).random((ROWS, 10))
    values[draw < 0.1], values[draw > 0.9] = np.nan, 0
    study = analyze(tmp_path, network(values=values), methods="random", **recipe)
    targets = np.stack([values[start + 4 : start + 7] for start in range(TEST_START, ROWS - 6)])
    for result, forecast in stored_forecasts(study, network(values=values), **recipe):
        errors, this_run = (
            np.abs(forecast - targets).astype(float),
            f"method == '{result.run.method}'",
        )
        row = study.metrics.query(this_run).iloc[0]
        relative = errors[targets > 0] / targets[targets > 0]
        expected = [np.nanmean(errors), np.nanmean(errors**2) ** 0.5, 100 * relative.mean()]
        assert row[["mae", "rmse", "mape"]].tolist() == pytest.approx(expected, rel=1e-5)
        by_step, by_sensor = np.nanmean(errors, axis=(0, 2)), np.nanmean(errors, axis=(0, 1))
        assert study.horizon.query(this_run)["mae"].tolist() == pytest.approx(by_step, rel=1e-5)
        assert study.sensors.query(this_run)["mae"].tolist() == pytest.approx(by_sensor, rel=1e-5)


def test_batch_size_cannot_change_a_metric():
    series = make_learner().series

    def constant(windows):
        return torch.full((1, 10, windows.past.shape[2], 3), 80.0)

    one, other = (score(constant, series, series.split.test, size) for size in (7, 1000))
    for ours, theirs in zip(one, other, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)


@every_recipe
def test_the_same_command_gives_identical_results(tmp_path, recipe):
    assert_same_runs(analyze(tmp_path / "a", **recipe), analyze(tmp_path / "b", **recipe))


@every_recipe
def test_a_run_is_the_same_alone_and_beside_others(recipe, device):
    learner = make_learner(device, clip=0.1, learning_rate=0.03, **recipe)
    run = learned_start(learner)
    [older] = one_epoch(learner, [learned_start(learner, seed=1, kept=5)])
    broken = learned_start(learner, seed=2)
    broken.weights[:] = np.nan
    [alone] = one_epoch(learner, [run])
    _, beside, diverged = one_epoch(learner, [older, run, broken])
    assert diverged.history.diverged
    np.testing.assert_array_equal(alone.kept, beside.kept)
    moved = np.linalg.norm(alone.weights - run.weights)
    assert np.linalg.norm(beside.weights - alone.weights) < 1e-3 * moved


def test_seeds_differ(tmp_path):
    analyze(tmp_path, seeds=2, methods="random")
    first, second = (json.loads(path.read_text()) for path in tmp_path.glob("runs/*random*/*.json"))
    assert first["val_mae"] != second["val_mae"]
