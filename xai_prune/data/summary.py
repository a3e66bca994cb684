"""What was understood of the data, in plain values."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from xai_prune.data.dataset import Dataset


def summarise(dataset: "Dataset") -> dict[str, Any]:
    """The object that `xai-prune inspect --json` prints. It holds no path."""
    times, positions = dataset.times, dataset.positions
    located = 0 if positions is None else int(np.isfinite(positions).all(axis=1).sum())
    units = dataset.units or [""] * (len(dataset.variables) or 1)
    variables = []
    for at, name in enumerate(dataset.variables):
        values = dataset.by_variable()[:, :, at]
        values = values[:, ~np.isnan(values).all(axis=0)]
        variables.append(
            {"name": name, "unit": units[at], "sensors": values.shape[1], **_figures(values)}
        )
    figures = _figures(dataset.values)
    if variables:  # what a sensor does not measure is not missing
        figures["missing"] = sum(each["missing"] for each in variables)
    return {
        "name": dataset.name,
        "simulated": dataset.simulated,
        "sensors": len(dataset.ids),
        "ids": list(dataset.ids),
        "names": list(dataset.names),
        "rows": len(dataset.values),
        "start": None if times is None else times[0].isoformat(),
        "end": None if times is None else times[-1].isoformat(),
        "step_seconds": None if dataset.step is None else dataset.step.total_seconds(),
        "gaps": int(np.count_nonzero(np.diff(dataset.ticks) > 1)),
        **figures,
        "unit": units[0] if len(set(units)) == 1 else "",
        "variables": variables,
        "located": located,
        "crs": dataset.crs if located else None,
        "notes": list(dataset.notes),
    }


def _figures(values: NDArray[np.float32]) -> dict[str, Any]:
    present = ~np.isnan(values)
    observed = int(np.count_nonzero(present))
    return {
        "observed": observed,
        "missing": values.size - observed,
        "zeros": int(np.count_nonzero(values == 0)),
        "mean": float(values.sum(where=present, dtype=np.float64)) / observed if observed else None,
        "min": _as_written(np.fmin.reduce(values, axis=None)) if observed else None,
        "max": _as_written(np.fmax.reduce(values, axis=None)) if observed else None,
    }


def _as_written(value: np.float32) -> float:
    """71.4 rather than 71.4000015."""
    return float(str(value))
