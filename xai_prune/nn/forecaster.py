"""What a study knows of a model. Needs no torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.runs import Arrays, Mask
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings

if TYPE_CHECKING:
    import torch

    from xai_prune.nn.network import Network, Weights

Forecast = Callable[[Windows], Values]
"""To [series, batch, step] in original units."""

BATCH_CELLS = {"cpu": 20_000, "cuda": 400_000}
"""Series times windows to score at once: what a CPU's cache holds, and what keeps a GPU busy."""


class Blueprint(NamedTuple):
    """What a model is built from."""

    settings: Settings
    fitted: Arrays
    """What `PreparedData` took from the training rows."""
    device: str
    kept_series: int

    @property
    def series(self) -> int:
        return len(self.fitted["mean"])


@dataclass(frozen=True)
class Forecaster:
    """A model that trains by gradient has a `network`, and any other `solve` and `restore`."""

    name: str
    description: str
    """One sentence for the report, without the name."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By preset, the options that it wants otherwise than `settings.PRESETS` has them."""
    contends: Literal["always", "on a GPU", "never"] = "never"
    """When `--model auto` tries it."""
    network: "Callable[[Blueprint], Network] | None" = None
    solve: Callable[[Problem], Arrays] | None = None
    restore: Callable[[Blueprint, Arrays, Mask], Forecast] | None = None
    """From the weights that `solve` gave and the visible series."""

    @classmethod
    def from_module(
        cls, name: str, description: str, make: Callable[..., Any], **details: Any
    ) -> "Forecaster":
        """For `make(n_sensors, window, horizon)`, which returns an ordinary torch module."""
        from xai_prune.nn.module_network import ModuleNetwork

        return cls(name, description, network=partial(ModuleNetwork, make), **details)


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """A forecaster with weights. It holds no tensor, so it can travel to a worker."""

    forecaster: Forecaster
    settings: Settings
    weights: Arrays
    precision: str = "fp32"

    def on(self, fitted: Arrays, device: str = "cpu") -> "Predictor":
        return Predictor(self, fitted, device)

    def adjacency(self, fitted: Arrays, sensors: int) -> Values | None:
        """[listener, source] by sensor: the learned graph, if the model has one."""
        if self.forecaster.network is None:
            return None
        network, weights = self._network(fitted)
        graph = network.adjacency({name: each[None] for name, each in weights.items()})
        if graph is None:
            return None
        return graph.reshape(sensors, len(graph[0]) // sensors, sensors, -1).sum(3).mean(1).numpy()

    def to_module(self, fitted: Arrays, mask: Mask) -> "torch.nn.Module | None":
        if self.forecaster.network is None:
            return None
        import torch

        network, weights = self._network(fitted)
        kept = torch.from_numpy(mask.repeat(len(fitted["mean"]) // len(mask)))
        module = network.to_module(weights, kept)
        return None if module is None else module.eval()

    def _network(self, fitted: Arrays) -> "tuple[Network, Weights]":
        import torch

        assert self.forecaster.network is not None
        blueprint = Blueprint(self.settings, fitted, "cpu", len(fitted["mean"]))
        weights = {name: torch.tensor(each) for name, each in self.weights.items()}
        return self.forecaster.network(blueprint), weights


class Predictor:
    """Call it with a mask for the forecast from those sensors. It serves one thread."""

    def __init__(self, model: TrainedModel, fitted: Arrays, device: str) -> None:
        self.model, self.fitted, self.device = model, fitted, device
        self.batch_size = batch_size(len(fitted["mean"]), model.settings, device)
        self._restored: Callable[[Mask], Forecast] | None = None

    def __call__(self, mask: Mask) -> Forecast:
        visible = mask.repeat(len(self.fitted["mean"]) // len(mask))
        self._restored = self._restored or self._restore(int(visible.sum()))
        forecast = self._restored(visible)
        return forecast if self.model.settings.horizon else partial(with_present, forecast, visible)

    def _restore(self, kept_series: int) -> Callable[[Mask], Forecast]:
        model = self.model
        blueprint = Blueprint(model.settings, self.fitted, self.device, kept_series)
        if model.forecaster.restore:
            return partial(model.forecaster.restore, blueprint, model.weights)
        from xai_prune.nn.pipeline import Pipeline

        return Pipeline(model.forecaster, blueprint).frozen(model.weights, model.precision)


def batch_size(series: int, settings: Settings, device: str = "cpu") -> int:
    return max(BATCH_CELLS[device] // series, settings.batch_size)


def with_present(estimate: Forecast, visible: Mask, windows: Windows) -> Values:
    """At horizon 0, a kept sensor's reading is known."""
    values, present = estimate(windows), windows.past[visible, :, -1:]

    values[visible] = np.where(np.isnan(present), values[visible], present)
    return values
