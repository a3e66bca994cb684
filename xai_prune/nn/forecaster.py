"""What the trainer asks of a model."""

from typing import NamedTuple, Protocol

from torch import Generator, Tensor

from xai_prune.nn.engine import Engine

Weights = dict[str, Tensor]

PROFILE_RANGE = 4.0
"""About how many times wider a profile swings than the residuals from it."""


class Inputs(NamedTuple):
    """A batch of windows, scaled. Runs with the same windows may share `profile` and `clock`."""

    readings: Tensor
    """[run, sensor, batch, window]; NaN where missing or hidden. With a calendar: residuals."""
    mask: Tensor
    """[run, sensor] of 0 and 1. Under Binary Clamp, it carries the gradient of the choice."""
    profile: Tensor
    """[run, sensor, batch, window + horizon]: the usual readings; 0 without a calendar."""
    clock: Tensor
    """[run, batch, window, feature], as in `Calendar.clock`."""
    suspect: Tensor | None = None
    """Like `readings`: true for a zero far from the profile, which is likely an outage."""


class Forecaster(Protocol):
    """Holds sizes only. Weights come from outside, so that runs can be stacked and regrouped."""

    @property
    def step_cells(self) -> int:
        """How many numbers one run computes per window and operation; it sizes the groups."""

    def training_cells(self, batch_size: int) -> int:
        """An upper estimate of how many numbers one run holds during a training step."""

    def initial_weights(self, kept: Tensor, generator: Generator) -> Weights:
        """One run's weights, on the CPU. `kept` is its boolean mask [sensor]."""

    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        """[run, sensor, batch, horizon] like `inputs.readings`. Weights have a leading run axis."""
