"""NumPy files and arrays, and the h5 files that pandas wrote. Nothing is unpickled."""

import math
import re
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.io.limits import BYTES_PER_CELL, check_memory, check_size
from xai_prune.data.io.opening import choose, reading
from xai_prune.data.io.readings import Readings, numbered
from xai_prune.data.io.table import Table, as_label
from xai_prune.data.io.values import to_float32
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError

NUMPY = (".npz", ".npy")
HDF = (".h5", ".hdf5", ".hdf")


def from_array(array: NDArray[Any], source: str, options: DataOptions) -> Readings:
    _check(source, array.shape, array.dtype, is_loaded=True)
    if np.ma.isMaskedArray(array):
        array = np.ma.filled(array.astype(np.float64), np.nan)
    array = np.atleast_3d(np.asarray(array))
    rows, sensors, channels = array.shape
    chosen = options.channel or (0,)
    if (channel := max(chosen)) >= channels:
        raise InputError(f"{source} has no channel {channel}. Give --channel 0 to {channels - 1}.")
    notes = []
    if channels > 1 and not options.channel:
        notes.append(
            f"Channel 0 of {channels} was read; choose another with --channel. In the PeMS "
            "files, 0 is flow, 1 occupancy and 2 speed."
        )
    if sensors > rows:
        notes.append("There are more sensors than rows. Check that time is the first axis.")
    values = to_float32(
        array[:, :, channel] if len(chosen) == 1 else array[:, :, chosen].reshape(rows, -1),
        options,
        lambda row, at, problem: InputError(
            f"{source}, at [{row}, {at // len(chosen)}]: {problem}"
        ),
    )
    return Readings(
        Table(source, [], [], "row {}".format),
        numbered(sensors),
        values,
        np.arange(rows),
        variables=tuple(map(str, chosen)) if len(chosen) > 1 else ("",),
        has_ids=False,
        notes=tuple(notes),
    )


def read_numpy(path: Path, options: DataOptions) -> Readings:
    with reading(path), path.open("rb") as file:
        if path.suffix.lower() == ".npy":
            array = _read_checked(file, path.name)
        else:
            with zipfile.ZipFile(file) as archive:
                keys = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
                wanted = options.key or ("data" if "data" in keys else None)
                with archive.open(choose(path.name, "array", keys, wanted) + ".npy") as member:
                    array = _read_checked(member, path.name)
    return from_array(array, path.name, options)


def read_hdf(path: Path, options: DataOptions) -> pd.DataFrame:
    """A DataFrame in pandas' "fixed" format. `pandas.read_hdf` would unpickle its attributes."""
    import h5py

    with reading(path, KeyError), h5py.File(path, "r") as file:
        names: list[str] = []
        file.visit(names.append)
        groups = [name.removesuffix("/axis1") for name in names if name.endswith("/axis1")]
        group = file[choose(path.name, "pandas table (format='fixed')", groups, options.key)]
        _check(path.name, (len(group["axis1"]), len(group["axis0"])), np.dtype(float))
        blocks = [name.removesuffix("_items") for name in group if re.match(r"block\d+_it", name)]
        frames = [_read_block(group, block, path.name) for block in blocks]
        frame = pd.concat(frames, axis=1)
        if len(frames) > 1:
            frame = frame[_labels(group["axis0"], path.name)]
        return frame.set_axis(_index(group["axis1"], path.name))


def _read_block(group: Any, block: str, source: str) -> pd.DataFrame:
    values = group[f"{block}_values"]
    _check(source, values.shape, values.dtype)
    numbers = values[()]
    if kind := _text_attribute(values, "value_type"):  # times are stored as integers
        numbers = numbers.view("datetime64[ns]" if kind == "datetime64" else kind)
    return pd.DataFrame(numbers, columns=_labels(group[f"{block}_items"], source), copy=False)


def _labels(node: Any, source: str) -> list[str]:
    if node.dtype.kind not in "iufS":
        raise InputError(f"{source} holds pickled labels, which are never loaded. Save it as CSV.")
    return [as_label(label) for label in node[()].tolist()]


def _index(node: Any, source: str) -> pd.Index:
    kind = _text_attribute(node, "kind") or "datetime64"
    if node.dtype.kind != "i" or not kind.startswith("datetime64"):
        return pd.Index(_labels(node, source))
    times = pd.DatetimeIndex(node[()].view("datetime64[ns]" if kind == "datetime64" else kind))
    zone = _text_attribute(node, "tz")
    if zone in ("", "N."):  # the latter is a pickled None
        return times
    is_name = re.fullmatch(r"[\w/+-]+", zone)  # otherwise a pickled object
    return times.tz_localize("UTC").tz_convert(zone if is_name else "UTC")


def _text_attribute(node: Any, name: str) -> str:
    return as_label(node.attrs.get(name))


def _read_checked(file: IO[bytes], source: str) -> NDArray[Any]:
    """Read an npy stream, once its header has shown that it is usable."""
    npy = np.lib.format
    is_old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
    _check(source, shape, dtype)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _check(
    source: str, shape: tuple[int, ...], dtype: np.dtype[Any], is_loaded: bool = False
) -> None:
    if dtype.kind not in "biuf":
        raise InputError(
            f"{source} holds {dtype} values, not numbers, and nothing is ever unpickled. "
            "Save the readings as floats."
        )
    if len(shape) not in (2, 3) or 0 in shape:
        raise InputError(
            f"{source} has the shape {shape}. Give time x sensor, or time x sensor x channel."
        )
    check_size(source, shape[0], shape[1])
    stored = 0 if is_loaded else math.prod(shape) * dtype.itemsize  # with every channel
    check_memory(source, stored + shape[0] * shape[1] * BYTES_PER_CELL)
