"""What a backend is asked to train, and how it reports. Needs no torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from xai_prune.nn.forecaster import Forecaster, Predictor
from xai_prune.schema.results import Result
from xai_prune.schema.runs import Mask, Run
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings


@dataclass(frozen=True, eq=False)
class TrainingJob:
    """Runs whose weights have one shape."""

    forecaster: Forecaster
    settings: Settings
    runs: list[Run]
    masks: Mapping[Run, Mask]
    """Of the runs that neither learn theirs nor have every sensor."""
    precision: str
    score: Callable[[Problem, Predictor, Run, Mask], Result]
    """What turns a trained model into its result."""
    places: Mapping[Run, int] = field(default_factory=dict)
    """If the runs may be shared out among lanes: each one's place among the study's trainings."""


class Callback(Protocol):
    def say(self, message: str) -> None: ...

    def advance(self, windows: int) -> None:
        """This many training windows were passed, counted over runs."""

    def skip(self, windows: int) -> None:
        """This many will not be needed: they were passed earlier, or a run has stopped."""
