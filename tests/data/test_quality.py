import json

import numpy as np
import pandas as pd
import pytest

from xai_prune.data.loading import load
from xai_prune.data.quality import far_positions
from xai_prune.data.summary import summarise

EVERYWHERE = slice(None)


@pytest.fixture
def healthy():
    return pd.DataFrame(np.random.default_rng(0).normal(60, 5, (200, 5)), columns=list("abcde"))


def test_healthy_data_and_scattered_zeros_need_no_remark(healthy):
    healthy.loc[::7, "c"] = 0
    healthy.loc[20:, "d"] = 0  # mostly zero, as a rain gauge is
    assert load(healthy).notes == ()


@pytest.mark.parametrize(
    ("rows", "columns", "value", "expected"),
    [
        (EVERYWHERE, "c", np.nan, "No readings from 1 sensor, never chosen: c."),
        (EVERYWHERE, ["b", "d"], 0, "A constant reading from 2 sensors, never chosen: b, d."),
        (slice(0, 120), "c", np.nan, "first fifth of the period from 1 sensor: c."),
        (slice(120, 200), "c", np.nan, "last fifth of the period from 1 sensor: c."),
        (slice(50, 79), "c", 0, "Runs of up to 30 zeros in 1 sensor: c. If zero means"),
        (slice(50, 51), EVERYWHERE, 0, "5 sensors read zero together in 2 rows"),
        (slice(50, 52), EVERYWHERE, np.nan, "No sensor has a reading in 3 rows."),
        (
            slice(50, 51),
            "c",
            -999,
            "occurs in 2 cells. If it means 'no reading', give --missing=-999",
        ),
        (slice(50, 52), "c", 999, "The value 999 occurs in 3 cells"),
        (slice(50, 79), "c", 61.5, "up to 30 equal values in a row, in 1 sensor: c."),
        (EVERYWHERE, "a", np.arange(200.0), "'a' rises steadily"),
        (
            EVERYWHERE,
            "d",
            np.arange(200) % 150 // 2 * 0.7 + 1,
            "Running totals, it seems, in 1 sensor: d.",
        ),
    ],
)
def test_a_planted_flaw_is_the_one_remark(rows, columns, value, expected, healthy):
    healthy.loc[rows, columns] = value
    (note,) = load(healthy).notes
    assert expected in note


def test_the_summary_leaves_out_what_is_missing(network):
    truth = network().assign(dead=np.nan)
    summary = json.loads(json.dumps(summarise(load(truth)), allow_nan=False))
    assert summary["ids"] == list(truth.columns)
    assert (summary["rows"], summary["sensors"]) == truth.shape
    assert summary["observed"] == truth.count().sum()
    assert summary["mean"] == pytest.approx(np.nanmean(truth))
    assert (summary["min"], summary["max"]) == (np.nanmin(truth), np.nanmax(truth))
    assert pd.Timestamp(summary["end"]) == truth.index[-1]
    assert summary["located"] == 0


def test_a_code_behind_another_is_named_too(healthy):
    healthy.loc[[5, 9, 20], "c"] = [65535, 999, -9999]
    assert [note.split()[2] for note in load(healthy).notes] == ["-9999", "65535", "999"]


def test_a_coarse_instrument_is_not_frozen(healthy):
    healthy["c"] = np.repeat([1, 2, 1, 3, 1, 2, 1, 2], 25)
    healthy.loc[::20, "d"] = healthy.loc[100:140, "d"] = 40  # its detection limit
    assert load(healthy).notes == ()


def test_far_positions(healthy):
    points = np.random.default_rng(0).normal([179.9, -17], 0.2, (20, 2))
    points[:, 0] = (points[:, 0] + 180) % 360 - 180  # on both sides of the date line
    assert not far_positions(points).any()
    points[3], points[7, 1], points[9, 0] = np.nan, 17, 17.99
    assert np.flatnonzero(far_positions(points)).tolist() == [7, 9]
    metres = np.array([[440, 4470], [441, 4472], [443, 4471], [44, 4470], [442, 4469]]) * 1000.0
    assert np.flatnonzero(far_positions(metres, "EPSG:32630")).tolist() == [3]
    sites = pd.DataFrame({"id": healthy.columns, "lat": 44, "lon": [-93, -93.1, 93, -93.2, -93.3]})
    assert "Far from all other sensors: c." in load(healthy, sites).notes[0]
