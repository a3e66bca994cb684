"""PruneGCRN: AGCRN behind a mask on its input."""

from functools import partial
from operator import attrgetter

import torch
from torch import Generator, Tensor, nn

from xai_prune.errors import InputError
from xai_prune.nn import agcrn
from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Blueprint, Forecaster
from xai_prune.nn.network import Inputs, Network, Weights
from xai_prune.nn.node_mask import NodeMask, mask_input
from xai_prune.nn.repeatable import repeatable
from xai_prune.options import build
from xai_prune.schema.runs import RAW_MASK
from xai_prune.settings import Settings

ARGUMENTS = ("window", "horizon", "hidden", "layers", "embedding", "calendar")
"""The settings that are arguments of `PruneGCRN`."""


class PruneGCRN(nn.Module):
    """The paper's model: a `NodeMask`, as `mask`, in front of graph GRU layers on a learned graph.

    Back-propagation through time is written out for speed, so there are no second derivatives.

    Args:
        n_sensors: The nodes of the graph.
        window: Time steps seen.
        horizon: Time steps to forecast.
        hidden: Units per layer.
        layers: Recurrent layers.
        embedding: The size of a sensor's embedding, the paper's d.
        calendar: Whether it also reads a calendar, as it does outside the paper preset.

    >>> net = PruneGCRN(n_sensors=5, window=4, horizon=3, hidden=8)
    >>> optimizer = torch.optim.RAdam(net.parameters())
    >>> x, y = torch.randn(16, 4, 5), torch.randn(16, 3, 5)
    >>> net.mask.loss(net(x), y, keep=2).backward()
    >>> optimizer.step()
    >>> net.mask.fix(2).kept.sum().item()
    2
    """

    embeddings: Tensor
    """[sensor, embedding]. The other parameters are those of `AGCRN.initial_weights` too."""

    def __init__(
        self,
        n_sensors: int,
        window: int = Settings.window,
        horizon: int = Settings.horizon,
        *,
        hidden: int = Settings.hidden,
        layers: int = Settings.layers,
        embedding: int = Settings.embedding,
        calendar: bool = False,
    ) -> None:
        super().__init__()
        sizes = {"window": window, "horizon": horizon, "hidden": hidden, "layers": layers}
        settings = build(Settings, sizes | {"embedding": embedding, "calendar": calendar})
        self.mask, self._agcrn = NodeMask(n_sensors), agcrn.AGCRN(n_sensors, settings)
        for depth in range(layers):
            self.add_module(f"layer{depth}", nn.Module())
        weights = self._agcrn.initial_weights(torch.default_generator, correlation=None)
        for path, weight in weights.items():
            layer, _, name = path.rpartition(".")
            self.get_submodule(layer).register_parameter(name, nn.Parameter(weight))
        self._weight_names = list(weights)

    def forward(
        self,
        x: Tensor,
        seen: Tensor | None = None,
        *,
        profile: Tensor | None = None,
        clock: Tensor | None = None,
        suspect: Tensor | None = None,
    ) -> Tensor:
        """The forecast [batch, horizon, sensor], scaled as `x` is.

        Args:
            x: [batch, window, sensor], scaled. NaN is a missing reading.
            seen: Boolean, like `x`. Where it is false, `x` is ignored.
            profile, clock, suspect: For a model with a calendar, a `Part`'s `context`.

        >>> PruneGCRN(5, window=4, horizon=3, hidden=8)(torch.zeros(2, 4, 5)).shape
        torch.Size([2, 3, 5])
        """
        settings, sensors = self._agcrn.settings, self._agcrn.sensors
        if x.shape[1:] != (settings.window, sensors):
            raise InputError(
                f"x has the shape {tuple(x.shape)}. Give it as [batch, window, sensor], here "
                f"(batch, {settings.window}, {sensors})."
            )
        if settings.calendar and (profile is None or clock is None):
            raise InputError(
                "This model reads a calendar. Give it the context of a part of xp.prepare() or "
                "study.prepare(), as tensors: net(x, seen, **context)."
            )
        masked = self.mask(x, seen).to(self.embeddings.dtype)
        suspect = None if suspect is None else _one_run(suspect & self.mask.kept)
        return repeatable(
            partial(self._forecast, suspect),
            _one_run(masked),
            masked.new_empty(0) if profile is None else _one_run(profile.to(masked)),
            masked.new_empty(0) if clock is None else clock.to(masked)[None],
            *(attrgetter(name)(self)[None] for name in self._weight_names),
        )

    def adjacency(self) -> Tensor:
        """The learned graph [listener, source], whose rows add up to 1.

        >>> PruneGCRN(5).adjacency().shape
        torch.Size([5, 5])
        """
        return agcrn.adjacency(self.embeddings)

    def _forecast(
        self, suspect: Tensor | None, x: Tensor, profile: Tensor, clock: Tensor, *weights: Tensor
    ) -> Tensor:
        """Each pass has its own engine, which keeps its buffers until its backward pass."""
        named = dict(zip(self._weight_names, weights, strict=True))
        inputs = Inputs(x, x.new_ones(x.shape[:2]), profile, clock, suspect)
        with torch.autocast(x.device.type, enabled=False):
            forecast = self._agcrn.forecast(named, inputs, Engine(x.device, x.dtype))
        return forecast[0].permute(1, 2, 0).contiguous()

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={getattr(self._agcrn.settings, name)}" for name in ARGUMENTS)


