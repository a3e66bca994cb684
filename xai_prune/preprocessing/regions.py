"""Regions of sensors that move alike, so that a large network costs no more per sensor."""

import math

import numpy as np
from numpy.typing import NDArray

MOST_SERIES = 512
SAMPLED_ROWS = 2000
POWER_STEPS = 20


def regions(residuals: NDArray[np.float32], variables: int = 1) -> NDArray[np.int64]:
    """[region, slot]: whole sensors' series, in regions of equal size. The last is filled with -1.

    `residuals` [row, series] has columns of unit length. The network is halved again and again
    along the pattern in which its sensors differ most.
    """
    sensors = residuals.shape[1] // variables
    count = math.ceil(sensors / max(1, MOST_SERIES // variables))
    size, traces = math.ceil(sensors / count), residuals[:: 1 + len(residuals) // SAMPLED_ROWS]
    traces = traces.reshape(len(traces), sensors, variables).mean(axis=2)

    def ordered(members: NDArray[np.int64]) -> NDArray[np.int64]:
        if len(members) <= size:
            return members
        centred = traces[:, members] - traces[:, members].mean(axis=1, keepdims=True)
        side = np.random.default_rng(0).standard_normal(len(members), dtype=np.float32)
        for _ in range(POWER_STEPS):
            side = centred.T @ (centred @ side)
            side /= np.linalg.norm(side) or 1
        half = math.ceil(len(members) / size) // 2 * size
        return np.concatenate([*map(ordered, np.split(members[np.argsort(side)], [half]))])

    series = (ordered(np.arange(sensors))[:, None] * variables + np.arange(variables)).ravel()
    padding = (0, (count * size - sensors) * variables)
    return np.pad(series, padding, constant_values=-1).reshape(count, -1)
