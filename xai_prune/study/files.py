"""Writing that an interruption cannot leave half done, and reading that notices damage."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from xai_prune.errors import InputError
from xai_prune.schema.runs import Arrays

UNFINISHED = ".partial"
# What a spreadsheet would run as a formula. A signed number is harmless.
FORMULA = r"^(?![+-]?\d+(?:\.\d+)?$)([=+\-@\t\r])"


class DamagedError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged. Repeat the study's 'xai-prune analyze' command.")


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash, `path` holds either all of its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(path.name + UNFINISHED)
    try:
        with unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_table(path: Path, table: pd.DataFrame) -> None:
    """As CSV, in which users' text stays text for a spreadsheet."""
    texts = [name for name in table if pd.api.types.infer_dtype(table[name]) == "string"]
    inert = {name: table[name].str.replace(FORMULA, r"'\1", regex=True) for name in texts}
    write_atomically(path, table.assign(**inert).to_csv(index=False, lineterminator="\n").encode())


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]], note: str = "") -> None:
    # safetensors takes an array's memory as it lies, whatever its strides.
    packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_atomically(path, save(packed, {"note": _checksum(packed, note) + note}))


def read_arrays(path: Path) -> tuple[Arrays, str]:
    """The arrays and their note, if they match their checksum."""
    try:
        with safe_open(path, framework="numpy") as file:
            names, stored = file.keys(), file.metadata()["note"]
            arrays = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, FileNotFoundError, KeyError, TypeError) as error:
        raise DamagedError(path) from error
    if stored[:8] != _checksum(arrays, stored[8:]):
        raise DamagedError(path)
    return arrays, stored[8:]


def _checksum(arrays: Arrays, note: str) -> str:
    checksum = zlib.crc32(note.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
