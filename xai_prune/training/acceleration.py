"""Mixed precision, fused kernels and graph replay, each used only if it matches the plain step."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from xai_prune.nn.engine import Engine, has_bf16
from xai_prune.schema.runs import Checkpoint
from xai_prune.training.backends.hardware import is_out_of_memory
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack, Step

# bf16 puts a gradient off by a few percent; a wrong kernel, by about its whole size.
TOLERANCE = 0.15


class Accelerator:
    """Checks each speed-up on the study's own model and data, and says which it gave up."""

    def __init__(
        self, learner: Learner, probe: Checkpoint, precision: str, say: Callable[[str], None]
    ) -> None:
        device = learner.device
        self._say = say
        self._engine = Engine(device)
        self.replays = device.type == "cuda" and learner.network.pure
        # Fresh weights are so small that some gradients are mere rounding.
        jitter = np.random.default_rng(0).normal(0, 0.05, probe.weights.shape)
        probe = replace(probe, weights=probe.weights + jitter.astype(np.float32))

        def gradients(engine: Engine) -> Iterable[Tensor]:
            return learner.named(RunStack(learner, [probe], engine).gradient()).values()

        speedups: dict[str, Callable[[], Engine]] = {}
        if precision == "auto" and has_bf16(device) and learner.network.pure:
            speedups["Mixed precision"] = lambda: replace(self._engine, dtype=torch.bfloat16)
        if device.type == "cuda" and learner.network.fusable:
            speedups["Kernel fusion"] = lambda: replace(self._engine, fused=True)
        expected = gradients(self.engine()) if speedups else []
        # In a tiny part of the gradient, terms cancel and leave mostly rounding.
        least = 0.02 * max((float(part.norm()) for part in expected), default=0)
        for name, faster in speedups.items():
            with self._attempt(name):
                _require_close(gradients(faster()), expected, least)
                self._engine = faster()

    def engine(self) -> Engine:
        """A new engine, with buffers of its own."""
        return replace(self._engine)

    def describe(self) -> str:
        parts = ["bf16" if self._engine.dtype == torch.bfloat16 else "fp32"]
        return ", ".join(parts + ["fused"] * self._engine.fused + ["replayed"] * self.replays)

    def steps(self, stack: RunStack) -> tuple[Step, Step]:
        """The stack's training and validation steps, as fast as they are safe."""
        if self.replays:
            with self._attempt("Graph replay"):
                pool = torch.cuda.graph_pool_handle()
                train = _replayed(stack.train_step, stack, pool)
                return train, _replayed(stack.validation_step, stack, pool)
            self.replays = False
        return stack.train_step, stack.validation_step

    @contextmanager
    def _attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # compilers and drivers fail in many ways
            if is_out_of_memory(error):
                raise
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            self._say(f"{name} failed its check ({reason}). Training goes on without it.")


def _replayed(step: Step, stack: RunStack, pool: object) -> Step:
    before = [tensor.clone() for tensor in stack.state()]

    def changes_by(attempt: Step) -> list[Tensor]:
        try:
            attempt()
            return [now - then for now, then in zip(stack.state(), before, strict=True)]
        finally:
            for now, then in zip(stack.state(), before, strict=True):
                now.copy_(then)

    expected = changes_by(step)  # also compiles kernels and makes buffers, which a capture cannot
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
    try:
        with torch.cuda.graph(graph, pool=pool):  # type: ignore[arg-type]
            step()
    finally:
        torch.cuda.set_stream(stream)  # a failed capture leaves its own stream in place
    _require_close(changes_by(graph.replay), expected)
    return graph.replay


def _require_close(actual: Iterable[Tensor], expected: Iterable[Tensor], least: float = 0) -> None:
    for ours, plain in zip(actual, expected, strict=True):
        difference, size = (ours - plain).norm(), plain.norm().clamp(min=least)
        if not difference <= TOLERANCE * size:  # NaN fails too
            raise ArithmeticError(f"off by {difference / size:.0%} from the plain step")
