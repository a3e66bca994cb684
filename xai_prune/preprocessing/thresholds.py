"""The reading above which each series has an episode."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.wording import listed

HIGH_SHARE = 0.05


def episode_thresholds(
    data: Dataset, train: NDArray[np.float32], given: Sequence[str]
) -> NDArray[np.float32]:
    """[series] the user's threshold for its variable, or else that of its highest readings."""
    thresholds = high_readings(train)
    for each in given:
        name, _, text = each.rpartition("=")
        try:
            variable = data.variables.index(name) if name or data.variables else 0
            if not np.isfinite(value := float(text)) or (len(given) > 1 and not name):
                raise ValueError
        except ValueError:
            wanted = f"VARIABLE=VALUE, for any of {listed(data.variables)}"
            raise InputError(
                f"--threshold cannot be '{','.join(given)}'. "
                f"Give {wanted if data.variables else 'one number'}."
            ) from None
        thresholds[variable :: max(1, len(data.variables))] = value
    return thresholds


def high_readings(readings: NDArray[np.float32]) -> NDArray[np.float32]:
    """[series] what its highest 5% of readings exceed. Where fewer than 5% exceed the lowest, as
    with rain, it is half of the smallest rise above that."""
    ordered = np.sort(readings.T, axis=1)  # NaN comes last
    last = np.count_nonzero(~np.isnan(ordered), axis=1).clip(min=1) - 1
    high = ordered[np.arange(len(ordered)), (last * (1 - HIGH_SHARE)).astype(int)]
    next_lowest = ordered[np.arange(len(ordered)), (ordered > ordered[:, :1]).argmax(axis=1)]
    return np.where(high > ordered[:, 0], high, (high + next_lowest) / 2)
