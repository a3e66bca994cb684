"""The two ways to learn a mask. Both end with its k highest raw values."""

from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from xai_prune.selection import affordable_scores, greedy
from xai_prune.selection.sample import Sample
from xai_prune.training.sampler import in_twins


class MaskState(NamedTuple):
    """Where the runs of a group stand."""

    kept: Tensor
    """[run, sensor]: every sensor while the mask is being learned, and k of them afterwards."""
    allowed: Tensor
    """[run, 1]: k."""
    pinned: Tensor
    """[sensor]: infinity if it must be kept, minus infinity if it cannot be, and else 0."""
    leader: Tensor | None = None
    """[sensor] whose raw value and noise it shares; None without groups."""

    def shared(self, values: Tensor) -> Tensor:
        """[run, sensor, ...] with every member of a group alike."""
        return values if self.leader is None else values[:, self.leader]

    @property
    def learning(self) -> Tensor:
        """[run, 1]"""
        return self.kept.sum(dim=1, keepdim=True) > self.allowed


class Trial(NamedTuple):
    """What one training step lets the model see."""

    starts: Tensor
    """[run, batch]"""
    visible: Tensor
    """[run, sensor, batch or 1], boolean."""
    mask: Tensor
    """[run, sensor], as in `Inputs`."""


class MaskLearning(Protocol):
    def initial(self, sample: Sample, count: int) -> NDArray[np.float64]:
        """Raw values [sensor]."""

    def trial(self, raw: Tensor, budget: MaskState, starts: Tensor, noise: Tensor | None) -> Trial:
        """`noise` [run, sensor, batch] is uniform in (0, 1) for training, None for validation."""

    def loss(
        self,
        mae: Tensor,
        errors: Tensor,
        raw: Tensor,
        budget: MaskState,
        trial: Trial,
        repeats: Tensor,
    ) -> Tensor:
        """[run], from the MAE [run] and its terms [run, sensor, batch].

        `repeats` [run, batch] is how often the run's resample holds each window.
        """


class Clamp:
    """The paper's Binary Clamp: kept where raw > 0, under a penalty on the count."""

    def initial(self, sample: Sample, count: int) -> NDArray[np.float64]:
        return np.ones(sample.readings.shape[1])

    def trial(self, raw: Tensor, budget: MaskState, starts: Tensor, noise: Tensor | None) -> Trial:
        # The step has no gradient of its own, so the gradient passes straight through.
        clamped = (raw + budget.pinned > 0).to(raw.dtype) + (raw - raw.detach())
        mask = torch.where(budget.learning, clamped, budget.kept)
        return Trial(starts, budget.kept[..., None], mask)

    def loss(
        self,
        mae: Tensor,
        errors: Tensor,
        raw: Tensor,
        budget: MaskState,
        trial: Trial,
        repeats: Tensor,
    ) -> Tensor:
        """Equations 12 and 13, in counts: rounding must leave no penalty at exactly k."""
        excess = torch.relu(trial.mask.sum(dim=1) - budget.allowed[:, 0])
        return mae * (1 + excess / raw.shape[1])


class Swap:
    """Forecasts each window from two sets of k sensors, and favours those of the better one.

    A set is the k highest raw values after adding noise. As the values move apart, the sets
    settle. Unlike a gradient through the step, this measures what a swap really changes.
    """

    def initial(self, sample: Sample, count: int) -> NDArray[np.float64]:
        """Greedy's log gains: close calls are then tried often, and clear ones seldom."""
        scores = affordable_scores(greedy.score, sample, count)
        return scores - np.sort(scores)[-count]

    def trial(self, raw: Tensor, budget: MaskState, starts: Tensor, noise: Tensor | None) -> Trial:
        scores = (raw.detach() + budget.pinned)[..., None]
        if noise is not None:
            scores = scores + budget.shared(noise).logit(eps=1e-6) / 2
            starts = torch.where(budget.learning, in_twins(starts), starts)
        last = (budget.allowed - 1)[..., None].expand(-1, 1, scores.shape[2])
        drawn = scores >= scores.sort(dim=1, descending=True).values.gather(1, last)
        drawn &= scores > -torch.inf
        visible = torch.where(budget.learning[..., None], drawn, budget.kept[..., None])
        return Trial(starts, visible, budget.kept.to(raw.dtype))

    def loss(
        self,
        mae: Tensor,
        errors: Tensor,
        raw: Tensor,
        budget: MaskState,
        trial: Trial,
        repeats: Tensor,
    ) -> Tensor:
        pairs = errors.shape[2] // 2 * 2
        first, second = slice(0, pairs, 2), slice(1, pairs, 2)
        swapped = trial.visible[..., first].to(raw.dtype) - trial.visible[..., second].to(raw.dtype)
        change, moved = (errors[..., first] - errors[..., second]).detach(), swapped.abs()
        # A swapped sensor answers for its own error and for those of all that stayed as they were.
        harm = swapped * (change + (change * (1 - moved)).sum(dim=1, keepdim=True))
        # Only k fit, so what counts is being worth more than the others that were swapped.
        going_rate = harm.sum(dim=1, keepdim=True) / moved.sum(dim=1, keepdim=True).clamp(min=1)
        push = ((harm - moved * going_rate) * repeats[:, None, first]).sum(dim=2)
        return mae + (push * (raw - raw.detach())).sum(dim=1)


MASKS: dict[str, MaskLearning] = {"clamp": Clamp(), "swap": Swap()}
