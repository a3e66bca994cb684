"""`predict`: check recent readings against a stored study, and forecast from them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.data.dataset import Dataset
from xai_prune.data.ids import match
from xai_prune.data.io.arrays import NUMPY
from xai_prune.data.io.files import format_of
from xai_prune.data.loading import load
from xai_prune.errors import InputError
from xai_prune.evaluation.prediction import predict
from xai_prune.schema.records import Result
from xai_prune.study.folder import StudyFolder
from xai_prune.study.manifest import Manifest
from xai_prune.wording import counted, duration, listed


def forecast(
    folder: StudyFolder, manifest: Manifest, result: Result, recent: Any, options: dict[str, Any]
) -> pd.DataFrame:
    if not isinstance(recent, Dataset):
        recent = load(recent, **_as_in_training(recent, manifest) | options)
    elif options:
        raise InputError("The readings are already loaded. Give their options to load().")
    aligned = _with_study_sensors(recent, manifest, result)
    _check_times(recent, manifest)
    in_window = aligned.ticks > aligned.ticks[-1] - manifest.settings.window
    if np.isnan(aligned.values[in_window]).all():
        raise InputError(f"{recent.name}: no kept sensor has a reading in the last window.")
    weights, fitted = folder.runs.load_weights(result.run), folder.runs.load_inputs()
    return predict(aligned, result, weights, fitted, manifest.settings, bool(manifest.data.start))


def _as_in_training(recent: Any, manifest: Manifest) -> dict[str, Any]:
    """The study's data options, or another clock or quantity would pass for the same."""
    is_numpy_file = isinstance(recent, str | os.PathLike) and format_of(Path(recent)) in NUMPY
    applies = {"key": is_numpy_file, "channel": is_numpy_file or isinstance(recent, np.ndarray)}
    return {name: each for name, each in manifest.data.reading.items() if applies.get(name, True)}


def _with_study_sensors(recent: Dataset, manifest: Manifest, result: Result) -> Dataset:
    ids = manifest.data.ids
    kept = np.array(ids)[result.kept].tolist()
    if not recent.has_ids and len(recent.ids) != len(ids):
        # Its columns are numbered from 0, which says nothing about which sensors they are.
        raise InputError(
            f"{recent.name} has no sensor ids. Name its columns ({listed(kept)}), or give all "
            f"{len(ids)} in the study's order."
        )
    places = match(recent.ids, ids) if recent.has_ids else np.arange(len(ids))
    if absent := [ids[n] for n in np.setdiff1d(np.flatnonzero(result.kept), places)]:
        raise InputError(
            f"{recent.name} lacks {counted(len(absent), 'kept sensor')}: {listed(absent)}. "
            "Add them, with empty cells for a sensor that has gone silent."
        )
    values = np.full((len(recent.values), len(ids)), np.nan, np.float32)
    values[:, places[places >= 0]] = recent.values[:, places >= 0]
    values[:, ~result.kept] = np.nan
    seconds = manifest.data.step_seconds  # a single row has no step of its own
    step = pd.Timedelta(seconds=seconds) if seconds else recent.step
    return replace(recent, ids=tuple(ids), values=values, step=step)


def _check_times(recent: Dataset, manifest: Manifest) -> None:
    data, settings = manifest.data, manifest.settings
    step = None if data.step_seconds is None else pd.Timedelta(seconds=data.step_seconds)
    if step and recent.step and step != recent.step:
        raise InputError(
            f"{recent.name} has a step of {duration(recent.step)}, and the study one of "
            f"{duration(step)}. Give readings at that step"
            + (", or average them with --resample." if recent.step < step else ".")
        )
    if recent.ticks[-1] + 1 < settings.window:
        raise InputError(
            f"{recent.name} spans {counted(recent.ticks[-1] + 1, 'step')}, and a forecast needs "
            f"the last {settings.window}."
        )
    if settings.calendar and data.start and recent.times is None:
        raise InputError(
            f"{recent.name} has no times, and the model needs them. Give --start and --step."
        )
