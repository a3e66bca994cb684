"""The parts that the six rules rest on: counts, checkpoints, windows and sums."""

import numpy as np
import pytest
import torch

from tests.helpers import (
    analyze,
    forecast_of,
    learned_start,
    make_learner,
    make_problem,
    network,
    one_epoch,
)
from xai_prune.evaluation.scoring import evaluate
from xai_prune.nn.engine import Engine
from xai_prune.preprocessing.split import Split
from xai_prune.schema.runs import Epoch, History, Run
from xai_prune.selection.top_k import kept_count
from xai_prune.training.stack import RunStack

ROWS, VALIDATION_START, TEST_START = 864, 519, 692


def changed(rows, sensors=slice(None), *, to):
    values = network().values.copy()
    values[rows, sensors] = to
    return network(values=values)


def test_k_is_rounded_down_in_exact_arithmetic():
    assert [kept_count(170, share) for share in (25, 50, 75, 90, 95)] == [127, 85, 42, 17, 8]
    for sensors in range(1, 400):
        for share in (10, 30, 80, 90, 95, 99):
            assert kept_count(sensors, share) == max(1, sensors * (100 - share) // 100)


def test_the_count_left_by_the_penalty_is_recorded():
    options = {"preset": "paper", "methods": "learned", "mask_share": 0.9, "epoch_steps": 40}
    slow = analyze(False, **options).metrics.set_index("method")
    fast = analyze(False, mask_rate=0.3, **options).metrics.set_index("method")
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


def test_the_stored_weights_are_those_of_the_best_epoch():
    recipe = {"learning_rate": 0.5, "schedule": "constant", "epochs": 30, "patience": 2}
    study = analyze(False, methods="random", refit=False, shared=False, **recipe)
    prepared = make_problem(**recipe).prepared
    windows = prepared.windows(prepared.split.validation)
    for result in (study.findings.whole, study.result(3)):
        val_maes = [epoch.val_mae for epoch in result.history.epochs]
        error = np.abs(forecast_of(study, result)(windows) - windows.targets).mean()
        assert error == pytest.approx(min(val_maes), rel=1e-5)
        assert np.argmin(val_maes) == len(val_maes) - 3 < 27


def test_no_window_spans_a_gap_or_two_parts():
    ticks = np.arange(ROWS) + 5 * (np.arange(ROWS) >= 100) + (np.arange(ROWS) >= 800)
    split = Split.from_edges(
        network(ticks=ticks), [0, VALIDATION_START, TEST_START, ROWS], span=7, outputs=3
    )
    assert split.train.tolist() == [*range(94), *range(100, VALIDATION_START - 6)]
    assert split.validation.tolist() == list(range(VALIDATION_START, TEST_START - 6))
    assert split.test.tolist() == [*range(TEST_START, 794), *range(800, ROWS - 6)]


def test_the_loss_leaves_out_missing_targets():
    def gradient(data, first_rows):
        learner = make_learner(data=data, preset="paper", batch_size=2)
        stack = RunStack(learner, [learned_start(learner, kept=10)], Engine(learner.device))
        stack.sampler.starts.copy_(torch.tensor(first_rows))
        return stack.gradient()

    # Outside the training rows, so that the scaler is the same.
    targets = slice(704, 707)
    only_the_other = gradient(network(), [10, 10])
    torch.testing.assert_close(gradient(changed(targets, to=np.nan), [10, 700]), only_the_other)
    assert not torch.allclose(
        gradient(changed(targets, to=0), [10, 700]), only_the_other, atol=1e-3
    )


def test_a_metric_with_nothing_to_average_is_nan():
    study = analyze(False, changed(slice(TEST_START, None), 4, to=np.nan))
    unread = study.sensors["sensor"] == network().ids[4]
    assert study.sensors["mae"].isna().equals(unread)
    assert study.metrics[["mae", "rmse", "mape"]].notna().all(axis=None)
    zeros = analyze(False, changed(slice(TEST_START, None), to=0))
    assert zeros.metrics["mape"].isna().all()
    assert (zeros.metrics.query("method != 'persistence'")["mae"] > 1).all()


def test_batch_size_cannot_change_a_metric():
    prepared, run = make_problem().prepared, Run("constant", "all", 10, 0)

    def constant(windows):
        return np.full_like(windows.targets, 80)

    one, other = (evaluate(constant, prepared, size, run, np.ones(10, bool)) for size in (7, 1000))
    for ours, theirs in zip(
        [*one.errors, *one.validation], [*other.errors, *other.validation], strict=True
    ):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize(
    "recipe", [{}, {"model": "lite"}, {"preset": "paper"}, {"horizon": 0}], ids=str
)
def test_a_run_is_the_same_alone_and_beside_others(recipe, device):
    learner = make_learner(device, clip=0.1, learning_rate=0.03, **recipe)
    run = learned_start(learner)
    [older] = one_epoch(learner, [learned_start(learner, seed=1, kept=5)])
    broken = learned_start(learner, seed=2)
    broken.weights[:] = np.nan
    [alone] = one_epoch(learner, [run])
    _, beside, diverged = one_epoch(learner, [older, run, broken])
    assert diverged.history.diverged
    np.testing.assert_array_equal(alone.mask, beside.mask)
    moved = np.linalg.norm(alone.weights - run.weights)
    assert np.linalg.norm(beside.weights - alone.weights) < 1e-3 * moved


@pytest.mark.parametrize("shared", [True, False])
def test_seeds_differ(shared):
    study = analyze(False, seeds=2, methods="random", shared=shared)
    assert study.metrics.query("method == 'random' and kept == 3")["val_mae"].nunique() == 2
