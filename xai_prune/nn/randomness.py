"""torch's default generator, from which modules draw their weights and their dropout."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_IN_USE = threading.RLock()  # a process has one generator, so its threads take turns


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Draws within follow `seed` alone, and leave the caller's generator as it was."""
    on_gpu = device.type == "cuda"
    with _IN_USE, torch.random.fork_rng([device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield
