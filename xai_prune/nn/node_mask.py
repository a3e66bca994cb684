"""The paper's mask on a model's input, as a function for the trainer and as a module."""

from typing import Any

import torch
from torch import Tensor, nn

from xai_prune.errors import InputError
from xai_prune.nn.masks import binary_clamp, penalised


def mask_input(readings: Tensor, mask: Tensor, bias: Tensor) -> Tensor:
    """The paper's masked input, with the bias for a NaN too. The three must broadcast."""
    return torch.where(readings.isnan(), bias, readings) * mask + bias * (1 - mask)


class NodeMask(nn.Module):
    """Learns which sensors to keep, in front of any model. A learned bias stands in for the rest.

    A sensor is kept while its `raw` value, at first 1, is above 0. Train under `loss`, call `fix`
    to have exactly k sensors, and train on.

    Args:
        n_sensors: The size of the input's last axis.

    >>> mask = NodeMask(3).fix([0, 2])
    >>> mask(torch.tensor([[5.0, 6.0, 7.0]])).tolist()
    [[5.0, 0.0, 7.0]]
    """

    pinned: Tensor
    """[sensor] 0 while the mask is learned, and then infinity or minus infinity."""

    def __init__(self, n_sensors: int) -> None:
        super().__init__()
        self.raw = nn.Parameter(torch.ones(n_sensors))
        self.bias = nn.Parameter(torch.zeros(n_sensors))
        self.register_buffer("pinned", torch.zeros(n_sensors))

    @property
    def values(self) -> Tensor:
        """[sensor] of 0 and 1, through which the gradient passes straight to `raw` until `fix`."""
        return binary_clamp(torch.where(self.pinned == 0, self.raw, self.raw.detach()), self.pinned)

    @property
    def kept(self) -> Tensor:
        """[sensor] whether it is kept."""
        return self.values > 0

    def forward(self, x: Tensor, seen: Tensor | None = None) -> Tensor:
        """`x`, with the bias in the place of each reading that is dropped, NaN or not seen.

        Args:
            x: [..., sensor]
            seen: Boolean, and broadcast to `x`.

        >>> NodeMask(2)(torch.tensor([5.0, 6.0]), torch.tensor([True, False])).tolist()
        [5.0, 0.0]
        """
        hidden = self.pinned < 0 if seen is None else (self.pinned < 0) | seen.logical_not()
        return mask_input(x.masked_fill(hidden, torch.nan), self.values, self.bias)

    def loss(self, forecast: Tensor, target: Tensor, keep: float) -> Tensor:
        """The paper's loss: MAE * (1 + max(0, share of sensors kept - gamma)).

        Args:
            forecast, target: Of one shape. A target that is NaN does not count.
            keep: How many sensors are free of penalty, which is gamma times their number.

        >>> NodeMask(4).loss(torch.zeros(4), torch.full((4,), 2.0), keep=1).item()
        3.5
        """
        if forecast.shape != target.shape:
            raise InputError(
                f"The forecast has the shape {tuple(forecast.shape)}, and the target "
                f"{tuple(target.shape)}. Give both as [batch, horizon, sensor]."
            )
        missing = target.isnan()
        errors = (forecast - target).masked_fill(missing, 0).abs()
        return penalised(errors.sum() / (~missing).sum().clamp(min=1), self.values, keep)

    def fix(self, keep: Any) -> "NodeMask":
        """End the choice. The `state_dict` holds it. Returns the mask itself.

        Args:
            keep: A number, for that many of the highest `raw` values. Or the sensors themselves,
                as indices or booleans.

        >>> int(NodeMask(170).fix(17).kept.sum())
        17
        """
        sensors, chosen = len(self.raw), torch.as_tensor(keep, device=self.raw.device)
        if not chosen.ndim:
            if chosen.is_floating_point() or not 0 <= keep <= sensors:
                raise InputError(f"keep cannot be {keep}. Give a count from 0 to {sensors}.")
            chosen = self.raw.argsort(descending=True, stable=True)[:keep]
        self.pinned = torch.full_like(self.pinned, -torch.inf)
        self.pinned[chosen.tolist()] = torch.inf
        return self

    def extra_repr(self) -> str:
        return f"n_sensors={len(self.raw)}"
