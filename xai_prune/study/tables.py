"""Results as tables. Every metric is a ratio of sums, and NaN when there is nothing to average."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.schema.records import CALENDAR, UNPRUNED, Epoch, ErrorSums, Result, Run


def metrics(results: Sequence[Result]) -> pd.DataFrame:
    """A row per run."""
    table = pd.DataFrame(
        {
            "model": result.run.model,
            "method": result.run.method,
            "kept": result.run.kept,
            "sparsity": 1 - result.run.kept / len(result.kept),
            "seed": result.run.seed,
            "val_mae": result.val_mae,
            **{name: float(value) for name, value in _metrics(result.errors, axis=None).items()},
            "coverage": _coverage(result),
            "epochs": len(result.history.epochs),
            "best_epoch": np.nan if result.history.best is None else result.history.best + 1,
            "penalty_kept": result.history.penalty_kept,
            "seconds": sum(epoch.seconds for epoch in result.history.epochs),
        }
        for result in results
    ).astype({"best_epoch": "Int64", "penalty_kept": "Int64"})
    floor, whole = (
        table.loc[table["method"] == name, "mae"].mean() for name in (CALENDAR, UNPRUNED)
    )
    value = floor - whole if floor > whole else np.nan
    table.insert(table.columns.get_loc("mape") + 1, "value_kept", (floor - table["mae"]) / value)
    return table


def sensors(results: Sequence[Result], ids: Sequence[str]) -> pd.DataFrame:
    """A row per run and sensor."""
    return _repeated(results, len(ids)).assign(
        sensor=list(ids) * len(results),
        selected=np.concatenate([result.kept for result in results]).astype(int),
        mae=np.concatenate([_metrics(result.errors, axis=1)["mae"] for result in results]),
    )


def horizon(results: Sequence[Result]) -> pd.DataFrame:
    """A row per run and step ahead."""
    steps = results[0].errors.absolute.shape[1]
    by_step = pd.concat([pd.DataFrame(_metrics(result.errors, axis=0)) for result in results])
    runs = _repeated(results, steps).assign(step=by_step.index + 1)
    return runs.join(by_step.reset_index(drop=True))


def epochs(results: Sequence[Result]) -> pd.DataFrame:
    """A row per run and epoch."""
    rows = [
        (*result.run, number, *epoch)
        for result in results
        for number, epoch in enumerate(result.history.epochs, start=1)
    ]
    return pd.DataFrame(rows, columns=[*Run._fields, "epoch", *Epoch._fields])


def periods(results: Sequence[Result], period: str) -> pd.DataFrame:
    """A row per run and test `day`, `week` since training or `hour` of the day, counted from 0."""
    sums = [getattr(result.errors, f"by_{period}") for result in results]
    absolute, observed = np.concatenate(sums, axis=1)
    count = sums[0].shape[1]
    table = _repeated(results, count).assign(**{period: np.tile(np.arange(count), len(results))})
    table = table.assign(mae=absolute / np.maximum(observed, 1), observed=observed)
    return table[observed > 0].reset_index(drop=True)


def _coverage(result: Result) -> float:
    """The share of test readings within the run's intervals, among sensors that have them."""
    if not result.margins.size or np.isnan(result.margins).all():
        return np.nan
    observed = result.errors.observed[~np.isnan(result.margins[0])].sum()
    return result.errors.covered.sum() / observed if observed else np.nan


def _repeated(results: Sequence[Result], times: int) -> pd.DataFrame:
    runs = pd.DataFrame([result.run for result in results])
    return runs.loc[runs.index.repeat(times)].reset_index(drop=True)


def _metrics(errors: ErrorSums, axis: int | None) -> dict[str, NDArray[Any]]:
    absolute, observed, squared, relative, nonzero = (part.sum(axis=axis) for part in errors[:5])
    with np.errstate(invalid="ignore"):
        return {
            "mae": absolute / observed,
            "rmse": np.sqrt(squared / observed),
            "mape": 100 * relative / nonzero,
        }
