"""The pointwise half of the GRU cell, and its derivative.

Every function works in place, on one time step [node, batch, hidden] (twice as wide for the two
gates). The CPU runs them as they stand; on a GPU `torch.compile` fuses each into a kernel or two.
An argument named `past_*` is that step's slice of a buffer that spans the window.
"""

import torch
from torch import Tensor

aten = torch.ops.aten


def open_gates(
    past_gates: Tensor, recurrent: Tensor, bias: Tensor, state: Tensor, reset_state: Tensor
) -> None:
    """Turn the input's share of the gates into [z, r], and set `reset_state` to r * h."""
    past_gates.add_(recurrent).add_(bias).sigmoid_()
    torch.mul(past_gates.chunk(2, dim=-1)[1], state, out=reset_state)


def advance(
    past_candidate: Tensor, recurrent: Tensor, bias: Tensor, past_gates: Tensor, state: Tensor
) -> None:
    """Turn the input's share into the candidate c, and h into z * h + (1 - z) * c."""
    past_candidate.add_(recurrent).add_(bias).tanh_()
    torch.lerp(past_candidate, state, past_gates.chunk(2, dim=-1)[0], out=state)


def remember(past_own: Tensor, own: Tensor, past_mixed: Tensor, mixed: Tensor) -> None:
    past_own.copy_(own)
    past_mixed.copy_(mixed)


def pool_gradients(past_gradient: Tensor, gradient: Tensor) -> None:
    """Leave in both the sum of what the layer above and the next time step sent back."""
    past_gradient.copy_(gradient.add_(past_gradient))


def advance_backward(
    d_state: Tensor,
    past_d_state: Tensor,
    past_candidate: Tensor,
    past_gates: Tensor,
    previous: Tensor,
    d_update: Tensor,
    d_candidate: Tensor,
) -> None:
    """Undo `advance`. The candidate's slice is overwritten by its gradient."""
    update = past_gates.chunk(2, dim=-1)[0]
    torch.sub(previous, past_candidate, out=d_update).mul_(d_state.add_(past_d_state))
    torch.addcmul(d_state, d_state, update, value=-1, out=d_candidate)
    d_state.mul_(update)
    aten.tanh_backward.grad_input(d_candidate, past_candidate, grad_input=d_candidate)
    past_candidate.copy_(d_candidate)


def open_gates_backward(
    d_state: Tensor,
    d_update: Tensor,
    d_reset_state: Tensor,
    past_gates: Tensor,
    previous: Tensor,
    d_gates: Tensor,
) -> None:
    """Undo `open_gates`. The gates' slice is overwritten by their gradient."""
    d_state.addcmul_(d_reset_state, past_gates.chunk(2, dim=-1)[1])
    torch.cat([d_update, d_reset_state.mul_(previous)], dim=-1, out=d_gates)
    aten.sigmoid_backward.grad_input(d_gates, past_gates, grad_input=d_gates)
    past_gates.copy_(d_gates)
