import numpy as np
import pandas as pd
import pytest

from tests.analysis.networks import IDS, planted, study_of, wandering
from xai_prune.analysis.differences import differences, interval
from xai_prune.analysis.usage import histogram, nogueira


def test_stability_equals_its_definition():
    masks = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [1, 1, 0, 0, 0], [0, 1, 0, 1, 0]], float)
    p = masks.mean(axis=0)
    assert nogueira(masks)[0] == pytest.approx(1 - 4 / 3 * np.mean(p * (1 - p)) / (0.4 * 0.6))
    assert np.isnan(nogueira(masks[:1])).all()
    assert np.isnan(nogueira(np.ones((4, 5)))).all()


@pytest.mark.parametrize(("runs", "kept"), [(3, 42), (10, 8), (10, 85)])
def test_random_masks_are_rarely_called_stable(runs, kept):
    rng = np.random.default_rng(0)
    draws = [(rng.random((runs, 170)).argsort() < kept).astype(float) for _ in range(600)]
    stability, low, _ = np.array([nogueira(masks) for masks in draws]).T
    assert abs(stability.mean()) < 0.01
    assert np.mean(low > 0) <= 0.035


def test_sensors_that_must_be_kept_add_no_stability():
    study = study_of(planted(days=10), methods="random", seeds=30, keep=8, must_keep=IDS[:6])
    assert abs(study.stability().query("kept == 8")["stability"].item()) < 0.1


def test_the_histogram_counts_sensors_against_the_binomial():
    table = histogram(pd.DataFrame({"times": [2, 0, 0, 0], "runs": 2, "kept": 1, "fixed": False}))
    assert table["sensors"].tolist() == [3, 0, 1]
    assert table["by_chance"].tolist() == pytest.approx([2.25, 1.5, 0.25])


@pytest.mark.parametrize("seeds", [3, 10])
@pytest.mark.parametrize(("by_seed", "by_day"), [(1, 0), (0, 1), (1, 1), (0, 0)])
def test_intervals_cover_seeds_and_dependent_days(seeds, by_seed, by_day):
    rng, misses = np.random.default_rng(0), []
    for _ in range(1500):
        weather = np.convolve(rng.normal(size=14), [0.9, 0.4], "valid")
        paired = by_seed * rng.normal(size=(seeds, 1)) + by_day * weather
        _, low, high, _ = interval(paired + rng.normal(0, 0.3, (seeds, 13)), np.ones(13))
        misses.append(not low < 0 < high)
    assert np.mean(misses) < 0.075


@pytest.mark.parametrize("days", [8, 13, 20, 40])
def test_intervals_cover_days_that_correlate_strongly(days):
    rng, held = np.random.default_rng(days), []
    for _ in range(600):
        weather = wandering(rng, 50 + days, memory=0.8)[50:]
        _, low, high, _ = interval(weather + rng.normal(0, 0.1, (5, days)), np.ones(days))
        held.append(low < 0 < high)
    assert 0.91 < np.mean(held) < 0.99


def days_table(rng, shifts, seeds=5):
    index = pd.MultiIndex.from_product(
        [["lite"], list(shifts), [8, 17, 42], range(seeds), range(12)],
        names=["model", "method", "kept", "seed", "day"],
    )
    table = index.to_frame(index=False).assign(observed=100)
    luck = rng.normal(0, 0.2, len(table) // 12).repeat(12) + rng.normal(0, 0.2, len(table))
    return table.assign(mae=20 + table["method"].map(shifts) + table["day"] % 3 + luck)


def test_verdicts_find_planted_differences_and_allow_for_their_number():
    rng = np.random.default_rng(0)
    table = differences(days_table(rng, {"learned": 0, "random": 2, "greedy": 0, "qr": -2}))
    learned = table.query("method == 'learned' and kept == 8").set_index("against")
    assert learned["verdict"].to_dict() == {
        "random": "better",
        "greedy": "no evidence",
        "qr": "worse",
    }
    assert learned.loc["random", "low"] < -2 < learned.loc["random", "high"]
    equal = dict.fromkeys(["learned", "random", "greedy", "qr"], 0)
    claims = [
        (differences(days_table(rng, equal))["verdict"] != "no evidence").any() for _ in range(80)
    ]
    assert np.mean(claims) <= 0.075


def test_one_seed_gives_no_interval():
    table = differences(days_table(np.random.default_rng(0), {"learned": 0, "random": 9}, seeds=1))
    assert table["low"].isna().all()
    assert set(table["verdict"]) == {"no evidence"}
