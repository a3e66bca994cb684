"""`study.json`: what a study is about, and which runs it should hold."""

import dataclasses
import json
import re
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from xai_prune.data.dataset import Dataset
from xai_prune.data.summary import summarise
from xai_prune.errors import InputError
from xai_prune.options import build, flag
from xai_prune.schema.records import PROFILE, Run
from xai_prune.selection.constraints import Rules
from xai_prune.settings import Settings

FORMAT = 1
LIBRARIES = ("xai-prune", "torch", "numpy", "pandas")
QUALITY = ("observed", "missing", "zeros", "gaps", "min", "mean", "max")
MEANING = ("missing", "timezone", "date_order", "channel", "key")


@dataclass(frozen=True)
class DataFacts:
    """All that the analysis needs to know of the data."""

    name: str
    fingerprint: str
    simulated: bool
    ids: list[str]
    rows: int
    start: str | None
    end: str | None
    step_seconds: float | None
    crs: str
    positions: list[list[float] | None] | None
    notes: list[str]
    quality: dict[str, float]
    """Those of the figures of `xai-prune inspect` that are in QUALITY."""
    missing_shares: list[float]
    reading: dict[str, Any]
    """Those of the data options in MEANING that were given. Later readings need them too."""

    @classmethod
    def from_dataset(cls, data: Dataset) -> "DataFacts":
        return cls(
            name=data.name,
            fingerprint=data.fingerprint(),
            simulated=data.simulated,
            ids=list(data.ids),
            rows=len(data.values),
            start=None if data.times is None else data.times[0].isoformat(),
            end=None if data.times is None else data.times[-1].isoformat(),
            step_seconds=None if data.step is None else data.step.total_seconds(),
            crs=data.crs,
            positions=data.listed_positions(),
            notes=list(data.notes),
            quality={name: figure for name, figure in summarise(data).items() if name in QUALITY},
            reading={name: given for name in MEANING if (given := getattr(data.options, name))},
            missing_shares=np.isnan(data.values).mean(axis=0).round(6).tolist(),
        )


@dataclass(frozen=True)
class Manifest:
    settings: Settings
    data: DataFacts
    runs: list[Run]
    device: str
    versions: dict[str, str] = field(default_factory=lambda: _installed_versions())
    rules: Rules = field(default_factory=Rules)
    own_sets: dict[str, list[str]] = field(default_factory=dict)
    """The user's own sets of sensors, by the method name of their runs."""
    tolerance: float | None = None
    """The rise in error, in percent, that the user would accept."""
    commands: list[str] = field(default_factory=list)
    """Together they repeat the study. Files go by their names alone."""

    @classmethod
    def from_file(cls, path: Path) -> "Manifest":
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") > FORMAT:
                raise InputError(f"{path} is of a newer format. Upgrade xai-prune to open it.")
            runs = [Run(**run) for run in stored["runs"]]
            if not all(re.fullmatch(r"[a-z0-9-]+", run.name) for run in runs):
                raise ValueError("a run's name is no plain folder name")
            parts = {
                "settings": build(Settings, stored["settings"]),
                "data": DataFacts(**stored["data"]),
                "rules": Rules(**stored["rules"]),
            }
            return cls(**(stored | parts | {"runs": runs}))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged, or not from xai-prune: {error}.") from error

    @property
    def profile_run(self) -> Run:
        """The forecast that a model with a calendar starts from. It is in none of the tables."""
        return Run(self.settings.model, PROFILE, 0, 0)

    def to_json(self) -> bytes:
        runs = [run._asdict() for run in self.runs]
        content = {"format": FORMAT, **dataclasses.asdict(self), "runs": runs}
        return json.dumps(content, indent=1).encode()

    def differences(self, request: "Manifest") -> list[str]:
        """Why the runs of `request` would not compare with ours."""
        ours, theirs = dataclasses.asdict(self.settings), dataclasses.asdict(request.settings)
        found = [
            f"{flag(name)} is {ours[name]} there and {theirs[name]} now"
            for name in ours
            if ours[name] != theirs[name]
        ]
        found += [
            f"{flag(name)} differs"
            for name, rule in vars(self.rules).items()
            if rule != getattr(request.rules, name)
        ]
        if self.data.fingerprint != request.data.fingerprint:
            found.insert(0, f"the data differs ({_data_difference(self.data, request.data)})")
        return found

    def extended_by(self, request: "Manifest") -> "Manifest":
        """Runs add up. Coordinates may come later, and stay when a request has none."""
        data = self.data if request.data.positions is None else request.data
        return dataclasses.replace(
            request,
            data=data,
            runs=list(dict.fromkeys(self.runs + request.runs)),
            own_sets=self.own_sets | request.own_sets,
            tolerance=self.tolerance if request.tolerance is None else request.tolerance,
            commands=list(dict.fromkeys(self.commands + request.commands)),
        )


def _installed_versions() -> dict[str, str]:
    found = (each for name in LIBRARIES for each in metadata.distributions(name=name))
    return {each.name: each.version for each in found}


def _data_difference(stored: DataFacts, given: DataFacts) -> str:
    aspects: dict[str, Any] = {
        "sensors": lambda facts: len(facts.ids),
        "rows": lambda facts: facts.rows,
        "start": lambda facts: facts.start,
        "step in seconds": lambda facts: facts.step_seconds,
    }
    for name, of in aspects.items():
        if of(stored) != of(given):
            return f"{name}: {of(stored)} there, {of(given)} now"
    return "other readings" if stored.ids == given.ids else "other sensor ids, or another order"
