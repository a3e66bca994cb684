"""A light forecaster for machines without a GPU: one small MLP, shared by all sensors."""

import math

import torch
from torch import Generator, Tensor

from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Blueprint, Forecaster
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
        self.sensors = blueprint.series
        self.slots = regions.flatten()[: self.sensors].argsort()
        self.step_cells = self.sensors * settings.hidden
        self.features = settings.window + settings.outputs + 4 + HEADS * (len(MEMORIES) + 1)
        ages = torch.arange(settings.window - 1, -1, -1.0)[:, None]
        self.fading = (-ages / torch.tensor(MEMORIES)).softmax(dim=0).to(correlation.device)
        itself = torch.eye(regions.shape[1], device=regions.device, dtype=torch.bool)
        self.unheard = torch.where(itself | (regions < 0)[:, None], -torch.inf, 0)[:, None]

    def training_cells(self, batch_size: int) -> int:
        widths = 16 * self.features + (4 * self.settings.layers + 6) * self.settings.hidden
        blocks = 2 * WEIGHT_CELLS * self.settings.layers * self.settings.hidden**2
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
        mask = inputs.mask[..., None, None]
        seen, own = ~inputs.readings.isnan() * mask, inputs.readings.nan_to_num() * mask
        before = inputs.profile[..., : self.settings.window]
        ahead = inputs.profile[..., -self.settings.outputs :]
        latest, levels = seen[..., -1:], own[..., -2:] + before[..., -2:]
        moving = ((levels[..., -1:] - levels[..., :1]).abs() > 1e-4) * latest
        # What the residual would be if the latest reading stood still, as in an outage.
        standstill = (levels[..., -1:] - ahead) * latest
        coverage = seen @ self.fading[:, 1:2]
        features = [
            own / 2,
            ahead.expand_as(standstill) / PROFILE_RANGE,
            *(latest, coverage, moving, standstill[..., :1] / 2),
            self._neighbours(weights, own @ self.fading, coverage, moving, engine),
        ]
        outputs = self._mlp(weights, torch.cat(features, dim=-1), inputs.clock[:, :, -1], engine)
        residual, inertia = outputs.chunk(2, dim=-1)
        return torch.addcmul(residual, inertia, standstill)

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
    ) -> Tensor:
        """[run, sensor, batch, feature]: per head, the others' averages and their total weight."""
        affinity = engine.from_weights("affinity", lambda: self._affinity(weights))
        # The model learns how far to trust a sensor that is stuck, or far from its profile.
        recent = averages[..., 1:2]
        warnings = torch.cat([1 - moving, recent.abs(), recent.clamp(max=0)], dim=-1)
        trust = (2 * warnings * weights["trust"]).sum(dim=-1, keepdim=True).sigmoid()
        sent = torch.cat([averages, coverage], dim=-1) * trust
        received = affinity.flatten(2, 3) @ sent.flatten(2)[:, self.regions]
        by_slot = received.unflatten(2, (HEADS, -1)).transpose(2, 3).flatten(1, 2)
        by_sensor = by_slot.index_select(1, self.slots).unflatten(3, sent.shape[2:])
        sums, weight = by_sensor.transpose(2, 3).split([len(MEMORIES), 1], dim=-1)
        weight = weight + DOUBT
        return (torch.cat([sums / weight, weight.log() / 4], dim=-1) * weights["gains"]).flatten(3)

    def _mlp(self, weights: Weights, features: Tensor, clock: Tensor, engine: Engine) -> Tensor:
        cast, grid = engine.cast, features.shape[1:3]
        state = (cast(features).flatten(1, 2) @ cast(weights["features_in"])).unflatten(1, grid)
        state = state + cast(weights["embeddings"] @ weights["sensor_in"])[:, :, None]
        state = (state + cast(clock @ weights["clock_in"])[:, None]).flatten(1, 2)
        for block in range(self.settings.layers):
            up, bias, down = (
                cast(weights[f"block{block}.{each}"]) for each in ("up", "bias", "down")
            )
            state = torch.baddbmm(state, torch.baddbmm(bias, state, up).relu_(), down)
        outputs = torch.baddbmm(cast(weights["readout_bias"]), state, cast(weights["readout"]))
        return outputs.to(features.dtype).unflatten(1, grid)


FORECASTER = Forecaster(
    "lite",
    "A small network that all sensors share, fed with weighted averages of the kept ones.",
    presets={
        "full": {"hidden": 96, "embedding": 16},
        "quick": {"hidden": 48, "embedding": 16, "learning_rate": 0.01},
    },
    contends="always",
    network=Lite,
)