def _one_run(values: Tensor) -> Tensor:
    """From [batch, step, sensor] to the trainer's [run, sensor, batch, step]."""
    return values.permute(2, 0, 1)[None]


class MaskedAGCRN(Network):
    """`PruneGCRN` as the trainer runs it: many runs at once, and the mask from outside."""

    fusable = reads_suspects = True

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.agcrn = agcrn.AGCRN(blueprint.series, blueprint.settings)
        self.step_cells = self.agcrn.step_cells

    def training_cells(self, batch_size: int) -> int:
        return self.agcrn.training_cells(batch_size)

    def initial_weights(self, kept: Tensor, generator: Generator) -> Weights:
        correlation = agcrn.starting_correlation(self.blueprint.settings, self.blueprint.fitted)
        return {
            **self.agcrn.initial_weights(generator, correlation),
            "mask_bias": torch.zeros(len(kept)),
        }

    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        bias, mask = weights["mask_bias"][..., None, None], inputs.mask[..., None, None]
        masked = inputs._replace(readings=mask_input(inputs.readings, mask, bias))
        return self.agcrn.forecast(weights, masked, engine)

    def adjacency(self, weights: Weights) -> Tensor:
        return agcrn.adjacency(weights["embeddings"])

    def to_module(self, weights: Weights, kept: Tensor) -> PruneGCRN:
        settings = self.agcrn.settings
        net = PruneGCRN(len(kept), **{name: getattr(settings, name) for name in ARGUMENTS})
        state = dict(weights)
        raw = state.pop(RAW_MASK)
        state["mask.raw"] = raw.repeat_interleave(len(kept) // len(raw))
        state["mask.bias"] = state.pop("mask_bias")
        net.load_state_dict(state | {"mask.pinned": net.mask.fix(kept).pinned})
        return net


FORECASTER = Forecaster(
    "prunegcrn",
    "The paper's recurrent network on a learned graph.",
    presets={
        "full": {"batch_size": 32, "embedding": 10},
        "quick": {
            "epochs": 3,
            "batch_size": 8,
            "layers": 1,
            "hidden": 16,
            "embedding": 16,
            "learning_rate": 0.015,
            "clip": 0.2,
            # So small a model learns late what a sensor does for others, and would swap too soon.
            "mask_rate": 0.01,
            "mask_share": 0.25,
        },
    },
    contends="on a GPU",
    network=MaskedAGCRN,
)
