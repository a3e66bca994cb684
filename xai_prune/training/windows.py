"""The prepared readings on the training device, served as batches."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from xai_prune.nn.pipeline import Batch
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.settings import Settings


class WindowDataset:
    """Holds the readings by row, so that a window is one stretch of memory."""

    def __init__(self, prepared: PreparedData, settings: Settings, device: torch.device) -> None:
        self.prepared, self.settings, self.device = prepared, settings, device
        source = prepared.windows
        self._readings, self._expected, self._clock = (
            torch.from_numpy(columns).to(device).T.contiguous()
            for columns in (source.readings, source.expected, source.clock)
        )
        self._steps = torch.arange(settings.span, device=device)
        self.epoch_steps = prepared.epoch_steps(settings)

    def __call__(self, starts: Tensor) -> Batch:
        """`starts` [run, batch] holds the first row of each window."""
        window, outputs = self.settings.window, self.settings.outputs
        rows = starts[..., None] + self._steps
        readings, expected, clock = (
            each.index_select(0, rows.flatten()).unflatten(0, rows.shape)
            for each in (self._readings, self._expected, self._clock)
        )
        readings, expected = (each.permute(0, 3, 1, 2) for each in (readings, expected))
        clock = clock[:, :, :window]
        return Batch(readings[..., :window], readings[..., -outputs:], expected, clock)

    def batches(self, starts: NDArray[np.int64]) -> Tensor:
        """[step, batch]. Blank windows fill up the last at no weight."""
        size, blank = self.settings.batch_size, self.prepared.windows.blank
        padded = np.pad(starts, (0, -len(starts) % size), constant_values=blank)
        return torch.from_numpy(padded).view(-1, size).to(self.device)

    def shuffled(self, rng: np.random.Generator) -> Tensor:
        """[step, batch] for one epoch of training."""
        starts = self.prepared.split.train
        wanted = self.settings.epoch_steps * self.settings.batch_size or len(starts)
        passes = [rng.permutation(starts) for _ in range(math.ceil(wanted / len(starts)))]
        return self.batches(np.concatenate(passes)[:wanted])
