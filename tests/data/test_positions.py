import geopandas
import numpy as np
import pandas as pd
import pytest

from xai_prune.data.loading import load

READINGS = pd.DataFrame([[1.0, 2.0, 3.0], [2.0, 1.0, 0.0]], columns=["001", "002", "003"])
POINTS = [[-3.7, 40.4], [-3.6, 40.5], [-3.5, 40.3]]
SITES = pd.DataFrame(POINTS, columns=["lon", "lat"]).assign(id=READINGS.columns)


def with_geometry(sites):
    points = geopandas.points_from_xy(sites["lon"], sites["lat"])
    return geopandas.GeoDataFrame(sites[["id"]], geometry=points, crs=4326)


def bare(sites, path, columns):
    sites[columns].to_csv(path, header=False, index=False)


WRITERS = {
    "a.csv": pd.DataFrame.to_csv,
    "b.csv": lambda sites, path: bare(sites, path, ["id", "lat", "lon"]),
    "c.csv": lambda sites, path: bare(sites, path, ["id", "lon", "lat"]),
    "d.csv": lambda sites, path: sites.rename(
        columns={"id": "VDS", "lat": "Latitude (deg)", "lon": " STATION_LNG"}
    ).to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "a.xlsx": pd.DataFrame.to_excel,
    "a.parquet": pd.DataFrame.to_parquet,
    "b.parquet": lambda sites, path: with_geometry(sites).to_parquet(path),
    "a.geojson": lambda sites, path: with_geometry(sites).to_file(path),
    "a.gpkg": lambda sites, path: with_geometry(sites).to_file(path),
    "a.shp": lambda sites, path: with_geometry(sites).to_file(path),
    "a.shp.zip": lambda sites, path: with_geometry(sites).to_file(path, driver="ESRI Shapefile"),
}
FRAMES = {
    "frame": lambda sites: sites,
    "indexed": lambda sites: sites.set_index("id").rename_axis(None),
    "numbered": lambda sites: sites[["id", "lat", "lon"]].set_axis(range(3), axis=1),
    "geometry": with_geometry,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", [*WRITERS, *FRAMES])
def test_positions_follow_ids_in_any_order_and_format(form, seed, network, tmp_path):
    readings, rng = network(seed), np.random.default_rng(seed)
    ids = [*readings.columns[1:], "spare", "7"]
    points = (rng.random((len(ids), 2)) + np.array([-122, 37])).round(6)
    sites = pd.DataFrame(points, columns=["lon", "lat"]).assign(id=ids)
    sites = sites.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    if form in WRITERS:
        WRITERS[form](sites, tmp_path / form)
    data = load(readings, FRAMES[form](sites) if form in FRAMES else tmp_path / form)
    np.testing.assert_array_equal(data.positions, [[np.nan, np.nan], *points[:-2]])
    assert data.crs == "EPSG:4326"
    assert data.notes[-1].startswith("No position for 1 sensor")
    assert data.notes[-1].endswith(f": {readings.columns[0]}.")


def test_ids_match_after_a_spreadsheet_dropped_their_zeros():
    assert load(READINGS, SITES.assign(id=[1, 2, 3])[::-1]).positions.tolist() == POINTS


def test_other_numbers_are_not_taken_for_ids(write, refusal):
    text = ",sensor_id,lanes,lat,lon\n" + "".join(
        f"{n},s{n},{n % 2 + 2},40,{n}\n" for n in range(6)
    )
    readings = pd.DataFrame(np.eye(5), columns=list("12345"))
    assert "none of the sensors' ids (1, 2, 3 and 2 more), but s0" in refusal(readings, write(text))
    assert "none of the sensors' ids" in refusal(READINGS, SITES[["lat", "lon"]])


def test_order_counts_only_for_readings_without_ids(refusal):
    array = READINGS.to_numpy()
    for sites in (SITES[["lat", "lon"]], SITES.assign(id=["z", "y", "x"])):
        data = load(array, sites)
        assert data.positions.tolist() == POINTS
        assert "row order" in data.notes[-1]
    for first in (0, 1):
        assert load(array, SITES.assign(id=np.arange(3) + first)[::-1]).positions.tolist() == POINTS
    assert np.isnan(load(array, SITES[:2].assign(id=[0, 2])).positions[1]).all()
    assert "2 positions for 3 sensors" in refusal(array, SITES[["lat", "lon"]][:2])


def test_a_long_table_can_be_its_own_coordinates(write):
    table = pd.concat(SITES.assign(date=f"2024-01-0{day}", speed=day) for day in (1, 2))
    path = write(table.to_csv(index=False))
    assert load(path, path).positions.tolist() == POINTS


def test_a_headerless_order_that_cannot_be_proved_is_stated(write):
    data = load(READINGS, write("001,40.4,-3.7\n002,40.5,-3.6\n003,40.3,-3.5\n"))
    assert data.positions.tolist() == POINTS
    assert "read as latitude, then longitude" in data.notes[-1]


def test_projected_coordinates_need_their_system(refusal, tmp_path):
    metres = with_geometry(SITES).to_crs(32630)
    points = metres.get_coordinates().assign(id=SITES["id"])
    metres.to_file(tmp_path / "a.gpkg")
    assert "--crs" in refusal(READINGS, points)
    for data in (load(READINGS, points, crs="EPSG:32630"), load(READINGS, tmp_path / "a.gpkg")):
        np.testing.assert_array_equal(data.positions, points[["x", "y"]])
        assert data.crs == "EPSG:32630"
    assert "--crs cannot be 'utm'" in refusal(READINGS, points, crs="utm")
    assert "states its own system" in refusal(READINGS, metres, crs="EPSG:32721")
    assert "seems to hold degrees" in refusal(READINGS, SITES, crs="EPSG:32630")
    mislabelled = metres.set_crs(4326, allow_override=True)
    assert load(READINGS, mislabelled, crs="EPSG:32630").crs == "EPSG:32630"


def test_shapes_stand_at_their_centre_and_placeholders_are_unknown():
    sites = with_geometry(SITES)
    sites.geometry = [sites.geometry[0].buffer(0.1), None, sites.geometry[2].buffer(-1)]
    np.testing.assert_allclose(load(READINGS, sites).positions, [POINTS[0], *[[np.nan] * 2] * 2])
    data = load(READINGS, SITES.assign(lon=[356.3, 0, -3.5], lat=[40.4, 0, None]))
    np.testing.assert_allclose(data.positions, [POINTS[0], *[[np.nan] * 2] * 2])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,lat,lon\n001,-122.1,37.3\n", "swapped"),
        ("id,lat,lon\n001,37.3,-122.1\n002,37°N,122°W\n", "line 3, column 'lon'"),
        ("id,lat,lon\n001,37.3,-122.1\n001,37.4,-122.1\n", "line 2: sensor '001' has another"),
        ("id,lat,height\n001,37.3,12\n", "one column named latitude and one longitude"),
        ("id,lat,lon\n001,,\n", "no coordinates"),
        (
            "id,lat,lon\n001,1,2\n002,3,4\nEnd\n",
            "line 4: 1 cell where the table has 3. Correct it.",
        ),
        ("001,4,37.3,-122.1\n", "Add a header"),
        ("site,node,lat,lon\n001,002,1,2\n002,001,3,4\n", "in different rows"),
    ],
)
def test_faulty_coordinates_are_refused(text, expected, write, refusal):
    assert expected in refusal(READINGS, write(text))


def test_unreadable_coordinates_are_named(write, refusal, tmp_path):
    assert "a.geojson cannot be read" in refusal(READINGS, write("{", "a.geojson"))
    assert "does not exist" in refusal(READINGS, tmp_path / "absent.shp")
    for layer in ("roads", "sensors"):
        with_geometry(SITES).to_file(tmp_path / "a.gpkg", layer=layer)
    assert "roads, sensors" in refusal(READINGS, tmp_path / "a.gpkg")
