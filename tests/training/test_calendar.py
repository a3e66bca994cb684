import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import analyze, make_problem, network
from xai_prune.evaluation import baselines
from xai_prune.preprocessing.calendar import Calendar
from xai_prune.preprocessing.profile import Profile
from xai_prune.schema.runs import Run


def hourly(values):
    times = pd.date_range("2024-01-01", periods=len(values), freq="1h")
    return xp.load(pd.DataFrame(values, index=times).add_prefix("s"))


def calendar_of(data):
    return Calendar.from_times(len(data.values), data.times, data.step)


def test_the_references_equal_a_plain_calculation():
    rng = np.random.default_rng(0)
    cycle = 10 * np.sin(np.arange(1000) / 24 * 2 * np.pi)[:, None]
    values = rng.normal(50, 5, (1000, 4)) + cycle
    values[rng.random(values.shape) < 0.3] = np.nan
    data = hourly(values)
    study = analyze(False, data, model="linear", methods="random")
    mae = study.metrics.set_index("method")["mae"]

    cells = pd.MultiIndex.from_arrays([data.times.day_of_week >= 5, data.times.hour])
    table = pd.DataFrame(values, cells)
    medians = table[:600].groupby(level=[0, 1]).median().loc[cells].to_numpy()
    profile = Profile.from_training(calendar_of(data), data.values[:600]).expected
    median_errors, persistence_errors = [], []
    for start in range(800, 994):
        future = slice(start + 4, start + 7)
        last = table[start : start + 4].ffill().to_numpy()[-1]
        median_errors.append(medians[future] - values[future])
        persistence_errors.append(np.where(np.isnan(last), profile[future], last) - values[future])
    noise = values - 50 - cycle
    assert (
        0.97 * np.nanmean(np.abs(noise[804:])) < mae["calendar"] < np.nanmean(np.abs(median_errors))
    )
    assert mae["persistence"] == pytest.approx(np.nanmean(np.abs(persistence_errors)), rel=1e-5)


def test_the_floor_of_pemsd8(real_data):
    data = xp.load(real_data / "pemsd8/pems08_flow.npz", start="2016-07-01", step="5min")
    problem, run = make_problem(data, window=12, horizon=12), Run("none", "none", 0, 0)
    mae = {
        "calendar": baselines.floor(run, [], problem, "cpu").errors.error(),
        "persistence": baselines.persistence(run, problem, "cpu").errors.error(),
    }
    assert 20 < mae["calendar"] < 24  # the medians of working days and weekends have 27.04
    assert mae["persistence"] == pytest.approx(25.23, abs=0.02)


def test_each_sensor_gets_the_profile_that_suits_it():
    hours, rng = np.arange(24 * 7 * 12), np.random.default_rng(0)
    truth = np.column_stack([0 * hours, 10 * (hours % 24 == 8), 10 * (hours % 168 == 32)])
    data = hourly(truth + rng.normal(0, 1, truth.shape))
    expected = Profile.from_training(calendar_of(data), data.values[:1300]).expected
    flat, daily, tuesdays = np.abs(expected - truth)[1300:].T
    assert flat.mean() < 0.1
    assert daily.max() < 2
    assert expected[1300:, 2].argmax() % 168 == (32 - 1300) % 168
    assert tuesdays.mean() < 0.3


def test_a_training_days_profile_does_not_see_that_day():
    data = hourly(np.random.default_rng(0).normal(0, 1, (24 * 35, 30)))
    train = data.values[:500]
    profile = Profile.from_training(calendar_of(data), train)
    leaky = profile.table[calendar_of(data).cell]
    honest, flattered = (
        np.corrcoef(each[:500].ravel(), train.ravel())[0, 1] for each in (profile.expected, leaky)
    )
    assert honest < 0.05 < 0.1 < flattered


def test_daily_data_follows_the_year():
    times = pd.date_range("2020-01-01", periods=864, freq="1D")
    calendar = calendar_of(network(times=times, step=pd.Timedelta("1D")))
    assert calendar.slot[[0, 31, 365, 366]].tolist() == [0, 1, 11, 0]


def test_a_resample_draws_whole_days_and_differs_by_seed():
    calendar = calendar_of(xp.simulate())
    first, second = (calendar.resample(16 * 288, seed).reshape(16, 288) for seed in range(2))
    assert (first == first[:, :1]).all()
    assert first[:, 0].sum() == 16
    assert (first != second).any()
