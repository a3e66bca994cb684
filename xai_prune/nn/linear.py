"""The closed-form forecaster: ridge regression from the kept sensors. Needs no torch."""

import math

import numpy as np
from numpy.typing import NDArray

from xai_prune.nn import ridge
from xai_prune.nn.forecaster import Blueprint, Forecast, Forecaster, TrainedModel
from xai_prune.preprocessing.imputation import squash, stretch
from xai_prune.preprocessing.prepared import TRAIN, VALIDATION, PreparedData
from xai_prune.preprocessing.scaling import INPUT_BOUND
from xai_prune.preprocessing.windows import Values, Windows, WindowSource
from xai_prune.schema.runs import Arrays, Mask
from xai_prune.selection.problem import Problem
from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Scores, affordable_scores
from xai_prune.settings import Settings

MEMORIES = np.array([0.3, 2.0, 12.0])
"""In steps. A series' features are these three fading averages of its residual."""
MOST_WINDOWS = 8000
MOST_KNOTS = 3
FEW_GAPS = 0.001
PENALTIES = (0.001, 0.005, 0.02, 0.06, 0.2, 0.6)
TUNING_CELLS = 40_000
TUNING_SHARES = (0.05, 0.25, 0.75)
RANKING_PENALTY = 0.05


def ranking(problem: Problem, seed: int, count: int) -> Scores:
    """Forward selection on a seed's resample: one order for every size that the budget allows.

    Here gaps in the features stay gaps, so that a sensor which often fails is worth less.
    """
    prepared = problem.prepared

    def score(sample: Sample) -> Scores:
        starts, rows = problem.remember(
            (__name__, "rows"), lambda: _rows(problem, prepared.windows)
        )
        repeats = sample.repeats[starts] if sample.repeats[starts].any() else np.ones_like(starts)
        weights = prepared.fitted["scale"] * prepared.weights(TRAIN)[0] * prepared.screening.judged
        moments = [ridge.Moments.from_rows(*each, repeats) for each in rows]
        regions = prepared.fitted["regions"]
        return ridge.forward_ranking(moments, regions, weights, sample, RANKING_PENALTY)

    def remembered(sample: Sample, _: int) -> Scores:
        return problem.remember((__name__, seed, sample.cost_exponent), lambda: score(sample))

    return affordable_scores(remembered, problem.sample(seed), count)


def solve(problem: Problem) -> Arrays:
    return _tuned(problem)[0]


def validation_loss(problem: Problem) -> float:
    """Summed over a few sizes. It tells in seconds whether a preparation suits the data."""
    return _tuned(problem)[1]


def restore(blueprint: Blueprint, weights: Arrays, visible: Mask) -> Forecast:
    settings, regions, scale = (
        blueprint.settings,
        blueprint.fitted["regions"],
        blueprint.fitted["scale"],
    )
    sizes, penalties = np.log(weights["penalties"])
    penalty = np.exp(np.interp(np.log(max(visible.sum(), 1)), sizes, penalties))
    knots, parts = _knots(settings), []
    for number, members in enumerate(regions):
        members = members[members >= 0]
        moments = ridge.Moments(*(weights[name][number] for name in ridge.STORED))
        slots = np.flatnonzero(
            visible[members] & (moments.gram.diagonal()[:: len(MEMORIES)] > 0)[: len(members)]
        )
        parts.append(
            (members, members[slots], ridge.Regression(moments, slots, len(MEMORIES), penalty))
        )

    def forecast(windows: Windows) -> Values:
        at_knots = np.empty((len(scale), len(windows.starts), knots.shape[1]), np.float32)
        for members, sources, regression in parts:
            fitted = regression(_features(windows, sources, scale, settings))
            by_slot = fitted.reshape(len(fitted), -1, knots.shape[1]).transpose(1, 0, 2)
            at_knots[members] = by_slot[: len(members)]
        residuals = _stretch(at_knots, settings).clip(-INPUT_BOUND, INPUT_BOUND)
        residuals *= scale[:, None, None]
        by_step = residuals.reshape(-1, knots.shape[1]) @ knots.T
        return windows.usual + by_step.reshape(windows.targets.shape)

    return forecast


def _tuned(problem: Problem) -> tuple[Arrays, float]:
    return problem.remember((__name__, "tuned"), lambda: _tune(problem))


