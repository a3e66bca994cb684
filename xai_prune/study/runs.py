"""The `runs/` folder: a subfolder per run, with a checkpoint until it has a result."""

import json
import math
import shutil
import threading
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from xai_prune.schema.results import Explanation, Result
from xai_prune.schema.runs import SHARED, Arrays, Checkpoint, Run
from xai_prune.study import encoding, migrations
from xai_prune.study.files import (
    UNFINISHED,
    DamagedError,
    read_arrays,
    write_arrays,
    write_atomically,
)

CHECKPOINT = "checkpoint.safetensors"
WEIGHTS = "weights.safetensors"
INPUTS = "inputs.safetensors"
CURVE = "curve.safetensors"
SCORES = "scores.safetensors"
EXPLANATION = "explanation.safetensors"
HISTORY = "history.json"
"""Written last: a run is finished once it has this file."""
EPOCH = "epoch"
"""A whole stack's new checkpoints, on their way to the runs' folders."""

CHECKPOINT_ARRAYS = ("weights", "momentum", "variance", "best_weights")


class RunFolders:
    def __init__(self, root: Path) -> None:
        self.root, self._staging = root, threading.Lock()

    def is_finished(self, run: Run) -> bool:
        return self._path(run, HISTORY).is_file()

    def save_inputs(self, arrays: Arrays) -> None:
        write_arrays(self.root / INPUTS, arrays)

    def load_inputs(self) -> Arrays:
        return migrations.inputs(read_arrays(self.root / INPUTS)[0])

    def save_checkpoints(self, checkpoints: Sequence[Checkpoint]) -> None:
        """One rename commits them all."""
        if not checkpoints:
            return
        with self._staging:
            staging = self.root / (EPOCH + UNFINISHED)
            for each in checkpoints:
                arrays = {name: getattr(each, name) for name in CHECKPOINT_ARRAYS}
                history = json.dumps(encoding.encode_history(each.history))
                write_arrays(staging / each.run.name, arrays | {"kept": each.mask}, history)
            staging.replace(self.root / EPOCH)
            self._hand_out_checkpoints()

    def load_checkpoint(self, run: Run) -> Checkpoint | None:
        if not self._path(run, CHECKPOINT).is_file():
            return None
        arrays, history = read_arrays(self._path(run, CHECKPOINT))
        mask = arrays.pop("kept")
        return Checkpoint(run, encoding.decode_history(json.loads(history)), mask, **arrays)

    def save_result(self, result: Result, weights: Arrays) -> None:
        run, (arrays, facts) = result.run, encoding.encode_result(result)
        if weights:
            write_arrays(self._path(run, WEIGHTS), weights)
        write_arrays(self._path(run, SCORES), arrays, note=_digest(facts))
        write_atomically(self._path(run, HISTORY), json.dumps(facts, indent=1).encode())
        self._path(run, CHECKPOINT).unlink(missing_ok=True)

    def load_result(self, run: Run) -> Result:
        arrays, digest = read_arrays(self._path(run, SCORES))
        try:
            facts = json.loads(self._path(run, HISTORY).read_bytes())
            result = encoding.decode_result(
                run, arrays if digest else migrations.scores(arrays), facts
            )
            if digest == _digest(facts) if digest else _agrees_with_itself(result):
                return result
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise DamagedError(self._path(run, HISTORY))

    def load_sound_result(self, run: Run) -> Result:
        """Checks its weights too."""
        result = self.load_result(run)
        if (result.history.epochs or run.method == SHARED) and not result.history.diverged:
            self.load_weights(run)
        return result

    def load_weights(self, run: Run) -> Arrays:
        return read_arrays(self._path(run, WEIGHTS))[0]

    def save_curve(self, results: Sequence[Result]) -> None:
        arrays: Arrays = {}
        notes = []
        for number, result in enumerate(results):
            own, facts = encoding.encode_result(result)
            arrays |= {f"{number}:{name}": each for name, each in own.items()}
            notes.append([result.run, facts])
        write_arrays(self.root / CURVE, arrays, json.dumps(notes))

    def load_curve(self) -> list[Result]:
        if not (self.root / CURVE).is_file():
            return []
        (arrays, notes), by_number = read_arrays(self.root / CURVE), dict[int, Arrays]()
        for key, array in arrays.items():
            number, _, name = key.partition(":")
            by_number.setdefault(int(number), {})[name] = array
        return [
            encoding.decode_result(Run(*run), by_number[number], facts)
            for number, (run, facts) in enumerate(json.loads(notes))
        ]

    def save_explanation(self, run: Run, explanation: Explanation) -> None:
        write_arrays(self._path(run, EXPLANATION), explanation._asdict())

    def load_explanation(self, run: Run) -> Explanation | None:
        """None too for a damaged one, which is then measured again."""
        try:
            return Explanation(**read_arrays(self._path(run, EXPLANATION))[0])
        except DamagedError:
            return None

    def remove_damaged(self, runs: Sequence[Run]) -> list[Run]:
        """Also clears up after an interruption. Returns the runs that it removed."""
        shutil.rmtree(self.root / (EPOCH + UNFINISHED), ignore_errors=True)
        if (self.root / EPOCH).is_dir():
            self._hand_out_checkpoints()
        try:
            self.load_curve()
        except DamagedError:
            (self.root / CURVE).unlink()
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
            self.load_sound_result(run)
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


def _digest(facts: dict[str, Any]) -> str:
    """Of the values and not the bytes, which a checkout on Windows changes."""
    return f"{zlib.crc32(json.dumps(facts, sort_keys=True).encode()):08x}"


def _agrees_with_itself(result: Result) -> bool:
    """Format 1 has no digest of a history, but it holds the deciding number twice."""
    stated, best = result.val_mae, result.history.val_mae
    both_unknown = math.isnan(stated) and math.isnan(best)
    return not result.history.epochs or stated == best or both_unknown
