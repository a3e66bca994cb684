"""The model of the paper's Table 3, whose recurrent part holds the kept sensors only."""

import torch
from torch import Generator, Tensor

from xai_prune.nn.agcrn import AGCRN, starting_correlation
from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Blueprint, Forecaster
from xai_prune.nn.network import Inputs, Network, Weights
from xai_prune.nn.prunegcrn import FORECASTER as WHOLE
from xai_prune.schema.runs import COMPACT

__all__ = ["FORECASTER", "WHOLE", "Compact"]


class Compact(Network):
    """AGCRN on k sensors, and a last layer that maps their forecasts to all N."""

    fusable = reads_suspects = True

    def __init__(self, blueprint: Blueprint) -> None:
        self.sensors, self.blueprint = blueprint.series, blueprint
        self.network = AGCRN(blueprint.kept_series, blueprint.settings)
        self.step_cells = self.network.step_cells + self.sensors

    def training_cells(self, batch_size: int) -> int:
        span = self.network.settings.span
        return self.network.training_cells(batch_size) + 16 * self.sensors * span * batch_size

    def initial_weights(self, kept: Tensor, generator: Generator) -> Weights:
        # A kept sensor starts from its own forecast, a dropped one from the mean of those.
        spread = torch.full((self.sensors, self.network.sensors), 1 / self.network.sensors)
        spread[kept] = torch.eye(self.network.sensors)
        correlation = starting_correlation(self.blueprint.settings, self.blueprint.fitted)
        among_kept = None if correlation is None else correlation[kept][:, kept]
        return {
            **self.network.initial_weights(generator, among_kept),
            "spread": spread,
            "spread_bias": torch.zeros(self.sensors),
        }

    def forecast(self, weights: Weights, inputs: Inputs, engine: Engine) -> Tensor:
        kept = inputs.mask.argsort(dim=1, descending=True, stable=True)[:, : self.network.sensors]

        def of_kept(values: Tensor) -> Tensor:
            return values.take_along_dim(kept[..., None, None], dim=1)

        kept_inputs = inputs._replace(
            readings=of_kept(inputs.readings).nan_to_num(),
            profile=of_kept(inputs.profile),
            suspect=None if inputs.suspect is None else of_kept(inputs.suspect),
        )
        forecast = self.network.forecast(weights, kept_inputs, engine)
        spread = torch.baddbmm(
            weights["spread_bias"][..., None], weights["spread"], forecast.flatten(2)
        )
        return spread.unflatten(2, forecast.shape[2:])


FORECASTER = Forecaster(COMPACT, "PruneGCRN on the kept sensors only.", network=Compact)
