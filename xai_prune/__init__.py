"""Which sensors of a network matter, how sure that is, and what dropping the rest costs."""

import importlib
from typing import TYPE_CHECKING, Any

from xai_prune.errors import InputError

if TYPE_CHECKING:
    from xai_prune.analysis.verdict import Verdict
    from xai_prune.api.analyze import analyze
    from xai_prune.api.figures import write_figures
    from xai_prune.api.masks import Masks
    from xai_prune.api.prepare import prepare
    from xai_prune.api.sensor_selector import SensorSelector
    from xai_prune.api.study import Study
    from xai_prune.data.dataset import Dataset
    from xai_prune.data.loading import load
    from xai_prune.data.simulate import simulate

__all__ = [
    "Dataset",
    "InputError",
    "Masks",
    "SensorSelector",
    "Study",
    "Verdict",
    "analyze",
    "load",
    "prepare",
    "simulate",
    "write_figures",
]

# Imported on first use: `--help` needs none of them, and reading a study needs no torch.
_HOMES = {
    "Dataset": "data.dataset",
    "Masks": "api.masks",
    "SensorSelector": "api.sensor_selector",
    "Study": "api.study",
    "Verdict": "analysis.verdict",
    "analyze": "api.analyze",
    "load": "data.loading",
    "prepare": "api.prepare",
    "simulate": "data.simulate",
    "write_figures": "api.figures",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xai_prune' has no attribute '{name}'")
    return getattr(importlib.import_module(f"xai_prune.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
