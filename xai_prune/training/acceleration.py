"""Mixed precision, fused kernels and graph replay, each used only if it matches the plain step."""

import os
import re
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from xai_prune.errors import InputError
from xai_prune.nn.engine import Engine, has_bf16
from xai_prune.schema.runs import Checkpoint
from xai_prune.training.backends import machine
from xai_prune.training.backends.hardware import is_out_of_memory
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack, Step

MIXED, FUSION, REPLAY = SPEEDUPS = ("Mixed precision", "Kernel fusion", "Graph replay")
GPUS = ("cuda",)
NO_REPLAY = "XAI_PRUNE_NO_REPLAY"
# bf16 puts a gradient off by a few percent; a wrong kernel, by about its whole size.
TOLERANCE = 0.15
# Drivers and libraries raise a plain RuntimeError, and so does a wrong shape of ours.
PLATFORM_TROUBLE = re.compile(
    r"CUDA|CUBLAS|[Tt]riton|[Cc]aptur|could not create a primitive|compile is not supported"
)


class MismatchError(ArithmeticError):
    """A speed-up ran, and gave other numbers than the plain step."""


def obstacles(learner: Learner) -> dict[str, str]:
    """By speed-up, why it does not apply to this model on this device; "" if it does."""
    device, network = learner.device, learner.network
    needs_gpu = "" if device.type in GPUS else "it takes a GPU"
    impure = "" if network.pure else "a module of your own runs as it is"
    return {
        MIXED: impure or ("" if has_bf16(device) else "the device has no bf16"),
        FUSION: needs_gpu or ("" if network.fusable else "the model has no kernels to fuse"),
        REPLAY: needs_gpu or impure or (f"{NO_REPLAY} is set" if os.getenv(NO_REPLAY) else ""),
    }


class Accelerator:
    """Checks each speed-up on the study's own model and data, and says which it gave up.

    It gives one up for wrong numbers, or for trouble with a driver or compiler. Any other error is
    a fault in the code, and is raised.
    """

    def __init__(
        self,
        learner: Learner,
        probe: Checkpoint,
        precision: str,
        say: Callable[[str], None],
        wanted: Collection[str] = SPEEDUPS,
    ) -> None:
        self._say, self._engine = say, Engine(learner.device)
        self.failures: dict[str, Exception] = {}
        """By the speed-up that was given up."""
        usable = {name for name, why in obstacles(learner).items() if name in wanted and not why}
        self.replays = REPLAY in usable
        # Fresh weights are so small that some gradients are mere rounding.
        jitter = np.random.default_rng(0).normal(0, 0.05, probe.weights.shape)
        probe = replace(probe, weights=probe.weights + jitter.astype(np.float32))

        def gradients(engine: Engine) -> Iterable[Tensor]:
            return learner.named(RunStack(learner, [probe], engine).gradient()).values()

        speedups: dict[str, Callable[[], Engine]] = {}
        if MIXED in usable and precision == "auto":
            speedups[MIXED] = lambda: replace(self._engine, dtype=torch.bfloat16)
        if FUSION in usable:
            speedups[FUSION] = lambda: replace(self._engine, fused=True)
        expected = gradients(self.engine()) if speedups else []
        # In a tiny part of the gradient, terms cancel and leave mostly rounding.
        least = 0.02 * max((float(part.norm()) for part in expected), default=0)
        for name, faster in speedups.items():
            with self._attempt(name):
                require_close(gradients(faster()), expected, least)
                self._engine = faster()

    def engine(self) -> Engine:
        """A new engine, with buffers of its own."""
        return replace(self._engine)

    def describe(self) -> str:
        parts = ["bf16" if self._engine.dtype == torch.bfloat16 else "fp32"]
        used = {"fused": self._engine.fused, "replayed": self.replays}
        return ", ".join([*parts, *filter(used.get, used)])

    def steps(self, stack: RunStack) -> tuple[Step, Step]:
        """The stack's training and validation steps, as fast as they are safe."""
        plain = stack.train_step, stack.validation_step
        if not self.replays:
            return plain
        # This also compiles kernels and makes buffers, which a capture cannot.
        expected = [_changes(stack, step) for step in plain]
        with self._attempt(REPLAY):
            pool = torch.cuda.graph_pool_handle()
            train, validate = (_captured(step, pool) for step in plain)
            for step, changes in zip((train, validate), expected, strict=True):
                require_close(_changes(stack, step), changes)
            return train, validate
        self.replays = False
        return plain

    @contextmanager
    def _attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, MismatchError) as error:
            if is_out_of_memory(error) or not _is_excusable(error):
                raise
            traceback.clear_frames(error.__traceback__)  # or they would keep their tensors
            self.failures[name], cause = error, machine.cause(error)
            self._say(f"{name} failed its check ({cause}). Training goes on without it.")


def require_close(actual: Iterable[Tensor], expected: Iterable[Tensor], least: float = 0) -> float:
    """Returns the largest difference, as a share of the expected size."""
    largest = 0.0
    for ours, plain in zip(actual, expected, strict=True):
        difference, size = (ours - plain).norm(), plain.norm().clamp(min=least)
        share = float(difference / size) if difference else 0.0
        if not share <= TOLERANCE:  # NaN fails too
            raise MismatchError(f"off by {share:.0%} from the plain step")
        largest = max(largest, share)
    return largest


def _is_excusable(error: Exception) -> bool:
    from torch._dynamo.exc import ShortenTraceback  # the base of every compiler backend's failure

    known = isinstance(error, MismatchError | ShortenTraceback | torch.AcceleratorError)
    return known or bool(PLATFORM_TROUBLE.search(machine.cause(error)))


def _changes(stack: RunStack, step: Step) -> list[Tensor]:
    """What a step does to the stack, which is then put back."""
    before = [tensor.clone() for tensor in stack.state()]
    try:
        step()
        return [now - then for now, then in zip(stack.state(), before, strict=True)]
    finally:
        for now, then in zip(stack.state(), before, strict=True):
            now.copy_(then)


def _captured(step: Step, pool: tuple[int, int]) -> Step:
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
    try:
        # In the default mode, another thread's training would break this capture.
        with machine.WHOLE_GPU, torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):  # type: ignore[arg-type]
            step()
    except RuntimeError as error:
        if torch.__version__ < (2, 13) and _is_excusable(error) and not is_out_of_memory(error):  # type: ignore[operator]
            # Its generator and allocator stay locked (pytorch#171263, pytorch#180395).
            raise InputError(
                f"{REPLAY} failed ({machine.cause(error)}), and torch {torch.__version__} cannot "
                f"go on after that. Install torch 2.13 or later, or set {NO_REPLAY}=1 where it "
                "trains. Then repeat the command in a new process."
            ) from error
        raise
    finally:
        torch.cuda.set_stream(stream)  # a failed capture leaves its own stream in place
    return graph.replay
