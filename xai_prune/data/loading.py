"""One way in for every kind of data."""

import os
import shlex
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from xai_prune.data import sources
from xai_prune.data.catalog import Benchmark, find_benchmark
from xai_prune.data.dataset import Dataset
from xai_prune.data.downloads import fetch
from xai_prune.data.io.limits import too_large
from xai_prune.data.io.positions import locate
from xai_prune.data.io.sites import is_in_degrees, read_sites, sites_in
from xai_prune.data.io.table import Table
from xai_prune.data.io.timeline import to_dataset
from xai_prune.data.options import DataOptions
from xai_prune.data.quality import remarks
from xai_prune.data.sources import Source
from xai_prune.errors import InputError
from xai_prune.options import build, flag, refuse_unknown, spelled
from xai_prune.wording import listed, printable

Coordinates: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_BELOW_LIMIT = {"half": "half the limit", "limit": "the limit"}


def load(
    source: Source | None = None, coords: Coordinates | None = None, **options: Any
) -> Dataset:
    """Read a sensor network's readings and, if given, its positions.

    Whatever cannot be read with certainty raises `InputError`.

    Args:
        source: A file, a list of files, a folder, the name of a public dataset, a DataFrame (wide
            or long) or an array of time x sensor. Without it, a simulated road network is returned.
        coords: A file, a DataFrame or a GeoDataFrame of the sensors' positions.
        options: Those of `xai-prune inspect`, with underscores. `where` may also be a dict.

    >>> times = pd.date_range("2024-05-01", periods=3, freq="5min")
    >>> speeds = pd.DataFrame({"north": [61, 0, 58], "south": [47, 52, 50]}, index=times)
    >>> sites = pd.DataFrame({"id": ["south", "north"], "lat": [37.2, 37.4], "lon": [-122, -121]})
    >>> data = xp.load(speeds, coords=sites, missing=0)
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
    if (benchmark := benchmark_named(source)) is None:
        return replace(load_with(source, coords, build(DataOptions, given)), arguments=arguments)
    chosen = build(DataOptions, benchmark.defaults() | given)
    path = fetch(benchmark.readings)
    if coords is None and benchmark.positions is not None:
        coords = fetch(benchmark.positions)
    return replace(load_with(path, coords, chosen), name=benchmark.name, arguments=arguments)


def _arguments(source: Source, coords: Coordinates | None, given: dict[str, Any]) -> str:
    def named(thing: Any, otherwise: str) -> list[str]:
        return [path.name or "." for path in sources.paths_in(thing)] or [otherwise]

    options = given if coords is None else {"coords": named(coords, "COORDS")} | given
    flags = [spelled(name, value) for name, value in options.items() if name != "where"]
    flags += [spelled("where", each) for each in build(DataOptions, given).where]
    return " ".join([shlex.join(named(source, "DATA")), *flags])


def _simulated(given: list[str]) -> Dataset:
    from xai_prune.data.simulate import simulate

    if given:
        raise InputError(f"{flag(given[0])} describes your own data. Name its file too.")
    return simulate()


def benchmark_named(source: Source) -> Benchmark | None:
    # A study's folder is often named after its dataset, so only a file hides the name.
    paths = sources.paths_in(source)
    return find_benchmark(str(paths[0])) if len(paths) == 1 and not paths[0].is_file() else None


def load_with(
    source: Source, coords: Coordinates | None, options: DataOptions, fit: sources.Fit | None = None
) -> Dataset:
    """As `load`, for options that are checked already."""
    is_in_degrees(options.crs)  # refuses an unknown system before the slow part
    if not isinstance(coords, str | os.PathLike | pd.DataFrame | None):
        raise InputError("Coordinates must be a file, a DataFrame or a GeoDataFrame.")
    sites = None if coords is None else read_sites(coords, options)
    try:
        readings = sources.read(source, coords, options, fit)
        dataset = to_dataset(readings, options)
        notes = (*dataset.notes, *_conversions(options), *remarks(dataset))
    except MemoryError:
        raise too_large(listed(x.name for x in sources.paths_in(source)) or "The data") from None
    dataset = replace(dataset, notes=notes, options=options)
    if len(options.strip_unit) == 1 and not dataset.variables:
        dataset = replace(dataset, units=options.strip_unit)
    if sites is not None:
        dataset = locate(dataset, sites, options)
    elif readings.sites is not None:
        dataset = _with_own_positions(dataset, readings.sites, options)
    if options.name_column and not dataset.names:
        columns = [*(sites.table.names if sites else []), *readings.spare.names]
        raise InputError(
            f"Neither the coordinates nor the readings have a column '{options.name_column}' for "
            f"--name-column. They have: {listed(columns, most=30) or 'no column of names'}."
        )
    return replace(dataset, notes=tuple(map(printable, dataset.notes)))


def _conversions(options: DataOptions) -> list[str]:
    """What the options did to the values, for those who only see the report."""
    below = options.below_limit and _BELOW_LIMIT.get(options.below_limit, options.below_limit)
    notes = {
        f"Values below a detection limit were read as {below}.": below,
        f"{options.subtract or 0:.15g} was taken off every reading.": options.subtract,
        f"Readings in {listed(options.strip_unit)} were not converted.": options.strip_unit[1:],
    }
    return [note for note, applies in notes.items() if applies]


def _with_own_positions(dataset: Dataset, table: Table, options: DataOptions) -> Dataset:
    """Nobody asked for them, so a fault in them does not refuse the readings."""
    try:
        return locate(dataset, sites_in(table, options), options)
    except InputError as error:
        return replace(dataset, notes=(*dataset.notes, f"Positions were not read: {error}"))
