"""`predict` on readings that are not as the study's were."""

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.analysis.networks import planted, study_of

READINGS = planted(days=80)
PAST, FRESH = READINGS[:1440], READINGS[1440:]


@pytest.fixture(scope="module", params=["linear", "lite"])
def study(request):
    return study_of(PAST, model=request.param)


@pytest.mark.parametrize("code", [-9999, 65535])
def test_a_wild_reading_is_named_and_taken_for_missing(study, code):
    sensor, wild, blank = study.recommended()[0], FRESH[:12].copy(), FRESH[:12].copy()
    wild.loc[wild.index[-1], sensor], blank.loc[wild.index[-1], sensor] = code, np.nan
    forecast = study.predict(wild)
    assert (
        f"{code} from {sensor} at {wild.index[-1]:%Y-%m-%d %H:%M}" in forecast.attrs["cautions"][0]
    )
    pd.testing.assert_frame_equal(forecast, study.predict(blank))
    assert forecast["forecast"].between(20, 80).all()
    assert study.predict(FRESH[:12]).attrs["cautions"] == []


def test_silent_sensors_are_named_and_the_intervals_still_hold(study):
    silent = study.recommended()[:2]
    muted = FRESH.assign(**dict.fromkeys(silent, np.nan))
    forecast, usual = study.predict(muted), study.predict(FRESH)
    assert f"silent at the end: {', '.join(silent)}" in forecast.attrs["cautions"][0]
    widening = (forecast["high"] - forecast["low"]) / (usual["high"] - usual["low"])
    orphaned = forecast["sensor"].str[0].isin([sensor[0] for sensor in silent])
    assert widening[orphaned].min() > 1.5 > widening[~orphaned].max()
    filled = study.fill(muted)
    held = pd.Series(FRESH.to_numpy().ravel()).between(filled["low"], filled["high"])
    assert 0.85 < held[filled["sensor"].isin(forecast["sensor"][orphaned])].mean() < 0.97


def test_estimates_stay_at_or_above_zero_only_where_the_data_did():
    for shift, is_bounded in ((0, True), (-1, False)):
        readings = (READINGS - 50).clip(lower=0) + shift
        filled = study_of(readings[:1440]).fill(readings[1440:], 3)
        assert (filled[["estimate", "low", "high"]].min(axis=None) >= 0) == is_bounded
        assert is_bounded or filled["low"].min() < shift


def test_the_decimal_mark_is_remembered(tmp_path):
    """Alone, 50,123 could as well be fifty thousand."""
    for name, rows in (("all.csv", PAST), ("recent.csv", FRESH[:12])):
        rows.to_csv(tmp_path / name, sep=";", decimal=",", float_format="%.3f")
    study_of(xp.load(tmp_path / "all.csv", decimal="comma"), tmp_path / "study")
    study = xp.Study.open(tmp_path / "study")
    expected = study.predict(FRESH[:12].round(3))
    pd.testing.assert_frame_equal(study.predict(tmp_path / "recent.csv"), expected)


def test_the_same_instants_in_utc_give_the_same_forecast(tmp_path):
    local = READINGS.tz_localize("-08:00")
    local[:1440].to_csv(tmp_path / "all.csv")
    local[1440:1452].to_csv(tmp_path / "local.csv")
    local[1440:1452].tz_convert("UTC").to_csv(tmp_path / "utc.csv")
    study_of(tmp_path / "all.csv", tmp_path / "study")
    study = xp.Study.open(tmp_path / "study")
    forecast = study.predict(tmp_path / "utc.csv")
    pd.testing.assert_frame_equal(forecast, study.predict(tmp_path / "local.csv"))
    assert forecast["time"][0] == READINGS.index[1452]
