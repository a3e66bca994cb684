"""`predict` and `fill`: check new readings against a study, and estimate from them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.data.dataset import Dataset
from xai_prune.data.ids import match
from xai_prune.data.io.holidays import read_holidays
from xai_prune.data.recent import load_like
from xai_prune.errors import InputError
from xai_prune.evaluation.prediction import Estimator
from xai_prune.nn.forecaster import TrainedModel
from xai_prune.preprocessing.screening import name_series, wild_note
from xai_prune.schema.results import Result
from xai_prune.schema.runs import Arrays
from xai_prune.schema.study import Manifest
from xai_prune.wording import counted, duration, listed

OFTEN_SILENT = 0.05


def estimate(
    manifest: Manifest,
    result: Result,
    model: TrainedModel,
    fitted: Arrays,
    source: Any,
    options: dict[str, Any],
    latest: bool,
) -> pd.DataFrame:
    """From the `latest` window only, or over all rows."""
    if (holidays := options.pop("holidays", None)) is not None:
        days = (*manifest.settings.holidays, *read_holidays(holidays))
        manifest = replace(manifest, settings=replace(manifest.settings, holidays=days))
    if not isinstance(source, Dataset):
        source = load_like(source, manifest.data.reading, **options)
    elif options:
        raise InputError("The readings are already loaded. Give their options to load().")
    data, window = _with_study_series(source, manifest, result), manifest.settings.window
    _check_times(source, manifest, window if latest else 1)
    if latest:
        rows = data.ticks > data.ticks[-1] - window
        times = None if data.times is None else data.times[rows]
        data = replace(data, values=data.values[rows], ticks=data.ticks[rows], times=times)
    data, cautions = _without_error_codes(data, manifest)
    if np.isnan(data.values).all():
        raise InputError(
            f"{source.name}: no kept sensor has a reading{' in the last window' if latest else ''}."
        )
    estimator = Estimator(manifest, result, replace(model, precision="fp32").on(fitted))
    silent = np.isnan(data.values[-1:] if latest else data.values).mean(axis=0) > OFTEN_SILENT
    when = "at the end" if latest else f"for over {OFTEN_SILENT:.0%} of the period"
    cautions += name_series(
        data,
        silent & estimator.expected,
        f"Kept, but silent {when}: {{}}. The intervals are wider where that matters.",
    )
    if not latest and manifest.settings.horizon:
        cautions.append(
            "This study forecasts, so each estimate uses the readings up to the step before. "
            "A study with --horizon 0 uses the present ones too."
        )
    table = estimator.forecast(data) if latest else estimator.fill(data)
    table.attrs = {"cautions": cautions}
    return table


def _with_study_series(recent: Dataset, manifest: Manifest, result: Result) -> Dataset:
    ids, variables = manifest.data.ids, manifest.data.variables
    kept = np.array(ids)[result.mask].tolist()
    if not recent.has_ids and len(recent.ids) != len(ids):
        # Its columns are numbered from 0, which says nothing about which sensors they are.
        raise InputError(
            f"{recent.name} has no sensor ids. Name its columns ({listed(kept)}), or give all "
            f"{len(ids)} in the study's order."
        )
    slots = match(recent.ids, ids) if recent.has_ids else np.arange(len(ids))
    if absent := [ids[n] for n in np.setdiff1d(np.flatnonzero(result.mask), slots)]:
        raise InputError(
            f"{recent.name} lacks {counted(len(absent), 'kept sensor')}: {listed(absent)}. "
            "Add them, with empty cells for a sensor that has gone silent."
        )
    if not set(variables) <= set(recent.variables) or (recent.variables and not variables):
        raise InputError(
            f"{recent.name} has {listed(recent.variables) or 'one variable'}, and the study "
            f"{listed(variables) or 'one variable'}. Choose them with --value-column."
        )
    given = recent.by_variable()[..., [recent.variables.index(each) for each in variables] or [0]]
    values = np.full((len(given), len(ids), given.shape[2]), np.nan, np.float32)
    values[:, slots[slots >= 0]] = given[:, slots >= 0]
    values[:, ~result.mask] = np.nan
    seconds = manifest.data.step_seconds  # a single row has no step of its own
    step = pd.Timedelta(seconds=seconds) if seconds else recent.step
    series = values.reshape(len(values), -1)
    return replace(recent, ids=tuple(ids), variables=tuple(variables), values=series, step=step)


def _without_error_codes(data: Dataset, manifest: Manifest) -> tuple[Dataset, list[str]]:
    low, high = np.array(manifest.preparation.limits)[:, None]
    wild = (data.values < low) | (data.values > high)
    cleaned = replace(data, values=np.where(wild, np.float32(np.nan), data.values))
    return cleaned, wild_note(data, data.values.T, wild.T)


def _check_times(recent: Dataset, manifest: Manifest, fewest_steps: int) -> None:
    data = manifest.data
    step = None if data.step_seconds is None else pd.Timedelta(seconds=data.step_seconds)
    if step and recent.step and step != recent.step:
        raise InputError(
            f"{recent.name} has a step of {duration(recent.step)}, and the study one of "
            f"{duration(step)}. Give readings at that step"
            + (", or average them with --resample." if recent.step < step else ".")
        )
    if recent.ticks[-1] + 1 < fewest_steps:
        raise InputError(
            f"{recent.name} spans {counted(recent.ticks[-1] + 1, 'step')}, and a forecast needs "
            f"the last {fewest_steps}."
        )
    if manifest.settings.calendar and data.start and recent.times is None:
        raise InputError(
            f"{recent.name} has no times, and the model needs them. Give --start and --step."
        )
