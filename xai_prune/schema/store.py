"""What training and a study ask of the place that keeps their work."""

from collections.abc import Sequence
from typing import Protocol

from xai_prune.schema.results import Explanation, Result
from xai_prune.schema.runs import Arrays, Checkpoint, Run
from xai_prune.schema.study import Manifest, StudyRecord


class RunStore(Protocol):
    def load_checkpoint(self, run: Run) -> Checkpoint | None: ...

    def save_checkpoints(self, checkpoints: Sequence[Checkpoint]) -> None:
        """All of them or none, so that a resumed stack is the same stack."""

    def save_result(self, result: Result, weights: Arrays) -> None: ...


class StudyStore(RunStore, Protocol):
    def load_manifest(self) -> Manifest: ...

    def save_manifest(self, manifest: Manifest) -> None: ...

    def load_inputs(self) -> Arrays:
        """What all runs took from the training rows besides their weights."""

    def save_inputs(self, arrays: Arrays) -> None: ...

    def is_finished(self, run: Run) -> bool: ...

    def load_result(self, run: Run) -> Result: ...

    def load_weights(self, run: Run) -> Arrays: ...

    def save_curve(self, results: Sequence[Result]) -> None: ...

    def save_explanation(self, run: Run, explanation: Explanation) -> None: ...

    def recover(self) -> list[Run]:
        """Clear up after an interruption. Damaged runs are removed, and returned."""

    def read(self) -> StudyRecord: ...
