"""What a backend is, and the one that works in this process."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol, TypeVar

from xai_prune.schema.store import RunStore
from xai_prune.selection.problem import Problem
from xai_prune.training.backends import machine
from xai_prune.training.job import Callback, TrainingJob

Outcome = TypeVar("Outcome")
Task = Callable[[Problem, str], Outcome]
"""It gets the problem, and the name of a device."""

MOST_LANES = 4
"""More threads than this wait for the interpreter, so further cores go inside the operations."""


class Backend(Protocol):
    def train(self, jobs: Sequence[TrainingJob], store: RunStore, callback: Callback) -> None:
        """Finish the jobs' runs. A job without any keeps its share of the cores."""

    def each(self, tasks: Sequence[Task[Outcome]]) -> Iterator[Outcome]:
        """The tasks' outcomes, in any order."""


@dataclass(frozen=True)
class LocalBackend:
    problem: Problem
    device: str
    lanes: int
    """How many things it may do at once."""

    def train(self, jobs: Sequence[TrainingJob], store: RunStore, callback: Callback) -> None:
        from xai_prune.training.trainer import Trainer

        if len(jobs) == 1 and jobs[0].places and len(jobs[0].runs) > 1:
            jobs = _in_lanes(jobs[0], self.lanes)
        lanes, stoppable = min(self.lanes, len(jobs)), _Stoppable(callback)

        def train(job: TrainingJob) -> None:
            if job.runs:
                Trainer(job, self.problem, self.device, store, stoppable).run(
                    memory_share=1 / lanes
                )

        tasks = [partial(train, job) for job in jobs]
        list(machine.side_by_side(tasks, lanes, stoppable.stopped.set))

    def each(self, tasks: Sequence[Task[Outcome]]) -> Iterator[Outcome]:
        bound = [partial(task, self.problem, self.device) for task in tasks]
        return machine.side_by_side(bound, self.lanes)


def _in_lanes(job: TrainingJob, lanes: int) -> list[TrainingJob]:
    """Dealt in turn. Finished runs keep their places, so a resumed study has the same stacks."""
    return [
        replace(job, runs=[run for run in job.runs if job.places[run] % lanes == lane])
        for lane in range(lanes)
    ]


@dataclass(frozen=True)
class _Stoppable:
    """Ends a training in another thread at its next step."""

    callback: Callback
    stopped: threading.Event = field(default_factory=threading.Event)

    def say(self, message: str) -> None:
        self.callback.say(message)

    def advance(self, windows: int) -> None:
        if self.stopped.is_set():
            raise KeyboardInterrupt
        self.callback.advance(windows)

    def skip(self, windows: int) -> None:
        self.callback.skip(windows)
