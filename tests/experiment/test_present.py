"""Virtual sensors: the dropped sensors' present, episodes, folds and several variables."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter

import xai_prune as xp
from tests.helpers import command
from xai_prune.nn.kriging import krige
from xai_prune.preprocessing.imputation import RIDGE

ROWS, TEST_FROM = 3000, 2400 + 11
TIMES = pd.date_range("2023-01-01", periods=ROWS, freq="1h")
NOW = {"horizon": 0, "model": "linear", "seeds": 1, "quiet": True, "report": False}


def weather(rng, count):
    return lfilter([0.44], [1, -0.9], rng.normal(size=(ROWS, count)), axis=0)


def city(seed=0):
    """Three districts of four stations. Levels are log-normal, and so are the errors."""
    rng = np.random.default_rng(seed)
    levels = 30 * np.exp(0.5 * weather(rng, 3).repeat(4, axis=1) + rng.normal(0, 0.06, (ROWS, 12)))
    return pd.DataFrame(levels, TIMES, [f"{district}{n}" for district in "abc" for n in range(4)])


def sites(readings):
    places = [("abc".index(name[0]) + int(name[1]) / 50, 0.0) for name in readings]
    return pd.DataFrame(places, columns=["lon", "lat"]).assign(id=list(readings), lat=0.01)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    options = NOW | {"keep": 3, "threshold": 60, "max_error": 3.2}
    return xp.analyze(city(), tmp_path_factory.mktemp("city"), coords=sites(city()), **options)


@pytest.fixture(scope="module")
def tested(study):
    """What `fill` gives for the dropped sensors on the test rows, beside their readings."""
    filled = study.fill(city()[study.recommended()]).assign(truth=city().to_numpy().ravel())
    return filled[12 * TEST_FROM :].query("kept == 0")


def test_one_station_of_each_district_meets_the_largest_error(study):
    assert sorted(name[0] for name in study.recommended()) == list("abc")
    curve = study.curve().set_index("kept")
    assert curve.loc[12, "mae"] == 0
    assert curve.loc[3, "mae"] == pytest.approx(curve.loc[3, "mae_dropped"] * 9 / 12)
    asked = json.loads(command("need", study.path, "--max-error", 8, "--json").stdout)
    assert asked["kept"] == curve.query("val_mae_dropped <= 8 and kept > 0").index.min() < 3
    with pytest.raises(xp.InputError, match="--max-error"):
        study.needed(tolerance=5)


def test_the_assessment_equals_a_plain_calculation_from_the_filled_series(study, tested):
    error, by = tested["estimate"] - tested["truth"], tested["sensor"]
    high, alarm, cautious = (tested[name] > 60 for name in ("truth", "estimate", "high"))
    expected = {
        "mae": error.abs().groupby(by).mean(),
        "bias": error.groupby(by).mean(),
        "spread": error.groupby(by).std(ddof=0),
        "relative_error": error.abs().groupby(by).sum() / tested["truth"].groupby(by).sum(),
        "hits": (high & alarm).groupby(by).sum(),
        "misses": (high & ~alarm).groupby(by).sum(),
        "false_alarms": (~high & alarm).groupby(by).sum(),
        "upper_hits": (high & cautious).groupby(by).sum(),
        "upper_false_alarms": (~high & cautious).groupby(by).sum(),
    }
    table = study.assessment()
    assert table["hits"].sum() > 100
    pd.testing.assert_frame_equal(
        table[list(expected)], pd.DataFrame(expected), check_dtype=False, atol=1e-3
    )


def test_the_neighbour_and_the_interpolation_equal_a_plain_calculation(study):
    readings, kept, east = city(), study.recommended(), sites(city()).set_index("id")["lon"]
    for name, row in study.assessment().iterrows():
        assert row["neighbour"][0] == name[0]
        assert row["correlation"] == pytest.approx(
            readings[:1800].corr().loc[name, row["neighbour"]], abs=1e-4
        )
        assert row["distance_km"] == pytest.approx(
            111.3 * abs(east[name] - east[row["neighbour"]]), rel=0.01
        )
        estimates = np.average(readings[kept], axis=1, weights=(east[kept] - east[name]) ** -2.0)
        assert row["interpolation_mae"] == pytest.approx(
            (readings[name] - estimates)[TEST_FROM:].abs().mean(), rel=1e-3
        )


def test_intervals_widen_with_the_level_and_hold_there_too(tested):
    held, width = (
        tested["truth"].between(tested["low"], tested["high"]),
        tested["high"] - tested["low"],
    )
    tenth = pd.qcut(tested["estimate"], 10, labels=False)
    assert width[tenth == 9].mean() > 2.5 * width[tenth == 0].mean()
    assert 0.85 < held.mean() < 0.95
    assert 0.85 < held[tenth == 9].mean() < 0.95


def test_fill_by_command_ignores_the_dropped_sensors_and_bridges_gaps(study, tmp_path):
    period = city()[100:400].drop(TIMES[200:250])
    period.mul(np.where(period.columns.isin(study.recommended()), 1, 7)).to_csv(
        tmp_path / "new.csv"
    )
    done = command("fill", study.path, tmp_path / "new.csv", "--out", tmp_path / "filled.csv")
    assert done.returncode == 0, done.stderr
    filled = pd.read_csv(tmp_path / "filled.csv", parse_dates=["time"])
    assert list(filled) == ["time", "sensor", "kept", "estimate", "low", "high"]
    estimates = filled.pivot(index="time", columns="sensor", values="estimate")
    assert estimates.index.tolist() == period.index.tolist()
    np.testing.assert_allclose(
        estimates[study.recommended()], period[study.recommended()], rtol=1e-6
    )
    assert (estimates - period).abs().mean(axis=None) < 3


def test_without_a_threshold_an_episode_is_among_a_sensors_highest_training_readings():
    table = xp.analyze(city(), False, keep=3, **NOW).assessment(3)
    expected = city()[:1800].quantile(0.95, interpolation="lower")[table.index]
    np.testing.assert_allclose(table["threshold"], expected, rtol=1e-6)


def test_daily_readings_are_asked_about_the_present():
    daily = city()[:900].set_axis(pd.date_range("2020-01-01", periods=900, freq="1D"))
    study = xp.analyze(daily, False, model="linear", seeds=1, quiet=True)
    assert (study.settings.horizon, study.needed().supported) == (0, True)


def test_where_it_mostly_does_not_rain_saying_zero_does_not_win():
    rng = np.random.default_rng(0)
    rain = (weather(rng, 2).repeat(4, axis=1) + rng.normal(0, 0.15, (ROWS, 8)) - 1.3).clip(min=0)
    study = xp.analyze(pd.DataFrame(rain, TIMES).add_prefix("g"), False, keep=2, **NOW)
    assert (study.settings.metric, study.needed().supported) == ("rmse", True)
    assert sorted(int(name[1]) // 4 for name in study.recommended(2)) == [0, 1]
    assert study.assessment(2)["rmse"].mean() < 0.7 * np.sqrt(np.mean(rain[TEST_FROM:] ** 2))


def test_a_test_period_without_the_high_readings_is_named():
    winter = city().mul(np.where(np.arange(ROWS) < 1000, 3, 1), axis=0)
    assert "unlike the rest" in " ".join(xp.analyze(winter, False, **NOW).needed().cautions)


def test_a_fold_has_not_seen_its_block():
    """In the second block, station a1 follows district c. Only a model that saw it could know."""
    readings = city()
    readings.loc[TIMES[750:1500], "a1"] = readings["c0"][750:1500]
    spoiled = readings.copy()
    spoiled.iloc[750:1500] = readings[750:1500].to_numpy()[::-1, ::-1]
    options = NOW | {"folds": 4, "own": "a0,b0,c0", "calendar": False}
    folds, others = (xp.analyze(each, False, **options).folds() for each in (readings, spoiled))
    assert pd.to_datetime(folds["start"]).tolist() == TIMES[::750].tolist()
    assert folds.loc[2, "sensors"] == others.loc[2, "sensors"]
    assert folds["mae_dropped"].idxmax() == 2


def test_folds_show_a_set_that_fails_in_one_season():
    """In the first quarter, the three stations read at random."""
    readings, rng, own = city(), np.random.default_rng(1), ["a0", "b0", "c0"]
    steady = xp.analyze(readings, False, folds=4, own=own, **NOW)
    readings.loc[TIMES[:750], own] = rng.permutation(readings[own][:750].to_numpy())
    seasonal = xp.analyze(readings, False, folds=4, own=own, must_keep=own, **NOW)
    assert "does not hold" not in " ".join(steady.verdict())
    [caution] = [each for each in seasonal.needed().cautions if "does not hold" in each]
    assert caution.count("2023-") == 2
    assert "2023-01-01" in caution


def pollutants(scale=1.0):
    """Every station measures NO2. Three measure SO2, of which NO2 says nothing."""
    rng, no2 = np.random.default_rng(2), city()
    so2 = 5 + weather(rng, 1) + rng.normal(0, 0.1, (ROWS, 3))
    so2 = pd.DataFrame(scale * so2, TIMES, ["a3", "b3", "c3"]).reindex(columns=no2.columns)
    ozone = 100 - no2 / 2 + rng.normal(0, 0.5, no2.shape)
    variables = {"NO2": no2, "SO2": so2, "O3": ozone}
    return (
        pd.concat(variables, axis=1, names=["variable", "sensor"])
        .swaplevel(axis=1)
        .sort_index(axis=1, level=0, sort_remaining=False)
    )


@pytest.mark.parametrize("model", ["linear", "lite"])
def test_a_rare_variable_keeps_a_station(model):
    options = NOW | {"model": model, "keep": 3, "methods": "learned,greedy", "epochs": 2}
    study = xp.analyze(pollutants(), False, **options)
    assert sorted(name[0] for name in study.recommended(3)) == list("abc")
    assert {"a3", "b3", "c3"} & set(study.recommended())
    table = study.by_variable(3)
    assert table["sensors"].to_dict() == {"NO2": 12, "SO2": 3, "O3": 12}
    assert not (table["error_dropped"] > 0.5 * table["no_sensors"]).any()
    filled = study.fill(pollutants()[-30:], 3)
    assert filled.groupby("variable")["sensor"].nunique().to_dict() == table["sensors"].to_dict()


def test_a_largest_error_needs_one_variable():
    with pytest.raises(xp.InputError, match="several variables"):
        xp.analyze(pollutants(), False, max_error=5, **NOW)
    study = xp.analyze(pollutants(), False, **NOW)
    for limit in ("max_error", "tolerance"):
        with pytest.raises(xp.InputError, match="one variable alone"):
            study.needed(**{limit: 5})


def test_a_variable_that_the_others_carry_over_the_rule_is_named():
    """One station has four variables of its own, which keep all of their value with it."""
    rng, readings = np.random.default_rng(3), pollutants().drop(columns=["SO2", "O3"], level=1)
    readings += rng.normal(0, 6, readings.shape)
    for name in "WXYZ":
        readings["a0", name] = weather(rng, 1)
    study = xp.analyze(readings, False, **NOW)
    share = study.by_variable().loc["NO2", "value_kept"]
    assert share < 0.7 < study.needed().value_kept
    assert f"it is only {share:.0%} for NO2." in " ".join(study.needed().cautions)


def test_one_variable_that_is_worse_than_its_floor_at_a_station_is_named():
    readings = pollutants()
    readings.loc[TIMES[2400] :, ("b1", "O3")] = 83 + np.random.default_rng(0).normal(0, 1, 600)
    study = xp.analyze(readings, False, never_keep="b1", **NOW)
    assert "no sensor for O3 at 1 sensor: b1." in " ".join(study.needed().cautions)


def test_a_variables_unit_changes_nothing_but_its_own_errors():
    small, large = (xp.analyze(pollutants(scale), False, **NOW) for scale in (1, 1024))
    assert small.recommended() == large.recommended()
    np.testing.assert_allclose(small.curve()["mae"], large.curve()["mae"], rtol=1e-3)
    ratios = large.by_variable(1)["no_sensors"] / small.by_variable(1)["no_sensors"]
    assert ratios.round(2).to_dict() == {"NO2": 1, "SO2": 1024, "O3": 1}


def test_one_variable_stands_in_for_another():
    """District a has lost its NO2 monitors but for one that closes. Its ozone still tells."""
    readings = pollutants()
    readings.loc[:, (["a0", "a1", "a3"], "NO2")] = np.nan
    study = xp.analyze(readings, False, own="a0,b0,c3", never_keep="a2", **NOW)
    row = study.assessment().loc["a2", "NO2"]
    assert row["mae"] < 0.4 * row["no_sensors"]


def test_kriging_equals_a_direct_solution_for_each_window():
    generator = torch.Generator().manual_seed(0)
    factors = torch.randn(9, 20, generator=generator, dtype=torch.float64)
    covariance, present = factors @ factors.T / 20, torch.randn(9, 5, generator=generator).double()
    seen = torch.rand(9, 5, generator=generator) < torch.tensor([0, 0.3, 0.5, 0.8, 1])
    estimates = krige(covariance[None], present[None, None], seen.double()[None, None], False)[0, 0]
    for window, shown in enumerate(seen.T):
        system = covariance[shown][:, shown] + RIDGE * torch.eye(shown.sum())
        expected = covariance[:, shown] @ torch.linalg.solve(system, present[shown, window])
        torch.testing.assert_close(estimates[:, window], expected, atol=1e-4, rtol=0)
