"""This machine's cores and memory. Imports torch only when asked about a GPU."""

import os
import platform
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import metadata
from typing import TypeVar

from threadpoolctl import threadpool_limits

from xai_prune.data.io import limits
from xai_prune.wording import counted

Outcome = TypeVar("Outcome")

WHOLE_GPU = threading.Lock()
"""torch allows a process one graph capture at a time, and no emptying of its cache meanwhile."""


def cores() -> int:
    """Those that this process may use, and no more than `OMP_NUM_THREADS`."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed or 1, int(asked) if asked.isdecimal() else sys.maxsize))


def device_name(device: str) -> str:
    if device == "cuda":
        import torch

        return torch.cuda.get_device_name()
    return f"{platform.machine()} CPU, {counted(cores(), 'thread')}"


def versions(packages: Sequence[str]) -> dict[str, str]:
    """Of those that are installed."""
    return {name: each.version for name in packages for each in metadata.distributions(name=name)}


def free_bytes(device: str) -> int:
    if device == "cuda":
        import torch

        with WHOLE_GPU:
            torch.cuda.empty_cache()
            return torch.cuda.mem_get_info()[0]
    return limits.free_bytes()


def cause(error: BaseException) -> str:
    """A library's error in one line."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def side_by_side(
    tasks: Sequence[Callable[[], Outcome]], lanes: int, stop: Callable[[], None] = lambda: None
) -> Iterator[Outcome]:
    """The tasks' outcomes in order, from `lanes` threads that share the cores.

    A task to a core does much more than all cores on one task, whose arrays are small. `stop` is
    called at the end, so that an error or Ctrl-C need not wait for a long task.
    """
    if min(lanes, len(tasks)) <= 1:
        yield from (task() for task in tasks)
        return
    with _threads_per_task(max(1, cores() // lanes)) as limit:
        pool = ThreadPoolExecutor(lanes, initializer=limit)
        try:
            yield from pool.map(lambda task: task(), tasks)
        finally:
            stop()
            pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(tasks: Sequence[Callable[[], object]]) -> Iterator[None]:
    """Gives a spare core to tasks that only fill a cache. At the end the rest are dropped."""
    pool = ThreadPoolExecutor(1)
    with threadpool_limits(1, user_api="blas"):
        for task in tasks if cores() > 1 else ():
            pool.submit(task)
        try:
            yield
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _threads_per_task(threads: int) -> Iterator[Callable[[], None]]:
    """Yields what each new thread must call, as OpenMP keeps its limit by thread."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 0
    try:
        with threadpool_limits(threads, user_api="blas"):
            yield lambda: torch.set_num_threads(threads) if torch else None
    finally:
        if torch:
            torch.set_num_threads(before)
