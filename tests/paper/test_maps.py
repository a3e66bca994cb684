"""Static maps: distances, kept_clusters, and what lies beneath."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.colors import to_hex
from pyproj import Geod

import xai_prune as xp
from xai_prune.analysis.clusters import kept_clusters
from xai_prune.plotting.maps.palette import KEPT


def masks_at(points, kept=None, ids=None):
    ids = ids or [f"s{number}" for number in range(len(points))]
    sites = pd.DataFrame(points, columns=["longitude", "latitude"]).assign(sensor=ids)
    return xp.Masks({0: kept or ids}, sensors=ids, coords=sites)


@pytest.mark.parametrize(
    "points", [[(10, 60), (10.2, 60.05)], [(179.95, -17), (-179.95, -17.02)], [(5, 0), (5, 3)]]
)
def test_the_scale_bar_measures_the_distance_on_the_ground(points):
    axes = masks_at(points).plot.map()
    axes.figure.canvas.draw()
    (bar,), (dots,) = axes.artists, axes.collections
    length, unit = bar.txt_label.get_text().split()
    pixels = np.hypot(*np.diff(axes.transData.transform(dots.get_offsets()), axis=0)[0])
    bar_pixels = bar.size_bar.get_children()[0].get_window_extent().width
    read_off = pixels / bar_pixels * float(length) * {"m": 1, "km": 1000}[unit]
    assert read_off == pytest.approx(Geod(ellps="WGS84").inv(*points[0], *points[1])[2], rel=1e-3)


def test_planted_gatherings_are_found_largest_first_and_only_among_kept_sensors():
    places = {"a": (0, 0), "b": (9000, 0), "c": (0, 9000), "d": (9000, 9000)}
    sizes = {"a": 2, "b": 3, "c": 1, "d": 4}
    metres = pd.DataFrame(
        {
            f"{name}{n}": (x + 50 * n, y)
            for name, (x, y) in places.items()
            for n in range(sizes[name])
        }
    ).T
    selected = pd.Series([int(name[0] != "d") for name in metres.index], metres.index)
    assert kept_clusters(metres, selected[::-1]) == [["b0", "b1", "b2"], ["a0", "a1"]]


def test_a_close_up_writes_names_as_text():
    ids = ["{{ x }}", "<b>", "a\\u", "$x_{1$", "北京", "far"]
    points = [(10, 60 + n / 5000) for n in range(5)] + [(10.3, 60)]
    axes = masks_at(points, ids=ids).plot.close_up()
    axes.figure.canvas.draw()
    assert [text.get_text() for text in axes.texts] == [*ids[:4], "no. 5"]


def test_a_mask_without_a_gathering_has_no_close_up():
    with pytest.raises(xp.InputError, match="No kept sensors stand close"):
        masks_at([(10, 60), (10.2, 60.05)]).plot.close_up()


def test_roads_in_another_system_run_through_their_sensors(tmp_path):
    points = [(10, 60), (10.2, 60.05)]
    road = gpd.GeoSeries([shapely.LineString(points)], crs=4326).to_crs(3857)
    road.to_file(tmp_path / "roads.gpkg")
    lines, dots = masks_at(points).plot.map(roads=tmp_path / "roads.gpkg").collections
    np.testing.assert_allclose(lines.get_paths()[0].vertices, dots.get_offsets(), atol=0.01)
    assert lines.zorder < dots.zorder
    assert to_hex(dots.get_facecolor()[0]) == KEPT


def test_a_file_without_geometry_is_no_road_layer(tmp_path):
    (tmp_path / "roads.csv").write_text("a,b\n1,2\n")
    with pytest.raises(xp.InputError, match="has no geometry"):
        masks_at([(10, 60), (10.2, 60.05)]).plot.map(roads=tmp_path / "roads.csv")


@pytest.mark.filterwarnings("ignore:Use `@` matmul:PendingDeprecationWarning")  # in rasterio
def test_a_basemap_lies_beneath_and_its_failure_is_explained(tile_server):
    masks = masks_at([(10, 60), (10.2, 60.05)])
    axes = masks.plot.map(basemap=tile_server + "/red/{z}/{x}/{y}.png")
    pixels = axes.images[0].get_array()
    assert pixels[len(pixels) // 2, pixels.shape[1] // 2, :3].tolist() == [255, 0, 0]
    assert axes.get_xlim() == masks.plot.map().get_xlim()
    with pytest.raises(xp.InputError, match="could not be fetched"):
        masks.plot.map(basemap=tile_server + "/absent/{z}/{x}/{y}.png")
