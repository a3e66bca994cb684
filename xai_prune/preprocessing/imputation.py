"""Gaps in the training rows, filled from the sensors that did report.

Left at zero, gaps would make the sensors look less alike than they are.
"""

import numpy as np
from numpy.typing import NDArray

ROUNDS = 8
RIDGE = 0.02
DAMPING = 0.7  # a row's gaps are all updated at once, and would overshoot together
KNEE = 1.4
"""In scales: beyond it, `squash` grows like a logarithm."""


def completed(scaled: NDArray[np.float32]) -> NDArray[np.float32]:
    """[row, series], with each NaN moved towards what the rest of its row predicts."""
    rows = np.flatnonzero(np.isnan(scaled[:, ~np.isnan(scaled).all(axis=0)]).any(axis=1))
    missing, values = np.isnan(scaled[rows]), np.nan_to_num(scaled)
    for _ in range(ROUNDS if len(rows) else 0):
        centred = values - values.mean(axis=0)
        precision = np.linalg.inv(covariance(centred) + RIDGE * np.eye(values.shape[1]))
        slopes = (precision / precision.diagonal()).astype(np.float32)
        values[rows] -= DAMPING * missing * (centred[rows] @ slopes)
    return values


def covariance(centred: NDArray[np.float32]) -> NDArray[np.float32]:
    return centred.T @ centred / len(centred)


def squash(scaled: NDArray[np.float32]) -> NDArray[np.float32]:
    """Least squares on this stands in for fitting the MAE."""
    return KNEE * np.arcsinh(scaled / KNEE)


def stretch(squashed: NDArray[np.float32]) -> NDArray[np.float32]:
    return KNEE * np.sinh(squashed.clip(-20, 20) / KNEE)
