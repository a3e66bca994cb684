"""A study that lives in memory alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xai_prune.schema.results import Explanation, Result
from xai_prune.schema.runs import Arrays, Checkpoint, Run
from xai_prune.schema.study import Manifest, StudyRecord


@dataclass
class MemoryStore:
    manifest: Manifest
    inputs: Arrays = field(default_factory=dict)
    checkpoints: dict[Run, Checkpoint] = field(default_factory=dict)
    results: dict[Run, Result] = field(default_factory=dict)
    weights: dict[Run, Arrays] = field(default_factory=dict)
    curve: list[Result] = field(default_factory=list)
    explanations: dict[Run, Explanation] = field(default_factory=dict)

    def load_manifest(self) -> Manifest:
        return self.manifest

    def save_manifest(self, manifest: Manifest) -> None:
        self.manifest = manifest

    def load_inputs(self) -> Arrays:
        return self.inputs

    def save_inputs(self, arrays: Arrays) -> None:
        self.inputs = arrays

    def load_checkpoint(self, run: Run) -> Checkpoint | None:
        return self.checkpoints.get(run)

    def save_checkpoints(self, checkpoints: Sequence[Checkpoint]) -> None:
        self.checkpoints |= {each.run: each for each in checkpoints}

    def is_finished(self, run: Run) -> bool:
        return run in self.results

    def load_result(self, run: Run) -> Result:
        return self.results[run]

    def load_weights(self, run: Run) -> Arrays:
        return self.weights[run]

    def save_result(self, result: Result, weights: Arrays) -> None:
        self.results[result.run], self.weights[result.run] = result, weights
        self.checkpoints.pop(result.run, None)

    def save_curve(self, results: Sequence[Result]) -> None:
        self.curve = list(results)

    def save_explanation(self, run: Run, explanation: Explanation) -> None:
        self.explanations[run] = explanation

    def recover(self) -> list[Run]:
        return []

    def read(self) -> StudyRecord:
        results = [self.results[run] for run in self.manifest.runs if run in self.results]
        shared = self.results.get(self.manifest.shared_run)
        return StudyRecord(
            self.manifest, results, self.curve, shared, None, dict(self.explanations)
        )
