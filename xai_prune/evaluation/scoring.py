"""Errors of a forecast, as sums that no batch size can change."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from xai_prune.schema.records import COVERAGE, ErrorSums
from xai_prune.training.pipeline import Windows
from xai_prune.training.windows import WindowDataset

Forecast = Callable[[Windows], Tensor]
"""From one run's windows to [1, sensor, batch, horizon] in original units."""

CALIBRATION_WINDOWS = 1000


@torch.no_grad()
def score(
    forecast: Forecast,
    series: WindowDataset,
    starts: NDArray[np.int64],
    batch_size: int,
    margins: NDArray[np.float32] | None = None,
) -> ErrorSums:
    settings, by_window = series.settings, []
    shape = (6, series.sensors, settings.horizon)
    sums = torch.zeros(shape, dtype=torch.float64, device=series.device)
    low, high = series.tensor(np.full((2, 1, 1), np.nan) if margins is None else margins)[
        :, :, None
    ]
    for batch in series.batches(starts, batch_size):
        windows = series.windows(batch[None])
        targets, residuals = windows.future, windows.future - forecast(windows)
        observed, covered = ~targets.isnan(), (low <= residuals) & (residuals <= high)
        nonzero = observed & (targets != 0)
        errors = torch.where(observed, residuals, 0).abs()
        relative = torch.where(nonzero, errors / targets.abs(), 0)
        terms = torch.cat([errors, observed, errors.square(), relative, nonzero, covered]).double()
        sums += terms.sum(dim=2)
        by_window.append(terms[:2].sum(dim=1))
    totals = torch.cat(by_window, dim=1)[:, : len(starts)].cpu().numpy()
    rows = starts[:, None] + settings.window + np.arange(settings.horizon)
    _, day = np.unique(series.calendar.block[rows[:, :1]], return_inverse=True)

    def by(labels: NDArray[np.int64]) -> NDArray[np.float64]:
        each_target = np.broadcast_to(labels, rows.shape).ravel()
        return np.array([np.bincount(each_target, total.ravel()) for total in totals])

    periods = (day.reshape(-1, 1), series.weeks_since_training[rows], series.calendar.hour[rows])
    absolute, observed_sum, squared, relative_sum, nonzero_sum, covered_sum = sums.cpu().numpy()
    return ErrorSums(
        absolute, observed_sum, squared, relative_sum, nonzero_sum, covered_sum, *map(by, periods)
    )


@torch.no_grad()
def calibrate(forecast: Forecast, series: WindowDataset, batch_size: int) -> NDArray[np.float32]:
    """[(low, high), sensor, horizon]: what to add to a forecast for its interval.

    These are quantiles of the residuals on validation windows; NaN for a sensor that has none.
    """
    starts = spread_out(series.split.validation, CALIBRATION_WINDOWS)
    batches = (series.windows(batch[None]) for batch in series.batches(starts, batch_size))
    residuals = torch.cat([(each.future - forecast(each))[0].mT for each in batches], dim=-1)
    ordered = np.sort(residuals.cpu().numpy(), axis=-1)  # NaN comes last
    last = (~np.isnan(ordered)).sum(axis=-1, keepdims=True).clip(min=1) - 1
    low = (last * (1 - COVERAGE) / 2).astype(int)
    return np.stack([np.take_along_axis(ordered, at, -1)[..., 0] for at in (low, last - low)])


def spread_out(starts: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """Some windows from all over a period. A fixed stride could hit one time of day only."""
    size = min(most, len(starts))
    edges = np.arange(size + 1) * len(starts) // size
    return starts[np.random.default_rng(0).integers(edges[:-1], edges[1:])]


def scoring_batch(series: WindowDataset, places: int) -> int:
    """In fp32, this takes no more memory than a training group of that many places."""
    return series.settings.batch_size * math.ceil(places / 3)
