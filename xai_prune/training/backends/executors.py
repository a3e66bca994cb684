"""The workers that a plan asks for: all GPUs, a Dask cluster or any executor."""

import importlib.util
import multiprocessing
import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import torch

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.selection.problem import Problem
from xai_prune.settings import Plan
from xai_prune.training.backends.workers import Payload, WorkerBackend

CONNECT_SECONDS = 10


@contextmanager
def worker_backend(
    data: Dataset, problem: Problem, plan: Plan, executor: Executor | None
) -> Iterator[WorkerBackend]:
    """`data` is as it was read, since each worker prepares it as the driver did."""
    device, prepared = "cuda" if plan.all_gpus else plan.device, problem.prepared
    payload = Payload(data, prepared.settings, prepared.fitted, problem.rules, device)
    workers = partial(
        WorkerBackend, problem, device="cuda" if device == "cuda" else "cpu", key=uuid.uuid4().hex
    )
    if plan.scheduler:
        with _dask(plan.scheduler, payload) as (client, fetch):
            count = len(client.nthreads())
            yield workers(client.get_executor(pure=False), count, payload=fetch, queues=True)
    elif executor is None:
        count = torch.cuda.device_count()
        with _process_per_gpu(count) as pool:
            yield workers(pool, count, payload=payload)
    else:
        # Executors have no public size. The standard library's and loky's have this one.
        count = getattr(executor, "_max_workers", os.cpu_count() or 1)
        yield workers(executor, count, payload=payload)


@contextmanager
def _dask(address: str, payload: Payload) -> Iterator[tuple[Any, Callable[[], Payload]]]:
    if not importlib.util.find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install it: pip install distributed.")
    from distributed import Client, KilledWorker

    from xai_prune.training.backends.delivery import Delivery, delivered

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', and give "
            "the address that it prints."
        ) from error
    with client:
        client.wait_for_workers(1)
        name = f"xai-prune-{uuid.uuid4().hex}"
        client.register_plugin(Delivery(payload), name)
        try:
            yield client, partial(delivered, name)
        except KilledWorker as error:
            raise InputError(
                "Several workers in a row died on the same runs, perhaps for lack of memory. "
                "See their logs, then repeat the command to go on."
            ) from error
        finally:
            with suppress(OSError):  # a scheduler that is gone holds nothing
                client.unregister_worker_plugin(name)


def _process_per_gpu(count: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
    free = context.SimpleQueue()
    for index in range(count):
        free.put(index)
    return ProcessPoolExecutor(count, context, initializer=_claim_gpu, initargs=(free,))


def _claim_gpu(free: Any) -> None:
    def die_with_parent() -> None:  # or a killed command would leave the GPU taken
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()
    torch.cuda.set_device(free.get())
