"""How a model computes: its number format, fused or eager kernels, and reused memory."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

Pointwise = Callable[..., None]
Derived = TypeVar("Derived")
OFFSET = 128


@dataclass
class Engine:
    device: torch.device
    dtype: torch.dtype = torch.float32
    fused: bool = False
    frozen: bool = False
    """Whether every pass has the same weights, as in scoring."""
    passes: int = field(default=0, init=False)
    """Forward passes so far. Each overwrites the buffers of the last."""
    _buffers: dict[object, Tensor] = field(default_factory=dict, init=False)
    _derived: dict[str, Any] = field(default_factory=dict, init=False)

    def buffer(self, name: object, *shape: int) -> Tensor:
        """Memory that lasts from step to step: on a CPU, fresh pages cost a fifth of a step."""
        if name not in self._buffers or self._buffers[name].shape != shape:
            # The compiler would build a second kernel for slices that start at offset 0.
            flat = torch.zeros(OFFSET + math.prod(shape), dtype=self.dtype, device=self.device)
            self._buffers[name] = flat[OFFSET:].view(shape)
        return self._buffers[name]

    def from_weights(self, name: str, compute: Callable[[], Derived]) -> Derived:
        """What depends on the weights alone, computed once if they are frozen."""
        if not self.frozen:
            return compute()
        if name not in self._derived:
            self._derived[name] = compute()
        return self._derived[name]

    def cast(self, tensor: Tensor, *padded_axes: int) -> Tensor:
        """Convert for a product, with zeros up to the multiple of 8 that tensor cores need."""
        tensor = tensor.to(self.dtype)
        padding = [0] * (2 * tensor.ndim)
        if self.dtype == torch.bfloat16:
            for axis in padded_axes:
                padding[-1 - 2 * axis] = -tensor.shape[axis] % 8
        return functional.pad(tensor, padding) if any(padding) else tensor

    def apply(self, pointwise: Pointwise, *tensors: Tensor) -> None:
        if not self.fused:
            return pointwise(*tensors)
        # Detached, so that the compiler sees plain tensors and not views of larger ones.
        tensors = tuple(tensor.detach() for tensor in tensors)
        for tensor in tensors:
            # Groups change size during a study, and one kernel should serve them all.
            torch._dynamo.maybe_mark_dynamic(tensor, 0)
        return _compiled(pointwise)(*tensors)


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is multiplied in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


@functools.cache
def _compiled(pointwise: Pointwise) -> Pointwise:
    from torch.fx.experimental import _config as shapes  # slow to import, and for GPUs only

    # Otherwise two offsets that happen to be equal are compiled in as always equal.
    return shapes.patch(use_duck_shape=False)(  # type: ignore[attr-defined]
        torch.compile(pointwise, options={"compile_threads": 1})
    )
