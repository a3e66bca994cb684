"""The answers of a well-trained study, on a network whose truth is known."""

import dataclasses

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import analyze, command, forecast_of, network
from xai_prune.preprocessing.prepared import PreparedData

ROADS = xp.simulate(roads=2, followers=4, side_streets=2, days=42)
ENTRIES = ["road1-entry", "road2-entry"]
TRAINED = {"model": "lite", "preset": "quick", "epochs": 2, "epoch_steps": 300, "device": "cpu"}


def frame(data):
    return pd.DataFrame(data.values, data.times, list(data.ids))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A spare beside road 1's entry sees the same jams. Road 2 turns noisy in the last days."""
    readings, rng = frame(ROADS), np.random.default_rng(0)
    readings["spare"] = readings["road1-entry"] + rng.normal(0, 4, len(readings))
    readings.loc["2024-02-10":, "road2-4"] += rng.normal(0, 60, 2 * 288).astype("float32")
    options = {"keep": 2, "seeds": 1, "methods": "greedy", "own": "side1,side2", "report": False}
    return xp.analyze(readings, tmp_path_factory.mktemp("study"), quiet=True, **TRAINED, **options)


def test_why_finds_who_relies_on_whom_and_the_spare(study):
    why = study.why()
    assert sorted(why.index[:2]) == ENTRIES
    assert (why["added_mae"][:2] > 1).all()
    assert why["added_mae"][2:].isna().all()
    for road in ("road1", "road2"):
        followers = [f"{road}-{place}" for place in range(1, 5)]
        assert set(followers) <= set(why.loc[f"{road}-entry", "relied_on_by"])
        assert set(why.loc[followers, "covered_by"].str[0]) == {f"{road}-entry"}
    substitute, share = next(iter(why.loc["road1-entry", "substitutes"].items()))
    assert (substitute, share > 0.7) == ("spare", True)
    assert max(why.loc["road2-entry", "substitutes"].values(), default=0) < 0.7
    assert "substitutes:  spare (" in command("why", study.path, "road1-entry").stdout


def test_an_own_set_is_scored_as_it_is(study):
    own = study.sensors.query("method == 'own' and selected == 1")
    assert sorted(own["sensor"]) == ["side1", "side2"]
    mae = study.summary().set_index("method")["mae"]
    assert mae["own"] > 1.3 * mae["greedy"]
    sentence = f"your own set of 2 (own) averages {mae['own']:.4g}, against {mae['greedy']:.4g} for"
    assert sentence in " ".join(study.verdict())


def test_a_second_own_set_joins_the_first(tmp_path):
    for own in ("side1,side2", "road1-1,road1-2", "side2,side1"):
        study = analyze(tmp_path, methods="random", own=own)
    kept = study.sensors.query("method.str.startswith('own') and selected == 1")
    assert kept.groupby("method")["sensor"].agg(sorted).to_dict() == {
        "own": ["side1", "side2"],
        "own2": ["road1-1", "road1-2"],
    }
    assert study.levels == [3, 2]


def test_risks_show_the_week_in_which_a_sensor_changed(study):
    weeks = study.by_week()
    assert weeks.index.tolist() == [2, 3]  # training ends on day 25.2, and testing spans 33.6 to 42
    assert weeks.loc[3, "mae"] > weeks.loc[2, "mae"] + 2
    assert study.by_hour()["peak"].sum() == 6
    assert not set(study.losers().index) & set(ENTRIES)
    assert study.losers()["rise"].is_monotonic_decreasing
    assert "peak hours" in command("risks", study.path).stdout


def test_weeks_and_hours_hold_the_errors_of_their_own_targets(tmp_path):
    data = xp.simulate(roads=1, followers=2, side_streets=1, days=45)
    values = np.tile(data.values[:288], (45, 1))  # which the calendar forecasts without error
    values[(data.times.hour == 7) & (data.times >= "2024-02-11")] += 24
    study = analyze(tmp_path, dataclasses.replace(data, values=values), methods="random", keep=2)
    assert study.by_week()["no_sensors"].tolist() == pytest.approx([0, 1], abs=0.01)
    assert study.by_hour().query("no_sensors > 0").index.tolist() == [7]


