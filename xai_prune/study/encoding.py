"""Results and histories as arrays and JSON values."""

from typing import Any

import numpy as np

from xai_prune.schema.results import ErrorSums, Intervals, Result, ValidationSums
from xai_prune.schema.runs import Arrays, Epoch, History, Run

VALIDATION = "validation."


def encode_result(result: Result) -> tuple[Arrays, dict[str, Any]]:
    arrays = {"kept": result.mask, **result.intervals._asdict(), **result.errors._asdict()}
    if result.validation:
        arrays |= {VALIDATION + name: each for name, each in result.validation._asdict().items()}
    facts = {
        "val_mae": _finite(result.val_mae),
        "trained_on": result.trained_on,
        "sampled": result.sampled,
        "failed_speedups": result.failed_speedups,
    }
    return arrays, facts | encode_history(result.history)


def decode_result(run: Run, arrays: Arrays, facts: dict[str, Any]) -> Result:
    names = [VALIDATION + name for name in ValidationSums._fields]
    return Result(
        run,
        decode_history(facts),
        arrays["kept"],
        _or_nan(facts["val_mae"]),
        ValidationSums(*(arrays[name] for name in names)) if names[0] in arrays else None,
        ErrorSums(*(arrays[name] for name in ErrorSums._fields)),
        Intervals(*(arrays[name] for name in Intervals._fields)),
        facts["trained_on"],
        facts.get("sampled", False),
        facts.get("failed_speedups", {}),
    )


def encode_history(history: History) -> dict[str, Any]:
    epochs = [
        {name: _finite(value) for name, value in epoch._asdict().items()}
        for epoch in history.epochs
    ]
    return {"penalty_kept": history.penalty_kept, "epochs": epochs}


def decode_history(facts: dict[str, Any]) -> History:
    epochs = tuple(
        Epoch(**{name: _or_nan(value) for name, value in epoch.items()})
        for epoch in facts["epochs"]
    )
    return History(epochs, facts["penalty_kept"])


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    return value if np.isfinite(value) else None


def _or_nan(value: Any) -> Any:
    return np.nan if value is None else value
