"""Intervals from the errors on validation windows."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.results import COVERAGE, Intervals

CALIBRATION_WINDOWS = 2048
WIDTH_POINTS = 20_000
LEAST_WIDTH = 0.15
"""Of the mean width, so that no interval shrinks to a point."""


def calibrate(forecasts: Sequence[tuple[Values, Windows]], variables: int) -> Intervals:
    """The margins are quantiles, by series and step, of the residuals divided by their width."""
    estimates, targets, usual = (
        np.concatenate(parts, axis=1)
        for parts in zip(*[(each, of.targets, of.usual) for each, of in forecasts], strict=True)
    )
    residuals = targets - estimates
    widths = _widths(residuals, estimates, usual, variables)
    scaled = residuals / Intervals(widths[:0], widths).width(estimates, usual)
    ordered = np.ascontiguousarray(scaled.transpose(0, 2, 1))
    ordered.sort(axis=-1)  # NaN comes last
    last = np.count_nonzero(~np.isnan(ordered), axis=-1, keepdims=True).clip(min=1) - 1
    low = (last * (1 - COVERAGE) / 2).astype(int)
    margins = [np.take_along_axis(ordered, at, -1)[..., 0] for at in (low, last - low)]
    return Intervals(np.stack(margins), widths)


def _widths(residuals: Values, estimates: Values, usual: Values, variables: int) -> Values:
    """One rule for each variable, as a single sensor's few high readings would not fix its own."""
    series, points = len(residuals), residuals[0].size
    picked = np.random.default_rng(0).integers(
        points, size=min(points, 64 + WIDTH_POINTS // series)
    )
    errors, level, base = (
        each.reshape(series, -1)[:, picked] for each in (residuals, estimates, usual)
    )
    sizes = np.abs([errors, np.ones_like(errors), level, level - base])
    known = np.isfinite(sizes.sum(axis=0))
    means = np.where(known, sizes, 0).sum(axis=2) / known.sum(axis=1).clip(min=1)
    inverse = np.divide(1, means, out=np.zeros_like(means), where=means > 1e-30)
    sizes, widths = sizes * inverse[..., None], np.zeros((3, series), np.float32)
    for variable in range(variables):
        among = slice(variable, None, variables)
        observed = sizes[:, among][:, known[among] & (inverse[0, among, None] > 0)].astype(float)
        factors = nnls(observed[1:].T, observed[0])[0] if observed.size else np.zeros(3)
        widths[1:, among] = factors[1:, None] * inverse[2:, among]
        widths[0, among] = max(factors[0], LEAST_WIDTH)
    return widths
