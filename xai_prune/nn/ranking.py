"""The masks of the shared training, in which one model learns to forecast from any set."""

import math

import numpy as np
import torch
from torch import Tensor

from xai_prune.nn import linear
from xai_prune.nn.masks import MaskState, Noise, Swap, Trial, highest
from xai_prune.selection import SELECTORS
from xai_prune.selection.problem import Problem
from xai_prune.selection.selector import Scores, log_ranks

NOISES = (0.1, 0.3, 0.6, 2.0)
"""From a method's own set, nearly, to one that is mostly chance."""
TWIN_NOISE = 0.3
LARGE_NETWORK = 1500
OVERSHOOT = 1.25
"""Sizes are drawn up to this many times the network, so that it is often seen whole."""


class Ranking(Swap):
    """Each window has a set of its own size, drawn near some method's order.

    Every method has an equal share, so that the model favours none. The learned method's windows
    come as twins, whose difference moves its ranking as in `Swap`.
    """

    def __init__(self, problem: Problem, batch_size: int, device: torch.device) -> None:
        sensors, orders = problem.sensors, _orders(problem)
        self.twins = 2 * max(1, round(batch_size / (len(SELECTORS) + 1) / 2))
        # At horizon 0, a window with every sensor has nothing left to estimate.
        self.most = sensors if problem.prepared.settings.horizon else sensors - 1
        self.reach = self.most * (OVERSHOOT if problem.prepared.settings.horizon else 1)
        self.orders = torch.tensor(np.array(orders), dtype=torch.float32).to(device)
        self.noises = torch.tensor(NOISES).to(device)
        slots = torch.arange(batch_size)
        self.is_twin = (slots < self.twins).to(device)
        self.source = torch.where(slots < self.twins, slots // 2 * 2, slots).to(device)
        self.evenly = ((slots + 0.5) / batch_size).to(device)

    @staticmethod
    def initial(problem: Problem, seed: int, count: int) -> Scores:
        """The linear model's order."""
        return log_ranks(linear.ranking(problem, seed, 1))

    def trial(self, raw: Tensor, state: MaskState, starts: Tensor, noise: Noise | None) -> Trial:
        scores = (raw.detach() + state.pinned)[..., None]
        if noise is None:
            return self._trial(starts, scores.expand(-1, -1, len(self.evenly)), self.evenly[None])
        size, order, spread = noise.by_window[..., self.source].unbind(1)
        others = self.orders[(order * len(self.orders)).long()].mT
        spread = torch.where(self.is_twin, TWIN_NOISE, self.noises[(spread * len(NOISES)).long()])
        jitter = state.shared(noise.mask).logit(eps=1e-6) * spread[:, None] / 2
        scores = torch.where(self.is_twin, scores, others) + jitter
        return self._trial(starts[:, self.source], scores, size)

    def loss(
        self,
        mean: Tensor,
        errors: Tensor,
        raw: Tensor,
        state: MaskState,
        trial: Trial,
        repeats: Tensor,
    ) -> Tensor:
        twins = slice(self.twins)
        pairs = trial._replace(visible=trial.visible[..., twins])
        return super().loss(mean, errors[..., twins], raw, state, pairs, repeats)

    def _trial(self, starts: Tensor, scores: Tensor, uniform: Tensor) -> Trial:
        """Sizes lie between evenly spread and log-uniform: small sets differ most."""
        sizes = (uniform * self.reach + (self.reach + 1) ** uniform - 1) / 2
        sizes = sizes.round().clamp(max=self.most).long()[:, None]
        visible = highest(scores, sizes.clamp(min=1)) & (sizes > 0)
        return Trial(starts, visible, torch.ones_like(scores[..., 0]))


def _orders(problem: Problem) -> list[Scores]:
    """Each selector's, on two resamples. In a large network, only what its runs need anyway."""
    choices = [
        (selector, seed, math.ceil(share * problem.sensors))
        for selector in SELECTORS.values()
        for seed, share in ((1, 1 / 8), (2, 1 / 2))
    ]
    if problem.sensors > LARGE_NETWORK:
        choices = [(selector, 0, 1) for selector in SELECTORS.values() if selector.nested]
    return [log_ranks(problem.scores(*each)) for each in choices]
