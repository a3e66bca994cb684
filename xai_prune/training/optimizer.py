"""RAdam (Liu et al., 2020) for stacked runs, each with its own step count, schedule and clipping.

`torch.optim.RAdam` keeps one step count per tensor, so a run could not join a stack midway.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
RHO_LIMIT = 2 / (1 - BETA2) - 1


@dataclass
class RAdam:
    """Reads nothing back from the device, so a step can be replayed as a CUDA graph."""

    momentum: Tensor
    """[run, weight], like `variance`."""
    variance: Tensor
    steps: Tensor
    """[run, 1] in float64, as the rectification subtracts nearly equal numbers."""
    rates: Tensor
    """[weight]"""
    weight_decay: Tensor
    """[weight]"""
    clip: float
    cosine_steps: int | None

    @torch.no_grad()
    def step(self, weights: Tensor, gradient: Tensor) -> None:
        if self.clip:
            norm = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
            gradient = gradient * (self.clip / (norm + 1e-6)).clamp(max=1)
        self.momentum.lerp_(gradient, 1 - BETA1)
        self.variance.mul_(BETA2).addcmul_(gradient, gradient, value=1 - BETA2)

        decay = (
            (1 + (self.steps * (math.pi / self.cosine_steps)).cos()) / 2 if self.cosine_steps else 1
        )
        self.steps += 1
        forgotten = (self.steps * math.log(BETA2)).exp()
        rho = RHO_LIMIT - 2 * self.steps * forgotten / (1 - forgotten)
        rectifier = (rho - 4) * (rho - 2) * RHO_LIMIT / ((RHO_LIMIT - 4) * (RHO_LIMIT - 2) * rho)
        adaptive = rho > 5  # before that, the variance is too uncertain to divide by
        size = torch.where(adaptive, (rectifier * (1 - forgotten)).sqrt(), 1)
        size = size * decay / (1 - (self.steps * math.log(BETA1)).exp())

        # sqrt(variance) + epsilon where adaptive, and 1 elsewhere.
        divisor = self.variance.sqrt().mul_(adaptive).add_(torch.where(adaptive, EPSILON, 1))
        change = torch.div(self.momentum, divisor, out=divisor).mul_(self.rates)
        change.addcmul_(weights, self.rates * self.weight_decay)
        weights.addcmul_(change, size.to(weights.dtype), value=-1)
