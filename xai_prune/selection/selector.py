"""What a way to choose sensors is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xai_prune.errors import InputError
from xai_prune.selection.sample import Sample

Scores = NDArray[np.float64]
"""[sensor]. The highest are kept."""
ScoreFunction = Callable[[Sample, int], Scores]

COST_EXPONENTS = (0, 0.5, 1, 2)


@dataclass(frozen=True)
class Selector:
    name: str
    description: str
    """One sentence for the report, without the name."""
    score: ScoreFunction
    """From a sample and the number to keep. It need not mind the constraints."""
    nested: bool = False
    """Whether its order is the same for any number, so that one call serves every size."""
    deterministic: bool = False
    """Whether it varies only with the resample of days."""
    stops_early: bool = False
    """Whether a nested one ranks little more than the number, to save time in a large network."""

    @classmethod
    def from_function(cls, name: str, function: Callable[..., Any]) -> "Selector":
        """For a user's `function(readings, k, rng)`."""

        def score(sample: Sample, count: int) -> Scores:
            rng, sensors = np.random.default_rng([sample.seed, 4]), sample.readings.shape[1]
            scores = np.asarray(function(sample.resampled(), count, rng), dtype=float)
            if scores.shape != (sensors,):
                raise InputError(
                    f"The method '{name}' returned an array of shape {scores.shape}. It must "
                    f"return one score for each of the {sensors} sensors, the highest for the best."
                )
            if np.isnan(scores[sample.constraints.usable]).any():
                raise InputError(
                    f"The method '{name}' returned NaN. The readings hold NaN where one is "
                    "missing, so use functions such as np.nanstd."
                )
            # Ranks, as the integer program adds scores up and theirs may be of any size.
            return -np.argsort(np.argsort(-scores, kind="stable")).astype(float)

        text = getattr(function, "func", function).__doc__ or ""  # a partial's is not its own
        return cls(name, text.strip().partition("\n")[0] or "Your own method.", score)


def affordable_scores(score: ScoreFunction, sample: Sample, count: int) -> Scores:
    """A selector's scores, with cheap sensors favoured no more than the budget demands."""
    for exponent in COST_EXPONENTS:
        scores = score(replace(sample, cost_exponent=exponent), count)
        if sample.constraints.affords(sample.constraints.top(scores, count)):
            break
    return scores


def log_ranks(scores: Scores) -> Scores:
    """Scores on which a given noise changes a like share of a set, whatever its size.

    >>> np.exp(-log_ranks(np.array([5.0, 9.0, 7.0]))).round()
    array([3., 1., 2.])
    """
    return -np.log1p(np.argsort(np.argsort(-scores, kind="stable")))
