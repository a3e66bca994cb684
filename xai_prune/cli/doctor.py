"""The command that checks this machine."""

import os
import platform
from collections.abc import Iterator
from typing import Annotated

import typer

from xai_prune.cli.terminal import say
from xai_prune.options import build
from xai_prune.settings import Plan

PACKAGES = ("xai-prune", "torch", "triton", "numpy", "pandas", "scipy", "filelock", "distributed")
VARIABLES = ("CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "PYTORCH_CUDA_ALLOC_CONF")


def doctor(
    device: Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="What to check.")] = "auto",
) -> None:
    """Check every speed-up on this machine, and print what a bug report needs."""
    device = build(Plan, {"device": device}).device

    import torch

    from xai_prune.experiment import diagnosis
    from xai_prune.training.backends import hardware, machine

    say(*_software())
    trouble, failed = "" if device == "cpu" else hardware.gpu_trouble(), 0
    if trouble:
        failed += device == "cuda" or torch.cuda.is_available()
        say(f"GPU: {'FAILED, as ' if failed else ''}{trouble}")
    device = "cpu" if trouble or device == "cpu" else "cuda"
    free = machine.free_bytes(device) / 2**30
    say(f"Device: {machine.device_name(device)}, {free:.1f} GiB free")
    for training in diagnosis.TRAININGS:
        say("", f"{training}:")
        for check in diagnosis.checks(training, device):
            say(*f"  {check.name:<17}{check.outcome:<9}{check.detail}".split("\n"))
            failed += check.outcome == "FAILED"
    if failed:
        say("", "Something failed. Put all of this output in your bug report.")
        raise typer.Exit(1)
    say("", "Nothing failed.")


def _software() -> Iterator[str]:
    import torch

    from xai_prune.training.backends.machine import versions

    yield f"System: {platform.platform()}, Python {platform.python_version()}"
    yield "Packages: " + ", ".join(map(" ".join, versions(PACKAGES).items()))
    kernels = " ".join([torch.backends.cpu.get_cpu_capability(), *torch.cuda.get_arch_list()])
    yield f"torch's build: CUDA {torch.version.cuda or 'absent'}, kernels for {kernels}"
    for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        major, minor = torch.cuda.get_device_capability(index)
        yield f"GPU {index}: {torch.cuda.get_device_name(index)}, sm_{major}{minor}"
    if given := [f"{name}={os.environ[name]}" for name in VARIABLES if name in os.environ]:
        yield f"Environment: {' '.join(given)}"
