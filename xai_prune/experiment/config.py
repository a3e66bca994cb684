"""From the options that a user gave to a complete configuration."""

import dataclasses
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xai_prune import nn
from xai_prune.data.catalog import find_benchmark
from xai_prune.data.dataset import Dataset
from xai_prune.data.io.holidays import read_holidays
from xai_prune.data.io.listings import is_file
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.experiment import defaults
from xai_prune.nn.forecaster import Blueprint, Forecaster
from xai_prune.options import build, refuse_unknown
from xai_prune.schema import runs
from xai_prune.schema.study import Manifest
from xai_prune.selection import SELECTORS
from xai_prune.selection.selector import Selector
from xai_prune.settings import PRESETS, MapOptions, Plan, ReportOptions, SensorOptions, Settings

DECLARATIONS = (Plan, SensorOptions, Settings, DataOptions, ReportOptions, MapOptions)
PATHS = ("data", "coords", "out")
MAYBE_PATHS = ("data", "must_keep", "never_keep", "groups", "costs", "own", "holidays")
ALTERNATIVES = (("prune", "keep"), ("tolerance", "max_error"))
RESERVED = (runs.UNPRUNED, runs.LEARNED, runs.REFIT, runs.SHARED, runs.PROFILE, *runs.BASELINES)
OWN_MODEL, OWN_METHODS = "own_model", "own_methods"
"""Where `gather` puts the user's objects, whose names take their place."""


@dataclass(frozen=True)
class Config:
    plan: Plan
    contenders: dict[str, Settings]
    """By model. Validation chooses among them."""
    own_model: Forecaster | None = None
    selectors: Mapping[str, Selector] = dataclasses.field(default_factory=SELECTORS.copy)

    @property
    def settings(self) -> Settings:
        """The first contender's. All agree on the question and on how the data is prepared."""
        return next(iter(self.contenders.values()))

    def forecaster(self, name: str) -> Forecaster:
        return find_forecaster(name, self.own_model)


def gather(given: Mapping[str, Any], config: Path | None) -> dict[str, Any]:
    """The options that are set, by the caller or else by the TOML file, checked."""
    options = _checked(_by_name({name: each for name, each in given.items() if each is not None}))
    from_file = {} if config is None else _read_config(config)
    for pair in ALTERNATIVES:
        if options.keys() & set(pair):
            from_file = {name: value for name, value in from_file.items() if name not in pair}
    return from_file | options


def resolve(
    options: Mapping[str, Any], data: Dataset, stored: Manifest | None = None, on_gpu: bool = False
) -> Config:
    """What the options leave open comes from the stored study, or the preset, model and data."""
    preset = options.get(
        "preset", stored.settings.preset if stored else "full" if on_gpu else "quick"
    )
    given = {**options, "preset": preset}
    if "holidays" in given:
        given["holidays"] = read_holidays(given["holidays"])
        if data.times is None:
            raise InputError("--holidays needs readings with times. Give --start and --step.")
    if given.get("mask") == "clamp":  # it learns one set, and no ranking
        given = {"shared": False} | given
    own = options.get(OWN_MODEL)
    contenders = {
        name: _settings(find_forecaster(name, own), given, data, stored)
        for name in _contenders(PRESETS[preset] | given, data, stored, on_gpu)
    }
    selectors = SELECTORS | options.get(OWN_METHODS, {})
    usual = {"methods": (runs.LEARNED, *SELECTORS)} | PRESETS[preset]
    if not next(iter(contenders.values())).shared:
        usual |= defaults.WITHOUT_SHARED_MODEL.get(preset, {})
    plan = build(Plan, usual | given)
    for method in plan.methods:
        if method not in (known := [runs.LEARNED, *selectors]):
            raise InputError(f"--methods cannot be '{method}'. Give one of {', '.join(known)}.")
    return Config(plan, contenders, own, selectors)


def find_forecaster(name: str, own: Forecaster | None = None) -> Forecaster:
    if own and own.name == name:
        return own
    if name not in nn.FORECASTERS:
        raise InputError(
            f"--model cannot be '{name}'. Give one of auto, {', '.join(nn.FORECASTERS)}. If it is "
            "a module of your own, give its function again in Python, as model=."
        )
    return nn.built_in(name)


def as_forecaster(model: Any) -> Forecaster:
    """A user's factory goes by its own name, set apart from the built-in ones."""
    if isinstance(model, Forecaster):
        return model
    if not callable(model) or (hasattr(model, "state_dict") and not isinstance(model, type)):
        raise InputError(
            "model= takes a name, or a function make(n_sensors, window, horizon) that returns a "
            "new torch module. A study needs several, so one that is already made will not do."
        )
    name = _name_of(model)
    name = f"own_{name}" if name.lower() in (*nn.FORECASTERS, runs.COMPACT, "auto") else name
    return Forecaster.from_module(name, "Your own module.", model)


