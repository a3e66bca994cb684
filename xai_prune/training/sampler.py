"""Every random number of training. An epoch's follow from the run's seed and the epoch's number,
so a run is the same in any group and after any interruption."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from xai_prune.schema.records import Checkpoint
from xai_prune.training.pipeline import Windows
from xai_prune.training.windows import WindowDataset

POOL_STEPS = 8


class Sampler:
    """A step reads its noise at a random place in a pool that is drawn once per epoch.

    That takes no generator on the device, whose state a replayed graph would share between runs.
    """

    def __init__(self, series: WindowDataset, checkpoints: Sequence[Checkpoint]) -> None:
        self.series = series
        self._shape = (2, series.sensors, series.settings.batch_size)
        self._places = torch.arange(math.prod(self._shape), device=series.device)
        self._pool = self._places.new_empty(
            (len(checkpoints), (POOL_STEPS + 1) * len(self._places)), dtype=torch.float32
        )
        self.cue = self.begin_epoch(checkpoints)[0].clone()
        """[run, batch + 1]: the first rows of the current step's windows, then its place."""

    @property
    def starts(self) -> Tensor:
        return self.cue[:, :-1]

    def begin_epoch(self, checkpoints: Sequence[Checkpoint]) -> Tensor:
        """Refill the pool, and return the cues of the next epoch [step, run, batch + 1]."""
        cues = []
        for slot, checkpoint in enumerate(checkpoints):
            rng = np.random.default_rng([checkpoint.run.seed, 1, len(checkpoint.history.epochs)])
            batches = self.series.shuffled(rng)
            places = rng.integers(POOL_STEPS * len(self._places), size=(len(batches), 1))
            cues.append(torch.cat([batches, torch.from_numpy(places).to(batches.device)], dim=1))
            self._pool[slot] = torch.from_numpy(rng.random(self._pool.shape[1], dtype=np.float32))
        return torch.stack(cues, dim=1)

    def noise(self) -> tuple[Tensor, ...]:
        """Two uniform numbers per [run, sensor, batch]: for the mask, and for outages."""
        return (
            self._pool.gather(1, self.cue[:, -1:] + self._places)
            .unflatten(1, self._shape)
            .unbind(1)
        )


def in_twins(values: Tensor) -> Tensor:
    """The first half of the last axis, each value twice in a row."""
    return values[..., torch.arange(values.shape[-1], device=values.device) // 2]


def with_outages(windows: Windows, noise: Tensor, share: float) -> Windows:
    """That share of the sensors fails for a whole window: half go silent, and half read zero."""
    noise = in_twins(noise)[..., None]  # twin windows must differ in nothing but their masks
    zero = noise < share / 2
    past = windows.past.masked_fill(noise < share, torch.nan).masked_fill(zero, 0)
    # Real zeros tend to last, so a pretended one must not teach otherwise.
    return windows._replace(past=past, future=windows.future.masked_fill(zero, torch.nan))
