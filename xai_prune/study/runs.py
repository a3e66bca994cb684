"""The `runs/` folder: a subfolder per run, with a checkpoint until it has a result."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xai_prune.schema.records import (
    Checkpoint,
    Epoch,
    ErrorSums,
    Explanation,
    History,
    Result,
    Run,
)
from xai_prune.study.files import (
    UNFINISHED,
    Arrays,
    DamagedError,
    read_arrays,
    write_arrays,
    write_atomically,
)

CHECKPOINT = "checkpoint.safetensors"
WEIGHTS = "weights.safetensors"
INPUTS = "inputs.safetensors"
SCORES = "scores.safetensors"
EXPLANATION = "explanation.safetensors"
HISTORY = "history.json"
"""Written last: a run is finished once it has this file."""
EPOCH = "epoch"
"""A whole group's new checkpoints, on their way to the runs' folders."""

CHECKPOINT_ARRAYS = ("kept", "weights", "momentum", "variance", "best_weights")


class RunFolders:
    def __init__(self, root: Path) -> None:
        self.root = root

    def is_finished(self, run: Run) -> bool:
        return self._path(run, HISTORY).is_file()

    def save_inputs(self, arrays: Arrays) -> None:
        """What all runs took from the training rows besides their weights."""
        write_arrays(self.root / INPUTS, arrays)

    def load_inputs(self) -> Arrays:
        return read_arrays(self.root / INPUTS)[0]

    def save_checkpoints(self, checkpoints: Sequence[Checkpoint]) -> None:
        """One rename commits them all."""
        if not checkpoints:
            return
        staging = self.root / (EPOCH + UNFINISHED)
        for each in checkpoints:
            arrays = {name: getattr(each, name) for name in CHECKPOINT_ARRAYS}
            write_arrays(
                staging / each.run.name, arrays, json.dumps(_history_to_json(each.history))
            )
        staging.replace(self.root / EPOCH)
        self._hand_out_checkpoints()

    def load_checkpoint(self, run: Run) -> Checkpoint | None:
        if not self._path(run, CHECKPOINT).is_file():
            return None
        arrays, history = read_arrays(self._path(run, CHECKPOINT))
        return Checkpoint(run, _history_from_json(json.loads(history)), **arrays)

    def save_result(self, result: Result, weights: dict[str, NDArray[np.float32]]) -> None:
        run = result.run
        if weights:
            write_arrays(self._path(run, WEIGHTS), weights)
        scores = {"kept": result.kept, "margins": result.margins, **result.errors._asdict()}
        write_arrays(self._path(run, SCORES), scores)
        facts = {"val_mae": _finite(result.val_mae), "trained_on": result.trained_on}
        text = json.dumps(facts | _history_to_json(result.history), indent=1)
        write_atomically(self._path(run, HISTORY), text.encode())
        self._path(run, CHECKPOINT).unlink(missing_ok=True)

    def load_result(self, run: Run) -> Result:
        arrays, _ = read_arrays(self._path(run, SCORES))
        try:
            facts = json.loads(self._path(run, HISTORY).read_bytes())
            history, val_mae = _history_from_json(facts), _or_nan(facts["val_mae"])
            kept, margins = arrays.pop("kept"), arrays.pop("margins")
            errors = ErrorSums(**arrays)
            return Result(run, history, kept, val_mae, errors, margins, facts["trained_on"])
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedError(self._path(run, HISTORY)) from error

    def load_weights(self, run: Run) -> dict[str, NDArray[np.float32]]:
        return read_arrays(self._path(run, WEIGHTS))[0]

    def save_explanation(self, run: Run, explanation: Explanation) -> None:
        write_arrays(self._path(run, EXPLANATION), explanation._asdict())

    def load_explanation(self, run: Run) -> Explanation | None:
        """None too for a damaged one, which is then measured again."""
        try:
            return Explanation(**read_arrays(self._path(run, EXPLANATION))[0])
        except DamagedError:
            return None

    def recover(self, runs: Sequence[Run]) -> list[Run]:
        """Clear up after an interruption. Damaged runs are removed, and returned."""
        shutil.rmtree(self.root / (EPOCH + UNFINISHED), ignore_errors=True)
        if (self.root / EPOCH).is_dir():
            self._hand_out_checkpoints()
        damaged = [run for run in runs if not self._is_sound(run)]
        for run in damaged:
            self._path(run, HISTORY).unlink(missing_ok=True)  # first, as it marks a finished run
            shutil.rmtree(self.root / run.name)
        return damaged

    def _is_sound(self, run: Run) -> bool:
        try:
            if not self.is_finished(run):
                self.load_checkpoint(run)
                return True
            history = self.load_result(run).history
            if history.epochs and not history.diverged:
                self.load_weights(run)
        except DamagedError:
            return False
        self._path(run, CHECKPOINT).unlink(missing_ok=True)
        return True

    def _hand_out_checkpoints(self) -> None:
        for path in list((self.root / EPOCH).iterdir()):
            (self.root / path.name).mkdir(exist_ok=True)
            path.replace(self.root / path.name / CHECKPOINT)
        (self.root / EPOCH).rmdir()

    def _path(self, run: Run, name: str) -> Path:
        return self.root / run.name / name


def _history_to_json(history: History) -> dict[str, Any]:
    epochs = [
        {name: _finite(value) for name, value in epoch._asdict().items()}
        for epoch in history.epochs
    ]
    return {"penalty_kept": history.penalty_kept, "epochs": epochs}


def _history_from_json(facts: dict[str, Any]) -> History:
    epochs = tuple(
        Epoch(**{name: _or_nan(value) for name, value in epoch.items()})
        for epoch in facts["epochs"]
    )
    return History(epochs, facts["penalty_kept"])


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    return value if np.isfinite(value) else None


def _or_nan(value: Any) -> Any:
    return np.nan if value is None else value
