"""A forecast for every sensor from a stored run and the latest readings of the kept ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.preprocessing.calendar import Calendar
from xai_prune.schema.records import Result
from xai_prune.settings import Settings
from xai_prune.training.pipeline import Pipeline, Windows


@torch.no_grad()
def predict(
    recent: Dataset,
    result: Result,
    weights: Mapping[str, NDArray[np.float32]],
    fitted: Mapping[str, NDArray[Any]],
    settings: Settings,
    dated: bool,
) -> pd.DataFrame:
    """A row per step ahead and sensor. `recent` has the study's sensors and step.

    Time steps that the last window lacks count as missing readings.
    """
    window, horizon, sensors = settings.window, settings.horizon, len(recent.ids)
    values = np.full((window + horizon, sensors), np.nan, np.float32)
    rows = recent.ticks - recent.ticks[-1] + window - 1
    values[rows[rows >= 0]] = recent.values[rows >= 0]
    times = None
    if recent.times is not None and recent.step is not None:
        clock = (recent.times[-1] + recent.step * np.arange(1 - window, horizon + 1)).copy()
        clock[rows[rows >= 0]] = recent.times[rows >= 0]  # the clock may have changed in between
        times = pd.DatetimeIndex(clock)
    # A study without dates has one place in its calendar, whatever the recent readings have.
    calendar = Calendar.from_dataset(replace(recent, values=values, times=times if dated else None))
    expected = fitted["profile"][calendar.cell] if settings.calendar else fitted["centre"]

    def as_window(by_row: NDArray[np.float32]) -> torch.Tensor:
        return torch.tensor(np.broadcast_to(by_row, values.shape).T)[None, :, None]

    past, future = as_window(values).split([window, horizon], dim=-1)
    features = torch.tensor(calendar.clock()[None, None, :window] * settings.calendar)
    windows = Windows(past, future, as_window(expected), features)
    pipeline = Pipeline(result.run, settings, fitted, torch.device("cpu"))
    forecast = pipeline.trained(weights, result.kept)(windows)[0, :, 0].numpy()
    low, high = forecast + result.margins
    table = pd.DataFrame(
        {
            "step": np.arange(1, horizon + 1).repeat(sensors),
            "sensor": list(recent.ids) * horizon,
            "kept": np.tile(result.kept.astype(int), horizon),
            **{"forecast": forecast.T.ravel(), "low": low.T.ravel(), "high": high.T.ravel()},
        }
    )
    if times is not None:
        table.insert(0, "time", times[window:].repeat(sensors))
    return table
