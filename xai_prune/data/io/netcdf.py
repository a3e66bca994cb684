"""NetCDF files of stations, as a long table."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.data.ids import like
from xai_prune.data.io import vocabulary
from xai_prune.data.io.limits import check_memory
from xai_prune.data.io.opening import reading
from xai_prune.data.io.table import Table, as_key, as_label
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import flag
from xai_prune.wording import listed

NETCDF = (".nc", ".nc4", ".cdf")
_UNWRITTEN = np.float32(9.969209968386869e36)  # NetCDF's filling where a file declares none
_BYTES_PER_CELL = 40


def read_netcdf(path: Path, options: DataOptions) -> Table:
    import xarray

    # xarray warns of conventions that it cannot follow. What matters of them is refused below.
    quiet = warnings.catch_warnings(action="ignore")
    with reading(path, KeyError, IndexError, OverflowError), path.open("rb") as file, quiet:
        engine = "scipy" if file.peek(3).startswith(b"CDF") else "h5netcdf"
        with xarray.open_dataset(file, engine=engine, decode_timedelta=False) as opened:
            return _to_table(opened, path.name, options)


def _to_table(data: Any, source: str, options: DataOptions) -> Table:
    def choose(option: str, found: list[str], known: list[str]) -> list[str]:
        given = getattr(options, option)
        chosen = [[name for name in data.variables if like(each, name)] for each in given]
        if not all(chosen) or (not given and len(found) != 1):
            raise InputError(
                f"{source}: choose a variable with {flag(option)}: {listed(found or known, 30)}."
            )
        return [name for names in chosen for name in names] or found

    data = _unpacked(data, source)
    labelled = set(data.variables)
    data = data.assign_coords({dim: data[dim] for dim in data.dims})  # numbers those without labels
    everything = list(data.variables)
    times = [name for name in everything if data[name].dtype.kind == "M"]
    if not times and not options.time_column:
        raise InputError(f"{source} has no times in the usual calendar. Convert them, or use CSV.")
    time = choose("time_column", [name for name in times if name in data.dims] or times, times)
    along = set(data[time[0]].dims)
    roles = [name for name in everything if data[name].attrs.get("cf_role") == "timeseries_id"]
    named = [name for name in everything if as_key(name) in vocabulary.SENSOR]
    named = [name for name in named if name in labelled]
    ids = roles or [name for name in named if as_key(name) not in vocabulary.NAME] or named
    measured = [
        name
        for name, each in data.data_vars.items()
        if along <= set(each.dims) and each.dtype.kind in "fiu" and name not in ids
    ]
    values = choose("value_column", measured, everything)
    dims = list(dict.fromkeys(dim for name in values for dim in data[name].dims))
    others = [dim for dim in dims if dim not in along]
    sensor = [] if options.sensor_from_name else choose("sensor_column", ids or others, everything)
    axes = {
        name: axis
        for axis, keys in (("longitude", vocabulary.LONGITUDE), ("latitude", vocabulary.LATITUDE))
        for name in everything
        if as_key(name) in keys or data[name].attrs.get("standard_name") == axis
    }
    mentions = [options.name_column, options.variable_column, *options.where]
    asked = {as_key(each.partition("=")[0]) for each in mentions if each} | vocabulary.NAME
    wanted = [*time, *sensor, *values, *axes, *(n for n in everything if as_key(n) in asked)]
    wanted += [dim for dim in others if not any(dim in data[name].dims for name in sensor)]
    wanted = [name for name in dict.fromkeys(wanted) if set(data[name].dims) <= set(dims)]
    cells = math.prod(data.sizes[dim] for dim in dims) * len(wanted)
    check_memory(source, cells * _BYTES_PER_CELL)
    sizes = {dim: data.sizes[dim] for dim in dims}
    frame = pd.DataFrame({name: _flat(data[name].variable, sizes) for name in wanted}, copy=False)
    table = Table.from_frame(frame.rename(columns=axes), source)
    stated = {"time_column": time, "sensor_column": sensor, "value_column": values}
    return replace(
        table,
        stated={option: tuple(axes.get(n, n) for n in names) for option, names in stated.items()},
        units={name: as_label(data[name].attrs.get("units")) for name in values},
    )


def _unpacked(data: Any, source: str) -> Any:
    """CF's ragged arrays keep all readings on one axis, and say which station each belongs to."""
    import xarray

    for name, each in data.variables.items():
        if "sample_dimension" in each.attrs:
            check_memory(source, float(each.sum()) * _BYTES_PER_CELL)
            owners = np.repeat(np.arange(each.size), each.values.astype(np.int64))
            stations, axis = each.dims[0], each.attrs["sample_dimension"]
        elif "instance_dimension" in each.attrs:
            owners, stations = each.values.astype(np.int64), each.attrs["instance_dimension"]
            axis = each.dims[0]
        else:
            continue
        return data.drop_vars(name).isel({stations: xarray.DataArray(owners, dims=axis)})
    return data


def _flat(variable: Any, sizes: dict[str, int]) -> Any:
    """A variable's cells, repeated along the dimensions that it lacks."""
    if variable.dtype.kind in "OSU":
        codes, labels = pd.factorize(np.array([*map(as_label, variable.values.ravel())], object))
        codes = variable.copy(data=codes.reshape(variable.shape)).set_dims(sizes).values.ravel()
        return pd.Categorical.from_codes(codes, labels)
    cells = variable.set_dims(sizes).values.ravel()
    if cells.dtype.kind == "M":  # CF's times are in UTC; as fractions of days they miss a little
        return pd.DatetimeIndex(cells, tz="UTC").round("ms")
    return np.where(cells == _UNWRITTEN, np.nan, cells) if cells.dtype.kind == "f" else cells
