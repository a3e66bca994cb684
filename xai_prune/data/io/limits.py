"""The largest data that is accepted. Readers check before they allocate."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from xai_prune.errors import InputError

MAX_SENSORS = 50_000
MAX_CELLS = 4_000_000_000
BYTES_PER_CELL = 8  # in single precision, with the masks that check it
_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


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
        room += [limit - used.rss for limit in _group_limits()]
    return max(0, min(room))


def _group_limits() -> Iterator[int]:
    """Of a container or a batch job: those of this process's control group and all above it."""
    for line in _text_of(_MEMBERSHIP).splitlines():
        _, controller, group = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            own = Path(group.lstrip("/"))
            limits = (_text_of(_GROUPS / controller / each / name) for each in (own, *own.parents))
            yield from (int(limit) for limit in limits if limit.isdecimal())


def _text_of(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def check_memory(source: str, needed: float) -> None:
    if needed > 2**24 and needed > free_bytes():
        raise too_large(source)


def too_large(source: str) -> InputError:
    return InputError(
        f"{source} is too large to read in the {free_bytes() / 1e9:.1f} GB of memory that are "
        "free. Export a shorter period or fewer sensors, or use a machine with more memory."
    )
