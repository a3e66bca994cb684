"""Errors of a forecast, as sums that no batch size can change."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from xai_prune.evaluation.intervals import CALIBRATION_WINDOWS, calibrate
from xai_prune.nn.forecaster import Forecast, Predictor
from xai_prune.preprocessing.prepared import TEST, VALIDATION, PreparedData
from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.results import (
    EPISODES,
    WEEK_SECONDS,
    ErrorSums,
    Intervals,
    Result,
    Sums,
    ValidationSums,
)
from xai_prune.schema.runs import History, Mask, Run
from xai_prune.selection.problem import Problem

VALIDATION_BLOCKS = 16


def score_run(problem: Problem, predictor: Predictor, run: Run, mask: Mask) -> Result:
    """On every test window."""
    return evaluate(predictor(mask), problem.prepared, predictor.batch_size, run, mask)


def evaluate(
    forecast: Forecast,
    prepared: PreparedData,
    batch_size: int,
    run: Run,
    mask: Mask,
    test_starts: NDArray[np.int64] | None = None,
) -> Result:
    """By default, on every test window."""
    starts, kept = prepared.validation_starts, []
    calibrates = len(starts) <= CALIBRATION_WINDOWS

    def remembering(windows: Windows) -> Values:
        kept.append((forecast(windows), windows))
        return kept[-1][0]

    validation = validate(remembering if calibrates else forecast, prepared, batch_size)
    if not calibrates:
        for windows in prepared.batches(
            prepared.sample(VALIDATION, CALIBRATION_WINDOWS), batch_size
        ):
            remembering(windows)
    intervals = calibrate(kept, prepared.variables)
    starts = prepared.split.test if test_starts is None else test_starts
    errors = sum_errors(forecast, prepared, starts, batch_size, intervals)
    sampled = len(starts) < len(prepared.split.test)
    return Result(
        run, History(), mask, validation.mae(), validation, errors, intervals, "", sampled
    )


def validate(forecast: Forecast, prepared: PreparedData, batch_size: int) -> ValidationSums:
    starts, power = prepared.validation_starts, prepared.settings.power
    _, day = np.unique(prepared.calendar.block[starts], return_inverse=True)
    blocks = min(day.max() + 1, VALIDATION_BLOCKS)
    block = dict(zip(starts.tolist(), day * blocks // (day.max() + 1), strict=True))
    sums = np.zeros((3, prepared.series, blocks))
    for windows in prepared.batches(starts, batch_size):
        errors, observed = absolute_errors(forecast, windows)
        terms = np.stack([*map(over_steps, [errors**power, observed, errors])])
        sums += terms @ np.eye(blocks)[[block[each] for each in windows.starts.tolist()]]
    loss, observed = sums[:2].astype(np.float32)
    weights = prepared.weights(VALIDATION)
    return ValidationSums(loss, observed, sums[2].sum(axis=1), weights, np.array([power]))


def sum_errors(
    forecast: Forecast,
    prepared: PreparedData,
    starts: NDArray[np.int64],
    batch_size: int,
    intervals: Intervals,
) -> ErrorSums:
    settings, series, by_target = prepared.settings, prepared.series, []
    of_losses, of_counts = prepared.loss_weights(TEST).astype(np.float32)
    sums, episodes = np.zeros((8, series, settings.outputs)), np.zeros((len(EPISODES), series))
    for windows in prepared.batches(starts, batch_size):
        terms, counts = _terms(forecast(windows), windows, intervals, prepared.thresholds)
        sums += np.ones(len(windows.starts), np.float32) @ terms
        episodes += counts
        losses, observed = terms[0 if settings.power == 1 else 2], terms[1]
        by_target.append([np.tensordot(of_losses, losses, 1), np.tensordot(of_counts, observed, 1)])
    periods = _by_period(np.concatenate(by_target, axis=1), prepared, starts)
    signed, level = sums[6:].sum(axis=2)
    return ErrorSums(*sums[:6], *periods, prepared.weights(TEST), signed, level, episodes)  # type: ignore[call-arg]


def absolute_errors(forecast: Forecast, windows: Windows) -> tuple[Values, Values]:
    """[series, batch, step]: the errors, 0 where there is no target, and 1 where there is one."""
    missing, errors = np.isnan(windows.targets), np.abs(forecast(windows) - windows.targets)
    errors[missing] = 0
    return errors, (~missing).astype(np.float32)


def over_steps(values: Values) -> Values:
    """[series, batch]. A product is several times as fast as NumPy's sum over so short an axis."""
    steps = values.shape[-1]
    return (values.reshape(-1, steps) @ np.ones(steps, np.float32)).reshape(values.shape[:-1])


def window_losses(
    forecast: Forecast, batches: Iterable[Windows], prepared: PreparedData, part: int
) -> Sums:
    """[(weighted loss, weighted count), window]"""
    (of_losses, of_counts), totals = prepared.loss_weights(part), []
    for windows in batches:
        errors, observed = absolute_errors(forecast, windows)
        losses = over_steps(errors**prepared.settings.power)
        totals.append([of_losses @ losses, of_counts @ over_steps(observed)])
    return np.concatenate(totals, axis=1)


def _terms(
    estimates: Values, windows: Windows, intervals: Intervals, thresholds: Values
) -> tuple[Values, NDArray[np.int64]]:
    """[sum, series, batch, step] for the first six sums, `signed` and `level`; and `episodes`."""
    targets, terms = windows.targets, np.empty((8, *estimates.shape), np.float32)
    absolute, observed, squared, relative, nonzero, covered, signed, level = terms
    present, (low, high) = ~np.isnan(targets), intervals.offsets(estimates, windows.usual)
    residuals = targets - estimates
    covered[:], observed[:] = (low <= residuals) & (residuals <= high), present
    np.negative(residuals, out=signed)
    np.abs(targets, out=level)
    if not present.all():
        signed[~present] = level[~present] = 0
    np.square(np.abs(signed, out=absolute), out=squared)
    nonzero[:] = level > 0
    np.divide(absolute * nonzero, level + (1 - nonzero), out=relative)

    threshold = thresholds[:, None, None]
    episode, alarm = targets > threshold, (estimates > threshold) & present
    cautious = (np.add(estimates, high, out=high) > threshold) & present
    flags = np.array([episode, alarm, episode & alarm, cautious, episode & cautious])
    counts = flags.view(np.uint8).reshape(5, len(targets), -1).sum(axis=2, dtype=np.int32)
    episodes, alarms, hits, upper, upper_hits = counts
    return terms, np.array([hits, episodes - hits, alarms - hits, upper_hits, upper - upper_hits])


def _by_period(totals: Values, prepared: PreparedData, starts: NDArray[np.int64]) -> list[Sums]:
    """From [(loss, count), window, step] to those by day, by week since training and by hour."""
    settings, data, calendar = prepared.settings, prepared.data, prepared.calendar
    rows = starts[:, None] + np.arange(settings.span)[-settings.outputs :]
    first_row = prepared.split.test[0] + settings.span - settings.outputs
    seconds = data.step.total_seconds() if data.step else 0
    weeks = (data.ticks[rows] - data.ticks[prepared.split.train_rows]) * seconds // WEEK_SECONDS
    labels = (calendar.block[rows[:, :1]] - calendar.block[first_row], weeks, calendar.hour[rows])
    each_target = (np.broadcast_to(each, rows.shape).ravel().astype(int) for each in labels)
    return [
        np.array([np.bincount(each, total.ravel()) for total in totals]) for each in each_target
    ]