@pytest.mark.parametrize("shared", [True, False])
def test_the_search_ends_at_the_smallest_size_that_is_enough(tmp_path, shared):
    data = xp.simulate(roads=3, followers=3, side_streets=1, days=14)
    options = {"keep": 9, "seeds": 1, "methods": "greedy", "tolerance": 12, "report": False}
    study = xp.analyze(data, tmp_path, quiet=True, shared=shared, **TRAINED, **options)
    answer = study.needed(12)
    assert (answer.kept, answer.confirmed) == (3, True)
    assert all("entry" in sensor for sensor in study.recommended())
    errors = study.curve().set_index("kept")["val_mae"]
    assert errors[3] <= 1.12 * errors[13] < errors[2]
    assert "Keep 3 of the 13 sensors" in command("need", tmp_path, "--tolerance", 12).stdout


@pytest.mark.parametrize("name", ["set.csv", "set.geojson", "set.gpkg"])
def test_exports_hold_the_recommended_set_where_it_is(tmp_path, name):
    positions = network().positions.copy()
    positions[0] = np.nan
    ids = ("007", "=1+1", *network().ids[2:])
    data = network(ids=ids, positions=positions)
    study = analyze(tmp_path / "study", data, keep=4, must_keep=ids[:2], methods="qr")
    study.export(tmp_path / name, 4)
    study.export(tmp_path / name, 4)  # replaces the file, and adds no second layer
    if name == "set.csv":
        table = pd.read_csv(tmp_path / name, dtype={"sensor": str})
        assert table["sensor"][1] == "'=1+1"
        found = table[["longitude", "latitude"]]
    else:
        table = gpd.read_file(tmp_path / name)
        assert (table["sensor"].tolist(), table.crs) == (study.recommended(4), "EPSG:4326")
        found = np.column_stack([table.geometry.x, table.geometry.y])
    np.testing.assert_allclose(found, positions[np.isin(ids, study.recommended(4))], atol=1e-9)
    scored = analyze(
        study.path, data, keep=4, must_keep=ids[:2], methods="qr", own=tmp_path / name
    ).sensors
    assert scored.query("method == 'own' and selected")["sensor"].tolist() == study.recommended(4)


def test_an_export_overwrites_no_file_of_the_users(tmp_path):
    study = analyze(tmp_path / "study", methods="qr", model="linear")
    (tmp_path / "costs.csv").write_text("sensor,cost\nside1,3\n")
    (tmp_path / "notes.json").write_text("[1, 2]")
    project = study.export(tmp_path / "project.gpkg")
    gpd.read_file(project).to_file(project, layer="mine")
    for name in ["costs.csv", "notes.json", "project.gpkg", "study/tables/sensors.csv"]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(xp.InputError, match="not an earlier export"):
            study.export(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("name", ["set.csv", "set.gpkg"])
def test_an_export_with_the_users_own_columns_is_not_overwritten(tmp_path, name):
    study = analyze(False, methods="qr", model="linear")
    path = study.export(tmp_path / name)
    if name == "set.csv":
        pd.read_csv(path).assign(visited="yes").to_csv(path, index=False)
    else:
        gpd.read_file(path).assign(visited="yes").to_file(path, layer="sensors")
    before = path.read_bytes()
    with pytest.raises(xp.InputError, match=r"columns added to it \(visited\)"):
        study.export(path)
    assert path.read_bytes() == before


def test_an_export_that_cannot_be_made_says_why(study, tmp_path):
    with pytest.raises(xp.InputError, match="--coords"):
        study.export(tmp_path / "set.gpkg")
    with pytest.raises(xp.InputError, match=r"\.csv, \.geojson or \.gpkg"):
        study.export(tmp_path / "set.shp")
    assert command("export", study.path, "--out", tmp_path / "set.csv").returncode == 0
    assert sorted(pd.read_csv(tmp_path / "set.csv")["sensor"]) == ENTRIES


@pytest.mark.parametrize(
    "recipe", [{}, {"model": "lite"}, {"model": "linear"}, {"preset": "paper"}], ids=str
)
@pytest.mark.parametrize("dated", [True, False])
def test_predict_equals_the_forecast_that_was_scored(tmp_path, recipe, dated):
    data = network() if dated else network(times=None, step=None)
    study = analyze(tmp_path, data, methods="random", **recipe)
    windows = PreparedData(data, study.settings).windows(np.array([800]))
    scored = forecast_of(study, study.result(3))(windows)

    forecast = study.predict(frame(network()).iloc[790:804][study.recommended(3)[::-1]], 3)
    by_step = forecast.pivot(index="sensor", columns="step", values="forecast").loc[list(data.ids)]
    np.testing.assert_allclose(by_step, scored[:, 0], rtol=1e-5)
    assert forecast["time"].unique().tolist() == network().times[804:807].tolist()


def test_intervals_hold_nine_in_ten_fresh_readings(study):
    readings = frame(ROADS)[:"2024-02-09"]
    inside = []
    for end in range(len(readings) - 1500, len(readings) - 12, 31):
        forecast = study.predict(readings.iloc[end - 12 : end][ENTRIES]).set_index(
            ["time", "sensor"]
        )
        truth = readings.iloc[end : end + 12].stack()
        inside += truth.between(*forecast.loc[truth.index, ["low", "high"]].T.values).tolist()
    assert np.mean(inside) == pytest.approx(0.9, abs=0.03)
    assert 0.8 < forecast.attrs["test_coverage"] < np.mean(inside)  # it includes the noisy days


def test_predict_by_command_remembers_what_missing_looks_like(tmp_path):
    study = analyze(tmp_path / "study", xp.load(frame(network()), missing=-1), seeds=2)
    kept = study.sensors.query("method == 'qr' and seed == 1 and selected == 1")["sensor"]
    recent = frame(network()).iloc[-4:][kept]
    recent.iloc[-1, 0] = -1
    recent.to_csv(tmp_path / "recent.csv")
    asked = ["predict", "study", "recent.csv", "--method", "qr", "--seed", 1, "--out"]
    done = command(*asked, "forecast.csv", cwd=tmp_path)
    assert "prunegcrn-qr-k3-s1" in done.stdout
    expected = study.predict(recent.replace(-1, np.nan), method="qr", seed=1)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "forecast.csv")["low"], expected["low"], 1e-6)
    assert command(*asked, "recent.csv", cwd=tmp_path).returncode == 2


