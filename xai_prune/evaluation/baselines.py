"""The forecasts that need no training."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import DEGREES, Dataset
from xai_prune.data.quality import on_sphere
from xai_prune.evaluation.scoring import evaluate, validate
from xai_prune.nn.forecaster import Forecast, TrainedModel, batch_size
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.preprocessing.scaling import mean_size
from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.results import Result
from xai_prune.schema.runs import Mask, Run
from xai_prune.selection.problem import Problem

LATEST_SHARE = 0.05
CLEARLY_BETTER = 0.9
"""A level goes stale, so it must win on validation rows by a margin."""


def floor(run: Run, models: Sequence[TrainedModel], problem: Problem, device: str) -> Result:
    """The best on validation rows of a few calendars, and of `models` without any sensor."""
    prepared, nothing = problem.prepared, np.zeros(problem.sensors, dtype=bool)
    size = batch_size(prepared.series, prepared.settings)
    forecasts = [
        _profile(prepared),
        _smooth_cycle(prepared),
        *(each.on(prepared.fitted, device)(nothing) for each in models),
    ]
    errors = [validate(each, prepared, size).error() for each in forecasts]
    # Sensors that drift would otherwise seem to inform each other, merely by telling the time.
    forecasts.append(_at_latest_level(prepared))
    errors.append(validate(forecasts[-1], prepared, size).error() / CLEARLY_BETTER)
    return evaluate(forecasts[int(np.nanargmin(errors))], prepared, size, run, nothing)


def persistence(run: Run, problem: Problem, device: str) -> Result:
    """Each sensor's latest reading, or the profile for one that is silent."""
    prepared, profile = problem.prepared, _profile(problem.prepared)

    def forecast(windows: Windows) -> Values:
        latest = windows.past[..., -1].copy()
        for step in reversed(range(prepared.settings.window - 1)):
            np.copyto(latest, windows.past[..., step], where=np.isnan(latest))
        return np.where(np.isnan(latest[..., None]), profile(windows), latest[..., None])

    size = batch_size(prepared.series, prepared.settings)
    return evaluate(forecast, prepared, size, run, np.ones(problem.sensors, dtype=bool))


def interpolation_mae(prepared: PreparedData, mask: Mask) -> Values:
    """[series] the test MAE of the kept sensors' mean, weighted by inverse squared distance."""
    rows = prepared.split.test + prepared.settings.span - 1
    readings = prepared.data.values[rows].reshape(len(rows), prepared.sensors, -1)
    squares = _squared_distances(prepared.data, mask)
    nearest = np.min(squares, where=squares > 0, initial=np.inf)
    weights = np.nan_to_num(nearest / np.maximum(squares, nearest / 1e4)).astype(np.float32)
    errors = np.empty_like(readings)
    for variable, truth in enumerate(readings.transpose(2, 0, 1)):
        total = ~np.isnan(truth[:, mask]) @ weights
        estimates = np.nan_to_num(truth[:, mask]) @ weights / np.where(total > 0, total, np.nan)
        errors[..., variable] = estimates - truth
    return mean_size(errors.reshape(len(rows), -1)).astype(np.float32)


def _squared_distances(data: Dataset, mask: Mask) -> NDArray[np.float64]:
    """[kept, sensor] in any unit; NaN for a sensor without a position."""
    assert data.positions is not None
    points = on_sphere(data.positions) if data.crs == DEGREES else data.positions
    return sum(np.square(axis[mask, None] - axis) for axis in points.T) + np.zeros(1)


def _profile(prepared: PreparedData) -> Forecast:
    settings, table = prepared.settings, np.ascontiguousarray(prepared.profile.table.T)
    ahead, cell = np.arange(settings.span)[-settings.outputs :], prepared.calendar.cell
    return lambda windows: table.take(cell[windows.starts[:, None] + ahead], axis=1)


def _at_latest_level(prepared: PreparedData) -> Forecast:
    """The profile, moved to where each series stood at the end of the training rows."""
    stop, profile = prepared.split.train_rows, _profile(prepared)
    rows = slice(int((1 - LATEST_SHARE) * stop), stop)
    residuals = prepared.data.values[rows] - prepared.profile.table[prepared.calendar.cell[rows]]
    shift = np.ma.median(np.ma.masked_invalid(residuals), axis=0).filled(0).astype(np.float32)
    return lambda windows: profile(windows) + shift[:, None, None]


def _smooth_cycle(prepared: PreparedData) -> Forecast:
    """Two harmonics of the day or the year, which a short period fixes better than a profile."""
    settings, train = prepared.settings, prepared.train_readings
    angles = np.outer(2 * np.pi * prepared.calendar.slot / prepared.calendar.slots, [1, 2])
    waves = np.c_[np.ones(len(angles)), np.sin(angles), np.cos(angles)].astype(np.float32)
    filled = np.where(np.isnan(train), prepared.profile.expected[: len(train)], train)
    factors = (np.linalg.pinv(waves[: len(train)], rcond=1e-2) @ filled).T
    ahead = np.arange(settings.span)[-settings.outputs :]
    return lambda windows: np.tensordot(factors, waves[windows.starts[:, None] + ahead], (1, 2))
