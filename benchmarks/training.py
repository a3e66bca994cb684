"""Our paper-size training step and epoch beside the peer's: python -m benchmarks.training"""

import argparse
import dataclasses
import functools
import gc
import statistics
import time

import numpy as np
import torch

from benchmarks.peer import Peer
from xai_prune import simulate
from xai_prune.evaluation.memory import peak_bytes
from xai_prune.nn.agcrn import step_flop
from xai_prune.nn.engine import has_bf16
from xai_prune.nn.prunegcrn import FORECASTER
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.schema.runs import Run
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings
from xai_prune.training.acceleration import Accelerator
from xai_prune.training.backends import hardware, machine
from xai_prune.training.learner import Learner
from xai_prune.training.stack import RunStack
from xai_prune.training.windows import WindowDataset

COLUMNS = (
    "Sensors | Code | Runs | Step, ms | Floor, ms | Step gain | Epoch, s | Epoch gain | Peak, MB"
)


def seconds(work, device, repeats):
    """The median time of `work`."""
    times = []
    for _ in range(repeats):
        torch.get_device_module(device).synchronize()
        began = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


@functools.cache
def peak_rate(device, dtype):
    """FLOP/s of one large product."""
    size = 8192 if device.type == "cuda" else 2048
    left, right, out = torch.randn(3, size, size, device=device).to(dtype)
    return 2 * size**3 / seconds(lambda: torch.mm(left, right, out=out), device, 9)


def make_dataset(sensors, epoch_steps, device):
    """Simulated readings whose training part is `epoch_steps` batches long."""
    sizes = Settings(model="prunegcrn")
    rows = (epoch_steps * sizes.batch_size + sizes.window + sizes.horizon - 2) * 5 // 3
    data = simulate(roads=1, followers=sensors - 2, side_streets=1, days=rows // 288 + 1)
    short = {name: getattr(data, name)[:rows] for name in ("values", "ticks", "times")}
    return WindowDataset(PreparedData(dataclasses.replace(data, **short), sizes), sizes, device)


def measure_peer(dataset, repeats):
    starts = dataset.shuffled(np.random.default_rng(0))[0]

    def two_steps():  # the second one holds the optimizer's state too
        peer = Peer(dataset)
        peer.train_step(starts)
        peer.train_step(starts)
        return peer

    memory, peer = peak_bytes(two_steps, dataset.device), two_steps()
    step = seconds(lambda: peer.train_step(starts), dataset.device, repeats)
    return step, seconds(peer.run_epoch, dataset.device, 1), memory


def measure_ours(dataset, runs, precision, repeats):
    wanted = [
        Run("prunegcrn", "learned", dataset.prepared.sensors // 4, seed) for seed in range(runs)
    ]
    learner = Learner(
        wanted[0], FORECASTER, dataset.settings, Problem(dataset.prepared), dataset.device.type
    )
    checkpoints = [learner.start(run) for run in wanted]
    accelerator = Accelerator(learner, checkpoints[0], precision, print)
    runs = max(1, min(runs, hardware.runs_that_fit(learner, accelerator.engine().dtype)))
    del checkpoints[runs:]

    def first_step():
        stack = RunStack(learner, checkpoints, accelerator.engine())
        train, validate = accelerator.steps(stack)
        train()
        return stack, train, validate

    memory = peak_bytes(first_step, dataset.device)
    stack, train, validate = first_step()
    step = seconds(train, dataset.device, repeats)
    epoch = seconds(lambda: stack.run_epoch(train, validate, lambda: None), dataset.device, 1)
    per_run = (step / runs, epoch / runs, memory / runs)
    return accelerator.describe(), runs, stack.engine.dtype, per_run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensors", type=int, nargs="+", default=[92, 170, 325, 883])
    parser.add_argument("--runs", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--device", default="auto")
    asked = parser.parse_args()
    device = torch.device(hardware.choose_device(asked.device))
    epoch_steps, repeats = (96, 15) if device.type == "cuda" else (3, 3)
    variants = [(runs, "auto") for runs in asked.runs] + ([(1, "fp32")] if has_bf16(device) else [])
    print(
        f"{machine.device_name(device.type)}, torch {torch.__version__}. All figures are per run."
    )
    print(f"An epoch is {epoch_steps} training batches and a third as many for validation.\n")
    print(f"| {COLUMNS} |\n|" + "---|" * len(COLUMNS.split("|")))
    for sensors in asked.sensors:
        dataset = make_dataset(sensors, epoch_steps, device)
        peer = measure_peer(dataset, repeats)
        print_row(dataset, "peer, fp32", 1, torch.float32, peer, peer)
        for runs, precision in variants:
            gc.collect()
            print_row(dataset, *measure_ours(dataset, runs, precision, repeats), peer)


def print_row(dataset, name, runs, dtype, measured, peer):
    (step, epoch, memory), sensors = measured, dataset.prepared.sensors
    floor = step_flop(sensors, dataset.settings) / peak_rate(dataset.device, dtype)
    digits = 2 if dataset.device.type == "cuda" else 0
    print(
        f"| {sensors} | {name} | {runs} | {1e3 * step:.{digits}f} | {1e3 * floor:.{digits}f}"
        f" | {peer[0] / step:.1f}x | {epoch:.2f} | {peer[1] / epoch:.1f}x | {memory / 1e6:.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
