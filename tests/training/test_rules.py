"""The six rules of docs/method.md, in order, for each way in which a set gets its model."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import analyze, assert_same_runs, forecast_of, network, weights_of
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.study.folder import StudyFolder

RECIPES = [
    {},
    {"model": "linear"},
    {"model": "lite", "shared": False},
    {"model": "lite", "preset": "full"},
    {"preset": "paper"},
    {"model": "lite", "horizon": 0},
    {"model": "linear", "horizon": 0},
    {"shared": False, "horizon": 0},
]
VALIDATION_START, TEST_START = 519, 692
STUDY = {"keep": [1, 7], "epochs": 1, "methods": "learned,random,correlation,greedy,qr"}


def gappy(changed_from=None):
    """A tenth of the readings is missing and a tenth is zero."""
    values, rng = network().values.copy(), np.random.default_rng(0)
    draw = rng.random(values.shape)
    if changed_from:
        values[changed_from:] = rng.normal(150, 40, values.shape)[changed_from:]
    values[draw < 0.1], values[draw > 0.9] = np.nan, 0
    return network(values=values)


@pytest.fixture(scope="module", params=RECIPES, ids=str)
def recipe(request):
    return STUDY | request.param


@pytest.fixture(scope="module")
def study(recipe, tmp_path_factory):
    return analyze(tmp_path_factory.mktemp("study"), gappy(), **recipe)


@pytest.fixture(scope="module")
def windows(study):
    """Every test window."""
    prepared = PreparedData(gappy(), study.settings)
    return prepared.windows(np.arange(TEST_START, len(gappy().values) - study.settings.span + 1))


def candidates(study):
    return [each for each in study.findings.results if each.run.is_candidate]


def masks(study):
    results = [*candidates(study), *study.findings.record.curve]
    return {each.run: each.mask.tolist() for each in results}


def test_every_method_ends_with_exactly_k(study):
    counts = {run: sum(mask) for run, mask in masks(study).items()}
    assert {("learned", 1), ("random", 7), ("qr", 7)} <= {run[1:3] for run in counts}
    assert counts == {run: run.kept for run in counts}


def test_training_sees_no_validation_or_test_row(tmp_path, study, recipe):
    other = analyze(tmp_path, gappy(VALIDATION_START), **recipe)
    ours, theirs = weights_of(study), weights_of(other)

    def is_settled_in_training(run):
        """Validation adds levels, and may turn down what a shared model made of its ranking."""
        return run.kept in (1, 7, 10) and not (run.chosen_by == "learned" and study.settings.shared)

    for run, weights in ours.items():
        if is_settled_in_training(run):
            weights.pop("penalties", None)  # which validation picks, as it does a checkpoint
            np.testing.assert_equal(weights, {name: theirs[run][name] for name in weights})
    for run, mask in masks(study).items():
        if is_settled_in_training(run):
            assert masks(other)[run] == mask
    np.testing.assert_equal(*(StudyFolder(each.path).load_inputs() for each in (study, other)))
    assert study.findings.floor.val_mae != other.findings.floor.val_mae


def test_test_rows_pick_neither_checkpoint_nor_recommendation(tmp_path, study, recipe):
    other = analyze(tmp_path, gappy(TEST_START), **recipe)
    np.testing.assert_equal(weights_of(study), weights_of(other))
    assert masks(study) == masks(other)
    assert study.metrics["val_mae"].equals(other.metrics["val_mae"])
    assert study.curve()["val_mae"].equals(other.curve()["val_mae"])
    assert study.needed().sensors == other.needed().sensors
    assert study.recommended(7) == other.recommended(7)
    assert (study.metrics["mae"] != other.metrics["mae"])[study.metrics["kept"] < 10].all()


@pytest.mark.parametrize("to", [500, np.nan])
def test_a_dropped_sensors_input_changes_no_forecast(study, windows, to):
    """At horizon 0 the window ends in the very reading that is to be estimated."""
    for result in candidates(study):
        forecast = forecast_of(study, result)
        for sensors, is_same in ((~result.mask, True), (result.mask, False)):
            past, targets = (np.where(sensors[:, None, None], to, each) for each in windows[:2])
            again = forecast(windows._replace(past=past.astype("f4"), targets=targets))
            assert np.isfinite(again).all()
            assert np.array_equal(forecast(windows), again) == is_same


def test_metrics_are_in_original_units_over_every_test_window(study, windows):
    values, settings = gappy().values, study.settings
    last_rows = range(TEST_START + settings.span, len(values) + 1)
    targets = np.stack([values[stop - settings.outputs : stop] for stop in last_rows])
    for result in candidates(study):
        forecast = forecast_of(study, result)(windows).transpose(1, 2, 0)
        errors = np.abs(forecast - targets).astype(float)
        this_run = f"method == '{result.run.method}' and kept == {result.run.kept}"
        row = study.metrics.query(this_run).iloc[0]
        expected = {
            "mae": np.nanmean(errors),
            "mae_dropped": np.nanmean(errors[..., ~result.mask]),
            "rmse": np.nanmean(errors**2) ** 0.5,
            "mape": 100 * np.mean(errors[targets > 0] / targets[targets > 0]),
        }
        assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-4)
        by_step, by_sensor = np.nanmean(errors, axis=(0, 2)), np.nanmean(errors, axis=(0, 1))
        assert study.horizon.query(this_run)["mae"].tolist() == pytest.approx(by_step, rel=1e-4)
        assert study.sensors.query(this_run)["mae"].tolist() == pytest.approx(by_sensor, rel=1e-4)


def test_the_same_command_gives_identical_results(tmp_path, study, recipe):
    assert_same_runs(study, analyze(tmp_path, gappy(), **recipe))


def test_asking_in_steps_gives_the_results_of_asking_at_once(tmp_path, recipe):
    at_once = analyze(tmp_path / "at once", **recipe | {"seeds": 2})
    for step in [{"keep": 7, "methods": "qr"}, {"methods": "random,learned"}, {"seeds": 2}]:
        in_steps = analyze(tmp_path / "in steps", **recipe | step)
    ours, theirs = masks(at_once), masks(in_steps)
    assert {run: theirs[run] for run in ours if run.kept in (1, 7)} == {
        run: mask for run, mask in ours.items() if run.kept in (1, 7)
    }
    key = ["model", "method", "kept", "seed"]
    expected, found = (each.metrics.set_index(key)["mae"] for each in (at_once, in_steps))
    pd.testing.assert_series_equal(found[expected.index], expected, rtol=1e-4)
    curves = (each.curve().query(f"kept not in {in_steps.levels}") for each in (in_steps, at_once))
    pd.testing.assert_frame_equal(*curves)
    assert in_steps.needed().sensors == at_once.needed().sensors
