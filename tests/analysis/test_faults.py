"""No single sensor or cell decides a study."""

import functools

import numpy as np
import pytest

import xai_prune as xp
from tests.analysis.networks import (
    CLUSTERS,
    IDS,
    SPOILS,
    clusters_of,
    hourly,
    planted,
    spoiled,
    study_of,
)
from xai_prune.preprocessing.screening import Screening
from xai_prune.preprocessing.split import split_edges

UNNAMED = ["starts in training"]
"""Nothing of such a sensor is set aside."""
DEAD = ["starts too late", "sticks", "dies", "ends at zero", "changes its unit", "two readings"]


@functools.cache
def unspoiled(seed, horizon):
    return study_of(planted(seed), horizon=horizon)


def errors_of_others(study, sensor):
    return study.findings.by_sensor(study.result())["mae"].drop(sensor)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", SPOILS)
def test_spoiling_a_chosen_sensor_leaves_the_planted_answer(kind, seed):
    clean = unspoiled(seed, horizon=1)
    sensor = np.random.default_rng(seed).choice(clean.recommended())
    study = study_of(spoiled(kind, sensor, seed))
    verdict = study.needed()
    assert clusters_of(verdict.sensors) == clusters_of(clean.recommended()) == CLUSTERS
    assert (errors_of_others(study, sensor) < 1.1 * errors_of_others(clean, sensor)).all()
    assert (sensor in " ".join(verdict.cautions)) == (kind not in UNNAMED)
    assert not (kind in DEAD and sensor in verdict.sensors)


@pytest.mark.parametrize("kind", SPOILS)
def test_at_horizon_0_a_spoiled_sensor_adds_at_most_itself(kind):
    """There, a sensor that reads nothing but noise is known only by keeping it."""
    sensor = unspoiled(2, horizon=0).recommended()[0]
    kept = study_of(spoiled(kind, sensor, seed=2), horizon=0).recommended()
    needed = set(kept) - {sensor} if kind == "huge noise" else kept
    assert clusters_of(needed) == CLUSTERS


@pytest.mark.parametrize("kind", ["another unit", "huge noise", "a few codes", "stuck at first"])
@pytest.mark.parametrize("shared", [True, False])
def test_a_network_learns_the_others_as_well_beside_a_spoiled_sensor(kind, shared):
    errors = [lite_errors(each, shared) for each in (None, kind)]
    assert (errors[1] < 1.1 * errors[0]).all()


@functools.cache
def lite_errors(kind, shared):
    readings = spoiled(kind) if kind else planted()
    options = {"epochs": 6 if shared else 2, "seeds": 1, "refit": False, "shared": shared}
    study = study_of(readings, model="lite", **options)
    assert clusters_of(study.recommended()) == CLUSTERS
    return errors_of_others(study, "a0")


def test_a_sensor_that_cannot_be_judged_is_neither_kept_nor_closed(tmp_path):
    study = study_of(spoiled("two readings"))
    verdict = study.needed()
    assert verdict.unjudged == ["a0"]
    assert sorted(verdict.sensors + verdict.dropped) == sorted(IDS[1:])
    assert "a0" not in study.export(tmp_path / "closed.csv", closed=True).read_text()


@pytest.mark.parametrize(("code", "row"), [(65535, 100), (-9999, 1000), (1e30, 1300)])
def test_an_error_code_is_named_with_its_cell_and_is_in_no_error(code, row):
    readings, blank = planted(), planted()
    readings.iloc[row, 4], blank.iloc[row, 4] = code, np.nan
    study = study_of(readings)
    assert f"{code:g} from b1 at {readings.index[row]:%Y-%m-%d %H:%M}" in " ".join(study.verdict())
    np.testing.assert_allclose(study.metrics["mae"], study_of(blank).metrics["mae"])


def test_the_paper_preset_believes_every_reading():
    readings = spoiled("another unit")
    readings.iloc[1300, 4] = 65535
    study = study_of(readings, preset="paper")
    by_sensor = study.sensors.groupby(["method", "kept", "seed"], sort=False)["mae"].mean()
    np.testing.assert_allclose(study.metrics["mae"], by_sensor, rtol=1e-5)
    assert study.sensors.query("sensor == 'b1'")["mae"].min() > 65535 / 288


def notes_on(data):
    return Screening.from_checks(data, split_edges(data, "60,20,20")).notes


ORDINARY = {
    "a flood at every gauge": lambda values: (
        values * np.where(abs(np.arange(len(values)) - 1000) < 40, 200, 1)[:, None]
    ),
    "lognormal pollution": lambda values: np.exp((values - 50) / 6).round(1),
    "rain": lambda values: ((values - 62).clip(min=0) ** 2).round(1),
    "sunshine": lambda values: values * (np.arange(len(values)) % 24 < 9)[:, None],
    "an instrument's ceiling": lambda values: values.round().clip(max=60),
    "sizes that differ tenfold": lambda values: values * np.geomspace(1, 10, len(IDS)),
    "a blackout at the end": lambda values: np.r_[values, values[:100] * np.nan],
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_extremes_that_are_real_are_not_set_aside(kind):
    values = ORDINARY[kind](planted().to_numpy())
    assert notes_on(xp.load(hourly(values))) == []


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pemsd8/pems08_flow.npz", {}),
        ("pems-bay/pems_bay_92sensors_full_period.csv.gz", {"missing": 0}),
        ("pemsd7m/pemsd7m_speed_34days.csv.gz", {}),
        ("aqi36/pm25_ground.txt", {}),
    ],
)
def test_nothing_is_set_aside_on_real_networks(real_data, name, options):
    assert notes_on(xp.load(real_data / name, **options)) == []


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_unit_of_a_whole_network_changes_no_choice(factor):
    study, clean = study_of(planted() * factor), unspoiled(0, horizon=1)
    assert study.recommended() == clean.recommended()
    assert study.needed().mae == pytest.approx(factor * clean.needed().mae, rel=1e-3)


def test_readings_too_large_to_tell_apart_are_refused():
    with pytest.raises(xp.InputError, match="ubtract"):
        study_of(planted() + 1e9)
