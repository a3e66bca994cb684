"""The best linear estimate of every series' present from those that a window shows."""

import torch
from torch import Tensor

from xai_prune.preprocessing.imputation import KNEE, RIDGE

ITERATIONS = 16


@torch.no_grad()
def krige(covariance: Tensor, present: Tensor, seen: Tensor, squashed: bool) -> Tensor:
    """`present` and `seen` are [run, region, slot, batch], and `covariance` is by region.

    Every window has its own set of sensors, and so its own system of equations. Conjugate
    gradients solve them all at once, with one product per iteration.
    """
    remainder = (KNEE * torch.asinh(present / KNEE) if squashed else present) * seen
    direction, estimate = remainder, torch.zeros_like(remainder)
    size = remainder.square().sum(dim=2, keepdim=True)
    for _ in range(ITERATIONS):
        spread = covariance @ direction
        mapped = torch.add(spread * seen, direction, alpha=RIDGE)
        step = size / (direction * mapped).sum(dim=2, keepdim=True).clamp(min=1e-12)
        estimate.addcmul_(step, spread)
        remainder = torch.addcmul(remainder, step, mapped, value=-1)
        before, size = size, remainder.square().sum(dim=2, keepdim=True)
        direction = torch.addcmul(remainder, size / before.clamp(min=1e-12), direction)
    return KNEE * torch.sinh(estimate.clamp(-6, 6) / KNEE) if squashed else estimate
