"""The closed-form forecaster: ridge regression from the kept sensors. Needs no torch."""

import math

import numpy as np
from numpy.typing import NDArray

from xai_prune.nn import ridge
from xai_prune.nn.forecaster import Blueprint, Forecast, Forecaster, TrainedModel
from xai_prune.nn.imputation import fill_gaps
from xai_prune.preprocessing.prepared import TRAIN, VALIDATION, PreparedData
from xai_prune.preprocessing.scaling import INPUT_BOUND
from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.runs import Arrays, Mask
from xai_prune.selection.problem import Problem
from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Scores, affordable_scores
from xai_prune.settings import Settings

MEMORIES = np.array([0.3, 2.0, 12.0])
"""In steps. A series' features are these three fading averages of its residual."""
MOST_WINDOWS = 8000
MOST_KNOTS = 3
PENALTIES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0)
TUNING_SHARES = (0.05, 0.25, 0.75)
RANKING_PENALTY = 0.1


def ranking(problem: Problem, seed: int, count: int) -> Scores:
    """Forward selection on a seed's resample: one order for every size that the budget allows."""
    prepared = problem.prepared

    def score(sample: Sample) -> Scores:
        weights = _unit(prepared.fitted, prepared.settings) * prepared.weights(TRAIN)[0]
        return ridge.forward_ranking(
            _moments(problem, seed),
            prepared.fitted["regions"],
            np.where(prepared.screening.judged, weights, 0),
            sample,
            RANKING_PENALTY,
        )

    def remembered(sample: Sample, _: int) -> Scores:
        return problem.remember((__name__, seed, sample.cost_exponent), lambda: score(sample))

    return affordable_scores(remembered, problem.sample(seed), count)


def solve(problem: Problem) -> Arrays:
    """The training moments, and for a few sizes the penalty that does best on validation rows."""
    prepared, moments = problem.prepared, _moments(problem, 0)
    weights = {name: np.array([getattr(each, name) for each in moments]) for name in ridge.STORED}
    windows = prepared.windows(prepared.sample(VALIDATION, 256))
    loss_weights = prepared.loss_weights(VALIDATION)[0]

    def loss(count: int, penalty: float) -> float:
        tried = weights | {"penalties": np.array([[1.0], [penalty]])}
        predictor = TrainedModel(FORECASTER, prepared.settings, tried).on(prepared.fitted)
        forecast = predictor(problem.constraints.top(ranking(problem, 0, count), count))
        errors = np.abs(forecast(windows) - windows.targets) ** prepared.settings.power
        return float(np.nansum(errors, axis=(1, 2)) @ loss_weights)

    counts = sorted({math.ceil(share * (problem.sensors - 1)) for share in TUNING_SHARES})
    best = [min(PENALTIES, key=lambda penalty: loss(count, penalty)) for count in counts]
    return weights | {"penalties": np.array([np.multiply(counts, prepared.variables), best])}


def restore(blueprint: Blueprint, weights: Arrays, visible: Mask) -> Forecast:
    settings, regions = blueprint.settings, blueprint.fitted["regions"]
    sizes, penalties = np.log(weights["penalties"])
    penalty = np.exp(np.interp(np.log(max(visible.sum(), 1)), sizes, penalties))
    unit, knots, parts = _unit(blueprint.fitted, settings), _knots(settings), []
    for number, members in enumerate(regions):
        members = members[members >= 0]
        moments = ridge.Moments(*(weights[name][number] for name in ridge.STORED))
        slots = np.flatnonzero(visible[members])
        fit = ridge.regress(moments, slots, len(MEMORIES), penalty)
        parts.append((members, members[slots], *fit))

    def forecast(windows: Windows) -> Values:
        at_knots = np.empty((len(unit), len(windows.starts), knots.shape[1]), np.float32)
        for members, sources, slopes, intercept in parts:
            fitted = _features(windows, sources, unit, settings) @ slopes + intercept
            by_slot = fitted.reshape(len(fitted), -1, knots.shape[1]).transpose(1, 0, 2)
            at_knots[members] = by_slot[: len(members)]
        residuals = _stretch(at_knots, settings).clip(-2 * INPUT_BOUND, 2 * INPUT_BOUND)
        residuals *= unit[:, None, None]
        by_step = residuals.reshape(-1, knots.shape[1]) @ knots.T
        return windows.usual + by_step.reshape(windows.targets.shape)

    return forecast


