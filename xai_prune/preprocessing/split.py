"""The split in time order, and the windows that each part holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError


@dataclass(frozen=True, eq=False)
class Split:
    """The first row of every window in the 60% for training, 20% for validation, 20% for test."""

    train_rows: int
    train: NDArray[np.int64]
    validation: NDArray[np.int64]
    test: NDArray[np.int64]

    @classmethod
    def from_dataset(cls, data: Dataset, window: int, horizon: int) -> "Split":
        """A window lies within one part, spans no gap in time, and has a reading to forecast."""
        rows, span = len(data.values), window + horizon
        edges = [0, rows - 2 * rows // 5, rows - rows // 5, rows]
        rows_read = np.concatenate([[0], np.cumsum(~np.isnan(data.values).all(axis=1))])
        parts = []
        for part, name in enumerate(["training", "validation", "test"]):
            first, stop = edges[part : part + 2]
            starts = np.arange(first, max(first, stop - span + 1))
            unbroken = data.ticks[starts + span - 1] - data.ticks[starts] == span - 1
            has_target = rows_read[starts + span] > rows_read[starts + window]
            parts.append(starts[unbroken & has_target])
            if not len(parts[-1]):
                raise InputError(
                    f"{data.name}: the {name} part (rows {first + 1} to {stop}) has no {span} "
                    "consecutive time steps with readings. Give more data, or a smaller "
                    "--window and --horizon."
                )
        return cls(edges[1], *parts)
