"""Pivoted QR on the leading singular vectors (Manohar et al., 2018), as in PySensors."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Selector

FIRST = 1e6


def score(sample: Sample, count: int) -> NDArray[np.float64]:
    """Minus the pivot order: the sensors from which the main patterns are best reconstructed."""
    residuals = sample.residuals.astype(np.float64)
    gram = (residuals.T * sample.repeats) @ residuals
    _, patterns = linalg.eigh(gram, subset_by_index=[len(gram) - count, len(gram) - 1])
    rules = sample.constraints
    # Pivots go by length, so the required sensors come first and the rest complement them.
    lengths = np.where(rules.required, FIRST, rules.eligible / np.sqrt(sample.prices))
    _, pivots = linalg.qr(patterns.T * lengths, mode="r", pivoting=True)
    return -np.argsort(pivots).astype(np.float64)


SELECTOR = Selector(
    "qr",
    "The sensors from which the network's main patterns are best reconstructed.",
    score,
    deterministic=True,
)
