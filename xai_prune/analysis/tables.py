"""Results as tables. Every metric is a ratio of sums, and NaN when there is nothing to average."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.schema.results import ErrorSums, Result, loss_weights
from xai_prune.schema.runs import Epoch, Run
from xai_prune.schema.study import Manifest
from xai_prune.settings import Settings


class Ends(NamedTuple):
    """The errors between which a set's value lies, in the study's metric."""

    floor: float
    whole: float

    def value_kept(self, error: float) -> float:
        return (
            (self.floor - error) / (self.floor - self.whole) if self.floor > self.whole else np.nan
        )

    def rise(self, error: float) -> float:
        """In percent, over the error with all sensors."""
        return 100 * (error / self.whole - 1) if self.whole > 0 else np.nan


def metrics(results: Sequence[Result], ends: Ends, settings: Settings) -> pd.DataFrame:
    """A row per run. `ends` are on test rows."""
    rows = (
        {
            "model": result.run.model,
            "method": result.run.method,
            "kept": result.run.kept,
            "sparsity": 1 - result.run.kept / len(result.mask),
            "seed": result.run.seed,
            "val_mae": result.val_mae,
            **{name: float(value) for name, value in _metrics(result.errors, axis=None).items()},
            "value_kept": ends.value_kept(result.errors.error(settings.power)),
            "coverage": coverage(result, settings),
            "epochs": len(result.history.epochs),
            "best_epoch": np.nan if result.history.best is None else result.history.best + 1,
            "penalty_kept": result.history.penalty_kept,
            "seconds": sum(epoch.seconds for epoch in result.history.epochs),
            "mae_dropped": result.errors.error(1, result.dropped_series),
            f"val_{settings.metric}": result.val_error,
        }
        for result in results
    )
    return pd.DataFrame(rows).astype({"best_epoch": "Int64", "penalty_kept": "Int64"})


def curve(
    results: Sequence[Result], validation: Ends, test: Ends, settings: Settings
) -> pd.DataFrame:
    """A row per size, from one result each."""

    def row(result: Result) -> dict[str, Any]:
        errors, sums, dropped = result.errors, result.validation, result.dropped_series
        return {
            "kept": result.run.kept,
            "val_mae": result.val_mae,
            "mae": errors.error(),
            "mae_dropped": errors.error(1, dropped),
            "val_mae_dropped": sums.mae(dropped) if sums else np.nan,
            f"val_{settings.metric}": result.val_error,
            f"val_{settings.metric}_dropped": sums.error(dropped) if sums else np.nan,
            settings.metric: errors.error(settings.power),
            f"{settings.metric}_dropped": errors.error(settings.power, dropped),
            "val_value_kept": validation.value_kept(result.val_error),
            "value_kept": test.value_kept(errors.error(settings.power)),
            "validation_rise": validation.rise(result.val_error),
            "test_rise": test.rise(errors.error(settings.power)),
            "coverage": coverage(result, settings),
            "method": result.run.method,
            "seed": result.run.seed,
            "test_windows": "sample" if result.sampled else "all",
        }

    return pd.DataFrame(map(row, results))


def sensors(results: Sequence[Result], manifest: Manifest) -> pd.DataFrame:
    """A row per run and sensor."""
    ids = manifest.data.ids
    return _repeated(results, len(ids)).assign(
        sensor=list(ids) * len(results),
        selected=np.concatenate([result.mask for result in results]).astype(int),
        mae=np.concatenate([sensor_mae(result, manifest) for result in results]),
    )


def sensor_mae(result: Result, manifest: Manifest) -> NDArray[np.float64]:
    """[sensor] in the data's unit or, over several variables, in their floors."""
    scales = manifest.preparation.variable_scales
    absolute, observed = (each.sum(axis=1).reshape(-1, len(scales)) for each in result.errors[:2])
    with np.errstate(invalid="ignore"):
        return (absolute / scales).sum(axis=1) / observed.sum(axis=1)


def horizon(results: Sequence[Result], settings: Settings) -> pd.DataFrame:
    """A row per run and step ahead."""
    by_step = pd.concat([pd.DataFrame(_metrics(result.errors, axis=0)) for result in results])
    runs = _repeated(results, settings.outputs).assign(
        step=by_step.index + min(settings.horizon, 1)
    )
    return runs.join(by_step.reset_index(drop=True))


def epochs(results: Sequence[Result]) -> pd.DataFrame:
    """A row per run and epoch."""
    rows = [
        (*result.run, number, *epoch)
        for result in results
        for number, epoch in enumerate(result.history.epochs, start=1)
    ]
    return pd.DataFrame(rows, columns=[*Run._fields, "epoch", *Epoch._fields])


def by_period(result: Result, period: str, settings: Settings) -> pd.DataFrame:
    """By test `day`, `week` since training or `hour` of the day, counted from 0. The column `mae`
    holds the study's metric."""
    loss, observed = getattr(result.errors, f"by_{period}")
    error = (loss / np.where(observed > 0, observed, 1)) ** (1 / settings.power)
    return pd.DataFrame({"mae": error, "observed": observed}).rename_axis(period)[observed > 0]


def days(results: Sequence[Result], settings: Settings) -> pd.DataFrame:
    """A row per run and test day."""
    by_run = {result.run: by_period(result, "day", settings) for result in results}
    return pd.concat(by_run, names=Run._fields).reset_index()


def folds(manifest: Manifest) -> pd.DataFrame:
    """A row per block, with the ids of the `sensors` that were chosen without it."""
    table, ids = pd.DataFrame(manifest.folds).set_index("fold"), np.array(manifest.data.ids)
    return table.assign(sensors=[" ".join(ids[each]) for each in table["sensors"]])


def coverage(result: Result, settings: Settings) -> float:
    """The share of test readings within the run's intervals, where there was one to estimate."""
    among = ~np.isnan(result.intervals.margins[0, :, 0])
    among &= result.dropped_series | bool(settings.horizon)
    observed = result.errors.observed[among].sum()
    return result.errors.covered[among].sum() / observed if observed else np.nan


def _repeated(results: Sequence[Result], times: int) -> pd.DataFrame:
    runs = pd.DataFrame([result.run for result in results])
    return runs.loc[runs.index.repeat(times)].reset_index(drop=True)


def _metrics(errors: ErrorSums, axis: int | None) -> dict[str, NDArray[Any]]:
    (of_errors, of_counts), of_squares = errors.weights, loss_weights(errors.weights, 2)[0]
    factors = (of_errors, of_counts, of_squares, of_counts, of_counts)
    absolute, observed, squared, relative, nonzero = (
        (factor[:, None] * part).sum(axis=axis)
        for factor, part in zip(factors, errors, strict=False)
    )
    with np.errstate(invalid="ignore"):
        return {
            "mae": absolute / observed,
            "rmse": np.sqrt(squared / observed),
            "mape": 100 * relative / nonzero,
        }
