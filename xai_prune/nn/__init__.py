"""The forecasters, one to a file, and the layers that learn a mask. Imports torch on demand."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xai_prune.nn.forecaster import Forecaster

FORECASTERS = (
    "prunegcrn",
    "lite",
    "linear",
)
"""The built-in models, each a module of this package with a `FORECASTER`."""


def built_in(name: str) -> "Forecaster":
    return importlib.import_module(f"{__name__}.{name}").FORECASTER
