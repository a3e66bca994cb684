"""What the machine offers, and how many runs fit on it at once."""

import platform

import psutil
import torch

from xai_prune.errors import InputError
from xai_prune.training.learner import Learner
from xai_prune.wording import counted

# Beyond this many numbers per operation, a larger group is no faster per run: a CPU's caches
# overflow, and a GPU is already busy.
USEFUL_CELLS = {"cpu": 1_200_000, "cuda": 12_000_000}
MOST_RUNS = 48
WEIGHT_COPIES = 14  # the weights, RAdam's moments, gradients, checkpoints, and the self-check's
MEMORY_SHARE = 0.7


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no GPU to train on. Use --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{platform.machine()} CPU, {counted(torch.get_num_threads(), 'thread')}"


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is multiplied in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info()[0]
    return psutil.virtual_memory().available


def runs_that_fit(learner: Learner, dtype: torch.dtype) -> int:
    run_bytes = learner.model.training_cells(learner.settings.batch_size) * dtype.itemsize
    run_bytes += WEIGHT_COPIES * sum(learner.sizes) * torch.float32.itemsize
    return int(MEMORY_SHARE * free_bytes(learner.series.device) / run_bytes)


def useful_runs(learner: Learner, device_type: str) -> int:
    cells = learner.model.step_cells * learner.settings.batch_size
    return max(1, min(USEFUL_CELLS[device_type] // cells, MOST_RUNS))


def group_size(learner: Learner, dtype: torch.dtype) -> int:
    useful = useful_runs(learner, learner.series.device.type)
    return max(1, min(runs_that_fit(learner, dtype), useful))


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU's allocator raises a plain RuntimeError.
    known = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return known or "DefaultCPUAllocator" in str(error)
