"""Every random number of training. An epoch's follow from the run's seed and the epoch's number,
so a run is the same in any stack and after any interruption."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from xai_prune.nn.masks import Noise, in_twins
from xai_prune.nn.pipeline import Batch
from xai_prune.schema.runs import Checkpoint
from xai_prune.training.windows import WindowDataset

POOL_STEPS = 8


class Sampler:
    """A step reads its noise at a random offset in a pool that is drawn once per epoch.

    That takes no generator on the device, whose state a replayed graph would share between runs.
    """

    def __init__(self, dataset: WindowDataset, checkpoints: Sequence[Checkpoint]) -> None:
        self.dataset = dataset
        self._rows = [dataset.prepared.sensors, dataset.prepared.sensors, 3]
        self._shape = (sum(self._rows), dataset.settings.batch_size)
        self._slots = torch.arange(math.prod(self._shape), device=dataset.device)
        self._pool = self._slots.new_empty(
            (len(checkpoints), (POOL_STEPS + 1) * len(self._slots)), dtype=torch.float32
        )
        self.indices = self.begin_epoch(checkpoints)[0].clone()
        """[run, batch + 1]: the first rows of the current step's windows, then its offset."""

    @property
    def starts(self) -> Tensor:
        return self.indices[:, :-1]

    def begin_epoch(self, checkpoints: Sequence[Checkpoint]) -> Tensor:
        """Refill the pool, and return the indices of the next epoch [step, run, batch + 1]."""
        indices = []
        for slot, checkpoint in enumerate(checkpoints):
            rng = np.random.default_rng([checkpoint.run.seed, 1, len(checkpoint.history.epochs)])
            batches = self.dataset.shuffled(rng)
            offsets = rng.integers(POOL_STEPS * len(self._slots), size=(len(batches), 1))
            indices.append(torch.cat([batches, torch.from_numpy(offsets).to(batches.device)], 1))
            self._pool[slot] = torch.from_numpy(rng.random(self._pool.shape[1], dtype=np.float32))
        return torch.stack(indices, dim=1)

    def noise(self) -> Noise:
        drawn = self._pool.gather(1, self.indices[:, -1:] + self._slots)
        return Noise(*drawn.unflatten(1, self._shape).split(self._rows, dim=1))


def with_outages(batch: Batch, noise: Tensor, share: float) -> Batch:
    """That share of the sensors fails for a whole window: half go silent, and half read zero."""
    noise = in_twins(noise)[..., None]  # twin windows must differ in nothing but their masks
    zero = noise < share / 2
    past = batch.past.masked_fill(noise < share, torch.nan).masked_fill(zero, 0)
    # Real zeros tend to last, so a pretended one must not teach otherwise.
    return batch._replace(past=past, targets=batch.targets.masked_fill(zero, torch.nan))
