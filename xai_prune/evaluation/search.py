"""Swaps that a shared model judges."""

import numpy as np

from xai_prune.evaluation.scoring import validate, window_losses
from xai_prune.nn.forecaster import Predictor
from xai_prune.preprocessing.prepared import TRAIN
from xai_prune.preprocessing.windows import Windows
from xai_prune.schema.results import Sums
from xai_prune.schema.runs import Mask
from xai_prune.selection.problem import Problem
from xai_prune.selection.selector import Scores

ROUNDS = 2
CANDIDATES = 8
"""On each side of the ranking's cut."""
TRIES = 3
SCREENING_CELLS = 16_000
CONFIRMING_TIMES = 4
EVALUATIONS = ROUNDS * (2 * CANDIDATES + 1 + CONFIRMING_TIMES * (TRIES + 1))
"""At most, each on `screening_windows`."""


def screening_windows(series: int) -> int:
    return max(16, SCREENING_CELLS // series)


def refine(problem: Problem, predictor: Predictor, mask: Mask, scores: Scores) -> Mask:
    """Screens sensors near the cut on few training windows, and confirms swaps on more.

    The outcome replaces `mask` only if it is also better on validation rows.
    """
    prepared, rules, rng = problem.prepared, problem.constraints, np.random.default_rng(0)
    alone = np.bincount(rules.leader, minlength=len(mask))[rules.leader] == 1
    order = np.argsort(scores, kind="stable")
    order, few = (
        order[(alone & ~rules.fixed)[order]],
        screening_windows(prepared.series),
    )

    def draw(count: int) -> list[Windows]:
        starts = rng.permutation(prepared.split.train)[:count]
        return list(prepared.windows.batches(starts, predictor.batch_size))

    def losses(kept: Mask, batches: list[Windows]) -> Sums:
        return window_losses(predictor(kept), batches, prepared, TRAIN)[0]

    def flipped(kept: Mask, *sensors: int) -> Mask:
        return kept ^ np.isin(np.arange(len(kept)), sensors)

    best = mask
    for _ in range(ROUNDS):
        sides = order[best[order]][:CANDIDATES], order[~best[order]][-CANDIDATES:]
        screen, confirm = draw(few), draw(CONFIRMING_TIMES * few)
        drops, adds = (
            sorted(side, key=lambda sensor: losses(flipped(best, sensor), screen).sum())[:TRIES]
            for side in sides
        )
        current = losses(best, confirm)
        for swap in zip(drops, adds, strict=False):
            if rules.affords(tried := flipped(best, *swap)):
                change = losses(tried, confirm) - current
                if change.mean() < -change.std() / np.sqrt(len(change)):
                    best, current = tried, current + change
    if best is mask:
        return mask
    return min(
        mask,
        best,
        key=lambda kept: validate(predictor(kept), prepared, predictor.batch_size).error(),
    )
