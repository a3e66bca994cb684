"""The backend that works on the workers of an executor."""

import functools
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import dataclass, field, replace
from typing import Any

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.schema.results import Result
from xai_prune.schema.runs import Arrays, Checkpoint, Run
from xai_prune.schema.store import RunStore
from xai_prune.schema.study import Rules
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings
from xai_prune.training.backends import hardware
from xai_prune.training.backends.local import Outcome, Task
from xai_prune.training.job import Callback, TrainingJob
from xai_prune.training.learner import Learner
from xai_prune.training.trainer import Trainer

TASK_SECONDS = 30.0
"""A worker hands its checkpoints back at the end of the first epoch past this."""


@dataclass(frozen=True, eq=False)
class Payload:
    """All that a worker needs to build its own `Problem`."""

    data: Dataset
    settings: Settings
    fitted: Arrays
    rules: Rules
    device: str


@dataclass
class WorkerBackend:
    """Nothing passes through files: checkpoints and results travel with the tasks."""

    problem: Problem
    executor: Executor
    count: int
    device: str
    key: str
    payload: Payload | Callable[[], Payload]
    """Or what finds it on a worker, where the executor has delivered it."""
    queues: bool = False
    """Whether the executor gets every task at once, as its workers may come and go."""
    _sent: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if self.device == "cuda":  # a refusal now leaves no study behind
            self.executor.submit(hardware.choose_device, "cuda").result()

    def train(self, jobs: Sequence[TrainingJob], store: RunStore, callback: Callback) -> None:
        def epoch_windows(job: TrainingJob) -> int:
            return self.problem.prepared.epoch_steps(job.settings) * job.settings.batch_size

        def first_tasks() -> Iterator[_TrainingTask]:
            for job in (part for each in jobs if each.runs for part in self._in_stacks(each)):
                held = {
                    each.run: each for each in filter(None, map(store.load_checkpoint, job.runs))
                }
                done = sum(len(each.history.epochs) for each in held.values())
                callback.skip(done * epoch_windows(job))
                yield _TrainingTask(job, TASK_SECONDS, held)

        again: deque[Task[_TrainingTask]] = deque()
        for task in self._work(first_tasks(), again):
            store.save_checkpoints(list(task.held.values()))
            for result, weights in task.finished:
                store.save_result(result, weights)
                spared = task.job.settings.epochs - len(result.history.epochs)
                callback.skip(spared * epoch_windows(task.job))
            for message in task.said:
                callback.say(message)
            callback.advance(task.windows)
            if task.job.runs:
                again.append(_TrainingTask(task.job, TASK_SECONDS, task.held))

    def each(self, tasks: Sequence[Task[Outcome]]) -> Iterator[Outcome]:
        return self._work(iter(tasks), deque())

    def _in_stacks(self, job: TrainingJob) -> Iterator[TrainingJob]:
        size = math.ceil(len(job.runs) / self.count)
        if size > 1:
            learner = Learner(job.runs[0], job.forecaster, job.settings, self.problem, "cpu")
            size = min(size, hardware.useful_runs(learner, self.device))
        for first in range(0, len(job.runs), size):
            yield replace(job, runs=job.runs[first : first + size])

    def _work(self, tasks: Iterator[Task[Outcome]], again: deque[Task[Outcome]]) -> Iterator[Any]:
        """With a task per worker in flight, the first ones bring every worker the payload."""
        running: dict[Future[Any], Task[Outcome]] = {}
        try:
            while True:
                while self.queues or len(running) < self.count:
                    if (task := again.popleft() if again else next(tasks, None)) is None:
                        break
                    running[self._submit(task, self.queues or self._sent < self.count)] = task
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task, outcome = running.pop(future), future.result()
                    if outcome is None:
                        running[self._submit(task, with_payload=True)] = task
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

    def _submit(self, task: Task[Any], with_payload: bool) -> Future[Any]:
        self._sent += with_payload
        call = functools.partial(_on_worker, task, self.key)
        return self.executor.submit(call, self.payload if with_payload else None)


_latest: dict[str, tuple[Problem, str]] = {}


def _on_worker(
    task: Task[Outcome], key: str, payload: Payload | Callable[[], Payload] | None
) -> Outcome | None:
    """None asks for the payload: this worker has not seen it yet."""
    known = _latest.get(key)
    if known is None:
        if payload is None:
            return None
        _latest.clear()
        payload = payload() if callable(payload) else payload
        prepared = PreparedData(payload.data, payload.settings, payload.fitted)
        known = _latest[key] = (
            Problem(prepared, payload.rules),
            hardware.choose_device(payload.device),
        )
    return task(*known)


@dataclass
class _TrainingTask:
    """A stretch of training on a worker. It is its own store and callback, in memory."""

    job: TrainingJob
    seconds: float
    held: dict[Run, Checkpoint]
    finished: list[tuple[Result, Arrays]] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    windows: int = 0

    def __call__(self, problem: Problem, device: str) -> "_TrainingTask":
        # A copy, as an executor may run a task a second time.
        done = _TrainingTask(replace(self.job, runs=list(self.job.runs)), 0, dict(self.held))
        Trainer(self.job, problem, device, done, done).run(time.monotonic() + self.seconds)
        return done

    def load_checkpoint(self, run: Run) -> Checkpoint | None:
        return self.held.get(run)

    def save_checkpoints(self, checkpoints: Sequence[Checkpoint]) -> None:
        self.held |= {each.run: each for each in checkpoints}

    def save_result(self, result: Result, weights: Arrays) -> None:
        self.finished.append((result, weights))
        self.job.runs.remove(result.run)
        self.held.pop(result.run, None)

    def say(self, message: str) -> None:
        self.said.append(message)

    def advance(self, windows: int) -> None:
        self.windows += windows

    def skip(self, windows: int) -> None:
        """The driver, which sees every task, counts these."""
