"""What each kept sensor does for a trained model, measured by taking it away."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from xai_prune.evaluation.scoring import Forecast, scoring_batch, spread_out
from xai_prune.schema.records import Explanation, Result
from xai_prune.training.backends import hardware
from xai_prune.training.learner import Learner
from xai_prune.training.pipeline import Windows
from xai_prune.training.windows import WindowDataset

SUBSTITUTES = 3
LINKS = 5
FEWEST_WINDOWS, MOST_WINDOWS = 8, 512
EXAMPLE_WINDOWS = 288


@torch.no_grad()
def explain(
    series: WindowDataset, result: Result, weights: dict[str, NDArray[np.float32]]
) -> Explanation:
    """On validation windows, about as many in all as the run has trained on."""
    learner, kept = Learner(result.run, series), np.flatnonzero(result.kept).tolist()
    forecast = learner.trained(weights, result.kept)
    trained_on = len(result.history.epochs) * series.epoch_steps * series.settings.batch_size
    wanted = np.clip(trained_on // (len(kept) * (1 + SUBSTITUTES)), FEWEST_WINDOWS, MOST_WINDOWS)
    starts = spread_out(series.split.validation, int(wanted))
    size = min(len(starts), scoring_batch(series, hardware.group_size(learner, torch.float32)))
    batches = [series.windows(batch[None]) for batch in series.batches(starts, size)]
    targets = sum((~each.future.isnan()).sum(dim=(0, 2, 3)).cpu().numpy() for each in batches)
    spread = series.tensor(series.fitted["spread"])

    def errors(absent: int | None = None, substitute: int = -1) -> NDArray[np.float32]:
        changed = (_without(each, absent, substitute, spread) for each in batches)
        sums = [(forecast(each) - each.future).abs().nansum(dim=(0, 2, 3)) for each in changed]
        return torch.stack(sums).sum(dim=0).cpu().numpy()

    intact, substitutes = errors(), _substitutes(series, result.kept)
    added = np.array([errors(sensor) - intact for sensor in kept])
    replaced = [
        [(errors(sensor, other) - intact).sum() if other >= 0 else np.nan for other in others]
        for sensor, others in zip(kept, substitutes, strict=True)
    ]
    harm = added / np.maximum(targets, 1)
    sources, receivers = np.nonzero((harm > 0) & (_is_top(harm, 0) | _is_top(harm, 1)))
    return Explanation(
        (added.sum(axis=1) / np.sum(targets)).astype(np.float32),
        np.stack([np.take(kept, sources), receivers], axis=1),
        harm[sources, receivers].astype(np.float32),
        substitutes,
        (np.array(replaced) / np.sum(targets)).astype(np.float32),
        *_example(forecast, series, result, size),
    )


def _without(windows: Windows, absent: int | None, substitute: int, spread: Tensor) -> Windows:
    """A sensor goes silent, or a substitute's residuals, brought to its scale, stand in."""
    if absent is None:
        return windows
    past, usual = windows.past.clone(), windows.expected[..., : windows.past.shape[-1]]
    residuals = (past[:, substitute] - usual[:, substitute]) * spread[absent] / spread[substitute]
    past[:, absent] = usual[:, absent] + residuals if substitute >= 0 else torch.nan
    return windows._replace(past=past)


def _substitutes(series: WindowDataset, kept: NDArray[np.bool_]) -> NDArray[np.int64]:
    """[kept, SUBSTITUTES]: the dropped sensors most like each kept one, and then -1."""
    likeness = series.unit_residuals[:, kept].T @ series.unit_residuals
    likeness[:, kept | ~series.constraints.eligible] = 0
    likeness = np.pad(likeness, [(0, 0), (0, SUBSTITUTES)])
    best = np.argsort(-likeness, axis=1)[:, :SUBSTITUTES]
    return np.where(np.take_along_axis(likeness, best, axis=1) > 0, best, -1)


def _is_top(harm: NDArray[np.floating], axis: int) -> NDArray[np.bool_]:
    place = max(0, harm.shape[axis] - 1 - LINKS)
    return harm >= np.partition(harm, place, axis).take([place], axis)


def _example(
    forecast: Forecast, series: WindowDataset, result: Result, batch_size: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
    """The first test windows of the kept and the dropped sensor with the median error."""
    counts = result.errors.observed.sum(axis=1)
    order = np.argsort(result.errors.absolute.sum(axis=1) / counts.clip(min=1))
    order = order[(counts > 0)[order] & series.constraints.usable[order]]
    sides = (order[result.kept[order]], order[~result.kept[order]])
    sensors = np.array([side[len(side) // 2] for side in sides if len(side)], np.int64)
    starts, traces = series.split.test[:EXAMPLE_WINDOWS], []
    for batch in series.batches(starts, batch_size):
        windows = series.windows(batch[None])
        lines = torch.cat([windows.future[..., -1], forecast(windows)[..., -1]])
        traces.append(lines.cpu().numpy()[:, sensors])
    ticks = series.data.ticks[starts]
    return sensors, ticks - ticks[0], np.concatenate(traces, axis=-1)[..., : len(starts)].copy()
