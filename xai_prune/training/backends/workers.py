"""Where runs are trained: in this process, or on the workers of an executor."""

import functools
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.schema.records import Checkpoint, Result, Run, RunStore
from xai_prune.selection.constraints import Rules
from xai_prune.settings import Settings
from xai_prune.training.backends import hardware
from xai_prune.training.learner import Learner
from xai_prune.training.trainer import Callback, Masks, train
from xai_prune.training.windows import WindowDataset

Outcome = TypeVar("Outcome")
Task = Callable[[WindowDataset], Outcome]

TASK_SECONDS = 30.0
"""A worker hands its checkpoints back at the end of the first epoch past this."""


class Backend(Protocol):
    def train(self, runs: list[Run], masks: Masks, store: RunStore, callback: Callback) -> None:
        """Finish one batch of runs."""

    def each(self, tasks: Iterable[Task[Outcome]]) -> Iterator[Outcome]:
        """The tasks' outcomes, in any order."""


@dataclass(frozen=True)
class LocalBackend:
    series: WindowDataset
    precision: str

    def train(self, runs: list[Run], masks: Masks, store: RunStore, callback: Callback) -> None:
        train(runs, masks, self.series, store, self.precision, callback)

    def each(self, tasks: Iterable[Task[Outcome]]) -> Iterator[Outcome]:
        return (task(self.series) for task in tasks)


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs to build its own `WindowDataset`."""

    data: Dataset
    settings: Settings
    rules: Rules
    device: str


@dataclass
class Workers:
    """Nothing passes through files: checkpoints and results travel with the tasks."""

    series: WindowDataset
    precision: str
    executor: Executor
    count: int
    device_type: str
    job_key: str
    job: Any
    """A `Job`, or what the executor turns into one on the worker."""
    sends_once: bool = False
    """Whether the executor itself delivers the job to each worker once, as Dask does."""
    _sent: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if self.device_type == "cuda":  # a refusal now leaves no study behind
            self.executor.submit(hardware.choose_device, "cuda").result()

    def train(self, runs: list[Run], masks: Masks, store: RunStore, callback: Callback) -> None:
        useful = hardware.useful_runs(Learner(runs[0], self.series), self.device_type)
        size, steps = min(useful, math.ceil(len(runs) / self.count)), self.series.epoch_steps

        def first_shifts() -> Iterator[_TrainingTask]:
            for first in range(0, len(runs), size):
                shift = _TrainingTask(
                    runs[first : first + size], masks, self.precision, TASK_SECONDS
                )
                shift.save_checkpoints([*filter(None, map(store.load_checkpoint, shift.runs))])
                callback.skip(steps * sum(len(each.history.epochs) for each in shift.held.values()))
                yield shift

        again: deque[Task[_TrainingTask]] = deque()
        for shift in self._work(first_shifts(), again):
            store.save_checkpoints(list(shift.held.values()))
            for result, weights in shift.finished:
                store.save_result(result, weights)
                callback.skip(steps * (self.series.settings.epochs - len(result.history.epochs)))
            for message in shift.said:
                callback.say(message)
            callback.advance(shift.steps)
            if shift.runs:
                again.append(
                    _TrainingTask(shift.runs, masks, self.precision, TASK_SECONDS, shift.held)
                )

    def each(self, tasks: Iterable[Task[Outcome]]) -> Iterator[Outcome]:
        return self._work(iter(tasks), deque())

    def _work(self, tasks: Iterator[Task[Outcome]], again: deque[Task[Outcome]]) -> Iterator[Any]:
        """With a task per worker in flight, the first ones bring every worker the job."""
        running: dict[Future[Any], Task[Outcome]] = {}
        try:
            while True:
                while self.sends_once or len(running) < self.count:
                    if (task := again.popleft() if again else next(tasks, None)) is None:
                        break
                    running[self._submit(task, self.sends_once or self._sent < self.count)] = task
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task, outcome = running.pop(future), future.result()
                    if outcome is None:
                        running[self._submit(task, with_job=True)] = task
                    else:
                        yield outcome
        except BrokenExecutor as error:
            raise InputError(
                "A worker process died, perhaps for lack of memory. What it had handed back is "
                "saved; repeat the command to go on."
            ) from error
        finally:
            for future in running:
                future.cancel()

    def _submit(self, task: Task[Any], with_job: bool) -> Future[Any]:
        self._sent += with_job
        call = functools.partial(_on_worker, task, self.job_key)
        return self.executor.submit(call, self.job if with_job else None)


_latest_series: dict[str, WindowDataset] = {}


def _on_worker(task: Task[Outcome], job_key: str, job: Job | None) -> Outcome | None:
    """None asks for the job: this worker has not seen it yet."""
    series = _latest_series.get(job_key)
    if series is None:
        if job is None:
            return None
        _latest_series.clear()
        series = WindowDataset(
            job.data, job.settings, hardware.choose_device(job.device), job.rules
        )
        _latest_series[job_key] = series
    return task(series)


@dataclass
class _TrainingTask:
    """A stretch of training on a worker. It is its own store and callback, in memory."""

    runs: list[Run]
    masks: Masks
    precision: str
    seconds: float
    held: dict[Run, Checkpoint] = field(default_factory=dict)
    finished: list[tuple[Result, dict[str, NDArray[np.float32]]]] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    steps: int = 0

    def __call__(self, series: WindowDataset) -> "_TrainingTask":
        # A copy, as an executor may run a task a second time.
        done = _TrainingTask(list(self.runs), {}, self.precision, self.seconds, dict(self.held))
        deadline = time.monotonic() + self.seconds
        train(self.runs, self.masks, series, done, self.precision, done, deadline)
        return done

    def load_checkpoint(self, run: Run) -> Checkpoint | None:
        return self.held.get(run)

    def save_checkpoints(self, checkpoints: Sequence[Checkpoint]) -> None:
        self.held |= {each.run: each for each in checkpoints}

    def save_result(self, result: Result, weights: dict[str, NDArray[np.float32]]) -> None:
        self.finished.append((result, weights))
        self.runs.remove(result.run)
        self.held.pop(result.run, None)

    def say(self, message: str) -> None:
        self.said.append(message)

    def advance(self, steps: int) -> None:
        self.steps += steps

    def skip(self, steps: int) -> None:
        """The driver, which sees every shift, counts these."""
