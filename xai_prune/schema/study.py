"""What a study is about, and all that its analysis starts from."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from xai_prune.options import flag
from xai_prune.schema.results import Explanation, Result
from xai_prune.schema.runs import PROFILE, SHARED, Run
from xai_prune.settings import ReportOptions, Settings
from xai_prune.wording import series_name


@dataclass(frozen=True)
class Rules:
    """The constraints as the user states them, by sensor id. Fixed for the life of a study."""

    must_keep: list[str] = field(default_factory=list)
    never_keep: list[str] = field(default_factory=list)
    groups: dict[str, str] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)
    budget: float | None = None


@dataclass(frozen=True)
class DataFacts:
    """All that the analysis needs to know of the data as it was read."""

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
    """Some of the figures of `xai-prune inspect`."""
    missing_shares: list[float]
    reading: dict[str, Any]
    """The data options that later readings need too."""
    variables: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)

    @property
    def series(self) -> list[str]:
        """What to call each variable of each sensor."""
        count = len(self.ids) * max(1, len(self.variables))
        return [series_name(self.ids, self.variables, series) for series in range(count)]

    def difference(self, other: "DataFacts") -> str:
        """The first way in which data with another fingerprint differs."""
        aspects = {
            "sensors": (len(self.ids), len(other.ids)),
            "rows": (self.rows, other.rows),
            "start": (self.start, other.start),
            "step in seconds": (self.step_seconds, other.step_seconds),
        }
        for name, (ours, theirs) in aspects.items():
            if ours != theirs:
                return f"{name}: {ours} there, {theirs} now"
        return "other readings" if self.ids == other.ids else "other sensor ids, or another order"


@dataclass(frozen=True)
class Preparation:
    """What preparing the data found and did."""

    edges: list[int]
    """The steps, from the first row, at which training, validation and test begin, and the end."""
    non_negative: list[bool]
    """[series] whether no reading was below zero."""
    limits: list[list[float]]
    """[(low, high), series] beyond which a reading is taken for an error code."""
    notes: list[str] = field(default_factory=list)
    """What was set aside, as sentences."""
    unjudged: list[str] = field(default_factory=list)
    """Sensors whose training readings are too few to say anything of them."""
    unusable: list[str] = field(default_factory=list)
    """Sensors that no method chooses unless it must: the unjudged and the stopped."""
    high_shares: list[float] | None = None
    """For each part, the share of its readings that are among the whole period's highest 5%."""
    thresholds: list[float | None] = field(default_factory=list)
    """[series] above which a reading is part of an episode."""
    variable_scales: list[float] = field(default_factory=lambda: [1.0])
    """[variable] what its errors are divided by, so that variables count alike."""


@dataclass(frozen=True)
class Manifest:
    settings: Settings
    """Those of the study's model: the first contender's until validation has chosen."""
    data: DataFacts
    preparation: Preparation
    runs: list[Run]
    device: str
    versions: dict[str, str]
    rules: Rules = field(default_factory=Rules)
    own_sets: dict[str, list[str]] = field(default_factory=dict)
    """The user's own sets of sensors, by the method name of their runs."""
    tolerance: float | None = None
    """The rise in error, in percent, that the user would accept."""
    max_error: float | None = None
    commands: list[str] = field(default_factory=list)
    """Together they repeat the study. Files go by their names alone."""
    labels: ReportOptions = field(default_factory=ReportOptions)
    descriptions: dict[str, str] = field(default_factory=dict)
    """A line on each model and method, by name."""
    module: str | None = None
    """A digest of the names and shapes of the weights, if the model is the user's own."""
    contenders: dict[str, Settings] = field(default_factory=dict)
    contest: list[dict[str, Any]] = field(default_factory=list)
    """A row per shared model and size: `model`, `kept` and `val_error`."""
    ranks_by_training: bool = False
    """Whether validation preferred the ranking that the shared training learned to its start."""
    folds: list[dict[str, Any]] = field(default_factory=list)
    costs: list[dict[str, Any]] = field(default_factory=list)
    """The rows of the paper's Table 3."""
    complete: bool = True
    """False from the start of `analyze` until its end."""

    @property
    def title(self) -> str:
        return self.labels.title or self.data.name

    @property
    def units(self) -> list[str]:
        """[variable] as the user or else the data gives them; "" where neither does."""
        count, given = max(1, len(self.data.variables)), self.labels.unit
        units = given.split(",", count - 1) if given else self.data.units or [""]
        return [
            each.strip() for each in (units * count if len(units) == 1 else units + [""] * count)
        ][:count]

    @property
    def shared_run(self) -> Run:
        return Run(self.settings.model, SHARED, len(self.data.ids), 0)

    @property
    def profile_run(self) -> Run:
        """Format 1 stored its best calendar apart, and in none of the tables."""
        return Run(self.settings.model, PROFILE, 0, 0)

    def differences(self, request: "Manifest") -> list[str]:
        """Why the runs of `request` would not compare with ours."""
        ours, theirs = dataclasses.asdict(self.settings), dataclasses.asdict(request.settings)
        found = [
            f"{flag(name)} differs"
            if isinstance(ours[name], tuple)
            else f"{flag(name)} is {ours[name]} there and {theirs[name]} now"
            for name in ours
            if ours[name] != theirs[name]
        ]
        found += [
            f"{flag(name)} differs"
            for name, rule in vars(self.rules).items()
            if rule != getattr(request.rules, name)
        ]
        if self.module != request.module:
            found.append("the model's weights have other names or shapes")
        if self.data.fingerprint != request.data.fingerprint:
            found.insert(0, f"the data differs ({self.data.difference(request.data)})")
        return found

    def labelled(self, labels: ReportOptions) -> "Manifest":
        """A label that is None stays as it was."""
        given = {name: each for name, each in vars(labels).items() if each is not None}
        return dataclasses.replace(self, labels=dataclasses.replace(self.labels, **given))

    def extended_by(self, request: "Manifest") -> "Manifest":
        """Runs add up. Coordinates and labels may come later, and stay when a request has none."""
        asks = request if (request.tolerance, request.max_error) != (None, None) else self
        data = self.data if request.data.positions is None else request.data
        trains = not set(request.runs) <= set(self.runs)
        return dataclasses.replace(
            self.labelled(request.labels),
            data=dataclasses.replace(data, names=request.data.names or self.data.names),
            runs=list(dict.fromkeys(self.runs + request.runs)),
            versions=request.versions if trains else self.versions,
            own_sets=self.own_sets | request.own_sets,
            tolerance=asks.tolerance,
            max_error=asks.max_error,
            commands=list(dict.fromkeys(self.commands + request.commands)),
            descriptions=self.descriptions | request.descriptions,
            complete=request.complete,
        )


@dataclass(frozen=True)
class StudyRecord:
    manifest: Manifest
    results: list[Result]
    """Of the manifest's runs, those that are finished and sound."""
    curve: list[Result] = field(default_factory=list)
    """The shared model's, at the sizes between the levels."""
    shared: Result | None = None
    profile: Result | None = None
    explanations: dict[Run, Explanation] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)
    """The names of runs, and of other parts, that fail their checksum."""
