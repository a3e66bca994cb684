"""PruneGCRN: AGCRN behind a mask on its input."""

import torch
from torch import Generator, Tensor

from xai_prune.nn import agcrn
from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Blueprint, Forecaster
from xai_prune.nn.network import Inputs, Network, Weights


class MaskedAGCRN(Network):
    """A learned bias stands in for each reading that is masked or missing."""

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


def mask_input(readings: Tensor, mask: Tensor, bias: Tensor) -> Tensor:
    """The paper's masked input, with the bias for a NaN too. The three must broadcast."""
    return torch.where(readings.isnan(), bias, readings) * mask + bias * (1 - mask)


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
