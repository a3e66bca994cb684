"""Works through a list of runs, a group at a time, saving every epoch."""

import math
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from xai_prune.errors import InputError
from xai_prune.evaluation.scoring import calibrate, score, scoring_batch
from xai_prune.nn.masks import MASKS
from xai_prune.schema.records import (
    COMPACT,
    LEARNED,
    UNPRUNED,
    Checkpoint,
    Result,
    Run,
    RunStore,
)
from xai_prune.selection import SELECTORS, affordable_scores
from xai_prune.training.acceleration import Accelerator
from xai_prune.training.backends import hardware
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack
from xai_prune.training.windows import WindowDataset

Masks = Mapping[Run, NDArray[np.bool_]]
"""The sensors of runs that do not choose their own."""


class Callback(Protocol):
    def say(self, message: str) -> None: ...

    def advance(self, steps: int) -> None:
        """This many training steps were taken, counted over runs."""

    def skip(self, steps: int) -> None:
        """This many will not be needed: they were taken earlier, or a run has stopped."""


def train(
    runs: Sequence[Run],
    masks: Masks,
    series: WindowDataset,
    store: RunStore,
    precision: str,
    callback: Callback,
    deadline: float = math.inf,
) -> None:
    """Finish one batch of runs, each from its checkpoint in `store` if there is one.

    Past the `deadline`, on the monotonic clock, the epoch in progress is the last.
    """
    _Queue(runs, masks, series, store, precision, callback, deadline).work()


class _Queue:
    """Runs of one shape. A run that stops hands its place in the group to the next in line."""

    def __init__(
        self,
        runs: Sequence[Run],
        masks: Masks,
        series: WindowDataset,
        store: RunStore,
        precision: str,
        callback: Callback,
        deadline: float,
    ) -> None:
        self.series, self.store, self.precision, self.callback = series, store, precision, callback
        self.masks, self.deadline = masks, deadline
        self.settings = series.settings
        self.learner = Learner(runs[0], series)
        self.waiting = deque(runs)
        self.active: list[Checkpoint] = []
        self.begun: set[Run] = set()
        self.places = 1

    def work(self) -> None:
        accelerator = None
        while self.waiting or self.active:
            try:
                accelerator = accelerator or self._prepare()
                while self.waiting and len(self.active) < self.places:
                    self.active.append(self._resume(self.waiting[0]))
                    self.waiting.popleft()
                if not any(map(self._is_over, self.active)):
                    self._train_until_one_stops(accelerator)
                for checkpoint in list(filter(self._is_over, self.active)):
                    self._finish(checkpoint, accelerator)
                    self.active.remove(checkpoint)
                if time.monotonic() > self.deadline:
                    return
            except (RuntimeError, MemoryError) as error:
                if not hardware.is_out_of_memory(error):
                    raise
                self._halve_group()

    def _prepare(self) -> Accelerator:
        # Any k sensors will do for a check, and choosing good ones can take a while.
        run = self.waiting[0]
        kept = np.arange(self.series.sensors) < run.kept
        probe = self.learner.start(run, kept if run.model == COMPACT else np.ones_like(kept))
        accelerator = Accelerator(self.learner, probe, self.precision, self.callback.say)
        self.places = hardware.group_size(self.learner, accelerator.engine().dtype)
        return accelerator

    def _resume(self, run: Run) -> Checkpoint:
        checkpoint = self.store.load_checkpoint(run)
        if checkpoint and run not in self.begun:
            self.callback.skip(len(checkpoint.history.epochs) * self.series.epoch_steps)
        self.begun.add(run)
        return checkpoint or self._start(run)

    def _start(self, run: Run) -> Checkpoint:
        everyone = np.ones(self.series.sensors, dtype=bool)
        if run in self.masks:
            return self.learner.start(run, self.masks[run])
        if run.method == UNPRUNED:
            return self.learner.start(run, everyone)
        sample = self.series.sample(run.seed)
        if run.method == LEARNED:
            return self.learner.start(
                run, everyone, MASKS[self.settings.mask].initial(sample, run.kept)
            )
        scores = affordable_scores(SELECTORS[run.method], sample, run.kept)
        return self.learner.start(run, self.series.constraints.best(scores, run.kept))

    def _is_over(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.history.is_over(self.settings.epochs, self.settings.patience)

    def _train_until_one_stops(self, accelerator: Accelerator) -> None:
        group = RunStack(self.learner, self.active, accelerator.engine())
        steps = accelerator.steps(group)
        # An epoch is written while the next one trains; on a GPU both take about as long.
        with ThreadPoolExecutor(max_workers=1) as writer:
            saving: Iterable[None] = ()
            while not any(map(self._is_over, self.active)):
                self.active = group.run_epoch(
                    *steps, lambda: self.callback.advance(len(self.active))
                )
                list(saving)  # waits, and raises what the writer met
                saving = writer.map(self.store.save_checkpoints, [list(self.active)])
                if time.monotonic() > self.deadline:
                    break
            list(saving)

    def _finish(self, checkpoint: Checkpoint, accelerator: Accelerator) -> None:
        run, history = checkpoint.run, checkpoint.history
        if history.diverged:
            self.callback.say(f"Run {run.name} diverged. Its metrics are empty.")
        trained_on = f"{hardware.device_name(self.series.device)} ({accelerator.describe()})"
        flat = checkpoint.best_weights * (np.nan if history.diverged else 1)
        named = self.learner.named(torch.tensor(flat[None]))
        weights = {name: weight[0].numpy() for name, weight in named.items()}
        series, batch_size = self.series, scoring_batch(self.series, self.places)
        forecast = self.learner.trained(weights, checkpoint.kept)
        margins = calibrate(forecast, series, batch_size)
        errors = score(forecast, series, series.split.test, batch_size, margins)
        result = Result(run, history, checkpoint.kept, history.val_mae, errors, margins, trained_on)
        self.store.save_result(result, weights)
        self.callback.skip((self.settings.epochs - len(history.epochs)) * self.series.epoch_steps)

    def _halve_group(self) -> None:
        self.places = min(self.places, len(self.active)) // 2
        if not self.places:
            raise InputError(
                f"One run does not fit in the memory of the {self.series.device.type} device. "
                "Finished epochs are saved: free some memory and repeat the command, or start a "
                "new study with a smaller --batch-size or --hidden."
            ) from None
        self.callback.say(f"Out of memory. Training goes on with {self.places} at a time.")
        self.waiting.extendleft(checkpoint.run for checkpoint in reversed(self.active))
        self.active = []