def module_digest(own: Forecaster | None, settings: Settings, fitted: runs.Arrays) -> str | None:
    if not own or not own.network:
        return None
    return own.network(Blueprint(settings, fitted, "cpu", len(fitted["mean"]))).digest()


def _contenders(
    options: Mapping[str, Any], data: Dataset, stored: Manifest | None, on_gpu: bool
) -> list[str]:
    if (model := options.get("model", "auto")) != "auto":
        return [model]
    if stored:
        return [stored.settings.model]
    if "model" in PRESETS[options["preset"]]:
        return [PRESETS[options["preset"]]["model"]]
    is_demo = data.simulated and not data.arguments
    wanted = ("always", "on a GPU") if on_gpu or is_demo else ("always",)
    names = [name for name in nn.FORECASTERS if nn.built_in(name).contends in wanted]
    return names if options["shared"] else names[:1]


def _settings(
    forecaster: Forecaster, given: Mapping[str, Any], data: Dataset, stored: Manifest | None
) -> Settings:
    preset = given["preset"]
    usual = PRESETS[preset] | dict(forecaster.presets.get(preset, {}))
    if stored:
        usual = dataclasses.asdict(stored.settings)
    elif preset != "paper":
        usual |= defaults.from_data(data, build(Settings, usual | dict(given)))
    settings = build(Settings, usual | dict(given) | {"model": forecaster.name})
    if forecaster.network is None:
        return dataclasses.replace(settings, shared=True, per_set=False)
    if (settings.shared or settings.mask == "swap") and settings.batch_size < 2:
        raise InputError("--mask swap compares windows in pairs. Give --batch-size 2 or more.")
    return settings if settings.shared else dataclasses.replace(settings, per_set=True)


def _by_name(options: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(options.get("model", ""), str):
        options[OWN_MODEL] = as_forecaster(options["model"])
        options["model"] = options[OWN_MODEL].name
    if isinstance(options.get("split"), list | tuple):
        options["split"] = ",".join(map(str, options["split"]))
    if isinstance(options.get("threshold"), Mapping):
        options["threshold"] = [f"{name}={each}" for name, each in options["threshold"].items()]
    if isinstance(methods := options.get("methods", ""), str):
        return options
    own: dict[str, Selector] = {}
    options |= {OWN_METHODS: own, "methods": []}
    for method in [methods] if callable(methods) or isinstance(methods, Selector) else methods:
        if not isinstance(method, str):
            if not (callable(method) or isinstance(method, Selector)):
                raise InputError(f"A method cannot be {method!r}. Give a name, or a function.")
            selector = (
                method
                if isinstance(method, Selector)
                else Selector.from_function(_name_of(method), method)
            )
            method = selector.name
            if method in (*own, *SELECTORS, *RESERVED) or re.fullmatch(rf"{runs.OWN}\d*", method):
                raise InputError(f"The name '{method}' is taken. Give your method a new __name__.")
            own[method] = selector
        options["methods"].append(method)
    return options


def _name_of(function: Any) -> str:
    inner = function if hasattr(function, "__name__") else getattr(function, "func", function)
    return re.sub(r"\W", "", getattr(inner, "__name__", type(inner).__name__)) or "unnamed"


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    refuse_unknown(options.keys() - {*PATHS, OWN_MODEL, OWN_METHODS}, *DECLARATIONS)
    for declared in DECLARATIONS:
        build(declared, options)
    plan = build(Plan, options)
    for name in options.keys() & {"methods", "prune", "keep"}:
        if not getattr(plan, name):
            raise InputError(f"--{name} is empty. Give at least one value.")
    if shares := [each for each in plan.prune if 0 < each < 1]:
        raise InputError(f"--prune is in percent. For {shares[0]:.0%}, give {100 * shares[0]:g}.")
    if {"prune", "keep"} <= options.keys():
        raise InputError("--prune and --keep both set the levels. Give one of them.")
    if options.get("all_gpus") and (options.get("scheduler") or options.get("device") == "cpu"):
        raise InputError("--all-gpus goes with neither --scheduler nor --device cpu.")
    return options


def _read_config(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        options = _checked(
            _by_name({name.replace("-", "_"): each for name, each in content.items()})
        )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path of --config.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    for name in options.keys() & {*PATHS, *MAYBE_PATHS}:
        if name == "data" and isinstance(options[name], list):
            options[name] = [path.parent / str(each) for each in options[name]]
            continue
        beside = path.parent / str(options[name])
        if (
            name not in MAYBE_PATHS
            or is_file(beside)
            or (name == "data" and _holds_readings(beside))
        ):
            options[name] = beside
    options.pop(OWN_METHODS, None)
    return options


def _holds_readings(folder: Path) -> bool:
    """A study's folder is often named after its public dataset, and must not hide that name."""
    return folder.is_dir() and find_benchmark(folder.name) is None