def _tune(problem: Problem) -> tuple[Arrays, float]:
    """The training moments, and for a few sizes the penalty that does best on validation rows."""
    prepared = problem.prepared
    starts, rows = _rows(problem, _without_gaps(problem))
    moments = [ridge.Moments.from_rows(*each, np.ones_like(starts)) for each in rows]
    weights = {name: np.array([getattr(each, name) for each in moments]) for name in ridge.STORED}
    windows = prepared.windows(
        prepared.sample(VALIDATION, max(128, TUNING_CELLS // prepared.series))
    )
    loss_weights = prepared.loss_weights(VALIDATION)[0]

    def loss(count: int, penalty: float) -> float:
        tried = weights | {"penalties": np.array([[1.0], [penalty]])}
        predictor = TrainedModel(FORECASTER, prepared.settings, tried).on(prepared.fitted)
        forecast = predictor(problem.constraints.top(ranking(problem, 0, count), count))
        errors = np.abs(forecast(windows) - windows.targets) ** prepared.settings.power
        return float(np.nansum(errors, axis=(1, 2)) @ loss_weights)

    counts = sorted({math.ceil(share * (problem.sensors - 1)) for share in TUNING_SHARES})
    losses = np.array([[loss(count, penalty) for penalty in PENALTIES] for count in counts])
    penalties = [np.multiply(counts, prepared.variables), np.take(PENALTIES, losses.argmin(axis=1))]
    return weights | {"penalties": np.array(penalties)}, float(losses.min(axis=1).sum())


def _without_gaps(problem: Problem) -> WindowSource:
    return problem.remember((__name__, "completed"), lambda: _completed(problem.prepared))


def _completed(prepared: PreparedData) -> WindowSource:
    train, settings = prepared.train_readings, prepared.settings
    gaps = np.isnan(train) & prepared.screening.judged
    if gaps.mean() < FEW_GAPS:
        return prepared.windows
    residuals, expected = np.zeros_like(train), prepared.expected[: len(train)]
    for members in prepared.fitted["regions"]:
        residuals[:, members[members >= 0]] = prepared.completed_residuals(members[members >= 0])
    filled = expected + _stretch(residuals, settings) * prepared.fitted["scale"]
    return WindowSource(np.where(gaps, filled, train), expected, train[:, :0], settings)


def _rows(
    problem: Problem, source: WindowSource
) -> tuple[NDArray[np.int64], list[tuple[Values, Values]]]:
    """Training windows, and each region's features from `source` and targets [window, slot x 3]."""
    prepared, complete = problem.prepared, _without_gaps(problem)
    settings, starts = prepared.settings, prepared.sample(TRAIN, MOST_WINDOWS)
    regions, scale = prepared.fitted["regions"], prepared.fitted["scale"]
    to_knots = np.linalg.pinv(_knots(settings)).T
    features, targets = (
        np.zeros((len(regions), len(starts), regions.shape[1] * width), np.float32)
        for width in (len(MEMORIES), to_knots.shape[1])
    )
    size = 1 + 50_000 // len(scale)
    for number, windows in enumerate(source.batches(starts, size)):
        rows = slice(number * size, (number + 1) * size)
        known = windows if source is complete else complete(windows.starts)
        scaled = (known.targets - known.usual) / scale[:, None, None]
        ahead = _squash(np.nan_to_num(scaled, copy=False), settings) @ to_knots
        for region, members in enumerate(regions):
            members = members[members >= 0]
            own = np.nan_to_num(_features(windows, members, scale, settings), copy=False)
            features[region, rows, : own.shape[1]] = own
            own = ahead[members].transpose(1, 0, 2).reshape(len(own), -1)
            targets[region, rows, : own.shape[1]] = own
    return starts, list(zip(features, targets, strict=True))


def _features(
    windows: Windows, sources: NDArray[np.int64], scale: Values, settings: Settings
) -> Values:
    """[batch, source x memory]; NaN where most of an average's readings are missing."""
    ages = np.arange(settings.window - 1, -1, -1)[:, None]
    fading = np.exp(-ages / MEMORIES).astype(np.float32)
    past = windows.past[sources] - windows.expected[sources, :, : settings.window]
    past = (past / scale[sources, None, None]).reshape(-1, settings.window)
    missing = np.isnan(past)
    past[missing] = 0
    presence = (~missing).astype(np.float32) @ fading
    presence[presence < fading.sum(axis=0) / 2] = np.nan
    averages = _squash(past, settings) @ fading / presence
    by_source = averages.reshape(len(sources), len(windows.starts), len(MEMORIES))
    return by_source.transpose(1, 0, 2).reshape(len(windows.starts), -1)


def _knots(settings: Settings) -> Values:
    """[step, knot]: the forecast is fitted at a few steps, and interpolated between them."""
    steps = np.log(np.arange(1, settings.outputs + 1))
    at = np.linspace(0, steps[-1], min(MOST_KNOTS, settings.outputs))
    return np.array([np.interp(steps, at, one) for one in np.eye(len(at))], np.float32).T


def _squash(scaled: Values, settings: Settings) -> Values:
    bounded = scaled.clip(-INPUT_BOUND, INPUT_BOUND)
    return squash(bounded) if settings.power == 1 else bounded


def _stretch(squashed: Values, settings: Settings) -> Values:
    return stretch(squashed) if settings.power == 1 else squashed


FORECASTER = Forecaster(
    "linear",
    "Ridge regression on fading averages of the kept sensors, solved in closed form.",
    contends="always",
    solve=solve,
    restore=restore,
)
