"""A pipeline as the trainer sees it: each run's weights are one flat vector."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from xai_prune.nn.forecaster import Weights
from xai_prune.schema.records import Checkpoint, History, Run
from xai_prune.training.pipeline import Pipeline
from xai_prune.training.windows import WindowDataset

RAW_MASK = "raw_mask"


class Learner(Pipeline):
    """Serves every run whose weights have the same shapes as those of `run`."""

    def __init__(self, run: Run, series: WindowDataset) -> None:
        correlated = series.settings.graph_start == "correlation" and run.model != "lite"
        graph_start = torch.from_numpy(series.correlation()) if correlated else None
        super().__init__(run, series.settings, series.fitted, series.device, graph_start)
        self.series = series
        example = self._initial_weights(np.arange(series.sensors) < run.kept, seed=0)
        self.shapes = {name: weight.shape for name, weight in example.items()}
        self.sizes = [shape.numel() for shape in self.shapes.values()]

    def start(
        self, run: Run, kept: NDArray[np.bool_], raw_mask: NDArray[np.float64] | None = None
    ) -> Checkpoint:
        """A run before its first epoch. Runs of one seed start alike, so methods are paired."""
        named = self._initial_weights(kept, run.seed)
        if raw_mask is not None:
            named[RAW_MASK].copy_(torch.from_numpy(raw_mask))
        weights = torch.cat([weight.flatten() for weight in named.values()]).numpy()
        zeros = np.zeros_like(weights)
        return Checkpoint(run, History(), kept, weights, zeros, zeros, best_weights=weights)

    def named(self, flat: Tensor) -> Weights:
        """Views of [run, weight] by name."""
        parts = zip(self.shapes.items(), flat.split(self.sizes, dim=1), strict=True)
        return {name: part.view(len(flat), *shape) for (name, shape), part in parts}

    def per_weight(self, usual: float, for_mask: float) -> Tensor:
        values = torch.full((1, sum(self.sizes)), usual)
        self.named(values)[RAW_MASK].fill_(for_mask)
        return values.to(self.series.device)

    def _initial_weights(self, kept: NDArray[np.bool_], seed: int) -> Weights:
        generator = torch.Generator().manual_seed(seed)
        weights = self.model.initial_weights(torch.tensor(kept), generator)
        return {**weights, RAW_MASK: torch.ones(len(kept))}
