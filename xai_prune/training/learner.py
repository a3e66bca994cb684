"""A pipeline as the trainer sees it: each run's weights are one flat vector."""

import numpy as np
import torch
from torch import Tensor

from xai_prune.nn.forecaster import Blueprint, Forecaster
from xai_prune.nn.masks import MASKS, MaskLearning
from xai_prune.nn.network import Weights
from xai_prune.nn.pipeline import Pipeline
from xai_prune.nn.ranking import Ranking
from xai_prune.schema.runs import LEARNED, RAW_MASK, SHARED, Checkpoint, History, Mask, Run
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings
from xai_prune.training.windows import WindowDataset


class Learner(Pipeline):
    """Serves every run whose weights have the same shapes as those of `run`."""

    def __init__(
        self, run: Run, forecaster: Forecaster, settings: Settings, problem: Problem, device: str
    ) -> None:
        self.problem, prepared = problem, problem.prepared
        blueprint = Blueprint(settings, prepared.fitted, device, run.kept * prepared.variables)
        super().__init__(forecaster, blueprint)
        self.dataset = WindowDataset(prepared, settings, self.device)
        self.masks: MaskLearning = MASKS[settings.mask]
        if run.method == SHARED:
            self.masks = Ranking(problem, settings.batch_size, self.device)
        example = self._initial_weights(np.arange(problem.sensors) < run.kept, seed=0)
        self.shapes = {name: weight.shape for name, weight in example.items()}
        self.sizes = [shape.numel() for shape in self.shapes.values()]

    def start(self, run: Run, mask: Mask | None = None) -> Checkpoint:
        """A run before its first epoch. Runs of one seed start alike, so methods are paired.

        Without a `mask` it has every sensor, or learns which to keep.
        """
        learns = mask is None and run.method in (LEARNED, SHARED)
        mask = np.ones(self.problem.sensors, dtype=bool) if mask is None else mask
        named = self._initial_weights(mask, run.seed)
        if learns:
            raw = self.masks.initial(self.problem, run.seed, run.kept)
            named[RAW_MASK].copy_(torch.from_numpy(raw))
        weights = torch.cat([weight.flatten() for weight in named.values()]).numpy()
        zeros = np.zeros_like(weights)
        return Checkpoint(run, History(), mask, weights, zeros, zeros, best_weights=weights)

    def named(self, flat: Tensor) -> Weights:
        """Views of [run, weight] by name."""
        parts = zip(self.shapes.items(), flat.split(self.sizes, dim=1), strict=True)
        return {name: part.view(len(flat), *shape) for (name, shape), part in parts}

    def per_weight(self, usual: float, for_mask: float) -> Tensor:
        values = torch.full((1, sum(self.sizes)), usual)
        named = self.named(values)
        named[RAW_MASK].fill_(for_mask)
        for name in self.network.untrained:
            named[name].zero_()
        return values.to(self.device)

    def by_series(self, by_sensor: Tensor) -> Tensor:
        """From [run, sensor, ...] to [run, series, ...]."""
        variables, rest = self.problem.prepared.variables, by_sensor.shape[2:]
        return by_sensor[:, :, None].expand(-1, -1, variables, *rest).flatten(1, 2)

    def _initial_weights(self, mask: Mask, seed: int) -> Weights:
        generator = torch.Generator().manual_seed(seed)
        weights = self.network.initial_weights(
            self.by_series(torch.tensor(mask[None]))[0], generator
        )
        return {**weights, RAW_MASK: torch.ones(len(mask))}
