"""The recurrence's backward pass uses up its buffers. Users expect `retain_graph` to work."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


def repeatable(compute: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
    """`compute(*tensors)`, which is done again for each backward pass after the first."""
    if torch.is_grad_enabled() and any(each.requires_grad for each in tensors):
        return _Repeatable.apply(compute, *tensors)
    return compute(*tensors)


class _Repeatable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, compute: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
        ctx.save_for_backward(*tensors)
        ctx.compute, ctx.unused = compute, [_traced(compute, tensors)]
        return ctx.unused[0][0].detach().clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        tensors = ctx.saved_tensors  # refuses any that has been changed in place since
        output, leaves = ctx.unused.pop() if ctx.unused else _traced(ctx.compute, tensors)
        return None, *torch.autograd.grad(output, leaves, gradient, allow_unused=True)


def _traced(
    compute: Callable[..., Tensor], tensors: Sequence[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    leaves = [each.detach().requires_grad_() for each in tensors]
    with torch.enable_grad():
        return compute(*leaves), leaves
