"""Estimates for every sensor from a stored run and new readings of the kept ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.nn.forecaster import Forecast, Predictor
from xai_prune.preprocessing.calendar import Calendar
from xai_prune.preprocessing.windows import Values, Windows, WindowSource
from xai_prune.schema.results import Result
from xai_prune.schema.study import Manifest

NORMAL_90 = 1.645
DRAWS = 8


@dataclass(frozen=True, eq=False)
class Estimator:
    """New readings must have the study's series and step. Absent steps count as missing."""

    manifest: Manifest
    result: Result
    predictor: Predictor

    @property
    def expected(self) -> NDArray[np.bool_]:
        """[series] whose readings the estimates count on."""
        return ~self.result.dropped_series & self._judged

    @property
    def _judged(self) -> NDArray[np.bool_]:
        fitted = self.predictor.fitted
        return ~np.isnan(fitted["error_size" if self.manifest.settings.robust else "scale"])

    def forecast(self, recent: Dataset) -> pd.DataFrame:
        """A row per step ahead and series, from the last window."""
        settings = self.manifest.settings
        source, rows, times = self._timeline(recent)
        bounds = self._bounds(source, rows[-1:] + 1 - settings.window)[:, :, 0].transpose(0, 2, 1)
        steps = np.arange(settings.horizon + 1)[-settings.outputs :]
        when = {} if times is None else {"time": times[rows[-1] + steps]}
        return self._table(when | {"step": steps}, "forecast", bounds)

    def fill(self, readings: Dataset) -> pd.DataFrame:
        """A row per row of `readings` and series. A forecaster estimates one step ahead."""
        settings = self.manifest.settings
        source, rows, times = self._timeline(readings)
        starts = rows - settings.span + settings.outputs
        bounds = self._bounds(source, starts)[..., 0].transpose(0, 2, 1)
        known = ~np.isnan(readings.values)
        bounds[:, known] = readings.values[known]
        return self._table(
            {"time": readings.ticks if times is None else times[rows]}, "estimate", bounds
        )

    def _bounds(self, source: WindowSource, starts: NDArray[np.int64]) -> Values:
        """[(estimate, low, high), series, window, step]"""
        forecast, parts = self.predictor(self.result.mask), []
        for windows in source.batches(starts, self.predictor.batch_size):
            estimates = forecast(windows)
            offsets = self.result.intervals.offsets(estimates, windows.usual)
            doubt = NORMAL_90 * self._doubt(forecast, windows)
            middle, half = offsets.mean(axis=0), np.hypot((offsets[1] - offsets[0]) / 2, doubt)
            parts.append([estimates, estimates + middle - half, estimates + middle + half])
        bounds, preparation = np.concatenate(parts, axis=2), self.manifest.preparation
        bounds[:, preparation.non_negative] = bounds[:, preparation.non_negative].clip(min=0)
        bounds[:, ~self._judged] = np.nan
        return bounds

    def _doubt(self, forecast: Forecast, windows: Windows) -> Values:
        """How far the estimates would move if the silent kept sensors gave usual, or unusual,
        readings. The calibrated intervals assume that they report."""
        fitted, doubt = self.predictor.fitted, np.zeros_like(windows.targets)
        silent = np.isnan(windows.past[..., -1]) & self.expected[:, None]
        if not len(some := np.flatnonzero(silent.any(axis=0))):
            return doubt
        past, targets, usual = (each[:, some] for each in windows[:3])
        subset = Windows(past, targets, usual, windows.clock[some], windows.starts[some])
        gaps, rng = np.isnan(past) & silent[:, some, None], np.random.default_rng(0)
        for _ in range(DRAWS):
            shift = (rng.choice([-1, 1], len(past)) * fitted["scale"]).astype("f4")[:, None, None]
            high, low = (
                forecast(
                    subset._replace(past=np.where(gaps, usual[..., : past.shape[-1]] + each, past))
                )
                for each in (shift, -shift)
            )
            doubt[:, some] += np.square((high - low) / 2) / DRAWS
        return np.sqrt(doubt)

    def _timeline(
        self, data: Dataset
    ) -> tuple[WindowSource, NDArray[np.int64], pd.DatetimeIndex | None]:
        """Consecutive steps, with a window's room before each stretch and a horizon's at the end;
        the rows that `data` fills; and every row's time."""
        settings, fitted = self.manifest.settings, self.predictor.fitted
        jumps = np.diff(data.ticks, prepend=data.ticks[0] - settings.window - 1)
        rows = np.cumsum(jumps.clip(max=settings.window + 1)) - 1
        values = np.full(
            (rows[-1] + 1 + settings.horizon, data.values.shape[1]), np.nan, np.float32
        )
        values[rows], times = data.values, None
        if data.times is not None and data.step is not None:
            every = np.arange(len(values))
            nearest = np.searchsorted(rows, every).clip(max=len(rows) - 1)
            times = data.times[nearest] + pd.to_timedelta(data.step * (every - rows[nearest]))
        # A study without dates has one place in its calendar, whatever the new readings have.
        dated = times if self.manifest.data.start else None
        calendar = Calendar.from_times(len(values), dated, data.step, settings.holidays)
        calendar = replace(calendar, kinds=fitted["day_kinds"])
        expected = fitted["profile"][calendar.cell] if settings.calendar else fitted["mean"]
        expected = np.broadcast_to(expected, values.shape)
        return WindowSource(values, expected, calendar.clock(), settings), rows, times

    def _table(self, when: dict[str, Any], name: str, bounds: Values) -> pd.DataFrame:
        """`when` has columns by moment, and `bounds` is [3, moment, series]."""
        data, (_, moments, series) = self.manifest.data, bounds.shape
        sensors = np.array(data.ids, dtype=object).repeat(series // len(data.ids))
        columns = {title: each.repeat(series) for title, each in when.items()}
        columns["sensor"] = np.tile(sensors, moments)
        if data.variables:
            columns["variable"] = data.variables * len(data.ids) * moments
        columns["kept"] = np.tile(~self.result.dropped_series, moments).astype(int)
        table = pd.DataFrame(
            columns | dict(zip([name, "low", "high"], bounds.reshape(3, -1), strict=True))
        )
        # A variable that a sensor never measured is no estimate of anything.
        return table.dropna(subset=name, ignore_index=True) if data.variables else table
