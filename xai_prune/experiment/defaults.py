"""The defaults that follow from the data. The paper preset has none."""

from typing import Any

import numpy as np
import pandas as pd

from xai_prune.data.dataset import Dataset
from xai_prune.preprocessing.screening import is_mostly_zero
from xai_prune.preprocessing.split import split_edges
from xai_prune.settings import Settings

HOUR = pd.Timedelta("1h")
LONGEST_HORIZON = 12
EPOCH_ROWS, EPOCH_STEPS = (1200, 3600), (100, 500)
"""A quick epoch grows with the training rows: many steps would overfit a short period."""
VALIDATION_CELLS = {"quick": 60_000, "full": 300_000}
"""Series times windows."""
VALIDATION_WINDOWS = (384, 2048)
WITHOUT_SHARED_MODEL: dict[str, dict[str, Any]] = {
    "quick": {"seeds": 3, "refit": True},
    "full": {"refit": True},
}
"""Every seed then costs a training, and a learned mask's model has seen other sensors."""


def from_data(data: Dataset, settings: Settings) -> dict[str, Any]:
    train = data.values[: split_edges(data, settings.split)[1]]
    windows = VALIDATION_CELLS[settings.preset] // train.shape[1]
    defaults: dict[str, Any] = {
        "horizon": min(HOUR // data.step, LONGEST_HORIZON) if data.step else LONGEST_HORIZON,
        # Where most readings are zero, always saying zero wins on the MAE.
        "metric": "rmse" if is_mostly_zero(train) else "mae",
        "validation_windows": int(np.clip(windows, *VALIDATION_WINDOWS)),
    }
    if settings.preset == "quick":
        defaults["epoch_steps"] = int(np.interp(len(train), EPOCH_ROWS, EPOCH_STEPS))
    return defaults