def test_predict_remembers_the_clock_and_the_order_of_dates(tmp_path):
    local = frame(network())
    utc = local.tz_localize("Asia/Tokyo").tz_convert("UTC")
    utc.to_csv(tmp_path / "utc.csv", date_format="%d/%m/%Y %H:%M%z")
    utc[-4:].to_csv(tmp_path / "recent.csv", date_format="%d/%m/%Y %H:%M%z")
    local[-4:].to_csv(tmp_path / "iso.csv")
    data = xp.load(tmp_path / "utc.csv", timezone="Asia/Tokyo", date_order="dmy")
    study = analyze(tmp_path / "study", data, methods="qr")
    expected = study.predict(xp.load(local[-4:]))
    for name in ("recent.csv", "iso.csv"):
        pd.testing.assert_frame_equal(study.predict(tmp_path / name), expected)


def test_predict_remembers_the_array_and_the_channel(tmp_path):
    speeds = network().values
    np.savez(tmp_path / "all.npz", data=0 * speeds, both=np.dstack([5 * speeds, speeds]))
    data = xp.load(tmp_path / "all.npz", key="both", channel=1)
    study = analyze(tmp_path / "study", data, methods="qr")
    expected = study.predict(xp.load(speeds))
    pd.testing.assert_frame_equal(study.predict(tmp_path / "all.npz"), expected)
    pd.testing.assert_frame_equal(study.predict(data.to_frame()[-4:]), expected)


@pytest.mark.parametrize(
    ("recent", "options", "message"),
    [
        (lambda all: all[ENTRIES[:1]], {}, "lacks 1 kept sensor: road2-entry"),
        (lambda all: all[-5:], {}, "spans 5 steps, and a forecast needs the last 12"),
        (lambda all: all[::2], {}, "step of 10 minutes"),
        (lambda all: all.reset_index(drop=True), {}, "has no times"),
        (lambda all: all[ENTRIES].to_numpy(), {}, "has no sensor ids"),
        (lambda all: all.assign(**dict.fromkeys(ENTRIES, np.nan)), {}, "no kept sensor has a"),
        (lambda all: all, {"method": "qr"}, "It has: greedy, own"),
        (lambda all: all, {"seed": 4}, "--seed 4"),
    ],
)
def test_recent_readings_that_do_not_fit_are_refused(study, recent, options, message):
    with pytest.raises(xp.InputError, match=message):
        study.predict(recent(frame(ROADS)[-50:]), **options)
