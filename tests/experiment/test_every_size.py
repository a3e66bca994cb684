"""One training answers every size: the curve, any set's score, and what each sensor is worth."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import command
from xai_prune.evaluation import search
from xai_prune.experiment import plan
from xai_prune.experiment.experiment import Experiment
from xai_prune.nn import linear, ridge
from xai_prune.nn.forecaster import TrainedModel
from xai_prune.selection.constraints import Constraints, Rules
from xai_prune.selection.sample import Sample

ROADS = xp.simulate(roads=3, followers=3, side_streets=2, days=14)
ENTRIES = ["road1-entry", "road2-entry", "road3-entry"]
LINEAR = {"model": "linear", "quiet": True, "report": False}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Made by a process that cannot import torch."""
    folder = tmp_path_factory.mktemp("roads")
    ROADS.to_frame().to_parquet(folder / "speeds.parquet")
    asked = ["analyze", "speeds.parquet", "--model", "linear", "--keep", 8, "--no-report"]
    done = command(*asked, blocked=["torch"], cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "study"


def test_the_curve_has_every_size_and_bends_at_the_planted_one(stored):
    curve, study = pd.read_csv(stored / "tables/curve.csv"), xp.Study.open(stored)
    assert list(curve)[:4] == ["kept", "val_mae", "mae", "mae_dropped"]
    assert curve["kept"].tolist() == list(range(15))
    gains = -curve["mae"].diff()
    assert gains[1:4].min() > 5 * gains[4:].max()
    assert set(ENTRIES) <= set(study.recommended())
    assert len(study.recommended()) == curve.query("val_value_kept >= 0.9")["kept"].min()
    assert ["less than two weeks" in each for each in study.needed().cautions] == [True]


@pytest.mark.parametrize("tolerance", [0.5, 3, 40])
def test_need_answers_any_tolerance_from_the_curve(stored, tolerance):
    study = xp.Study.open(stored)
    errors = study.curve().set_index("kept")["val_mae"]
    assert (
        study.needed(tolerance).kept
        == errors[errors <= errors[14] * (1 + tolerance / 100)].index.min()
    )


def test_export_why_and_predict_take_a_size_between_the_levels(stored, tmp_path):
    study = xp.Study.open(stored)
    assert 6 not in study.levels
    assert len(pd.read_csv(study.export(tmp_path / "six.csv", 6))) == 6
    assert study.why(6)["added_mae"].count() == 6
    assert (
        study.predict(ROADS.to_frame()[study.recommended(6)], 6).query("step == 1")["kept"].sum()
        == 6
    )


def test_the_curve_keeps_to_the_constraints():
    costs = dict.fromkeys(ROADS.ids, 1.0) | {"road1-entry": 5.0}
    rules = {"must_keep": "side1", "never_keep": "road2-entry", "costs": costs, "budget": 7}
    study = xp.analyze(
        ROADS, False, groups={"road3-1": "g", "road3-2": "g"}, seeds=1, **rules, **LINEAR
    )
    assert study.curve()["kept"].tolist() == [*range(8), 14]
    for kept in range(1, 8):
        chosen = study.recommended(kept)
        assert ("side1" in chosen, "road2-entry" in chosen, len(chosen)) == (True, False, kept)
        assert ("road3-1" in chosen) == ("road3-2" in chosen)
        assert sum(map(costs.get, chosen)) <= 7


def test_a_large_network_has_some_sizes_and_still_finds_the_smallest(stored, monkeypatch):
    monkeypatch.setattr(plan, "EVERY_SIZE_UP_TO", 5)
    monkeypatch.setattr(plan, "CURVE_SIZES", 3)
    study = xp.analyze(ROADS, False, keep=8, **LINEAR)
    absent = sorted(set(range(14)) - set(study.curve()["kept"]))
    assert study.needed().kept == xp.Study.open(stored).needed().kept
    assert len(study.recommended(absent[-1])) == absent[-1]


def test_score_finds_the_readings_and_repeats_the_studys_own_figure(stored):
    verdict = xp.Study.open(stored).needed()
    asked = ["score", stored, "--own", ",".join(verdict.sensors), "--json"]
    scored = json.loads(command(*asked, blocked=["torch"]).stdout)
    assert scored["kept"] == verdict.kept
    assert [scored["mae"], scored["mae_dropped"]] == pytest.approx(
        [verdict.mae, verdict.mae_dropped]
    )
    assert xp.Study.open(stored).score(["side1", "side2"])["value_kept"] < 0.05


def test_score_refuses_other_readings_and_asks_for_lost_ones(tmp_path):
    readings = ROADS.to_frame()[:900] + 1
    xp.analyze(readings, tmp_path, seeds=1, **LINEAR)
    with pytest.raises(xp.InputError, match="--data"):
        xp.Study.open(tmp_path).score(ENTRIES)
    with pytest.raises(xp.InputError, match="other readings"):
        xp.Study.open(tmp_path).score(ENTRIES, data=readings + 1)
    assert xp.Study.open(tmp_path).score(ENTRIES, data=readings)["kept"] == 3


def test_shapley_values_equal_exact_enumeration_at_eight_sensors(stored):
    study = xp.Study.open(stored)
    kept, curve = study.recommended(8), study.curve().set_index("kept")
    errors = {(): curve.loc[0, "mae"]}
    for size in range(1, 9):
        errors |= {
            some: study.score(list(some))["mae"] for some in itertools.combinations(kept, size)
        }
    exact = pd.Series(0.0, kept)
    for some, error in errors.items():
        for sensor in set(kept) - set(some):
            joined = tuple(each for each in kept if each in (*some, sensor))
            exact[sensor] += (error - errors[joined]) / (8 * math.comb(7, len(some)))
    exact /= curve.loc[0, "mae"] - curve.loc[14, "mae"]
    for table in (study.importance(8), study.importance(8, orders=200)):
        assert table["value"].sum() == pytest.approx(curve.loc[8, "value_kept"], rel=1e-5)
        assert ((table["value"] - exact[table.index]).abs() < 4 * table["error"] + 0.002).all()
        assert table["error"].max() < 0.02
        assert sorted(table.index[:3]) == ENTRIES


def test_the_worst_pair_is_two_sensors_that_cover_each_other():
    readings = xp.simulate(roads=1, followers=8, side_streets=1, days=14).to_frame()
    readings["twin"] = readings["road1-entry"] + np.random.default_rng(0).normal(
        0, 1, len(readings)
    )
    own = ["road1-entry", "twin", "side1"]
    failures = xp.analyze(readings, False, own=own, must_keep=own, seeds=1, **LINEAR).failures()
    assert sorted(failures.loc[2, "sensors"]) == ["road1-entry", "twin"]
    assert failures.loc[2, "added_mae"] > 5 * failures.loc[1, "added_mae"]


def test_the_planted_set_has_a_high_fidelity_and_a_low_infidelity(stored):
    study = xp.Study.open(stored)
    planted, single = study.fidelity(3), study.fidelity(1)
    assert planted["fidelity"] > 1.5 * planted["infidelity"]
    assert single["fidelity"] < planted["fidelity"]
    assert single["infidelity"] > 2 * planted["infidelity"]


@pytest.mark.parametrize(("training", "winner"), [({"learning_rate": 0}, "linear"), ({}, "lite")])
def test_validation_chooses_the_model(training, winner):
    """Half the sensors are the square of the others, which no linear model can follow."""
    cause = (
        xp.simulate(roads=2, followers=1, side_streets=0, days=10).to_frame().filter(like="entry")
    )
    swings = (cause - cause.median()).abs().shift(2).add_prefix("echo-")
    options = {"horizon": 2, "seeds": 1, "methods": "learned", "quiet": True}
    study = xp.analyze(cause.join(swings)[2:], False, **options, **training)
    assert study.settings.model == study.contenders()["mean"].idxmin() == winner
    assert set(study.metrics["model"]) == {winner}


def test_a_linear_model_that_does_as_well_is_named():
    options = {"model": "lite", "epochs": 1, "epoch_steps": 150, "seeds": 1, "methods": "learned"}
    assert "A linear model does at least as well" in " ".join(
        xp.analyze(ROADS, False, quiet=True, **options).verdict()
    )


def test_swaps_mend_a_set_that_lacks_an_entry():
    problem = Experiment.from_options(ROADS, {"model": "linear"}).problem
    model = TrainedModel(linear.FORECASTER, problem.prepared.settings, linear.solve(problem))
    start = np.isin(ROADS.ids, ["road1-entry", "road2-entry", "side1"])
    scores = start + 0.5 * (np.array(ROADS.ids) == "road3-entry")
    found = search.refine(problem, model.on(problem.prepared.fitted), start, scores)
    assert sorted(np.array(ROADS.ids)[found]) == ENTRIES


@pytest.mark.parametrize("seed", range(3))
def test_the_linear_ranking_equals_forward_regression(seed):
    rng = np.random.default_rng(seed)
    features = (rng.normal(size=(400, 14)) @ rng.normal(size=(14, 14)) / 4).astype(np.float32)
    targets = (features @ rng.normal(size=(14, 7)) + rng.normal(size=(400, 7))).astype(np.float32)
    weights, chosen, ones = rng.uniform(1, 3, 7), [], np.ones(400, dtype=int)

    def left(sensors):
        given = np.c_[features.reshape(400, 7, 2)[:, sensors].reshape(400, -1), ones]
        return (targets - given @ np.linalg.lstsq(given, targets)[0]).std(axis=0) @ weights

    for _ in range(7):
        chosen.append(min(set(range(7)) - set(chosen), key=lambda each: left([*chosen, each])))
    rules = Constraints.from_rules(Rules(), list("abcdefg"), np.ones(7, dtype=bool))
    sample, moments = (
        Sample(targets, targets, ones, ones, 1, 0, rules),
        ridge.Moments.from_rows(features, targets, ones),
    )
    scores = ridge.forward_ranking([moments], np.arange(7)[None], weights, sample, 1e-6)
    assert np.argsort(-scores).tolist() == chosen


def test_a_missing_feature_gives_the_regression_on_the_others():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 5)) @ rng.normal(size=(5, 5)) + 3
    moments = ridge.Moments.from_rows(rows, rows, np.ones(500, dtype=int))
    given = np.c_[rows[:, 0], np.full(500, np.nan), rows[:, 2]]
    plain = np.c_[rows[:, [0, 2]], np.ones(500)]
    expected = plain @ np.linalg.lstsq(plain, rows)[0]
    np.testing.assert_allclose(
        ridge.Regression(moments, np.arange(3), 1, 1e-9)(given), expected, atol=1e-5
    )
