"""Our paper-size training step and epoch beside the peer's: python -m benchmarks.training"""

import argparse
import dataclasses
import functools
import gc
import multiprocessing
import operator
import statistics
import time
from contextlib import ExitStack

import numpy as np
import torch

from benchmarks.peer import Peer, load_cell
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
EPOCH_STEPS, REPEATS = {"cuda": 96, "cpu": 9}, {"cuda": 15, "cpu": 5}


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


def floor(dataset, dtype):
    return step_flop(dataset.prepared.sensors, dataset.settings) / peak_rate(dataset.device, dtype)


def make_dataset(sensors, device):
    """Simulated readings whose training part is one epoch long."""
    sizes, epoch_steps = Settings(model="prunegcrn"), EPOCH_STEPS[device.type]
    rows = (epoch_steps * sizes.batch_size + sizes.window + sizes.horizon - 2) * 5 // 3
    data = simulate(roads=1, followers=sensors - 2, side_streets=1, days=rows // 288 + 1)
    short = {name: getattr(data, name)[:rows] for name in ("values", "ticks", "times")}
    return WindowDataset(PreparedData(dataclasses.replace(data, **short), sizes), sizes, device)


def measure_peer(sensors, device):
    dataset, repeats = make_dataset(sensors, device), REPEATS[device.type]
    starts = dataset.shuffled(np.random.default_rng(0))[0]

    def two_steps():  # the second one holds the optimizer's state too
        peer = Peer(dataset)
        peer.train_step(starts)
        peer.train_step(starts)
        return peer

    memory, peer = peak_bytes(two_steps, dataset.device), two_steps()
    step = seconds(lambda: peer.train_step(starts), dataset.device, repeats)
    epoch = seconds(peer.run_epoch, device, 1)
    return "peer, fp32", 1, (step, floor(dataset, torch.float32), epoch, memory)


def measure_ours(sensors, device, runs, precision):
    gc.collect()
    dataset, repeats = make_dataset(sensors, device), REPEATS[device.type]
    wanted = [Run("prunegcrn", "learned", sensors // 4, seed) for seed in range(runs)]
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
    per_run = (step / runs, floor(dataset, stack.engine.dtype), epoch / runs, memory / runs)
    return accelerator.describe(), runs, per_run


def on_each_core(pool, measure, *arguments):
    """All processes at once. Times are divided among them, as they finish that many runs."""
    count = machine.cores()
    measured = pool.starmap(measure, [arguments] * count, chunksize=1)
    means = np.mean([figures for *_, figures in measured], axis=0)
    return *measured[0][:2], means / [count, count, count, 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensors", type=int, nargs="+", default=[92, 170, 325, 883])
    parser.add_argument("--runs", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--per-core", action="store_true", help="a one-thread process on each")
    asked = parser.parse_args()
    device = torch.device("cpu" if asked.per_core else hardware.choose_device(asked.device))
    variants = [(runs, "auto") for runs in asked.runs] + ([(1, "fp32")] if has_bf16(device) else [])
    print(f"{machine.device_name(device.type)}, torch {torch.__version__}. Figures are per run.")
    print(f"An epoch is {EPOCH_STEPS[device.type]} batches, and a third as many to validate.\n")
    print(f"| {COLUMNS} |\n|" + "---|" * len(COLUMNS.split("|")))
    load_cell()  # fetched once, before several processes want it
    with ExitStack() as stack:
        call = operator.call
        if asked.per_core:
            pool = multiprocessing.get_context("spawn").Pool(
                machine.cores(), torch.set_num_threads, [1]
            )
            call = functools.partial(on_each_core, stack.enter_context(pool))
        for sensors in asked.sensors:
            peer = call(measure_peer, sensors, device)
            print_row(sensors, device, *peer, peer[-1])
            for variant in variants:
                print_row(sensors, device, *call(measure_ours, sensors, device, *variant), peer[-1])


def print_row(sensors, device, name, runs, measured, peer):
    (step, least, epoch, memory), digits = measured, 2 if device.type == "cuda" else 0
    print(
        f"| {sensors} | {name} | {runs} | {1e3 * step:.{digits}f} | {1e3 * least:.{digits}f}"
        f" | {peer[0] / step:.1f}x | {epoch:.2f} | {peer[2] / epoch:.1f}x | {memory / 1e6:.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
