"""Positions as a file or DataFrame lists them, before they are matched to sensors."""

import importlib.util
import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.dataset import DEGREES
from xai_prune.data.io import files, vocabulary
from xai_prune.data.io.numerals import decimal_mark, read_numbers
from xai_prune.data.io.opening import reading
from xai_prune.data.io.table import Table, as_key
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import listed


@dataclass(frozen=True)
class Sites:
    table: Table
    axes: tuple[int, int]
    """The columns of x and y."""
    crs: str | None
    """None where nothing states it."""
    notes: tuple[str, ...] = ()

    def points(self, rows: NDArray[np.int64], options: DataOptions) -> NDArray[np.float64]:
        """[row, (x, y)]. Other rows are not read, so they may hold anything."""
        table = self.table.take(rows)
        options = DataOptions(decimal=self._only_mark(table) or options.decimal)
        decimal = decimal_mark(table, self.axes, options)
        remedy = "Write coordinates as decimal numbers, such as -121.9011."
        if self.crs is None and _axes(table, vocabulary.EASTING, vocabulary.NORTHING) not in (
            None,
            self.axes,
        ):
            remedy += " To read the columns of x and y instead, name their system with --crs."
        axes = [read_numbers(table, axis, decimal, options, remedy) for axis in self.axes]
        return np.column_stack(axes)

    def _only_mark(self, table: Table) -> Any:
        """Degrees have no thousands, so any mark in them is the decimal one."""
        if self.crs is not None:
            return None
        return "comma" if "," in "".join(table.sample(self.axes[0])) else "point"


def read_sites(coords: str | PathLike[str] | pd.DataFrame, options: DataOptions) -> Sites:
    if isinstance(coords, pd.DataFrame):
        source = "The coordinates"
        if getattr(coords, "active_geometry_name", None) is not None:
            return _from_geometry(coords, source, options)
        return sites_in(Table.from_frame(coords, source), options)
    path = Path(coords).expanduser()
    if _is_geospatial(path):
        return _from_geometry(read_geospatial(path), path.name, options)
    return sites_in(files.read_table(path, options, "positions"), options)


def position_columns(table: Table) -> list[int]:
    """Those of a table of readings. A lone x or y is no position."""
    degrees = table.named(vocabulary.LONGITUDE), table.named(vocabulary.LATITUDE)
    planar = table.named(vocabulary.EASTING), table.named(vocabulary.NORTHING)
    return [n for x, y in (degrees, planar) if len(x) == len(y) == 1 for n in x + y]


def is_in_degrees(crs: str | None) -> bool | None:
    """None where that cannot be told, because pyproj is not installed."""
    if crs is None or crs.upper() == DEGREES:
        return True
    if importlib.util.find_spec("pyproj") is None:
        return None
    import pyproj

    try:
        return bool(pyproj.CRS(crs).is_geographic)
    except pyproj.exceptions.CRSError:
        raise InputError(f"--crs cannot be '{crs}'. Give a code such as EPSG:32721.") from None


def _is_geospatial(path: Path) -> bool:
    kind = files.format_of(path)
    if kind in files.PARQUET:
        import pyarrow.parquet

        with reading(path):
            return b"geo" in (pyarrow.parquet.read_schema(path).metadata or {})
    is_bundle = path.is_dir() or (path.suffix.lower() == ".zip" and not kind)
    return is_bundle or kind not in files.TABLES


def read_geospatial(path: Path) -> Any:
    if importlib.util.find_spec("geopandas") is None:
        raise InputError(f"Reading {path.name} needs geopandas. Install it, or give a CSV file.")
    import geopandas

    with reading(path, RuntimeError):
        if files.format_of(path) in files.PARQUET:
            return geopandas.read_parquet(path)
        layers = geopandas.list_layers(path).dropna()["name"]
        if len(layers) > 1:
            raise InputError(
                f"{path.name} has more than one layer ({listed(layers)}). Export the sensors alone."
            )
        return geopandas.read_file(path, layer=next(iter(layers), None))


def _from_geometry(frame: Any, source: str, options: DataOptions) -> Sites:
    if getattr(frame, "active_geometry_name", None) is None:
        return sites_in(Table.from_frame(frame, source), options)
    import shapely

    centres = shapely.centroid(frame.geometry.to_numpy())
    centres[shapely.is_empty(centres)] = None
    points = pd.DataFrame({"x": shapely.get_x(centres), "y": shapely.get_y(centres)}, frame.index)
    details = pd.DataFrame(frame.select_dtypes(exclude="geometry"))
    table = Table.from_frame(pd.concat([details, points], axis=1), source)
    crs = options.crs
    # GeoJSON claims degrees whatever it holds.
    if frame.crs is not None and not (frame.crs.is_geographic and points.abs().max().max() > 360):
        if crs is not None and not frame.crs.equals(crs, ignore_axis_order=True):
            raise InputError(f"{source} states its own system, {frame.crs.name}. Leave out --crs.")
        crs = frame.crs.to_string()
    return Sites(table, (len(table.names) - 2, len(table.names) - 1), crs)


def sites_in(table: Table, options: DataOptions) -> Sites:
    if not len(table):
        raise InputError(f"{table.source} has no rows. Export it again.")
    if not table.has_header or all(map(str.isdecimal, table.names[table.index_columns :])):
        return _without_header(table, options)
    degrees = _axes(table, vocabulary.LONGITUDE, vocabulary.LATITUDE)
    planar = _axes(table, vocabulary.EASTING, vocabulary.NORTHING)
    axes = (degrees or planar) if is_in_degrees(options.crs) else (planar or degrees)
    if axes is None:
        raise InputError(
            f"{table.source} needs one column named latitude and one longitude (or x and y). "
            f"It has: {listed(table.names)}."
        )
    unsure = axes == planar and options.crs is None
    note = f"{table.source}: x and y were read as degrees. If they are not, give --crs."
    return Sites(table, axes, options.crs, (note,) if unsure else ())


def _axes(table: Table, x_names: set[str], y_names: set[str]) -> tuple[int, int] | None:
    """The columns with one of these names, or else with one as a word: 'Station Lat'."""
    whole = [{as_key(name)} for name in table.names]
    words = [set(re.split(r"[\W_]+", name.casefold())) for name in table.names]
    for keys in (whole, words):
        x, y = ([n for n, key in enumerate(keys) if key & names] for names in (x_names, y_names))
        if len(x) == len(y) == 1 and x != y:
            return x[0], y[0]
    return None


def _without_header(table: Table, options: DataOptions) -> Sites:
    filled = [n for n in range(len(table.names)) if table.is_filled(n).any()]
    if len(filled) - table.index_columns not in (2, 3):
        raise InputError(
            f"{table.source} has no header, so it must hold only id, latitude and longitude. "
            "Add a header that names the columns."
        )
    sites = Sites(table, (filled[-2], filled[-1]), options.crs)
    typical = pd.DataFrame(sites.points(np.arange(len(table)), options)).abs().median()
    if is_in_degrees(options.crs) is False or typical.max() > 360:
        order = "x, then y"
    elif typical[0] > 90:
        return sites
    else:
        sites, order = replace(sites, axes=sites.axes[::-1]), "latitude, then longitude"
        if typical[1] > 90:
            return sites
    note = f"{table.source} has no header and was read as {order}. Add one if that is wrong."
    return replace(sites, notes=(note,))
