"""Any torch module as a network that the trainer can use."""

import hashlib
import inspect
from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import torch
from torch import Generator, Tensor
from torch.func import functional_call

from xai_prune.errors import InputError
from xai_prune.nn.engine import Engine
from xai_prune.nn.network import Inputs, Network, Weights
from xai_prune.nn.randomness import seeded

if TYPE_CHECKING:
    from xai_prune.nn.forecaster import Blueprint

PREFIX = "module."
CELLS_PER_INPUT = 256  # a guess, as the module's insides are unknown


class ModuleNetwork(Network):
    """`make(n_sensors, window, horizon)` gives a module whose `forward(x, seen)` maps
    [batch, window, sensor] to [batch, horizon, sensor].

    Its parameters and buffers become the run's weights, so checkpoints hold both.
    """

    pure = False  # dropout, running statistics, and whatever else a module may do

    def __init__(self, make: Callable[..., Any], blueprint: "Blueprint") -> None:
        self.make, settings = make, blueprint.settings
        self.sizes = (blueprint.series, settings.window, settings.outputs)
        self.step_cells = blueprint.series * settings.hidden
        self.module = _moved(self._made(seed=0), blueprint.device)
        self.state = _state(self.module)
        self.untrained = frozenset(
            name for name, each in self.state.items() if not each.requires_grad
        )

    def digest(self) -> str:
        shapes = [(name, tuple(each.shape)) for name, each in self.state.items()]
        return hashlib.sha256(repr(shapes).encode()).hexdigest()[:16]

    def training_cells(self, batch_size: int) -> int:
        return CELLS_PER_INPUT * batch_size * self.sizes[0] * self.sizes[1]

    def initial_weights(self, kept: Tensor, generator: Generator) -> Weights:
        state = _state(self._made(generator.initial_seed()))
        return {name: each.detach().float() for name, each in state.items()}

    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        # The product carries Binary Clamp's gradient to the mask.
        mask = inputs.mask[0, :, None, None]
        x, seen = inputs.readings[0].nan_to_num() * mask, ~inputs.readings[0].isnan() & (mask > 0)
        state = {name: _like(each, weights[name][0]) for name, each in self.state.items()}
        buffers = {name: state[name].detach().clone() for name in self.untrained}
        self.module.train(torch.is_grad_enabled())
        given = {name.removeprefix(PREFIX): each for name, each in (state | buffers).items()}
        arguments = tuple(each.permute(1, 2, 0).contiguous() for each in (x, seen))
        forecast = functional_call(self.module, given, arguments)
        for name in self.untrained if self.module.training else ():
            weights[name].data[0] = given[name.removeprefix(PREFIX)]
        return forecast.permute(2, 0, 1)[None].float()

    def adjacency(self, weights: Weights) -> Tensor | None:
        """What the module's own `adjacency()` gives, if it has that method."""
        if not inspect.ismethod(getattr(self.module, "adjacency", None)):
            return None
        module: Any = self._loaded({name: each[0] for name, each in weights.items()})
        return module.adjacency().detach()[None]

    def to_module(self, weights: Weights, kept: Tensor) -> torch.nn.Module:
        return self._loaded(weights)

    def _loaded(self, weights: Weights) -> torch.nn.Module:
        module = self._made(seed=0)
        for name, each in _state(module).items():
            each.detach().copy_(_like(each, weights[name]))
        return module

    def _made(self, seed: int) -> torch.nn.Module:
        """One pass gives lazy modules their weights, and finds a wrong shape before training."""
        sensors, window, steps = self.sizes
        with seeded(seed, torch.device("cpu")):
            module = self.make(*self.sizes)
            if not isinstance(module, torch.nn.Module):
                raise InputError(f"model= gave a {type(module).__name__}, and no torch.nn.Module.")
            try:
                inspect.signature(module.forward).bind("x", "seen")
            except TypeError:
                raise InputError(
                    f"{type(module).__name__}.forward must take two arguments, x and seen. Wrap "
                    "the model in a module whose forward does."
                ) from None
            x = torch.zeros(2, window, sensors)
            with torch.no_grad():
                output = module.cpu().eval()(x, x == 0)
        if (shape := tuple(getattr(output, "shape", ()))) != (2, steps, sensors):
            raise InputError(
                f"The model maps x of shape {tuple(x.shape)} to {shape or type(output).__name__}. "
                f"It must give a tensor [batch, horizon, sensor], here {(2, steps, sensors)}."
            )
        if not any(each.requires_grad for each in module.parameters()):
            raise InputError("The model has no parameter to train.")
        return module


def _like(own: Tensor, stored: Tensor) -> Tensor:
    """A run holds floats only, and its file gives a scalar one axis."""
    # cuDNN's recurrent layers move their weights in place, which a view of the run's cannot bear.
    return stored.view_as(own).to(own.dtype, copy=not stored.is_cpu)


def _moved(module: torch.nn.Module, device: str) -> torch.nn.Module:
    """`to` alone gives each layer its own copy of a buffer that they share, such as a graph."""
    named = [
        *module.named_parameters(remove_duplicate=False),
        *module.named_buffers(remove_duplicate=False),
    ]
    module.to(device)
    first_names: dict[int, str] = {}
    for name, each in named:
        if (first := first_names.setdefault(id(each), name)) != name:
            layer, _, attribute = name.rpartition(".")
            setattr(module.get_submodule(layer), attribute, attrgetter(first)(module))
    return module


def _state(module: torch.nn.Module) -> Weights:
    """A buffer that is sparse or holds infinity, as an attention mask does, stays as it is made:
    the optimizer's arithmetic on the run's one flat vector would turn it into NaN."""
    named = [*module.named_parameters(), *module.named_buffers()]
    return {
        PREFIX + name: each
        for name, each in named
        if each.layout == torch.strided and (each.requires_grad or each.isfinite().all())
    }
