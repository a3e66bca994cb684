"""What the trainer asks of a neural forecaster.

Shapes are written with these names everywhere: `run`, `sensor`, `series`, `window`, `step`,
`batch`, `hidden`, and `node` for the series of all runs laid end to end. A network takes each
series, which is one variable of one sensor, for a node.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Generator, Tensor, nn

from xai_prune.nn.engine import Engine

Weights = dict[str, Tensor]

PROFILE_RANGE = 4.0
"""About how many times wider a profile swings than the residuals from it."""


class Inputs(NamedTuple):
    """A batch of windows, scaled. Runs with the same windows may share `profile` and `clock`."""

    readings: Tensor
    """[run, series, batch, window]; NaN where missing or hidden. With a calendar: residuals."""
    mask: Tensor
    """[run, series] of 0 and 1. Under Binary Clamp, it carries the gradient of the choice."""
    profile: Tensor
    """[run, series, batch, window + horizon]: the usual readings; 0 without a calendar."""
    clock: Tensor
    """[run, batch, window, feature], as in `Calendar.clock`."""
    suspect: Tensor | None = None
    """Like `readings`: true for a zero far from the profile, which is likely an outage."""


class Network(ABC):
    """Holds sizes only. Weights come from outside, so that runs can be stacked and regrouped."""

    step_cells: int
    """How many numbers one run computes per window and operation; it sizes the stacks."""
    fusable = False
    """Whether it has kernels for `Engine.apply` to fuse."""
    reads_suspects = False
    """Whether it wants `Inputs.suspect`."""
    pure = True
    """Whether a forecast depends on its arguments alone. Only then can runs be stacked, steps
    be replayed and threads share it."""
    untrained: frozenset[str] = frozenset()
    """The weights that the optimizer must leave alone."""

    @abstractmethod
    def training_cells(self, batch_size: int) -> int:
        """An upper estimate of how many numbers one run holds during a training step."""

    @abstractmethod
    def initial_weights(self, kept: Tensor, generator: Generator) -> Weights:
        """One run's weights, on the CPU. `kept` is its boolean mask [series]."""

    @abstractmethod
    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        """[run, series, batch, step] like `inputs.readings`. Weights have a leading run axis."""

    def digest(self) -> str | None:
        """What tells it from another network of the same name, if its settings do not."""
        return None

    def adjacency(self, weights: Weights) -> Tensor | None:
        """[run, listener, source]: the learned graph, if it has one."""
        return None

    def to_module(self, weights: Weights, kept: Tensor) -> nn.Module | None:
        """One run as an ordinary torch module, if it has such a form. `kept` is its mask."""
        return None
