"""Several variables per sensor, names and units, from tables, arrays and NetCDF."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from xai_prune.cli.data import describe
from xai_prune.data.loading import load
from xai_prune.data.summary import summarise

TIMES = pd.date_range("2024-05-01", periods=30, freq="h")
IDS, NAMES, LATITUDES = ["a", "b", "c"], ["Alder", "Birch", "Cedar"], [44.1, 44.2, 44.3]


@pytest.fixture
def cube():
    """[row, sensor, (O3, NO2)]. Sensor b does not measure NO2."""
    values = np.random.default_rng(0).normal([80, 20], 4, (30, 3, 2)).round(1).astype("f4")
    values[:, 1, 1] = values[4, 0, 0] = np.nan
    return values


@pytest.fixture
def table(cube):
    index = pd.MultiIndex.from_product([TIMES, IDS], names=["time", "station"])
    return pd.DataFrame(cube.reshape(-1, 2), index, ["O3", "NO2"]).reset_index()


def test_variables_in_columns_or_in_rows(cube, table):
    data = load(table.sample(frac=1, random_state=0), value_column="O3,NO2")
    assert (data.variables, data.notes) == (("O3", "NO2"), ())
    np.testing.assert_array_equal(data.values, cube.reshape(30, 6))
    rows = table.melt(["time", "station"], var_name="gas").dropna()
    rows["unit"] = rows["gas"].map({"O3": "ppb", "NO2": "µg/m3"})
    data = load(rows, variable_column="gas")
    assert (data.variables, data.units) == (("NO2", "O3"), ("µg/m3", "ppb"))
    np.testing.assert_array_equal(data.by_variable(), cube[:, :, ::-1])
    assert load(rows, variable_column="gas", where="gas=O3").variables == ()


def test_channels(cube):
    data = load(np.dstack([cube, cube + 1]), channel="3,0")
    assert data.variables == ("3", "0")
    np.testing.assert_array_equal(data.by_variable(), np.dstack([cube[..., 1] + 1, cube[..., 0]]))


def test_a_frame_of_pairs_loads_back(table, refusal, tmp_path):
    data = load(table, value_column="O3,NO2")
    frame = data.to_frame()
    frame.to_parquet(tmp_path / "a.parquet")
    pivoted = table.pivot(index="time", columns="station")
    for source in (frame, frame.dropna(axis=1, how="all"), pivoted, tmp_path / "a.parquet"):
        assert load(source).fingerprint() == data.fingerprint()
    assert "rename_axis" in refusal(frame.rename_axis(columns=[None, None]))


def test_the_summary_and_notes_go_by_variable(cube, table):
    table.loc[[0, 3], "NO2"] = 99
    data = load(table, value_column="O3,NO2")
    summary = summarise(data)
    assert (summary["sensors"], summary["missing"]) == (3, 1)
    ozone, dioxide = summary["variables"]
    assert (ozone["sensors"], dioxide["sensors"]) == (3, 2)
    assert ozone["mean"] == pytest.approx(np.nanmean(cube[..., 0]))
    assert "NO2 at 2 sensors" in describe(summary)
    (note,) = data.notes
    assert "99 occurs in 2 cells of variable NO2" in note


def test_names_from_the_coordinates_or_the_readings(table, refusal):
    sites = pd.DataFrame({"id": ["c", "a"], "label": ["Cedar", "Alder"], "lat": 44, "lon": [1, 2]})
    assert load(table, sites, value_column="O3", name_column="label").names == (
        "Alder",
        "",
        "Cedar",
    )
    table = table.assign(label=NAMES * 30, lat=LATITUDES * 30, lon=10)
    data = load(table, value_column="O3", name_column="label")
    assert (data.names, data.positions[:, 1].tolist()) == (tuple(NAMES), LATITUDES)
    assert "no" in refusal(table, sites, value_column="O3", name_column="title").lower()
    moved = load(table.assign(lon=np.arange(90.0)), value_column="O3")
    assert moved.positions is None
    assert "another position" in moved.notes[-1]


@pytest.fixture
def stations(cube):
    return xr.Dataset(
        {
            "O3": (("station", "time"), cube[..., 0].T, {"units": "ppb"}),
            "NO2": (("time", "station"), cube[..., 1], {"units": "ug m-3"}),
            "code": ("station", IDS, {"cf_role": "timeseries_id"}),
            "station_name": ("station", NAMES),
            "phi": ("station", LATITUDES, {"standard_name": "latitude"}),
            "lon": ("station", [10.0] * 3),
        },
        {"time": TIMES},
    )


def ragged(stations):
    packed = stations.stack(obs=["station", "time"], create_index=False)
    packed = packed.drop_vars("station", errors="ignore")
    sizes = ("station", [30] * 3, {"sample_dimension": "obs"})
    return stations.drop_dims("time").assign(**packed[["O3", "NO2"]], row_size=sizes)


def indexed(stations):
    owners = ("obs", np.repeat(range(3), 30), {"instance_dimension": "station"})
    return ragged(stations).drop_vars("row_size").assign(owner=owners)


@pytest.mark.parametrize("engine", ["h5netcdf", "scipy"])
@pytest.mark.parametrize("layout", [xr.Dataset.copy, ragged, indexed, "by station", "by period"])
def test_netcdf(layout, engine, stations, cube, tmp_path, refusal):
    parts = {
        "by station": [stations.isel(station=n) for n in range(3)],
        "by period": [stations.isel(time=slice(n, n + 15)) for n in (15, 0)],
    }
    for number, part in enumerate(parts.get(layout) or [layout(stations)]):
        part.to_netcdf(tmp_path / f"{number}.nc", engine=engine)
    assert "--value-column: " in refusal(tmp_path)
    data = load(tmp_path, value_column="O3,NO2")
    np.testing.assert_array_equal(data.by_variable(), cube)
    assert (data.ids, data.names, data.units) == (tuple(IDS), tuple(NAMES), ("ppb", "ug m-3"))
    assert (list(data.times), data.positions[:, 1].tolist()) == (list(TIMES), LATITUDES)


def test_netcdf_with_more_dimensions_or_other_units(stations, cube, tmp_path, refusal, follow):
    path, other = tmp_path / "a.nc", tmp_path / "b.nc"
    levels = xr.concat([stations["O3"], stations["O3"] + 1], pd.Index([2, 10], name="height"))
    stations.drop_vars("NO2").assign(O3=levels).to_netcdf(path)
    np.testing.assert_array_equal(follow(path, choices=["--where height=2"]).values, cube[..., 0])
    stations["O3"].attrs["units"] = "ppm"
    stations.drop_vars("NO2").to_netcdf(other)
    assert "one unit" in refusal([path, other])
    stations.drop_vars("time").to_netcdf(other)
    assert "no times" in refusal(other)
