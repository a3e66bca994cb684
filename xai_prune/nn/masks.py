"""The two ways to learn one set's mask. Both end with its k highest raw values."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from xai_prune.selection import greedy
from xai_prune.selection.problem import Problem
from xai_prune.selection.selector import Scores


class Noise(NamedTuple):
    """Uniform numbers in [0, 1) for one training step."""

    mask: Tensor
    """[run, sensor, batch], like `outages`."""
    outages: Tensor
    by_window: Tensor
    """[run, 3, batch]"""


class MaskState(NamedTuple):
    """Where the runs of a stack stand."""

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


class MaskLearning(ABC):
    @staticmethod
    @abstractmethod
    def initial(problem: Problem, seed: int, count: int) -> Scores:
        """Raw values."""

    @abstractmethod
    def trial(self, raw: Tensor, state: MaskState, starts: Tensor, noise: Noise | None) -> Trial:
        """`noise` is None for validation."""

    @abstractmethod
    def loss(
        self,
        mean: Tensor,
        errors: Tensor,
        raw: Tensor,
        state: MaskState,
        trial: Trial,
        repeats: Tensor,
    ) -> Tensor:
        """[run], from the mean error [run] and its terms [run, sensor, batch].

        `repeats` [run, batch] is how often the run's resample holds each window.
        """


def binary_clamp(raw: Tensor, pinned: Tensor | float = 0) -> Tensor:
    """1 where raw > 0. The step has no gradient of its own, so the gradient passes through."""
    return (raw + pinned > 0).to(raw.dtype) + (raw - raw.detach())


def penalised(error: Tensor, mask: Tensor, allowed: Tensor | float) -> Tensor:
    """Equations 12 and 13, in counts: rounding must leave no penalty at exactly k."""
    return error * (1 + torch.relu(mask.sum(dim=-1) - allowed) / mask.shape[-1])


def highest(scores: Tensor, counts: Tensor) -> Tensor:
    """Among [run, sensor, batch], the `counts` [run, 1, batch] highest that are not banned."""
    lowest_kept = scores.sort(dim=1, descending=True).values.gather(1, counts - 1)
    return (scores >= lowest_kept) & (scores > -torch.inf)


def in_twins(values: Tensor) -> Tensor:
    """The first half of the last axis, each value twice in a row."""
    return values[..., torch.arange(values.shape[-1], device=values.device) // 2]


class Clamp(MaskLearning):
    """The paper's Binary Clamp: kept where raw > 0, under a penalty on the count."""

    @staticmethod
    def initial(problem: Problem, seed: int, count: int) -> Scores:
        return np.ones(problem.sensors)

    def trial(self, raw: Tensor, state: MaskState, starts: Tensor, noise: Noise | None) -> Trial:
        mask = torch.where(state.learning, binary_clamp(raw, state.pinned), state.kept)
        return Trial(starts, state.kept[..., None], mask)

    def loss(
        self,
        mean: Tensor,
        errors: Tensor,
        raw: Tensor,
        state: MaskState,
        trial: Trial,
        repeats: Tensor,
    ) -> Tensor:
        return penalised(mean, trial.mask, state.allowed[:, 0])


class Swap(MaskLearning):
    """Forecasts each window from two sets of k sensors, and favours those of the better one.

    A set is the k highest raw values after adding noise. As the values move apart, the sets
    settle. Unlike a gradient through the step, this measures what a swap really changes.
    """

    @staticmethod
    def initial(problem: Problem, seed: int, count: int) -> Scores:
        """Greedy's log gains: close calls are then tried often, and clear ones seldom."""
        scores = problem.scores(greedy.SELECTOR, seed, count)
        return scores - np.sort(scores)[-count]

    def trial(self, raw: Tensor, state: MaskState, starts: Tensor, noise: Noise | None) -> Trial:
        scores = (raw.detach() + state.pinned)[..., None]
        if noise is not None:
            scores = scores + state.shared(noise.mask).logit(eps=1e-6) / 2
            starts = torch.where(state.learning, in_twins(starts), starts)
        drawn = highest(scores, state.allowed[..., None].expand(-1, 1, scores.shape[2]))
        visible = torch.where(state.learning[..., None], drawn, state.kept[..., None])
        return Trial(starts, visible, state.kept.to(raw.dtype))

    def loss(
        self,
        mean: Tensor,
        errors: Tensor,
        raw: Tensor,
        state: MaskState,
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
        return mean + (push * (raw - raw.detach())).sum(dim=1)


MASKS: dict[str, MaskLearning] = {"clamp": Clamp(), "swap": Swap()}
