"""Later readings, read exactly as a study read its own."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from xai_prune.data.dataset import Dataset
from xai_prune.data.io.arrays import NUMPY
from xai_prune.data.io.files import format_of
from xai_prune.data.loading import load

MEANING = ("missing", "timezone", "date_order", "channel", "key")


def remembered(data: Dataset) -> dict[str, Any]:
    """What later readings need in order to mean the same, as values that JSON can hold."""
    return {name: given for name in MEANING if (given := getattr(data.options, name))}


def load_like(source: Any, reading: Mapping[str, Any], **options: Any) -> Dataset:
    """`reading` is what `remembered` gave, and `options` win over it."""
    is_numpy_file = isinstance(source, str | os.PathLike) and format_of(Path(source)) in NUMPY
    applies = {"key": is_numpy_file, "channel": is_numpy_file or isinstance(source, np.ndarray)}
    known = {name: each for name, each in reading.items() if applies.get(name, True)}
    return load(source, **known | options)
