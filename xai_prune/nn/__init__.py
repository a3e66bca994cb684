"""The forecasters, one to a file, and the layers that learn a mask. Imports torch on demand."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xai_prune.nn.forecaster import Forecaster
    from xai_prune.nn.node_mask import NodeMask
    from xai_prune.nn.prunegcrn import PruneGCRN

__all__ = ["NodeMask", "PruneGCRN"]

FORECASTERS = (
    "prunegcrn",
    "lite",
    "linear",
)
"""The built-in models, each a module of this package with a `FORECASTER`."""


def built_in(name: str) -> "Forecaster":
    return importlib.import_module(f"{__name__}.{name}").FORECASTER


def is_closed_form(name: str | None) -> bool:
    """Whether it is solved and not trained, so that it needs no torch and has nothing to refit."""
    return name in FORECASTERS and built_in(name).network is None


_HOMES = {"NodeMask": "node_mask", "PruneGCRN": "prunegcrn"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
