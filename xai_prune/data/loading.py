"""One way in for every kind of data."""

import os
import shlex
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.catalog import BENCHMARKS, Benchmark, find_benchmark
from xai_prune.data.dataset import Dataset
from xai_prune.data.downloads import fetch
from xai_prune.data.io import arrays, files
from xai_prune.data.io.layout import to_readings
from xai_prune.data.io.positions import locate
from xai_prune.data.io.readings import Readings
from xai_prune.data.io.sites import is_in_degrees, read_sites
from xai_prune.data.io.table import Table
from xai_prune.data.io.timeline import to_dataset
from xai_prune.data.options import DataOptions
from xai_prune.data.quality import remarks
from xai_prune.errors import InputError
from xai_prune.options import build, flag, refuse_unknown, spelled
from xai_prune.wording import listed

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | NDArray[Any]
Coordinates: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_TABLE_OPTIONS = ("time_column", "sensor_column", "value_column", "ignore_columns")
_UNREADABLE = (".pkl", ".pickle", ".pt", ".mat", ".xls", ".ods", ".json", ".nc", ".feather")


def load(
    source: Source | None = None, coords: Coordinates | None = None, **options: Any
) -> Dataset:
    """Read a sensor network's readings and, if given, its positions.

    `source` is a file, the name of a public dataset, a DataFrame (wide or long) or an array of
    time x sensor. Without it, a simulated road network is returned. `coords` is a file, a
    DataFrame or a GeoDataFrame. `options` are those of `xai-prune inspect`, with underscores.
    Whatever cannot be read with certainty raises `InputError`.

    >>> times = pd.date_range("2024-05-01", periods=3, freq="5min")
    >>> speeds = pd.DataFrame({"north": [61, 0, 58], "south": [47, 52, 50]}, index=times)
    >>> sites = pd.DataFrame({"id": ["south", "north"], "lat": [37.2, 37.4], "lon": [-122, -121]})
    >>> data = load(speeds, coords=sites, missing=0)
    >>> data
    <Dataset DataFrame: 2 sensors, 3 rows>
    >>> data.values[:, 0].tolist(), data.positions[0].tolist()
    ([61.0, nan, 58.0], [-121.0, 37.4])
    """
    refuse_unknown(options, DataOptions)
    given = {name: value for name, value in options.items() if value is not None}
    if source is None:
        data = _simulated([*given, *(["coords"] if coords is not None else [])])
        return replace(data, arguments="")
    arguments = _arguments(source, coords, given)
    if (benchmark := _benchmark(source)) is None:
        return replace(_load(source, coords, build(DataOptions, given)), arguments=arguments)
    chosen = build(DataOptions, benchmark.defaults() | given)
    path = fetch(benchmark.readings)
    if coords is None and benchmark.positions is not None:
        coords = fetch(benchmark.positions)
    return replace(_load(path, coords, chosen), name=benchmark.name, arguments=arguments)


def _arguments(source: Source, coords: Coordinates | None, given: dict[str, Any]) -> str:
    def named(thing: Any, otherwise: str) -> str:
        return Path(thing).name if isinstance(thing, str | os.PathLike) else otherwise

    options = given if coords is None else {"coords": named(coords, "COORDS")} | given
    return " ".join([shlex.quote(named(source, "DATA")), *starmap(spelled, options.items())])


def _simulated(given: list[str]) -> Dataset:
    from xai_prune.data.simulate import simulate

    if given:
        raise InputError(f"{flag(given[0])} describes your own data. Name its file too.")
    return simulate()


def _benchmark(source: Source) -> Benchmark | None:
    # A study's folder is often named after its dataset, so only a file hides the name.
    is_name = isinstance(source, str | os.PathLike) and not Path(source).is_file()
    return find_benchmark(str(source)) if is_name else None


def _load(source: Source, coords: Coordinates | None, options: DataOptions) -> Dataset:
    is_in_degrees(options.crs)  # refuses an unknown system before the slow part
    if not isinstance(coords, str | os.PathLike | pd.DataFrame | None):
        raise InputError("Coordinates must be a file, a DataFrame or a GeoDataFrame.")
    sites = None if coords is None else read_sites(coords, options)
    readings = _read(source, options)
    dataset = to_dataset(readings, options)
    notes = (*dataset.notes, *remarks(dataset))
    dataset = replace(
        dataset,
        values=np.ascontiguousarray(dataset.values),
        notes=notes,
        has_ids=readings.has_ids,
        options=options,
    )
    return dataset if sites is None else locate(dataset, sites, options)


def _read(source: Source, options: DataOptions) -> Readings:
    if isinstance(source, np.ndarray):
        _refuse_unused("An array", options, *_TABLE_OPTIONS, "key")
        return arrays.from_array(source, "array", options)
    if isinstance(source, pd.DataFrame):
        _refuse_unused("A DataFrame", options, "channel", "key")
        return to_readings(Table.from_frame(source, "DataFrame"), options)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A {type(source).__name__} cannot be read. Give a file, a dataset's name, a pandas "
            "DataFrame or a NumPy array."
        )
    return _read_file(Path(source).expanduser(), options)


def _read_file(path: Path, options: DataOptions) -> Readings:
    kind = files.format_of(path)
    if path.is_dir():
        raise InputError(f"'{path}' is a folder. Give a file of readings, and a study as --out.")
    if not kind and not path.is_file():
        names = listed(each.name for each in BENCHMARKS)
        raise InputError(f"'{path}' is neither a file nor a dataset's name ({names}).")
    if kind == ".toml":
        raise InputError(f"{path.name} holds options, not readings. Give it to --config.")
    if kind in _UNREADABLE:
        raise InputError(
            f"{path.name}: {kind} files are not read, and nothing is ever unpickled. Save the "
            "readings as CSV, Parquet, xlsx or npz."
        )
    if kind in arrays.NUMPY:
        _refuse_unused(path.name, options, *_TABLE_OPTIONS)
        return arrays.read_numpy(path, options)
    _refuse_unused(path.name, options, "channel")
    if kind in arrays.HDF:
        return to_readings(Table.from_frame(arrays.read_hdf(path, options), path.name), options)
    if kind not in files.WORKBOOK:
        _refuse_unused(path.name, options, "key")
    return to_readings(files.read_table(path, options, "readings"), options)


def _refuse_unused(source: str, options: DataOptions, *names: str) -> None:
    for name in names:
        if getattr(options, name) not in (None, ()):
            raise InputError(f"{source} has nothing for {flag(name)} to choose. Leave it out.")
