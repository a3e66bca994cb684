"""From what a user says about sensors to rules, own sets and a command that repeats it all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from xai_prune.data.dataset import Dataset
from xai_prune.data.io import listings
from xai_prune.data.io.holidays import read_holidays
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import build, flag, names, spelled
from xai_prune.schema.runs import OWN
from xai_prune.schema.study import Manifest, Rules
from xai_prune.selection.problem import Problem
from xai_prune.settings import Plan, ReportOptions, SensorOptions, Settings

PLACES = ("device", "all_gpus", "scheduler")
"""Where a study trains is no part of what it is."""


def rules(options: Mapping[str, Any], data: Dataset) -> Rules:
    given, reading = build(SensorOptions, options), _reading(options)
    return Rules(
        must_keep=_ids(options, "must_keep", data),
        never_keep=_ids(options, "never_keep", data),
        groups={}
        if given.groups is None
        else listings.read_groups(given.groups, data.ids, reading),
        costs={} if given.costs is None else listings.read_costs(given.costs, data.ids, reading),
        budget=given.budget,
    )


def own_set(
    options: Mapping[str, Any], problem: Problem, stored: Manifest | None
) -> dict[str, list[str]]:
    """The user's set, if there is one, by its method: `own`, then `own2` and so on."""
    data = problem.prepared.data
    chosen = _ids(options, "own", data)
    if not chosen:
        return {}
    if len(chosen) == problem.sensors:
        raise InputError("--own names every sensor. The study's method 'all' scores that set.")
    if not problem.constraints.allows(np.isin(data.ids, chosen)):
        raise InputError(
            "--own breaks the constraints that the other sets keep to, so it would not compare. "
            "Change the set, or score it in a study without them."
        )
    known = {tuple(each): method for method, each in (stored.own_sets if stored else {}).items()}
    return {known.get(tuple(chosen), f"{OWN}{len(known) + 1 if known else ''}"): chosen}


def command(options: Mapping[str, Any], data: Dataset) -> str:
    """The command line for these options, without any path of this machine."""

    def portable(name: str) -> object:
        if name not in (*names(SensorOptions), "holidays") or name == "budget":
            return options[name]
        if listings.is_file(options[name]):
            return Path(options[name]).name
        if name == "holidays":
            return read_holidays(options[name])
        return name.upper() if name in ("groups", "costs") else _ids(options, name, data)

    shown = [
        name for name in names(Plan, SensorOptions, Settings, ReportOptions) if name in options
    ]
    flags = [spelled(name, portable(name)) for name in shown if name not in PLACES]
    return " ".join(filter(None, ["xai-prune analyze", data.arguments, *flags]))


def _ids(options: Mapping[str, Any], name: str, data: Dataset) -> list[str]:
    if name not in options:
        return []
    return listings.read_ids(options[name], data.ids, flag(name), _reading(options))


def _reading(options: Mapping[str, Any]) -> DataOptions:
    return build(DataOptions, {name: options.get(name) for name in ("encoding", "decimal")})
