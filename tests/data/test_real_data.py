"""The public files load to the figures that are published with them."""

import hashlib
import re

import numpy as np
import pandas as pd
import pytest

from xai_prune.data.catalog import BENCHMARKS
from xai_prune.data.loading import load
from xai_prune.data.summary import summarise

BAY = "pems-bay/graph_sensor_locations_bay.csv"


def test_pemsd8(real_data):
    summary = summarise(load(real_data / "pemsd8/pems08_flow.npz", start="2016-07-01", step="5min"))
    assert (summary["rows"], summary["sensors"], summary["zeros"]) == (17_856, 170, 10_560)
    assert summary["mean"] == pytest.approx(230.6807, abs=5e-5)
    assert summary["end"] == "2016-08-31T23:55:00"


def test_pems_bay(real_data):
    path = real_data / "pems-bay/pems_bay_92sensors_full_period.csv.gz"
    data = load(path, real_data / BAY, missing=0)
    summary = summarise(data)
    assert (summary["rows"], summary["located"], summary["missing"]) == (52_116, 92, 154)
    (gap,) = np.flatnonzero(np.diff(data.ticks) > 1)
    assert data.times[gap + 1] == pd.Timestamp("2017-03-12 03:00")
    assert data.ticks[-1] == 52_115 + 12


def test_pems_bay_mondays(real_data):
    data = load(real_data / "pems-bay/pems_bay_325sensors_26mondays_1730.csv", real_data / BAY)
    assert (data.values.shape, data.step) == ((26, 325), pd.Timedelta(days=7))
    sites = pd.read_csv(real_data / BAY, header=None, index_col=0).loc[map(int, data.ids)]
    np.testing.assert_allclose(data.positions, sites[[2, 1]], rtol=1e-12)


def test_pemsd7m(real_data):
    folder = real_data / "pemsd7m"
    data = load(folder / "pemsd7m_speed_34days.csv.gz", folder / "PeMSD7_M_Station_Info.csv")
    assert data.values.shape == (9_792, 228)
    assert (data.times.day_of_week < 5).all()
    assert summarise(data)["gaps"] == 6
    assert len(np.unique(data.positions, axis=0)) == 228 - 17


def test_aqi36(real_data):
    folder = real_data / "aqi36"
    summary = summarise(load(folder / "pm25_ground.txt", folder / "pm25_latlng.txt"))
    assert (summary["rows"], summary["located"], summary["missing"]) == (8_759, 36, 41_771)
    assert summary["ids"][0] == "001001"
    assert summary["mean"] == pytest.approx(83, abs=5e-5)


@pytest.mark.parametrize("benchmark", BENCHMARKS, ids=lambda each: each.name)
def test_the_catalogue_agrees_with_the_list_of_sources(benchmark, real_data):
    sources = (real_data / "README.md").read_text("utf-8")
    row = re.search(rf"^\| {benchmark.name} \|(.*)\|$", sources, re.MULTILINE)[1]
    record, file, md5, shape, start, zero = map(str.strip, row.split("|"))
    assert f"/{record}/files/{file}?" in benchmark.readings.url
    assert (benchmark.readings.checksum, benchmark.start) == (f"md5:{md5}", start)
    assert shape.startswith(f"{benchmark.rows:,} x {benchmark.sensors}")
    assert benchmark.zero_is_missing == zero.startswith("missing")
    assert not benchmark.positions or benchmark.positions.checksum[7:] in sources


def test_the_checksum_of_the_bay_positions_fits_the_file(real_data):
    digest = hashlib.sha256((real_data / BAY).read_bytes()).hexdigest()
    assert BENCHMARKS[0].positions.checksum == f"sha256:{digest}"


def figures(data, *keys):
    return [round(summarise(data)[key], 4) for key in keys]


def test_madrid(real_data, follow, refusal):
    folder = real_data / "madrid-air"
    found = follow(folder, "--where", "MAGNITUD=8")
    assert figures(found, "sensors", "rows", "observed", "mean") == [24, 4_344, 100_618, 26.4417]
    options = vars(found.options) | {"where": None, "variable_column": "MAGNITUD"}
    data = load(folder, folder / "stations/stations.csv", **options | {"name_column": "ESTACION"})
    np.testing.assert_array_equal(data.by_variable()[..., data.variables.index("8")], found.values)
    assert (figures(data, "located"), data.names[0], all(data.names)) == (
        [24],
        "Plaza de España",
        True,
    )
    assert "--crs" in refusal(folder, folder / "stations/damaged.csv", **options)
    projected = load(folder, folder / "stations/damaged.csv", **options | {"crs": "EPSG:25830"})
    assert figures(projected, "located") == [24]


def test_beijing(real_data, follow):
    found = follow(real_data / "beijing-air", choices=["--value-column PM2.5"])
    assert figures(found, "sensors", "rows", "observed", "mean") == [12, 35_064, 412_029, 79.7934]
    options = vars(found.options) | {"value_column": "PM2.5,PM10,SO2,NO2,CO,O3"}
    data = load(real_data / "beijing-air", **options)
    np.testing.assert_array_equal(data.values[:, ::6], found.values)


def test_rain_gauges(real_data):
    data = load(real_data / "emilia-rain")
    assert figures(data, "sensors", "located", "rows", "mean") == [319, 319, 768, 0.0736]
    assert (data.to_frame().count().gt(0).sum(), data.units) == (287, ("mm",))
