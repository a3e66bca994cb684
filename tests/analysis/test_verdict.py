"""What a study supports, what it recommends, and what it warns of."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import xai_prune as xp
from tests.analysis.networks import (
    CLUSTERS,
    IDS,
    NULLS,
    UNRELATED,
    clusters_of,
    daily_cycle,
    hourly,
    planted,
    study_of,
    wandering,
    weekend,
)
from xai_prune.analysis import statements
from xai_prune.analysis.findings import Findings

TEST_START = 1152


@pytest.fixture(scope="module")
def study():
    return study_of(planted(), methods="learned,random", seeds=5, keep=[1, 3])


def cautions_of(study):
    return " ".join(study.needed().cautions)


@pytest.mark.parametrize("horizon", [1, 0])
def test_at_most_a_tenth_of_forty_nulls_are_supported(horizon):
    kinds, supported = itertools.cycle((NULLS | ({} if horizon else UNRELATED)).values()), []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        readings = hourly(next(kinds)(rng, (24 * rng.choice([25, 40, 60]), len(IDS))))
        model = {"model": "auto", "epochs": 1} if seed % 8 == 0 else {}
        supported.append(study_of(readings, horizon=horizon, seeds=1, **model).needed().supported)
    assert sum(supported) <= 4


def test_a_few_days_of_a_noisy_cycle_do_not_make_sensors_seem_to_know_each_other():
    counts = (NULLS["gappy counts"](np.random.default_rng(n), (240, 12)) for n in range(15))
    assert (
        sum(study_of(hourly(each), horizon=0, seeds=1).needed().supported for each in counts) <= 2
    )


@pytest.mark.parametrize("days_of_rest", [[4, 5], [4], [6], [3, 4]])
def test_another_weekend_in_a_short_period_does_not_pass_for_knowledge(days_of_rest):
    def verdict(days, first):
        rows, rng = 24 * (first + days), np.random.default_rng(first)
        cycle = 20 * daily_cycle(rows) * ~weekend(rows, days_of_rest)
        readings = hourly(cycle + rng.normal(50, 3, (rows, 12)))[24 * first :]
        return study_of(readings, horizon=0, seeds=1).needed()

    assert not any(verdict(21, first).supported for first in (0, 2, 4, 5))


def test_it_says_when_the_period_is_too_short_for_a_calendar():
    short, enough = (cautions_of(study_of(planted(days=days))) for days in (23, 24))
    assert "less than two weeks" in short
    assert "less than two weeks" not in enough


def test_an_own_set_that_is_too_small_does_not_hide_the_size_that_is_enough():
    small, enough = (cautions_of(study_of(planted(), own=own)) for own in ("a0,b0", "a0,b0,c0"))
    assert "To keep 90% of the value takes 3 sensors" in small
    assert "your own set" not in enough


def test_it_names_sensors_whose_readings_were_filled_in():
    readings = planted()
    readings["filled"] = np.resize(5 * readings["a0"][:168].round(), len(readings))
    [caution] = [each for each in study_of(readings).needed().cautions if "filled" in each]
    assert "1 dropped sensor repeat earlier days exactly" in caution


def test_sensors_that_only_drift_do_not_seem_to_know_each_other():
    walks = (UNRELATED["random walks"](np.random.default_rng(n), (720, 12)) for n in range(15))
    assert sum(study_of(hourly(each), horizon=0, seeds=1).needed().supported for each in walks) <= 2


@pytest.mark.parametrize("horizon", [1, 0])
def test_a_faint_signal_or_a_short_period_is_still_supported(horizon):
    noise = np.random.default_rng(0).normal(0, 6, planted().shape)
    for readings in (planted() + noise, planted(days=10)):
        assert study_of(readings, horizon=horizon).needed().supported


@pytest.mark.parametrize("memory", [0.9, 0.99])
def test_a_strong_signal_is_supported_however_slowly_it_moves(memory):
    for rng in map(np.random.default_rng, range(6)):
        values = 50 + 6 * wandering(rng, (1440, 1), memory) + rng.normal(0, 0.5, (1440, 12))
        assert study_of(hourly(values), seeds=1).needed().supported


def test_the_smallest_size_that_keeps_nine_tenths_on_validation_rows_is_recommended(study):
    verdict, errors = study.needed(), study.curve().set_index("kept")["val_mae"]
    value = (errors[0] - errors) / (errors[0] - errors[12])
    assert verdict.kept == value[value >= 0.9].index.min() == 3
    assert clusters_of(verdict.sensors) == CLUSTERS
    assert verdict.confirmed


@pytest.mark.parametrize("tolerance", [None, 5])
def test_a_poor_result_with_all_sensors_does_not_lower_the_bar(study, tolerance):
    """As when the model leans on a sensor that then falls silent."""
    record, whole = study.findings.record, study.findings.whole
    poor = replace(study.result(2), run=whole.run, mask=whole.mask)
    results = [poor if each is whole else each for each in record.results]
    verdict = xp.Verdict.from_findings(Findings(replace(record, results=results)), tolerance)
    assert clusters_of(verdict.sensors) == CLUSTERS
    assert "than with all, so the sizes were judged against that set" in str(verdict.cautions)


def test_there_is_one_floor_and_one_error_with_all_sensors():
    study = study_of(planted(), model="lite", shared=False, epochs=1, refit=False)
    curve, run = study.curve().set_index("kept"), study.result(3).run
    floor, whole = curve["mae"][0], curve["mae"][12]
    row = study.metrics.set_index(["method", "kept", "seed"]).loc[run[1:]]
    assert row["value_kept"] == pytest.approx((floor - row["mae"]) / (floor - whole))
    assert row["value_kept"] == pytest.approx(curve["value_kept"][3])
    assert study.profile_mae == floor == study.metrics.query("kept == 0")["mae"].item()
    assert study.losers(3)["all_sensors"].equals(
        study.findings.by_sensor(study.result(12))["mae"][study.losers(3).index]
    )


def test_the_verdict_leads_with_the_dropped_sensors_and_the_worst(study):
    verdict = study.needed()
    errors = study.findings.by_sensor(study.result())["mae"][verdict.dropped]
    assert verdict.mae_dropped == pytest.approx(errors.mean())
    assert (verdict.worst_sensor, verdict.worst_mae) == (errors.idxmax(), errors.max())
    assert f"9 dropped sensors, the mean error is {errors.mean():.2f}" in verdict.answer[1]
    assert f"The worst is {errors.idxmax()}" in verdict.answer[1]


def test_where_no_size_that_was_tried_is_enough_none_is_recommended(tmp_path):
    study = study_of(planted(), model="lite", shared=False, keep=1, epochs=2, seeds=1, refit=False)
    verdict = study.needed()
    assert (verdict.supported, verdict.kept, verdict.sensors) == (True, None, [])
    assert "none of the sizes tried" in verdict.answer[0]
    with pytest.raises(xp.InputError, match="--keep"):
        study.export(tmp_path / "set.csv")


def test_a_limit_that_no_set_meets_recommends_none(study):
    assert study.needed(max_error=0.5).kept is None
    assert study.needed(max_error=3).kept == 3


@pytest.mark.parametrize("count", [2, 5])
def test_sensors_that_each_go_their_own_way_are_all_needed(count):
    readings = hourly(50 + 5 * wandering(np.random.default_rng(0), (1440, count)), IDS[:count])
    assert study_of(readings, keep=1).needed().answer[0].startswith(f"Keep all {count} sensors")


def test_a_model_that_does_worse_than_no_sensor_is_called_worse():
    wild = {"model": "lite", "learning_rate": 1, "schedule": "constant", "epochs": 1}
    readings = hourly(NULLS["noise"](np.random.default_rng(0), (720, 12)))
    study = study_of(readings, **wild)
    assert "which is worse than" in study.needed().answer[1]
    assert study.metrics["value_kept"].isna().all()


def test_it_says_when_random_sets_do_as_well(study):
    rng = np.random.default_rng(0)
    alike = 50 + 6 * wandering(rng, (1440, 1)) + rng.normal(0, 0.2, (1440, 12))
    assert "do as well" in cautions_of(study_of(hourly(alike), methods="learned,random", keep=1))
    assert study.needed().cautions == []


@pytest.mark.parametrize("horizon", [1, 0])
def test_it_says_when_a_set_serves_only_the_sensors_with_large_readings(horizon):
    readings = planted() * [1000 if sensor[0] == "a" else 1 for sensor in IDS]
    assert "next to nothing for 8 dropped sensors" in cautions_of(
        study_of(readings, horizon=horizon)
    )


def test_it_says_when_the_test_rows_disagree():
    readings = planted()
    readings.iloc[TEST_START:] = 50 + 5 * daily_cycle(288)
    readings.iloc[TEST_START:] += 6 * wandering(np.random.default_rng(1), (288, 12))
    verdict = study_of(readings).needed()
    assert (verdict.kept, verdict.confirmed) == (3, False)
    assert "The test rows disagree" in " ".join(verdict.cautions)


def test_it_says_when_a_shift_in_level_makes_the_intervals_miss():
    readings = planted()
    readings.iloc[TEST_START:] += 40
    said = cautions_of(study_of(readings))
    assert "so they are too narrow" in said
    assert "The test period is unlike the rest" in said


@pytest.mark.parametrize(("days", "whole_weeks"), [(60, 1), (100, 2)])
def test_a_part_of_a_week_is_not_shown_as_ageing(days, whole_weeks):
    study = study_of(planted(days=days))
    weeks, said = study.by_week(), statements.risks(study.findings, study.result())[0]
    assert weeks["days"].sum() == pytest.approx(days / 5)
    whole = weeks.index[weeks["days"] == 7]
    assert len(whole) == whole_weeks < len(weeks)
    assert ("ageing cannot be seen" in said) == (whole_weeks < 2)
    assert {week for week in weeks.index if f"in week {week}" in said} <= set(whole)
