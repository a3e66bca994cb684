"""A light forecaster for machines without a GPU: one small MLP, shared by all sensors."""

import math

import torch
from torch import Generator, Tensor
from torch.nn import functional

from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Blueprint, Forecaster
from xai_prune.nn.kriging import krige
from xai_prune.nn.network import PROFILE_RANGE, Inputs, Network, Weights
from xai_prune.preprocessing.calendar import CLOCK_FEATURES

HEADS = 4
RANK = 2
WEIGHT_CELLS = 16  # each weight's copies, moments and gradient
MEMORIES = (0.3, 2.0, 12.0)
"""In steps. Sensors pass each other these three fading averages, not their whole windows."""
DOUBT = 0.1
"""An average of sensors that weigh less than this together shrinks towards the profile."""


class Lite(Network):
    """Each sensor sees its own window, if kept, and weighted averages of the other kept ones.

    The weights are a softmax that the training correlation leads; a free matrix would overfit.
    Sensors hear only those of their own region, and up to 512 sensors are one region.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        settings = blueprint.settings
        correlation, regions = (
            torch.from_numpy(blueprint.fitted[name]).to(blueprint.device)
            for name in ("correlation", "regions")
        )
        self.correlation, self.regions, self.settings = correlation, regions, settings
        if not settings.horizon:
            self.covariance = torch.from_numpy(blueprint.fitted["covariance"]).to(regions.device)
        self.sensors = blueprint.series
        self.slots = regions.flatten()[: self.sensors].argsort()
        self.step_cells = self.sensors * settings.hidden
        self.features = settings.window + settings.outputs + 4 + HEADS * (len(MEMORIES) + 1)
        ages = torch.arange(settings.window - 1, -1, -1.0)[:, None]
        self.fading = (-ages / torch.tensor(MEMORIES)).softmax(dim=0).T.to(correlation.device)
        own, memories = settings.window + settings.outputs + 4, len(MEMORIES)
        scales = [0.5] * settings.window + [1 / PROFILE_RANGE] * settings.outputs + [1, 1, 1, 0.5]
        scales += [*[1] * memories, 0.25] * HEADS
        self.input_scales = torch.tensor(scales)[:, None].to(regions.device)
        by_memory = own + torch.arange(self.features - own).view(HEADS, -1).T.flatten()
        self.input_order = torch.cat([torch.arange(own), by_memory]).to(regions.device)
        itself = torch.eye(regions.shape[1], device=regions.device, dtype=torch.bool)
        self.unheard = torch.where(itself | (regions < 0)[:, None], -torch.inf, 0)[:, None]

    def training_cells(self, batch_size: int) -> int:
        widths = 16 * self.features + (4 * self.settings.layers + 6) * self.settings.hidden
        blocks = 2 * WEIGHT_CELLS * self.settings.layers * self.settings.hidden**2
        widths += 2 * self.settings.embedding
        blocks += WEIGHT_CELLS * self.settings.embedding * (self.sensors + self.settings.hidden)
        return self.sensors * (batch_size * widths + 12 * HEADS * self.regions.shape[1]) + blocks

    def initial_weights(self, kept: Tensor, generator: Generator) -> Weights:
        hidden, size = self.settings.hidden, self.settings.embedding

        def normal(spread: float, *shape: int) -> Tensor:
            return spread * torch.randn(shape, generator=generator)

        weights = {
            "sharpness": torch.linspace(0.2, 2, HEADS)[:, None, None],
            "queries": normal(0.1, len(self.regions), HEADS, self.regions.shape[1], RANK),
            "keys": normal(0.1, len(self.regions), HEADS, RANK, self.regions.shape[1]),
            "gains": torch.ones(self.sensors, 1, HEADS, 1),
            "trust": torch.zeros(1, 1, 3),
            "embeddings": normal(0.3, self.sensors, size),
            "sensor_in": normal(size**-0.5, size, hidden),
            "clock_in": normal(0.1, CLOCK_FEATURES, hidden),
            "features_in": normal(self.features**-0.5, self.features, hidden),
            "readout": normal(0.01, hidden, 2 * self.settings.outputs),
            "readout_bias": torch.zeros(1, 2 * self.settings.outputs),
        }
        for block in range(self.settings.layers):
            weights[f"block{block}.up"] = normal(math.sqrt(2 / hidden), hidden, hidden)
            weights[f"block{block}.bias"] = torch.zeros(1, hidden)
            weights[f"block{block}.down"] = normal(0.3 / math.sqrt(hidden), hidden, hidden)
        return weights

    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        """Features lead, as [run, feature, series, batch]: short last axes are slow on a CPU."""
        mask, readings = inputs.mask[:, None, :, None], inputs.readings.permute(0, 3, 1, 2)
        readings, profile = readings.contiguous(), inputs.profile.permute(0, 3, 1, 2)
        seen, own = readings.eq(readings).to(mask.dtype) * mask, readings.nan_to_num() * mask
        window, ahead = self.settings.window, profile[:, -self.settings.outputs :].contiguous()
        latest, levels = seen[:, -1:], own[:, -2:] + profile[:, max(0, window - 2) : window]
        moving = ((levels[:, -1:] - levels[:, :1]).abs() > 1e-4) * latest
        # What the residual would be if the latest reading stood still, as in an outage.
        standstill = (levels[:, -1:] - ahead) * latest
        # The present is known where it is seen, so there the linear estimate is what to adjust.
        guess = standstill if self.settings.horizon else self._kriged(own[:, -1], latest[:, 0])
        coverage, averages = _mix(self.fading[1:2], seen), _mix(self.fading, own)
        features = [
            own,
            ahead.expand_as(standstill),
            *(latest, coverage, moving, guess[:, :1]),
            *self._neighbours(weights, averages, coverage, moving, engine),
        ]
        outputs = self._mlp(weights, features, inputs.clock[:, :, -1], engine)
        residual, inertia = outputs.chunk(2, dim=1)
        inertia = inertia if self.settings.horizon else inertia + 1
        return torch.addcmul(residual, inertia, guess).permute(0, 2, 3, 1)

    def adjacency(self, weights: Weights) -> Tensor:
        within = self._affinity(weights).mean(dim=2)
        whole = within.new_zeros(len(within), self.sensors + 1, self.sensors + 1)
        whole[:, self.regions[:, :, None], self.regions[:, None]] = within  # -1 is the spare
        return whole[:, :-1, :-1]

    def _affinity(self, weights: Weights) -> Tensor:
        """[run, region, head, listener, source]"""
        logits = weights["queries"] @ weights["keys"]
        logits.addcmul_(10 * weights["sharpness"][:, None], self.correlation[:, None])
        return logits.add_(self.unheard).softmax(dim=-1)

    def _neighbours(
        self, weights: Weights, averages: Tensor, coverage: Tensor, moving: Tensor, engine: Engine
    ) -> list[Tensor]:
        """By head, the others' averages; and the logarithms of their total weights."""
        affinity = engine.from_weights("affinity", lambda: engine.cast(self._affinity(weights)))
        # The model learns how far to trust a sensor that is stuck, or far from its profile.
        recent = averages[:, 1:2]
        warnings = torch.cat([1 - moving, recent.abs(), recent.clamp(max=0)], dim=1)
        trust = _mix(2 * weights["trust"][:, 0], warnings).sigmoid()
        sent = (torch.cat([averages, coverage], dim=1) * trust).transpose(1, 2)
        received = affinity.flatten(2, 3) @ self._by_region(engine.cast(sent).flatten(2))
        received = received.unflatten(2, (HEADS, -1)).unflatten(4, sent.shape[2:])
        by_series = self._by_series(received.permute(0, 4, 2, 1, 3, 5).flatten(3, 4))
        by_series = by_series.to(sent.dtype, memory_format=torch.contiguous_format)
        sums, weight = by_series[:, :-1], by_series[:, -1] + DOUBT
        gains = weights["gains"][:, :, 0].transpose(1, 2).expand_as(weight).contiguous()
        return [(sums * (gains / weight)[:, None]).flatten(1, 2), weight.log() * gains]

    def _kriged(self, present: Tensor, seen: Tensor) -> Tensor:
        shown = self._by_region(seen) * (self.regions >= 0)[..., None]
        estimates = krige(
            self.covariance, self._by_region(present), shown, self.settings.power == 1
        )
        return self._by_series(estimates.flatten(1, 2)[:, None, None])[:, 0]

    def _by_region(self, values: Tensor) -> Tensor:
        """From [run, series, ...] to [run, region, slot, ...]."""
        return values[:, self.regions] if len(self.regions) > 1 else values[:, None]

    def _by_series(self, values: Tensor) -> Tensor:
        return values.index_select(3, self.slots) if len(self.regions) > 1 else values

    def _mlp(
        self, weights: Weights, features: list[Tensor], clock: Tensor, engine: Engine
    ) -> Tensor:
        """A row of ones runs through every layer, so that one product adds the bias too."""
        runs, _, series, batch = features[0].shape
        constants = [weights["embeddings"].mT[..., None], clock.mT[:, :, None]]
        parts = [*features, *constants, torch.ones_like(features[0][:, :1])]
        state = torch.cat(
            [each.to(engine.dtype).expand(runs, -1, series, batch) for each in parts], 1
        )
        first, *blocks, last = engine.from_weights("layers", lambda: self._layers(weights, engine))
        state = first @ state.flatten(2)
        for up, down in zip(blocks[::2], blocks[1::2], strict=True):
            change = down @ (up @ state).relu_()
            state = change.add_(state)
        return (last @ state).to(features[0].dtype).unflatten(2, (series, batch))

    def _layers(self, weights: Weights, engine: Engine) -> list[Tensor]:
        """[run, out, in] of each product in `_mlp`."""
        of_features = (weights["features_in"] * self.input_scales)[:, self.input_order]
        first = torch.cat([of_features, weights["sensor_in"], weights["clock_in"]], dim=1)
        first = functional.pad(first, (0, 1, 0, 1))
        first[:, -1, -1] = 1
        layers = [first]
        for block in range(self.settings.layers):
            up, bias, down = (weights[f"block{block}.{each}"] for each in ("up", "bias", "down"))
            layers += [torch.cat([up, bias], dim=1), functional.pad(down, (0, 1))]
        layers.append(torch.cat([weights["readout"], weights["readout_bias"]], dim=1))
        return [each.mT.to(engine.dtype).contiguous() for each in layers]


def _mix(matrix: Tensor, features: Tensor) -> Tensor:
    """[out, in] or [run, out, in] applied to [run, in, series, batch]."""
    return (matrix @ features.flatten(2)).unflatten(2, features.shape[2:])


FORECASTER = Forecaster(
    "lite",
    "A small network that all sensors share, fed with weighted averages of the kept ones.",
    presets={
        "full": {"hidden": 96, "embedding": 16},
        "quick": {"hidden": 48, "embedding": 16, "learning_rate": 0.008, "weight_decay": 0.05},
    },
    contends="always",
    network=Lite,
)
