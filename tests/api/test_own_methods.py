"""A user's function as a way to choose sensors."""

from functools import partial

import numpy as np
import pytest

import xai_prune as xp
from tests.helpers import analyze, network

TRAIN_ROWS = 519


def loudest(readings, k, rng):
    """The sensors that vary most."""
    return np.nanstd(readings, axis=0)


def by_quantile(readings, k, rng, share):
    """The sensors with the highest quantile."""
    return np.quantile(readings, share, axis=0)


def study_of(methods, out=False, **options):
    return analyze(out, **{"model": "linear", "methods": methods} | options)


def chosen(study, method, kept=3):
    rows = study.sensors.query(f"method == '{method}' and kept == {kept} and selected == 1")
    return rows.groupby("seed")["sensor"].agg(frozenset).tolist()


def highest(scores, count=3):
    return frozenset(np.array(network().ids)[np.argsort(-scores)[:count]])


@pytest.mark.parametrize("options", [{}, {"model": "lite", "preset": "paper", "epochs": 1}])
def test_its_highest_scores_are_kept_and_compared_under_its_name(options):
    study = study_of(["random", loudest], seeds=2, **options)
    assert chosen(study, "loudest")[0] == highest(network().values[:TRAIN_ROWS].std(axis=0))
    assert "loudest" in {*study.differences()["method"]} & {*study.stability()["method"]}


def test_it_sees_a_copy_of_training_rows_only_and_a_generator_that_follows_the_seed():
    train, calls = {row.tobytes() for row in network().values[:TRAIN_ROWS]}, []

    def vandal(readings, k, rng):
        calls.append({row.tobytes() for row in readings} <= train)
        readings[:] = 0
        return rng.random(readings.shape[1])

    first, again = (study_of(methods, seeds=3) for methods in ([vandal], ["qr", vandal]))
    assert set(calls) == {True}
    assert chosen(first, "vandal") == chosen(again, "vandal")
    assert len(set(chosen(first, "vandal"))) > 1


def test_ties_and_constraints_leave_exactly_k():
    rules = {"must_keep": "side1", "never_keep": "side2", "groups": {"side1": "a", "road1-1": "a"}}
    (kept,) = chosen(study_of([lambda rows, k, rng: np.ones(10)], **rules), "lambda")
    assert len(kept) == 3
    assert kept & {"side1", "side2", "road1-1"} == {"side1", "road1-1"}


def test_partials_go_by_their_function_or_by_a_name_that_they_are_given():
    low, high = partial(by_quantile, share=0.1), partial(by_quantile, share=0.9)
    with pytest.raises(xp.InputError, match="'by_quantile' is taken"):
        study_of([low, high])
    high.__name__ = "high"
    study, train = study_of([low, high]), network().values[:TRAIN_ROWS]
    assert chosen(study, "by_quantile") == [highest(np.quantile(train, 0.1, axis=0))]
    assert chosen(study, "high") == [highest(np.quantile(train, 0.9, axis=0))]
    assert study.findings.manifest.descriptions["high"] == by_quantile.__doc__


def test_a_stored_study_shows_it_and_goes_on_without_it(tmp_path):
    before = chosen(study_of(["learned", loudest], tmp_path), "loudest")
    study = study_of(["learned", "random"], tmp_path, seeds=2)
    assert chosen(study, "loudest") == before
    assert "loudest" in study.write_report().read_text()


@pytest.mark.parametrize(
    ("function", "remedy"),
    [
        (lambda readings, k, rng: np.arange(k), "one score for each of the 10 sensors"),
        (lambda readings, k, rng: np.full(10, np.nan), "np.nanstd"),
        (np.random.random, "'random' is taken"),
        (3, "a name, or a function"),
    ],
)
def test_a_wrong_function_names_its_remedy(function, remedy):
    with pytest.raises(xp.InputError, match=remedy):
        study_of([function])
