"""The baseline that knows nothing."""

import numpy as np
from numpy.typing import NDArray

from xai_prune.schema.runs import RANDOM
from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Selector


def score(sample: Sample, count: int) -> NDArray[np.float64]:
    """Every set of sensors is equally likely to come first."""
    return np.random.default_rng([sample.seed, 2]).random(len(sample.readings.T))


SELECTOR = Selector(RANDOM, "Any sensors, by chance.", score, nested=True)
