"""`analyze`: check the whole request, train what the study lacks, then write its report."""

import importlib.util
import os
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from xai_prune.api.study import Study
from xai_prune.data.dataset import Dataset
from xai_prune.data.loading import load
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.experiment import capacity, config, constraints
from xai_prune.experiment.plan import allowed_levels, planned_runs
from xai_prune.experiment.progress import ProgressBar
from xai_prune.experiment.runner import Runner
from xai_prune.options import build, flag, names
from xai_prune.settings import MapOptions, Plan
from xai_prune.study.folder import StudyFolder
from xai_prune.study.manifest import DataFacts, Manifest
from xai_prune.training.backends import hardware
from xai_prune.training.backends.executors import workplace
from xai_prune.training.windows import WindowDataset

REPORT_PACKAGES = ("esda", "folium", "geopandas", "libpysal", "matplotlib", "seaborn")


def analyze(
    data: Any = None,
    out: str | os.PathLike[str] | None = None,
    *,
    coords: Any = None,
    report: bool = True,
    config: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    quiet: bool = False,
    **options: Any,
) -> Study:
    """Find out which sensors matter, and store the answer in the folder `out` (default `study`).

    `data` is what `load` returns or accepts; without it, a simulated road network is used.
    `options` are those of `xai-prune analyze --help`, such as `prune=[75, 95]` or `seeds=10`, and
    win over the TOML file `config`. Calling again resumes, or adds seeds, levels and methods.
    Groups of runs go to `executor`, any of `concurrent.futures`, if one is given.
    """
    given = options | {"data": data, "coords": coords, "out": out}
    options = config.gather(given, None if config is None else Path(config))
    if report:
        _check_report_is_possible(options)
    device, elsewhere, on_gpu = _devices(build(Plan, options), executor)
    folder = StudyFolder(Path(options.get("out", "study")).expanduser())
    stored = folder.manifest() if folder.exists() else None
    dataset = _dataset(options)
    options = _with_automatic_choices(options, stored, dataset, on_gpu)
    plan, settings = config.resolve(options)
    rules = constraints.rules(options, dataset)
    capacity.check(dataset, settings, plan, None if elsewhere else device)
    series = WindowDataset(dataset, settings, device, rules)

    own_sets = constraints.own_set(options, series, stored)
    if not options.keys() & set(config.LEVELS):
        plan = replace(plan, keep=allowed_levels(plan, series.constraints))
    sizes = {method: len(sensors) for method, sensors in own_sets.items()}
    runs = planned_runs(plan, settings.model, series.sensors, sizes)
    for kept in sorted({run.kept for run in runs} - {0, series.sensors}):
        series.constraints.check(kept)

    machine = elsewhere or hardware.device_name(device)
    manifest = Manifest(
        settings,
        DataFacts.from_dataset(dataset),
        runs,
        machine,
        rules=rules,
        own_sets=own_sets,
        tolerance=plan.tolerance,
        commands=[constraints.command(options, dataset)],
    )
    progress = ProgressBar(quiet)
    progress.say(f"Model: {settings.model}, preset {settings.preset}, on {machine}.")
    progress.say(f"Data: {dataset.name}, {series.sensors} sensors, {len(dataset.values):,} rows.")
    for note in dataset.notes:
        progress.say(note)
    with workplace(series, plan, executor) as place, folder.writing():
        folder.accept(manifest)
        Runner(folder, series, plan, place, progress).complete(runs)
    study = Study.open(folder.path, **{name: options.get(name) for name in names(MapOptions)})
    if report:
        study.write_report()
    return study


def _devices(plan: Plan, executor: Executor | None) -> tuple[torch.device, str, bool]:
    """This process's device, the workers if they train instead, and whether training has a GPU."""
    if executor is not None and (plan.scheduler or plan.all_gpus):
        raise InputError("An executor goes with neither scheduler nor all_gpus. Give one of them.")
    if plan.all_gpus:
        hardware.choose_device("cuda")
        return torch.device("cpu"), f"{torch.cuda.device_count()} GPUs", True
    if plan.scheduler or executor is not None:
        return torch.device("cpu"), "the workers", plan.device == "cuda"
    device = hardware.choose_device(plan.device)
    return device, "", device.type == "cuda"


def _with_automatic_choices(
    options: dict[str, Any], stored: Manifest | None, data: Dataset, on_gpu: bool
) -> dict[str, Any]:
    """A study keeps the preset and model that it began with, on whatever machine it goes on."""
    preset = stored.settings.preset if stored else "full" if on_gpu else "quick"
    options = {"preset": preset} | options
    if options.get("model", "auto") != "auto":
        return options
    if stored:
        return options | {"model": stored.settings.model}
    rows, sensors = data.values.shape
    return options | {"model": config.choose_model(options, sensors, rows, on_gpu)}


def _check_report_is_possible(options: dict[str, Any]) -> None:
    if absent := [name for name in REPORT_PACKAGES if not importlib.util.find_spec(name)]:
        raise InputError(
            f"The report needs {', '.join(absent)}. Install them, or train with --no-report "
            "and run 'xai-prune report' on another machine."
        )
    if "basemap" in options:
        from xai_prune.plotting.maps.tiles import tiles

        tiles(options["basemap"])


def _dataset(options: dict[str, Any]) -> Dataset:
    reading = {name: options[name] for name in ["coords", *names(DataOptions)] if name in options}
    source = options.get("data")
    if not isinstance(source, Dataset):
        return load(source, **reading)
    if reading:
        raise InputError(f"The data is already loaded. Give {flag(next(iter(reading)))} to load().")
    return source
