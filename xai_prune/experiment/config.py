"""From the options that a user gave to a complete plan and settings."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from xai_prune.data.io.listings import is_file
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.experiment.plan import planned_runs
from xai_prune.nn.agcrn import step_flop
from xai_prune.options import build, refuse_unknown
from xai_prune.settings import PRESETS, MapOptions, Plan, SensorOptions, Settings

DECLARATIONS = (Plan, SensorOptions, Settings, DataOptions, MapOptions)
PATHS = ("data", "coords", "out")
MAYBE_PATHS = ("data", "must_keep", "never_keep", "groups", "costs", "own")
LEVELS = ("prune", "keep")
CPU_FLOP = 2e13  # a few minutes on two cores


def gather(given: Mapping[str, Any], config: Path | None) -> dict[str, Any]:
    """The options that are set, by the caller or else by the TOML file, checked."""
    options = _checked({name: value for name, value in given.items() if value is not None})
    from_file = {} if config is None else _read_config(config)
    if any(level in options for level in LEVELS):
        from_file = {name: value for name, value in from_file.items() if name not in LEVELS}
    return from_file | options


def resolve(options: Mapping[str, Any]) -> tuple[Plan, Settings]:
    """Fill in what the options leave open from their preset and model."""
    complete = {**PRESETS[options["preset"], options["model"]], **options}
    plan, settings = build(Plan, complete), build(Settings, complete)
    if settings.mask == "swap" and settings.batch_size < 2:
        raise InputError("--mask swap compares windows in pairs. Give --batch-size 2 or more.")
    return plan, settings


def choose_model(options: Mapping[str, Any], sensors: int, rows: int, on_gpu: bool) -> str:
    """PruneGCRN, unless the study would take it too much arithmetic for a CPU."""
    plan, settings = resolve({**options, "model": "prunegcrn"})
    steps = settings.epochs * (settings.epoch_steps or 0.6 * rows / settings.batch_size)
    flop = len(planned_runs(plan, "prunegcrn", sensors)) * steps * step_flop(sensors, settings)
    return "prunegcrn" if on_gpu or settings.preset == "paper" or flop <= CPU_FLOP else "lite"


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    refuse_unknown(options.keys() - set(PATHS), *DECLARATIONS)
    for declared in DECLARATIONS:
        build(declared, options)
    plan = build(Plan, options)
    for name in options.keys() & {"methods", *LEVELS}:
        if not getattr(plan, name):
            raise InputError(f"--{name} is empty. Give at least one value.")
    if shares := [each for each in plan.prune if 0 < each < 1]:
        raise InputError(f"--prune is in percent. For {shares[0]:.0%}, give {100 * shares[0]:g}.")
    if all(level in options for level in LEVELS):
        raise InputError("--prune and --keep both set the levels. Give one of them.")
    if options.get("all_gpus") and (options.get("scheduler") or options.get("device") == "cpu"):
        raise InputError("--all-gpus goes with neither --scheduler nor --device cpu.")
    return options


def _read_config(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        options = _checked({name.replace("-", "_"): value for name, value in content.items()})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path of --config.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    for name in options.keys() & {*PATHS, *MAYBE_PATHS}:
        beside = path.parent / str(options[name])
        if name not in MAYBE_PATHS or is_file(beside):
            options[name] = beside
    return options
