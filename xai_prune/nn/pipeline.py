"""A network with its scaling: from readings to forecasts in original units."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from xai_prune.nn.engine import Engine, has_bf16
from xai_prune.nn.network import Inputs, Weights
from xai_prune.preprocessing.scaling import INPUT_BOUND, SUSPECT_ZERO
from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.runs import Arrays, Mask

if TYPE_CHECKING:
    from xai_prune.nn.forecaster import Blueprint, Forecast, Forecaster


class Batch(NamedTuple):
    """`Windows` as tensors, with a leading run axis."""

    past: Tensor
    targets: Tensor
    expected: Tensor
    clock: Tensor


class Pipeline:
    """Needs no readings: the blueprint has what was taken from the training rows."""

    def __init__(self, forecaster: "Forecaster", blueprint: "Blueprint") -> None:
        assert forecaster.network is not None
        self.settings, self.device = blueprint.settings, torch.device(blueprint.device)
        self.mean, self.scale = (
            self.tensor(blueprint.fitted[name])[:, None, None] for name in ("mean", "scale")
        )
        self.network = forecaster.network(blueprint)

    def forecast(
        self, weights: Weights, batch: Batch, visible: Tensor, mask: Tensor, engine: Engine
    ) -> Tensor:
        """[run, series, batch, step] from the series in `visible` [run, series, batch or 1]."""
        settings, scale = self.settings, self.scale
        readings = (batch.past - batch.expected[..., : settings.window]).div_(scale)
        # Overwritten, not multiplied, and before anything is filled in: a dropped sensor is gone.
        readings = torch.where(visible[..., None], readings, torch.nan)
        if settings.robust:
            readings.clamp_(-INPUT_BOUND, INPUT_BOUND)
        suspect = None
        if settings.outages and self.network.reads_suspects:
            suspect = (batch.past == 0) & (readings.abs() > SUSPECT_ZERO)
        profile = (batch.expected - self.mean).div_(scale)
        inputs = Inputs(readings, mask, profile, batch.clock, suspect)
        residuals = self.network.forecast(weights, inputs, engine)
        return torch.addcmul(batch.expected[..., -settings.outputs :], residuals, scale)

    def frozen(self, stored: Arrays, precision: str = "fp32") -> "Callable[[Mask], Forecast]":
        """From one run's stored weights, its forecast for any series that it may see."""
        weights = {name: self.tensor(weight[None]) for name, weight in stored.items()}
        halved = precision == "auto" and has_bf16(self.device)
        engine = Engine(self.device, torch.bfloat16 if halved else torch.float32, frozen=True)

        @torch.no_grad()
        def forecast(visible: Tensor, windows: Windows) -> Values:
            batch = Batch(*(self.tensor(each[None]) for each in windows[:4]))
            values = self.forecast(weights, batch, visible[..., None], visible.float(), engine)
            return values[0].cpu().numpy()

        return lambda visible: partial(forecast, self.tensor(visible[None]))

    def tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.require(values, requirements="W")).to(self.device)
