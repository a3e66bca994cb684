"""Ways to choose sensors before training. Each is a module with one `Selector`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from xai_prune.selection import correlation, greedy, qr, random
from xai_prune.selection.sample import Sample

Selector = Callable[[Sample, int], NDArray[np.float64]]
"""From a sample and the number to keep, to a score per sensor. The highest scores are kept."""

SELECTORS: dict[str, Selector] = {
    "random": random.score,
    "correlation": correlation.score,
    "greedy": greedy.score,
    "qr": qr.score,
}
COST_EXPONENTS = (0, 0.5, 1, 2)


def affordable_scores(selector: Selector, sample: Sample, count: int) -> NDArray[np.float64]:
    """A selector's scores, with cheap sensors favoured no more than the budget demands."""
    for cost_exponent in COST_EXPONENTS:
        scores = selector(replace(sample, cost_exponent=cost_exponent), count)
        if sample.constraints.affords(sample.constraints.top(scores, count)):
            break
    return scores
