"""Forward selection under the constraints."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from xai_prune.selection.constraints import Constraints
from xai_prune.selection.selector import Scores

TINY, LOWEST, HIGHEST = 1e-30, -200.0, 200.0


def forward_selection(
    worth: Callable[[], NDArray[np.float64]],
    add: Callable[[int], None],
    candidates: NDArray[np.bool_],
    rules: Constraints,
    steps: int,
) -> Scores:
    """The logarithm of each sensor's `worth` when added, made to fall in the order of adding."""
    scores, latest = np.full(len(candidates), LOWEST), HIGHEST
    waiting, owed = candidates & rules.eligible, rules.required.copy()
    for _ in range(min(steps, waiting.sum())):
        # Required sensors, and the rest of a group that has begun, come before any choice.
        forced = (waiting & owed).any()
        offers = np.where(waiting & owed if forced else waiting, worth(), -np.inf)
        best = int(offers.argmax())
        if not forced:
            latest = min(np.log(max(offers[best], TINY)), latest - 1e-3)
        scores[best], waiting[best] = latest, False
        owed |= rules.leader == rules.leader[best]
        add(best)
    return scores
