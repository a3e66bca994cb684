"""What only a shared model can say of a set: Shapley values, and the paper's fidelity."""

import numpy as np
from numpy.typing import NDArray

from xai_prune.evaluation.scoring import window_losses
from xai_prune.nn.forecaster import Predictor
from xai_prune.preprocessing.prepared import TEST, PreparedData
from xai_prune.schema.runs import Mask

ORDER_CELLS = 3000
"""Series times windows on which one pair of orders is scored."""
FIDELITY_WINDOWS = 128


def order_windows(series: int) -> int:
    return max(8, ORDER_CELLS // series)


def shapley(
    prepared: PreparedData, predictor: Predictor, mask: Mask, saved: float, orders: int
) -> NDArray[np.float32]:
    """[(value, standard error), kept]: each sensor's share of the test error that all have `saved`.

    The sensors are added in random orders, each also in reverse, and each such pair has its own
    test windows, so the standard error covers both. What the sum then lacks of `saved` goes to
    the sensors in proportion to their variance, which is the least-squares correction.
    """
    kept, rng, power = np.flatnonzero(mask), np.random.default_rng(0), prepared.settings.power
    pairs, each = max(2, orders // 2), order_windows(prepared.series)
    starts = rng.permutation(prepared.sample(TEST, pairs * each))
    gains, counts = np.zeros((2, pairs, len(kept)))
    ends = np.zeros(2)
    for pair in range(pairs):
        own = starts[(pair * each + np.arange(min(each, len(starts)))) % len(starts)]
        batches, order = [prepared.windows(own)], rng.permutation(len(kept))
        for path in (order, order[::-1]):
            prefixes = (np.isin(np.arange(len(mask)), kept[path[:n]]) for n in range(len(kept) + 1))
            sums = [
                window_losses(predictor(some), batches, prepared, TEST).sum(1) for some in prefixes
            ]
            losses, count = np.array(sums).T
            gains[pair, path] -= np.diff(losses)
            counts[pair] += count[0]
            ends += losses[[0, -1]]
    gains /= counts.mean()
    # A difference of two RMSEs is that of their squares, divided by their sum.
    gains /= np.sqrt(ends / counts[:, 0].sum()).sum() if power == 2 else 1
    values, variances = gains.mean(axis=0), gains.var(axis=0, ddof=1) / pairs
    shares = variances / variances.sum() if variances.any() else 1 / len(kept)
    return np.array([values + shares * (saved - values.sum()), np.sqrt(variances)], np.float32)


def fidelity(prepared: PreparedData, predictor: Predictor, mask: Mask) -> NDArray[np.float32]:
    """Equations 1 and 2: how far the forecast from all sensors moves without the set, and with it
    alone."""
    windows, (of_errors, of_counts) = (
        prepared.windows(prepared.sample(TEST, FIDELITY_WINDOWS)),
        prepared.weights(TEST),
    )
    judged, whole = prepared.screening.judged, predictor(np.ones_like(mask))(windows)
    moves = [np.abs(predictor(some)(windows) - whole).mean(axis=(1, 2)) for some in (~mask, mask)]
    return (np.array(moves) @ (of_errors * judged) / (of_counts @ judged)).astype(np.float32)
