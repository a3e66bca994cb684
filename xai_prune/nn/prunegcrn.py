"""PruneGCRN: AGCRN behind a mask on its input."""

import torch
from torch import Generator, Tensor

from xai_prune.nn.agcrn import AGCRN
from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Inputs, Weights
from xai_prune.settings import Settings


class PruneGCRN:
    """A learned bias stands in for each reading that is masked or missing."""

    def __init__(self, sensors: int, settings: Settings, correlation: Tensor | None = None) -> None:
        self.network, self.correlation = AGCRN(sensors, settings), correlation
        self.step_cells = self.network.step_cells
        self.training_cells = self.network.training_cells

    def initial_weights(self, kept: Tensor, generator: Generator) -> Weights:
        return {
            **self.network.initial_weights(generator, self.correlation),
            "mask_bias": torch.zeros(len(kept)),
        }

    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        bias, mask = weights["mask_bias"][..., None, None], inputs.mask[..., None, None]
        readings = torch.where(inputs.readings.isnan(), bias, inputs.readings)
        masked = inputs._replace(readings=readings * mask + bias * (1 - mask))
        return self.network.forecast(weights, masked, engine)
