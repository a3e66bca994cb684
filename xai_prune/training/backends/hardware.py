"""Which device trains, and how many runs fit on it at once."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from xai_prune.errors import InputError
from xai_prune.training.backends import machine
from xai_prune.training.learner import Learner

# Beyond this many numbers per operation, a larger stack is no faster per run: a CPU's caches
# overflow, and a GPU is already busy.
USEFUL_CELLS = {"cpu": 1_200_000, "cuda": 12_000_000}
THREAD_CELLS = 150_000
MOST_RUNS = 48
WEIGHT_COPIES = 14  # the weights, RAdam's moments, gradients, checkpoints, and the self-check's
MEMORY_SHARE = 0.7
# Only torch's own allocator on a GPU has a class for it. These come as other RuntimeErrors.
NO_MEMORY = re.compile(r"DefaultCPUAllocator|out of memory|CU(BLAS|DNN)_STATUS_\w*ALLOC")


def choose_device(name: str) -> str:
    if name == "cpu":
        return "cpu"
    if not (trouble := gpu_trouble()):
        return "cuda"
    if name == "cuda":
        raise InputError(f"--device cuda: {trouble}. Use --device cpu.")
    if torch.cuda.is_available():
        warnings.warn(f"Training on the CPU: {trouble}.", stacklevel=2)
    return "cpu"


def gpu_trouble() -> str:
    """Why no GPU can train, or "". torch also counts one that its build has no kernels for."""
    if not torch.cuda.is_available():
        return "torch finds no GPU to train on"
    try:
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot compute on this GPU ({machine.cause(error)})"
    return ""


def runs_that_fit(learner: Learner, dtype: torch.dtype) -> int:
    run_bytes = learner.network.training_cells(learner.settings.batch_size) * dtype.itemsize
    run_bytes += WEIGHT_COPIES * sum(learner.sizes) * torch.float32.itemsize
    return int(MEMORY_SHARE * machine.free_bytes(learner.device.type) / run_bytes)


def useful_runs(learner: Learner, device: str) -> int:
    cells = learner.network.step_cells * learner.settings.batch_size
    return max(1, min(USEFUL_CELLS[device] // cells, MOST_RUNS if learner.network.pure else 1))


def stack_size(learner: Learner, dtype: torch.dtype, memory_share: float = 1) -> int:
    fitting = int(runs_that_fit(learner, dtype) * memory_share)
    return max(1, min(fitting, useful_runs(learner, learner.device.type)))


@contextmanager
def threads_for(cells: int) -> Iterator[None]:
    """Small operations gain little from a second thread, and stall when it has to share a core."""
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, cells // THREAD_CELLS)))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError) or NO_MEMORY.search(str(error)):
        return True
    # Ending a capture that ran out of memory raises an error of its own.
    first = error.__context__ if isinstance(error, torch.AcceleratorError) else None
    return first is not None and is_out_of_memory(first)
