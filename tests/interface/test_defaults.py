"""The defaults that follow from the data: the horizon, and which days are alike."""

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.analysis.networks import IDS, daily_cycle, hourly, planted, study_of
from tests.helpers import make_problem, network
from xai_prune.experiment.config import resolve
from xai_prune.nn import linear
from xai_prune.nn.masks import Swap
from xai_prune.selection import SELECTORS

NOISE = 2 * np.sqrt(2 / np.pi)
"""The MAE that nothing can remove from `working`."""


def working(is_day_off, days=70):
    """A calendar and noise, and no more."""
    readings = hourly(np.random.default_rng(0).normal(50, 2, (24 * days, len(IDS))))
    return readings + 40 * (1 + daily_cycle(24 * days)) * ~is_day_off(readings.index)[:, None]


@pytest.mark.parametrize(
    ("step", "horizon"),
    [("10s", 12), ("5min", 12), ("15min", 4), ("1h", 1), ("3h", 0), ("1D", 0), (None, 12)],
)
def test_the_horizon_is_an_hour_of_at_most_twelve_steps(step, horizon):
    times = step and pd.date_range("2001-01-01", periods=864, freq=step)
    data = network(times=times, step=step and pd.Timedelta(step))
    assert resolve({}, data).settings.horizon == horizon
    assert resolve({"preset": "paper"}, data).settings.horizon == 12


def test_daily_data_is_asked_about_the_present():
    daily = planted().set_axis(pd.date_range("2020-01-01", periods=1440))
    verdict = study_of(daily).needed()
    assert (verdict.question.endswith("now?"), verdict.kept) == (True, 3)


def test_a_stored_study_keeps_its_horizon(tmp_path):
    study_of(planted(days=20), tmp_path, horizon=3)
    assert study_of(planted(days=20), tmp_path, seeds=3).settings.horizon == 3


@pytest.mark.parametrize("weekend", [[5, 6], [4, 5], [3, 4], [6], [0, 2, 5]], ids=str)
def test_the_days_of_rest_are_learned(weekend):
    study = study_of(working(lambda times: times.day_of_week.isin(weekend), days=35))
    kinds = study._store.load_inputs()["day_kinds"][:7]
    assert np.flatnonzero(kinds).tolist() == weekend
    assert study.profile_mae < 1.15 * NOISE
    assert not study.needed().supported


@pytest.mark.parametrize("holidays", [["2024-01-10", "2024-01-25", "2024-03-05"], ["2024-03-05"]])
def test_holidays_are_days_of_rest_in_the_study_and_in_predict(tmp_path, holidays):
    def is_day_off(times):
        return (times.day_of_week >= 5) | times.normalize().isin(pd.DatetimeIndex(holidays))

    (tmp_path / "holidays.txt").write_text("\n".join(holidays))
    readings = working(is_day_off)
    study = study_of(readings, holidays=tmp_path / "holidays.txt")
    assert study.profile_mae < 1.15 * NOISE < 2 * NOISE < study_of(readings).profile_mae
    evening = readings["2024-03-06":"2024-03-06 23:00"]
    ahead = [study.predict(evening, 3, holidays=each) for each in (None, ["2024-03-07"])]
    assert [each["forecast"].mean() for each in ahead] == pytest.approx([90, 50], abs=3)


@pytest.mark.parametrize("calendar", [True, False])
def test_without_a_calendar_the_selectors_see_the_daily_cycle(calendar):
    """Eight sensors share nothing but the day's course, which is most of what happens."""
    readings = planted()[["a0", "a1", "a2"]]
    cycle = 30 * daily_cycle(1440) + np.random.default_rng(0).normal(0, 0.2, (1440, 8))
    readings = (readings - 5 * daily_cycle(1440)).join(hourly(cycle, list("stuvwxyz")))
    problem = make_problem(xp.load(readings), model="lite", calendar=calendar, horizon=1)
    orders = [problem.scores(SELECTORS[name], 0, 1) for name in ("greedy", "qr")]
    orders += [Swap.initial(problem, 0, 1), linear.ranking(problem, 0, 1)]
    assert [bool(scores.argmax() < 3) for scores in orders] == [calendar] * 4
    assert (problem.prepared.fitted["correlation"][0, 3, 4] > 0.9) != calendar
