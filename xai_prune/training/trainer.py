"""Works through a job's runs, a stack at a time, saving every epoch."""

import math
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch

from xai_prune.errors import InputError
from xai_prune.nn.forecaster import TrainedModel
from xai_prune.schema.runs import Checkpoint, Run
from xai_prune.schema.store import RunStore
from xai_prune.selection.problem import Problem
from xai_prune.training.acceleration import Accelerator
from xai_prune.training.backends import hardware, machine
from xai_prune.training.job import Callback, TrainingJob
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack


class Trainer:
    """A run that stops hands its slot in the stack to the next in line."""

    def __init__(
        self, job: TrainingJob, problem: Problem, device: str, store: RunStore, callback: Callback
    ) -> None:
        self.job, self.store, self.callback, self.settings = job, store, callback, job.settings
        self.learner = Learner(job.runs[0], job.forecaster, job.settings, problem, device)
        self.epoch_windows = self.learner.dataset.epoch_steps * job.settings.batch_size
        self.waiting = deque(job.runs)
        self.active: list[Checkpoint] = []
        self.begun: set[Run] = set()
        self.slots = 1

    def run(self, deadline: float = math.inf, memory_share: float = 1) -> None:
        """Finish the runs, each from its checkpoint in the store if there is one.

        Past the `deadline`, on the monotonic clock, the epoch in progress is the last.
        """
        accelerator = None
        while self.waiting or self.active:
            try:
                accelerator = accelerator or self._prepare(memory_share)
                while self.waiting and len(self.active) < self.slots:
                    self.active.append(self._resume(self.waiting[0]))
                    self.waiting.popleft()
                if not any(map(self._is_over, self.active)):
                    self._train_until_one_stops(accelerator, deadline)
                for checkpoint in list(filter(self._is_over, self.active)):
                    self._finish(checkpoint, accelerator)
                    self.active.remove(checkpoint)
                if time.monotonic() > deadline:
                    return
            except (RuntimeError, MemoryError) as error:
                if not hardware.is_out_of_memory(error):
                    raise
                self._halve_stack()

    def _prepare(self, memory_share: float) -> Accelerator:
        run = self.waiting[0]
        everyone = np.ones(self.learner.problem.sensors, dtype=bool)
        probe = self.learner.start(run, self.job.masks.get(run, everyone))
        accelerator = Accelerator(self.learner, probe, self.job.precision, self.callback.say)
        self.slots = hardware.stack_size(self.learner, accelerator.engine().dtype, memory_share)
        return accelerator

    def _resume(self, run: Run) -> Checkpoint:
        checkpoint = self.store.load_checkpoint(run)
        if checkpoint and run not in self.begun:
            self.callback.skip(len(checkpoint.history.epochs) * self.epoch_windows)
        self.begun.add(run)
        return checkpoint or self.learner.start(run, self.job.masks.get(run))

    def _is_over(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.history.is_over(self.settings.epochs, self.settings.patience)

    def _train_until_one_stops(self, accelerator: Accelerator, deadline: float) -> None:
        stack = RunStack(self.learner, self.active, accelerator.engine())
        steps, windows = accelerator.steps(stack), len(self.active) * self.settings.batch_size
        cells = windows * self.learner.network.step_cells
        # An epoch is written while the next one trains; on a GPU both take about as long.
        with hardware.threads_for(cells), ThreadPoolExecutor(max_workers=1) as writer:
            saving: Iterable[None] = ()
            while not any(map(self._is_over, self.active)):
                self.active = stack.run_epoch(*steps, lambda: self.callback.advance(windows))
                list(saving)  # waits, and raises what the writer met
                saving = writer.map(self.store.save_checkpoints, [list(self.active)])
                if time.monotonic() > deadline:
                    break
            list(saving)

    def _finish(self, checkpoint: Checkpoint, accelerator: Accelerator) -> None:
        run, history, learner = checkpoint.run, checkpoint.history, self.learner
        if history.diverged:
            self.callback.say(f"Run {run.name} diverged. Its metrics are empty.")
        flat = checkpoint.best_weights * (np.nan if history.diverged else 1)
        named = learner.named(torch.tensor(flat[None]))
        weights = {name: weight[0].numpy() for name, weight in named.items()}
        model = TrainedModel(self.job.forecaster, self.settings, weights)
        predictor = model.on(learner.problem.prepared.fitted, learner.device.type)
        result = self.job.score(learner.problem, predictor, run, checkpoint.mask)
        trained_on = f"{machine.device_name(learner.device.type)} ({accelerator.describe()})"
        failed = {name: machine.cause(error) for name, error in accelerator.failures.items()}
        result = replace(result, history=history, trained_on=trained_on, failed_speedups=failed)
        self.store.save_result(result, weights)
        self.callback.skip((self.settings.epochs - len(history.epochs)) * self.epoch_windows)

    def _halve_stack(self) -> None:
        self.slots = min(self.slots, len(self.active)) // 2
        if not self.slots:
            raise InputError(
                f"One run does not fit in the memory of the {self.learner.device.type} device. "
                "Finished epochs are saved: free some memory and repeat the command, or start a "
                "new study with a smaller --batch-size or --hidden."
            ) from None
        self.callback.say(f"Out of memory. Training goes on with {self.slots} at a time.")
        self.waiting.extendleft(checkpoint.run for checkpoint in reversed(self.active))
        self.active = []