def _moments(problem: Problem, seed: int) -> list[ridge.Moments]:
    """By region. Those of seed 0 are the model, so they are kept."""

    def compute() -> list[ridge.Moments]:
        starts, rows = problem.remember((__name__, "rows"), lambda: _rows(problem.prepared))
        repeats = problem.repeats(seed)[starts]
        repeats = repeats if repeats.any() else repeats + 1
        return [ridge.Moments.from_rows(*each, repeats) for each in rows]

    return compute() if seed else problem.remember((__name__, "moments"), compute)


def _rows(prepared: PreparedData) -> tuple[NDArray[np.int64], list[tuple[Values, Values]]]:
    """Training windows, and each region's features and targets [window, slot x 3]."""
    settings, starts = prepared.settings, prepared.sample(TRAIN, MOST_WINDOWS)
    unit, to_knots = _unit(prepared.fitted, settings), np.linalg.pinv(_knots(settings)).T
    regions = prepared.fitted["regions"]
    features, targets = (
        np.zeros((len(regions), len(starts), regions.shape[1] * width), np.float32)
        for width in (len(MEMORIES), to_knots.shape[1])
    )
    size = 1 + 50_000 // len(unit)
    for number, windows in enumerate(prepared.windows.batches(starts, size)):
        rows = slice(number * size, (number + 1) * size)
        scaled = (windows.targets - windows.usual) / unit[:, None, None]
        ahead = _squash(np.nan_to_num(scaled, copy=False), settings) @ to_knots
        for region, members in enumerate(regions):
            members = members[members >= 0]
            own = _features(windows, members, unit, settings)
            features[region, rows, : own.shape[1]] = own
            own = ahead[members].transpose(1, 0, 2).reshape(len(own), -1)
            targets[region, rows, : own.shape[1]] = own
    missing = np.isnan(prepared.data.values)[starts + settings.span - 1]
    for ahead, members in zip(targets, regions, strict=True):
        fill_gaps(ahead.reshape(len(starts), len(members), -1), missing[:, members] | (members < 0))
    return starts, list(zip(features, targets, strict=True))


def _features(
    windows: Windows, sources: NDArray[np.int64], unit: Values, settings: Settings
) -> Values:
    """[batch, source x memory]. An average leans on the readings that are there."""
    ages = np.arange(settings.window - 1, -1, -1)[:, None]
    fading = np.exp(-ages / MEMORIES).astype(np.float32)
    past = windows.past[sources] - windows.expected[sources, :, : settings.window]
    past = (past / unit[sources, None, None]).reshape(-1, settings.window)
    missing = np.isnan(past)
    past[missing] = 0
    presence = (~missing).astype(np.float32) @ fading
    averages = _squash(past, settings) @ fading / np.maximum(presence, fading.sum(axis=0) / 2)
    by_source = averages.reshape(len(sources), len(windows.starts), len(MEMORIES))
    return by_source.transpose(1, 0, 2).reshape(len(windows.starts), -1)


def _unit(fitted: Arrays, settings: Settings) -> Values:
    """[series] the typical residual; the scale where the training rows gave none."""
    size = fitted["error_size"] if settings.calendar and settings.metric == "mae" else 0
    return np.fmax(size, fitted["scale"] / 2).astype(np.float32)


def _knots(settings: Settings) -> Values:
    """[step, knot]: the forecast is fitted at a few steps, and interpolated between them."""
    steps = np.log(np.arange(1, settings.outputs + 1))
    at = np.linspace(0, steps[-1], min(MOST_KNOTS, settings.outputs))
    return np.array([np.interp(steps, at, one) for one in np.eye(len(at))], np.float32).T


def _squash(scaled: Values, settings: Settings) -> Values:
    """Least squares on this stands in for fitting the MAE."""
    if settings.metric == "rmse":
        return scaled.clip(-2 * INPUT_BOUND, 2 * INPUT_BOUND)
    return 2 * np.arcsinh(scaled.clip(-2 * INPUT_BOUND, 2 * INPUT_BOUND) / 2)


def _stretch(squashed: Values, settings: Settings) -> Values:
    return squashed if settings.metric == "rmse" else 2 * np.sinh(squashed.clip(-20, 20) / 2)


FORECASTER = Forecaster(
    "linear",
    "Ridge regression on fading averages of the kept sensors, solved in closed form.",
    contends="always",
    solve=solve,
    restore=restore,
)
