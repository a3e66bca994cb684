"""The largest data that is accepted. Readers check before they allocate."""

import sys
from pathlib import Path

import psutil

from xai_prune.errors import InputError

MAX_SENSORS = 50_000
MAX_CELLS = 4_000_000_000
BYTES_PER_CELL = 8  # in single precision, with the masks that check it
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_size(source: str, steps: int, sensors: int, variables: int = 1) -> None:
    if sensors > MAX_SENSORS:
        raise InputError(
            f"{source} has {sensors:,} sensors; the limit is {MAX_SENSORS:,}. Rows must be times "
            "and columns sensors. If they are, study one region at a time."
        )
    if steps * sensors * variables > MAX_CELLS:
        raise InputError(
            f"{source} has about {steps:,} time steps of {sensors:,} sensors; the limit is "
            f"{MAX_CELLS:,} cells. Use a shorter period, a longer step or fewer sensors."
        )


def free_bytes() -> int:
    """The memory that this process may still take."""
    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used, cap = process.memory_info(), process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - used.vms)
        if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()) != "max":
            room.append(int(limit) - used.rss)
    return max(0, min(room))


def check_memory(source: str, needed: float) -> None:
    if needed > 2**24 and needed > free_bytes():
        raise too_large(source)


def too_large(source: str) -> InputError:
    return InputError(
        f"{source} is too large to read in the {free_bytes() / 1e9:.1f} GB of memory that are "
        "free. Export a shorter period or fewer sensors, or use a machine with more memory."
    )
