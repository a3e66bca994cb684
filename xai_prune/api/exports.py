"""Tables as files for a spreadsheet or a GIS."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from xai_prune.errors import InputError
from xai_prune.schema.results import EPISODES
from xai_prune.study.files import write_atomically, write_table
from xai_prune.wording import listed

if TYPE_CHECKING:
    import geopandas as gpd

FORECAST = {"sensor", "step", "forecast", "low", "high"}, {"time", "variable", "kept"}
FILL = {"time", "sensor", "estimate", "low", "high"}, {"variable", "kept"}
SENSORS = (
    {"sensor", "mae", "skill"},
    {"frequency", "cost", "group", "name", "latitude", "longitude", "geometry", "unit", "variable"}
    | {"readings", "rmse", "no_sensors", "bias", "spread", "relative_error", "threshold", *EPISODES}
    | {"neighbour", "correlation", "distance_km", "interpolation_mae", "study"},
)
"""Each kind of file: the columns that it always has, and those that it may have."""
DRIVERS = {".geojson": "GeoJSON", ".json": "GeoJSON", ".gpkg": "GPKG"}


def is_geospatial(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", *DRIVERS):
        raise InputError(f"{path.name}: give a name that ends in .csv, .geojson or .gpkg.")
    return path.suffix.lower() in DRIVERS


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def write_estimates(path: Path, table: pd.DataFrame) -> None:
    """What `predict` or `fill` gave."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path.name}: estimates are written as CSV. Give a name that ends so.")
    kind, columns = ("forecast", FORECAST) if "step" in table else ("fill", FILL)
    with writing_to(path):
        _refuse_other_content(path, kind, columns)
        write_table(path, table)


def write_sensors(path: Path, table: pd.DataFrame, points: "gpd.GeoSeries | None") -> None:
    """`table` is by sensor id. A sensor without a position stays in, with none."""
    _refuse_other_content(path, "export", SENSORS)
    if not is_geospatial(path):
        if points is not None:
            here = points.reindex(table.index)
            table = table.assign(latitude=here.y.to_numpy(), longitude=here.x.to_numpy())
        return write_table(path, table.reset_index())
    assert points is not None
    from xai_prune.analysis.geography import located

    layer = located(table, points).reset_index()
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*extension")  # GDAL's, for its name in memory
        layer.to_file(content, driver=DRIVERS[path.suffix.lower()], layer="sensors")
    return write_atomically(path, content.getvalue())


def _refuse_other_content(path: Path, kind: str, columns: tuple[set[str], set[str]]) -> None:
    """A slip in the name must not cost the user their costs, readings, notes or GIS layers."""
    if not path.is_file() or not path.stat().st_size:
        return
    (always, maybe), found = columns, _columns(path)
    if not always <= found:
        raise InputError(f"{path} exists, and is not an earlier {kind}. Give another name.")
    if added := sorted(found - always - maybe):
        raise InputError(
            f"{path} is an earlier {kind} with columns added to it ({listed(added)}), which would "
            "be lost. Give another name."
        )


def _columns(path: Path) -> set[str]:
    if not is_geospatial(path):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return set(file.readline().strip().split(","))
    import geopandas as gpd
    from pyogrio.errors import DataSourceError

    try:
        return set(gpd.read_file(path, rows=1)) if len(gpd.list_layers(path)) == 1 else set()
    except DataSourceError:
        return set()
