"""The forecasts that need no training."""

import numpy as np
import torch
from torch import Tensor

from xai_prune.evaluation.scoring import score
from xai_prune.preprocessing.profile import floor_table
from xai_prune.schema.records import CALENDAR, PERSISTENCE, PROFILE, History, Result, Run
from xai_prune.training.pipeline import Windows
from xai_prune.training.windows import WindowDataset

BATCH_READINGS = 50_000


def baseline_result(run: Run, series: WindowDataset) -> Result:
    """The floor, the models' finer profile, or persistence (the floor for a silent sensor)."""
    calendar, window = series.calendar, series.settings.window
    usual = series.spans(floor_table(calendar, series.train_readings)[calendar.cell], 0)

    def floor(windows: Windows) -> Tensor:
        return usual[:, windows.starts].transpose(0, 1)[..., window:]

    def persistence(windows: Windows) -> Tensor:
        past = windows.past
        steps = torch.arange(window, device=past.device)
        latest = past.gather(-1, (steps * ~past.isnan()).argmax(dim=-1, keepdim=True))
        return torch.where(latest.isnan(), floor(windows), latest)

    def profile(windows: Windows) -> Tensor:
        return windows.expected[..., window:]

    forecast = {CALENDAR: floor, PROFILE: profile, PERSISTENCE: persistence}[run.method]
    validation, test = (
        score(forecast, series, starts, 1 + BATCH_READINGS // series.sensors)
        for starts in (series.split.validation, series.split.test)
    )
    kept, no_margins = np.full(series.sensors, run.kept > 0), np.empty(0, np.float32)
    return Result(run, History(), kept, validation.mae, test, no_margins, trained_on="")
