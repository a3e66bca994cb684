"""The split in time order, and the windows that each part holds."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError

PARTS = ("training", "validation", "test")


@dataclass(frozen=True, eq=False)
class Split:
    """The first row of every window for training, for validation and for testing."""

    edges: list[int]
    """The first row of each part, and the number of rows."""
    train: NDArray[np.int64]
    validation: NDArray[np.int64]
    test: NDArray[np.int64]

    @property
    def train_rows(self) -> int:
        return self.edges[1]

    @classmethod
    def from_edges(cls, data: Dataset, edges: list[int], span: int, outputs: int) -> "Split":
        """A window lies within one part, spans no gap in time, and has a reading as its target."""
        rows_read = np.concatenate([[0], np.cumsum(~np.isnan(data.values).all(axis=1))])
        parts = []
        for name, (first, stop) in zip(PARTS, pairwise(edges), strict=True):
            starts = np.arange(first, max(first, stop - span + 1))
            unbroken = data.ticks[starts + span - 1] - data.ticks[starts] == span - 1
            has_target = rows_read[starts + span] > rows_read[starts + span - outputs]
            parts.append(starts[unbroken & has_target])
            if not len(parts[-1]):
                raise InputError(
                    f"{data.name}: the {name} part (rows {first + 1} to {stop}) has no {span} "
                    "consecutive time steps with readings. Give more data, another --split, or a "
                    "smaller --window and --horizon."
                )
        return cls(edges, *parts)


def split_edges(data: Dataset, split: str) -> list[int]:
    """From three percentages, or the two dates at which validation and test begin."""
    parts, rows = [part.strip() for part in split.split(",")], len(data.values)
    try:
        inner = _by_dates(data, parts) if len(parts) == 2 else _by_shares(rows, parts)
    except (ValueError, TypeError, ZeroDivisionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"--split cannot be '{split}'. Give three percentages that add up to 100, such as "
            "70,10,20, or the dates at which validation and test begin: 2024-05-01,2024-06-01."
        ) from None
    return [0, *inner, rows]


def _by_shares(rows: int, parts: list[str]) -> list[int]:
    train, validation, test = shares = [Fraction(part) for part in parts]
    if min(shares) <= 0 or train + validation + test != 100:
        raise ValueError
    return [rows - math.floor(rows * later / 100) for later in (validation + test, test)]


def _by_dates(data: Dataset, parts: list[str]) -> list[int]:
    if not all("-" in part for part in parts):
        raise ValueError
    first, second = pd.to_datetime(parts, format="ISO8601")
    if data.times is None:
        raise InputError("--split by dates needs readings with times. Give --start and --step.")
    if not data.times[0] < first < second <= data.times[-1]:
        raise InputError(
            f"--split needs two dates in order, after {data.times[0]} and up to {data.times[-1]}."
        )
    return [int((data.times >= date).argmax()) for date in (first, second)]
