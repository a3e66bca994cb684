"""Files, folders, frames and arrays, each to its readings."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.catalog import BENCHMARKS
from xai_prune.data.io import arrays, files
from xai_prune.data.io.layout import to_readings
from xai_prune.data.io.netcdf import NETCDF
from xai_prune.data.io.readings import Readings
from xai_prune.data.io.table import Table
from xai_prune.data.io.union import read_tables
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import flag
from xai_prune.wording import listed

File: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = File | Sequence[File] | pd.DataFrame | NDArray[Any]
Fit: TypeAlias = Callable[[Table], DataOptions]
"""Chooses the options once a table's columns are known."""

TEXT_OPTIONS = ("skip_rows", "comment", "short_rows")
TABLE_OPTIONS = (
    *("time_column", "time_numbers", "zone_column", "hours_across", "valid_flag", "where"),
    *("sensor_column", "sensor_from_name", "value_column", "variable_column", "ignore_columns"),
)
_UNREADABLE = (".pkl", ".pickle", ".pt", ".mat", ".xls", ".ods", ".json", ".feather")


def paths_in(source: Any) -> list[Path]:
    """The files or folders that a source names, if it is of that kind."""
    items = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(each, str | os.PathLike) for each in items):
        return [Path(each).expanduser() for each in items]
    return []


def inapplicable(source: Any) -> set[str]:
    """The options that have nothing to act on in a source."""
    paths = [file for path in paths_in(source) for file in _contents(path)[0]]
    kinds = set(map(files.format_of, paths))
    if isinstance(source, np.ndarray) or kinds & set(arrays.NUMPY):
        return {*TABLE_OPTIONS, *TEXT_OPTIONS, *([] if kinds else ["key"])}
    unused = {"channel"} if kinds & {*arrays.HDF, *files.WORKBOOK} else {"channel", "key"}
    if kinds <= {*arrays.HDF, *files.PARQUET, *NETCDF}:
        unused |= {*TEXT_OPTIONS}
    return unused if kinds else unused | {"sensor_from_name"}


def read(source: Source, coords: Any, options: DataOptions, fit: Fit | None = None) -> Readings:
    named = paths_in(source)
    if not named and not isinstance(source, np.ndarray | pd.DataFrame):
        raise InputError(
            f"A {type(source).__name__} cannot be read. Give files, a folder, a dataset's name, a "
            "pandas DataFrame or a NumPy array."
        )
    paths, notes = _files(named, coords)
    name = listed([Path(os.path.abspath(each)).name for each in named], most=1)  # noqa: PTH100
    for option in sorted(inapplicable(source)):
        if getattr(options, option):
            what = name or f"The {'array' if isinstance(source, np.ndarray) else 'DataFrame'}"
            raise InputError(f"{what} has nothing for {flag(option)} to choose. Leave it out.")
    if isinstance(source, np.ndarray):
        return arrays.from_array(source, "array", options)
    if isinstance(source, pd.DataFrame):
        table = Table.from_frame(source, "DataFrame")
    elif numpy := [path for path in paths if files.format_of(path) in arrays.NUMPY]:
        if len(paths) > 1:
            raise InputError(f"{numpy[0].name} has no times to join files by. Give one array.")
        return arrays.read_numpy(paths[0], options)
    else:
        table = read_tables(paths, name, options)
    readings = to_readings(table, fit(table) if fit else options)
    if readings.stamps is None and len(paths) > 1:
        raise InputError(f"{name}: there are no times to join the files by. Give --time-column.")
    return replace(readings, notes=(*notes, *readings.notes))


def _contents(path: Path) -> tuple[list[Path], list[Path]]:
    """The files to read for a path, and what else a folder holds."""
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir fails on a name that is too long
        return [path], []
    entries = sorted(each for each in path.iterdir() if not each.name.startswith((".", "~$")))
    tables = [x for x in entries if x.is_file() and x.suffix and files.format_of(x) in files.TABLES]
    return tables, [each for each in entries if each not in tables]


def _files(named: list[Path], coords: Any) -> tuple[list[Path], list[str]]:
    paths, others = [], []
    for path in named:
        found, rest = _contents(path)
        if not found or (path / "study.json") in rest:
            raise InputError(
                f"'{path}' is a folder without files of readings. Give those, and a study as --out."
            )
        paths += found
        others += [each.name + ("/" if each.is_dir() else "") for each in rest]
    if len(paths) > 1:  # a folder or a pattern may hold the coordinates too
        sites = [each.resolve() for each in paths_in(coords)]
        paths = list({x.resolve(): x for x in paths if x.resolve() not in sites}.values()) or paths
    for path in paths:
        kind = files.format_of(path)
        if not kind and not path.is_file():
            names = listed(each.name for each in BENCHMARKS)
            raise InputError(f"'{path}' is neither a file nor a dataset's name ({names}).")
        if kind == ".toml":
            raise InputError(f"{path.name} holds options, not readings. Give it to --config.")
        if kind in _UNREADABLE:
            raise InputError(
                f"{path.name}: {kind} files are not read, and nothing is ever unpickled. Save the "
                "readings as CSV, Parquet, xlsx, NetCDF or npz."
            )
    return paths, [f"Not read from the folder: {listed(others)}."] if others else []
