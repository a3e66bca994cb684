import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import xai_prune as xp
from xai_prune.selection import SELECTORS


def planted(rows=600, sources=3, copies=4, seed=0):
    """Each source has a clean sensor, whose name ends in 0, and noisy ones."""
    rng = np.random.default_rng(seed)
    signals = 50 + 10 * rng.normal(size=(sources, rows))
    columns = {
        f"s{source}-{copy}": signal + rng.normal(0, 3 if copy else 0.1, rows)
        for copy in reversed(range(copies))
        for source, signal in enumerate(signals)
    }
    return pd.DataFrame(columns)


def by_ridge(train, test, kept, penalty=0.01):
    standard = (train - train.mean(axis=0)) / train.std(axis=0)
    model = Ridge(alpha=penalty * len(train)).fit(standard[:, kept], train)
    estimates = model.predict(((test - train.mean(axis=0)) / train.std(axis=0))[:, kept])
    estimates[:, kept] = test[:, kept]
    return estimates


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")  # of the array API
@pytest.mark.parametrize("method", ["forward", *SELECTORS])
def test_it_keeps_the_contract_of_scikit_learn(method):
    selector = xp.SensorSelector(method=method)
    estimator_checks.check_estimator(selector)
    estimator_checks.check_dataframe_column_names_consistency("SensorSelector", selector)
    estimator_checks.check_transformer_get_feature_names_out_pandas("SensorSelector", selector)


def test_it_keeps_one_clean_sensor_of_each_source_and_works_in_a_pipeline():
    readings = planted()
    target = readings["s0-0"] - readings["s2-0"]
    pipeline = make_pipeline(xp.SensorSelector(3), LinearRegression()).fit(readings, target)
    assert pipeline[0].get_feature_names_out().tolist() == ["s0-0", "s1-0", "s2-0"]
    assert pipeline.score(readings, target) > 0.999


def test_each_step_of_the_ranking_is_the_best_by_brute_force():
    rng = np.random.default_rng(1)
    readings = rng.normal(size=(400, 9)) @ rng.normal(size=(9, 9)) * rng.uniform(1, 5, 9)

    def left(kept):
        return (by_ridge(readings, readings, kept, 1e-9) - readings).std(axis=0).sum()

    order = []
    while waiting := [each for each in range(9) if each not in order]:
        order.append(min(waiting, key=lambda each: left([*order, each])))
    selector = xp.SensorSelector(2, penalty=1e-9).fit(readings)
    assert selector.ranking_.argsort().tolist() == order
    assert selector.set_params(n_sensors=5).get_support(indices=True).tolist() == sorted(order[:5])


def test_a_network_of_several_regions_is_ranked_whole():
    readings = planted(rows=300, sources=3, copies=171)
    selector = xp.SensorSelector(12).fit(readings)
    assert sorted(selector.ranking_) == list(range(1, 514))
    assert (selector.reconstruct(readings) - readings).abs().mean(axis=None) < 3


def test_a_gap_is_estimated_from_the_readings_that_its_row_has():
    train, test = planted().to_numpy(), planted(rows=3, seed=1).to_numpy()
    selector = xp.SensorSelector(5).fit(train)
    kept, given = selector.get_support(indices=True), selector.transform(test)
    given[1, 0] = given[2] = np.nan
    expected = [by_ridge(train, test, kept)[0], by_ridge(train, test, kept[1:])[1], train.mean(0)]
    np.testing.assert_allclose(selector.reconstruct(given), expected, rtol=1e-8)


def test_gaps_in_training_are_not_zeros_and_useless_sensors_come_last():
    whole, test = planted(rows=3000), planted(seed=1)
    gappy = whole.mask(np.random.default_rng(0).random(whole.shape) < 0.3)
    selector = xp.SensorSelector(3).fit(gappy.assign(dead=np.nan, stuck=7.0))
    assert sorted(selector.ranking_[-2:]) == [13, 14]
    estimates = selector.reconstruct(test[selector.get_feature_names_out()[::-1]])
    assert estimates.pop("dead").isna().all()
    assert (estimates.pop("stuck") == 7).all()
    best = xp.SensorSelector(3).fit(whole).reconstruct(test)
    assert (estimates - test).abs().mean(axis=None) < 1.2 * (best - test).abs().mean(axis=None)


def test_a_function_ranks_and_a_seed_repeats_a_draw():
    readings = planted().to_numpy()
    loudest = xp.SensorSelector(4, method=lambda rows, k, rng: rows.std(axis=0)).fit(readings)
    assert loudest.ranking_.argsort().tolist() == (-readings.std(axis=0)).argsort().tolist()
    first, again, other = (
        xp.SensorSelector(method="random", random_state=seed).fit(readings).ranking_.tolist()
        for seed in (0, 0, 1)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"n_sensors": 13}, "from 1 to 12"),
        ({"n_sensors": 0.5}, "whole number"),
        ({"method": "learned"}, "forward, random"),
        ({"penalty": 0}, "above 0"),
    ],
)
def test_a_wrong_parameter_names_its_remedy(options, remedy):
    with pytest.raises(xp.InputError, match=remedy):
        xp.SensorSelector(**options).fit(planted())


def test_reconstruct_refuses_other_columns_than_the_kept():
    readings = planted()
    selector = xp.SensorSelector(3).fit(readings)
    with pytest.raises(xp.InputError, match="transform"):
        selector.reconstruct(readings.to_numpy())
    with pytest.raises(xp.InputError, match="s1-0"):
        selector.reconstruct(readings.drop(columns="s1-0"))


def test_on_pemsd8_it_equals_ridge_on_its_own_set_and_beats_ridge_on_random_ones(real_data):
    readings = np.load(real_data / "pemsd8/pems08_flow.npz")["data"][..., 0].astype(float)
    train, _, test = np.split(readings, [len(readings) * 3 // 5, len(readings) * 4 // 5])
    selector = xp.SensorSelector(8).fit(train)
    estimates = selector.reconstruct(selector.transform(test))
    np.testing.assert_allclose(estimates, by_ridge(train, test, selector.get_support()), atol=1e-6)
    rng = np.random.default_rng(0)
    others = np.array([by_ridge(train, test, rng.choice(170, 8, replace=False)) for _ in range(10)])
    assert np.abs(estimates - test).mean() < 0.95 * np.abs(others - test).mean()
