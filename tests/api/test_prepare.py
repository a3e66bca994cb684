"""The split, by shares and by dates, in a study and in a user's own code."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.analysis.networks import daily_cycle, hourly, study_of
from tests.helpers import analyze, command, network

SIZES = {"window": 4, "horizon": 3}
SPLITS = [
    ("60,20,20", [519, 692]),
    ([50, 12.5, 37.5], [432, 540]),
    ("2024-01-02,2024-01-03 06:00", [288, 648]),
    ([pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-02 12:02")], [288, 433]),
]


@pytest.mark.parametrize(("split", "edges"), SPLITS)
def test_windows_equal_a_plain_z_score_of_the_training_rows(split, edges):
    data = network()
    data.values[np.random.default_rng(0).random(data.values.shape) < 0.05] = np.nan
    train = data.values[: edges[0]]
    scaled = (data.values - np.nanmean(train)) / np.nanstd(train)
    parts = xp.prepare(data, preset="paper", split=split, **SIZES)
    for part, rows in zip(parts, np.split(scaled, edges), strict=True):
        spans = np.array([rows[start : start + 7] for start in range(len(rows) - 6)])
        np.testing.assert_allclose(part.x, np.nan_to_num(spans[:, :4]), atol=1e-5)
        np.testing.assert_allclose(part.y, spans[:, 4:], atol=1e-5)
        np.testing.assert_array_equal(part.seen, ~np.isnan(spans[:, :4]))
        np.testing.assert_allclose(part.unscale(part.y), part.targets, rtol=1e-5)
    assert parts.test.times[0] == data.times[edges[1] + 3]


def test_at_horizon_0_it_drops_the_calendar_where_a_study_does():
    readings = hourly(20 * daily_cycle(240) + np.random.default_rng(0).normal(50, 3, (240, 12)))
    study = study_of(readings, horizon=0)
    assert not study.settings.calendar
    ours, theirs = xp.prepare(readings, horizon=0).test, study.prepare().test
    np.testing.assert_array_equal(ours.x, theirs.x)


def test_no_window_crosses_a_gap_and_a_batch_is_a_part():
    frame = network().to_frame().drop(network().times[100:110])
    train = xp.prepare(frame, **SIZES).train
    for batch in (train, train[90:110], train[[97, 3]], train[5]):
        ahead = frame.loc[batch.times + pd.Timedelta("15min")]
        np.testing.assert_array_equal(batch.targets[:, -1], ahead)
    with pytest.raises(xp.InputError, match="the batch that"):
        train.unscale(train[:8].y)


def test_only_hides_the_other_sensors_and_keeps_their_targets():
    data = network()
    test, kept = xp.prepare(data, **SIZES).test, np.isin(data.ids, ["side1", "road1-2"])
    few = test.only(["side1", "road1-2"])[:50]
    np.testing.assert_array_equal(few.x, test.x[:50] * kept)
    np.testing.assert_array_equal(few.seen.any(axis=(0, 1)), kept)
    np.testing.assert_array_equal(few.y, test.y[:50])


@pytest.mark.parametrize(("split", "edges"), SPLITS[1:3])
def test_the_command_tests_on_the_rows_that_the_split_names(split, edges, tmp_path):
    data = network()
    data.to_frame().to_csv(tmp_path / "speeds.csv")
    done = command(
        *("analyze", tmp_path / "speeds.csv", "--out", tmp_path / "study", "--no-report"),
        *("--model", "linear", "--keep", 3, "--seeds", 1, "--window", 4, "--horizon", 1),
        *("--split", split if isinstance(split, str) else ",".join(map(str, split))),
        blocked=["torch"],
    )
    assert done.returncode == 0, done.stderr
    mae = xp.Study.open(tmp_path / "study").metrics.set_index("method")["mae"]["persistence"]
    assert mae == pytest.approx(np.abs(np.diff(data.values[edges[1] + 3 :], axis=0)).mean())


@pytest.mark.parametrize(
    ("split", "remedy"),
    [
        ("70,20,20", "add up to 100"),
        ("0.7,0.1,0.2", "add up to 100"),
        ("80,20", "three percentages"),
        ("100,0,0", "add up to 100"),
        ("2024-01-03,2024-01-02", "in order"),
        ("2024-01-02,2025-01-01", "up to 2024-01-03"),
        ("99,0.5,0.5", "another --split"),
    ],
)
def test_a_wrong_split_is_refused_before_anything_is_written(split, remedy, tmp_path):
    with pytest.raises(xp.InputError, match=remedy):
        analyze(tmp_path / "study", model="linear", split=split)
    assert not (tmp_path / "study").exists()


def test_dates_need_a_clock():
    with pytest.raises(xp.InputError, match="--start and --step"):
        xp.prepare(dataclasses.replace(network(), times=None, step=None), split=SPLITS[2][0])


def test_a_study_in_memory_equals_a_stored_one_and_writes_nothing(tmp_path, monkeypatch):
    options = {"model": "lite", "methods": "learned,random", "epochs": 1}
    stored = analyze(tmp_path / "stored", **options)
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.chdir(empty)
    monkeypatch.setenv("XAI_PRUNE_CACHE", str(empty))
    study = analyze(False, report=True, **options)
    recent = network().to_frame().tail(4)
    for ask in (lambda s: s.sensors, lambda s: s.curve(), lambda s: s.predict(recent, 3)):
        pd.testing.assert_frame_equal(ask(study), ask(stored))
    assert study.verdict() == stored.verdict()
    with pytest.raises(xp.InputError, match="out="):
        study.write_report()
    assert not list(empty.iterdir())
