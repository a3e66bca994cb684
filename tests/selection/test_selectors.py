import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import xai_prune as xp
from tests.helpers import make_problem
from xai_prune.schema.study import Rules
from xai_prune.selection import SELECTORS
from xai_prune.selection.constraints import Constraints
from xai_prune.selection.sample import Sample


def sample_of(values, seed=0, repeats=None, ticks=None, **rules):
    values = values.astype(np.float32)
    repeats = np.ones(len(values), dtype=int) if repeats is None else repeats
    ticks = np.arange(len(values)) if ticks is None else ticks
    ids = [str(sensor) for sensor in range(values.shape[1])]
    constraints = Constraints.from_rules(Rules(**rules), ids, np.ones(len(ids), dtype=bool))
    return Sample(values, np.nan_to_num(values), ticks, repeats, 3, seed, constraints)


def order(method, sample, count):
    return np.argsort(-SELECTORS[method].score(sample, count))[:count].tolist()


def mixed(seed, rows=400, sensors=9):
    rng = np.random.default_rng(seed)
    walks = pd.DataFrame(rng.normal(size=(rows, sensors))).ewm(alpha=0.3).mean().to_numpy()
    values = walks @ rng.normal(size=(sensors, sensors))
    return values - values.mean(axis=0)


@pytest.mark.parametrize("seed", range(3))
def test_correlation_equals_pandas_with_missing_readings(seed):
    values = mixed(seed) + 1000
    values[np.random.default_rng(seed).random(values.shape) < 0.2] = np.nan
    sample = sample_of(values)
    mean = (pd.DataFrame(sample.readings).corr().sum() - 1) / 8
    np.testing.assert_allclose(SELECTORS["correlation"].score(sample, 3), -mean, atol=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_greedy_equals_forward_regression(seed):
    values, chosen = mixed(seed), []
    ticks = np.arange(400) + 50 * (np.arange(400) >= 200)
    now = np.r_[0:197, 200:397]
    future = np.hstack([values[now + ahead] for ahead in (1, 2, 3)])
    for _ in range(5):
        left = {
            sensor: np.linalg.lstsq(values[now][:, [*chosen, sensor]], future)[1].sum()
            for sensor in range(9)
            if sensor not in chosen
        }
        chosen.append(min(left, key=left.get))
    assert order("greedy", sample_of(values, ticks=ticks), 5) == chosen


@pytest.mark.parametrize("seed", range(3))
def test_qr_equals_pivoting_on_the_singular_vectors_of_the_resample(seed):
    values, repeats = mixed(seed), np.random.default_rng(seed).integers(3, size=400)
    vectors = np.linalg.svd(values.repeat(repeats, axis=0), full_matrices=False)[2][:4]
    pivots = linalg.qr(vectors, pivoting=True)[2]
    assert order("qr", sample_of(values, repeats=repeats), 4) == pivots[:4].tolist()


def test_in_a_large_network_only_a_selector_that_stops_early_runs_again(monkeypatch):
    monkeypatch.setattr("xai_prune.selection.problem.NESTED_DEPTH", 4)
    problem, depths = make_problem(), {"correlation": [], "greedy": []}
    for name, asked in depths.items():

        def score(sample, count, asked=asked):
            asked.append(count)
            return np.arange(10.0)

        for count in (2, 3, 6, 9):
            problem.scores(dataclasses.replace(SELECTORS[name], score=score), 0, count)
    assert depths == {"correlation": [10], "greedy": [4, 8, 10]}


def test_random_is_uniform_and_follows_the_seed():
    values = mixed(0, rows=5)
    firsts = [order("random", sample_of(values, seed), 1)[0] for seed in range(9000)]
    assert stats.chisquare(np.bincount(firsts)).pvalue > 0.01
    assert firsts[7] == order("random", sample_of(values, 7), 1)[0]


@pytest.mark.parametrize("seed", range(3))
def test_greedy_finds_the_planted_entries_and_correlation_the_decoys(seed):
    data = xp.simulate(seed=seed)
    sample = make_problem(data=data, horizon=12).sample(seed)
    assert all("entry" in data.ids[sensor] for sensor in order("greedy", sample, 4))
    assert all("side" in data.ids[sensor] for sensor in order("correlation", sample, 4))
