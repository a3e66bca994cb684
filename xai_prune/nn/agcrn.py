"""The forecaster under the mask: AGCRN (Bai et al., 2020), as Section 3 of the paper builds it."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn import functional

from xai_prune.nn.engine import Engine
from xai_prune.nn.network import PROFILE_RANGE, Inputs, Weights
from xai_prune.nn.recurrence import Convolution, LayerWeights, last_state
from xai_prune.schema.runs import Arrays
from xai_prune.settings import Settings

CALENDAR_FEATURES = 5
EMBEDDING_LENGTH = 2.0


@dataclass(frozen=True)
class AGCRN:
    """Graph GRU layers with node-adaptive weights on a learned graph, then a linear read-out.

    A pool's rows multiply, in order, x, L x, the calendar (first layer only, if there is one), h
    and L h; the last row is the bias.
    """

    sensors: int
    settings: Settings

    @property
    def step_cells(self) -> int:
        return self.sensors * self.settings.hidden

    @property
    def _first_inputs(self) -> int:
        return 2 + CALENDAR_FEATURES * self.settings.calendar

    def training_cells(self, batch_size: int) -> int:
        layers, window, hidden = self.settings.layers, self.settings.window, self.settings.hidden
        size = self.settings.embedding
        signals = ((7 * layers + 4) * window + 24) * batch_size * self.step_cells
        node_weights = 3 * layers * 12 * hidden * (self.step_cells + 4 * hidden * size)
        return signals + node_weights + 16 * self.sensors**2

    def initial_weights(self, generator: Generator, correlation: Tensor | None) -> Weights:
        """Glorot-uniform, with the fans that the pools have in AGCRN's own code."""
        hidden, size, horizon = self.settings.hidden, self.settings.embedding, self.settings.outputs

        def glorot(fans: int, *shape: int) -> Tensor:
            bound = math.sqrt(6 / fans)
            return torch.empty(shape).uniform_(-bound, bound, generator=generator)

        weights = {
            "embeddings": glorot(self.sensors + size, self.sensors, size),
            "readout": glorot(hidden * (1 + horizon), hidden, horizon),
            "readout_bias": torch.zeros(horizon),
        }
        if correlation is not None:
            weights["embeddings"] += _embed(correlation, size)
        for depth in range(self.settings.layers):
            rows = 2 * hidden + (2 * hidden if depth else self._first_inputs)
            for name, width in (("gates", 2 * hidden), ("candidate", hidden)):
                pool = glorot((2 + size) * rows * width // 2, size, rows, width)
                bias = glorot(size + width, size, 1, width)
                weights[f"layer{depth}.{name}"] = torch.cat([pool, bias], dim=1)
        return weights

    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        """As `Network.forecast`, for readings that have no NaN."""
        readings = inputs.readings
        graph = engine.from_weights("graph", lambda: adjacency(weights["embeddings"]))
        shared = readings if inputs.suspect is None else readings.masked_fill(inputs.suspect, 0)
        mixed = (graph @ shared.flatten(2)).view_as(readings)
        features = torch.stack([readings, mixed, *self._calendar_features(inputs)], dim=-1)
        # Padding sensors come after the softmax, and have neither weights nor edges.
        signal = engine.cast(features.transpose(2, 3).contiguous(), 1, 4).flatten(0, 1)
        layers = engine.from_weights("layers", lambda: self._layers(weights, engine))
        state = last_state(engine.cast(graph, 1, 2), signal, layers, engine)
        state = state.unflatten(0, (len(readings), -1))[:, : self.sensors].to(readings.dtype)
        return state @ weights["readout"][:, None] + weights["readout_bias"][:, None, None]

    def _calendar_features(self, inputs: Inputs) -> list[Tensor]:
        """At each step: the profile now and a horizon later, a day of rest, the time of day."""
        if not self.settings.calendar:
            return []
        profile, window = inputs.profile / PROFILE_RANGE, self.settings.window
        features = [
            profile[..., :window],
            profile[..., -window:],
            *inputs.clock[:, None].unbind(-1)[:3],
        ]
        return [feature.expand_as(inputs.readings) for feature in features]

    def _layers(self, weights: Weights, engine: Engine) -> list[LayerWeights]:
        embeddings = engine.cast(weights["embeddings"], 1, 2)
        return [
            LayerWeights(
                self._convolution(embeddings, weights[f"layer{depth}.gates"], depth, engine),
                self._convolution(embeddings, weights[f"layer{depth}.candidate"], depth, engine),
            )
            for depth in range(self.settings.layers)
        ]

    def _convolution(
        self, embeddings: Tensor, pool: Tensor, depth: int, engine: Engine
    ) -> Convolution:
        """Equations 5 and 6: each node's weights are its embedding times the pool."""
        hidden = self.settings.hidden
        # The first layer's inputs are one number each, so they share one product.
        input_rows = [hidden, hidden] if depth else [self._first_inputs]
        parts = list(engine.cast(pool, 1).split([*input_rows, hidden, hidden, 1], dim=2))
        if not depth:
            parts[0] = engine.cast(parts[0], 2)
        *inputs, own, mixed, bias = (
            (embeddings @ part.flatten(2)).view(-1, *part.shape[2:]) for part in parts
        )
        return Convolution(inputs, own, mixed, bias)


def adjacency(embeddings: Tensor) -> Tensor:
    """The learned graph [..., listener, source], whose rows add up to 1."""
    return (embeddings @ embeddings.mT).relu().softmax(dim=-1)


def starting_correlation(settings: Settings, fitted: Arrays) -> Tensor | None:
    """[series, series] for `initial_weights`; 0 between regions."""
    if settings.graph_start != "correlation":
        return None
    series = len(fitted["mean"])
    whole = np.zeros((series + 1, series + 1), np.float32)  # the last takes the regions' padding
    for members, within in zip(fitted["regions"], fitted["correlation"], strict=True):
        whole[np.ix_(members, members)] = within
    return torch.from_numpy(whole[:series, :series])


def _embed(correlation: Tensor, size: int) -> Tensor:
    """Embeddings whose graph links correlated sensors, which short training cannot find alone."""
    strengths, patterns = torch.linalg.eigh(correlation + correlation.T)
    embeddings = (patterns * strengths.clamp(min=0).sqrt())[:, -size:]
    length = embeddings.square().sum(dim=1).mean().sqrt().clamp(min=1e-6)
    return functional.pad(embeddings * EMBEDDING_LENGTH / length, (0, size - embeddings.shape[1]))


def step_flop(sensors: int, settings: Settings) -> int:
    """The products that a training step cannot avoid: forward, and twice as many backward."""
    hidden, steps, layers = settings.hidden, settings.window, settings.layers
    # The first state is zero, and the top layer's last state need not be mixed.
    node_rows = 2 * steps + 2 * hidden * ((layers - 1) * steps + layers * (steps - 1))
    mixed_signals = steps + hidden * (2 * layers * (steps - 1) + layers - 1)
    per_sensor = node_rows * 3 * hidden + mixed_signals * sensors
    return 3 * 2 * sensors * settings.batch_size * per_sensor
