"""Format 1, as today's format would have stored it. Its files are read, and never rewritten."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.preprocessing.calendar import USUAL_KINDS
from xai_prune.preprocessing.screening import WILD_RANGES
from xai_prune.schema.results import EPISODES
from xai_prune.schema.runs import Arrays


def manifest(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Its settings lack only options whose defaults, the paper's, are how it trained."""
    data = stored["data"]
    rows, sensors, low, high = (
        data["rows"],
        len(data["ids"]),
        *map(data["quality"].get, ("min", "max")),
    )
    reach = WILD_RANGES * (high - low)
    preparation = {
        "edges": [0, rows - 2 * rows // 5, rows - rows // 5, rows],
        "non_negative": [low >= 0] * sensors,
        "limits": [[low - reach] * sensors, [high + reach] * sensors],
    }
    timed = folder / "tables" / "cost.csv"
    costs = pd.read_csv(timed).to_dict("records") if timed.is_file() else []
    return stored | {"preparation": preparation, "labels": {}, "contenders": {}, "costs": costs}


def inputs(arrays: Arrays) -> Arrays:
    if "centre" not in arrays:
        return arrays
    arrays = arrays | {"day_kinds": USUAL_KINDS}
    arrays["mean"], arrays["scale"] = arrays.pop("centre"), arrays.pop("spread")
    if "profile" in arrays:  # a holiday is a Sunday
        arrays["profile"] = np.vstack([arrays["profile"], np.split(arrays["profile"], 7)[-1]])
    return arrays


def scores(arrays: Arrays) -> Arrays:
    """Every sensor weighs 1, intervals have one width, and what was not summed is NaN."""
    sensors, steps = arrays["absolute"].shape
    unknown = np.full(sensors, np.nan)
    margins = arrays["margins"] if arrays["margins"].size else np.full((2, sensors, steps), np.nan)
    return arrays | {
        "weights": np.ones((2, sensors)),
        "signed": unknown,
        "level": unknown,
        "episodes": np.tile(unknown, (len(EPISODES), 1)),
        "margins": margins.astype(np.float32),
        "widths": np.eye(3, 1, dtype=np.float32).repeat(sensors, axis=1),
    }
