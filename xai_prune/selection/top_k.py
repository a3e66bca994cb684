"""Exactly k sensors, for every method."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray


def kept_count(sensors: int, percent_pruned: float) -> int:
    """How many sensors remain, rounded down in exact arithmetic, and at least one.

    >>> kept_count(325, 95), kept_count(170, 90), kept_count(10, 99)
    (16, 17, 1)
    """
    return max(1, math.floor(sensors * (1 - Fraction(str(percent_pruned)) / 100)))


def highest(scores: ArrayLike, count: int, priority: ArrayLike) -> NDArray[np.bool_]:
    """A mask of the `count` best scores. A lower priority comes last, whatever its score.

    >>> highest([9, 1, 5], 1, priority=[0, 1, 1])
    array([False, False,  True])
    """
    order = np.lexsort((-np.asarray(scores), -np.asarray(priority, dtype=int)))
    return np.isin(np.arange(len(order)), order[:count])
