"""Masks and per-sensor errors that another model made, checked and lined up by sensor id."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.data.ids import match
from xai_prune.data.io.table import as_label
from xai_prune.errors import InputError
from xai_prune.wording import listed


def read_masks(masks: Any, sensors: Iterable[Any] | None) -> pd.DataFrame:
    """[run, sensor] of 0 and 1, from such a table or from the kept ids of each run."""
    ids = None if sensors is None else [as_label(each) for each in sensors]
    if isinstance(masks, Mapping):
        if ids is None:
            raise InputError("Kept ids do not name the dropped sensors. Give all as sensors=.")
        rows = [np.isin(range(len(ids)), _places(kept, ids, "masks")) for kept in masks.values()]
        masks = pd.DataFrame(rows, list(masks), ids)
    table = _numbers(masks, ids, "masks")
    if not table.isin([0, 1]).all(axis=None):
        raise InputError("The masks must hold only 0 and 1. Apply your model's threshold first.")
    if len(empty := table.index[table.sum(axis=1) == 0]):
        raise InputError(f"Run {listed(empty)} of the masks keeps no sensor. Leave it out.")
    return table.astype(int)


def read_errors(errors: Any, masks: pd.DataFrame) -> pd.DataFrame:
    """Like `masks`. NaN is a sensor without an error."""
    table = _numbers(errors, list(masks.columns), "errors")
    if np.isinf(table).any(axis=None):
        raise InputError("The errors hold an infinite value. Give NaN where there is none.")
    if isinstance(errors, pd.DataFrame) and set(table.index) == set(masks.index):
        return table.loc[masks.index]
    if not isinstance(errors, pd.DataFrame) and len(table) == len(masks):
        return table.set_axis(masks.index)
    raise InputError(f"The errors need a row for each run of the masks: {listed(masks.index)}.")


def _numbers(given: Any, ids: list[str] | None, what: str) -> pd.DataFrame:
    """Labelled columns are matched to `ids`; an array's are taken to be in their order."""
    given = given.to_frame(0).T if isinstance(given, pd.Series) else given
    try:
        if isinstance(given, pd.DataFrame):
            table = given.astype(float)
        else:
            table = pd.DataFrame(np.atleast_2d(np.asarray(given, dtype=float)), columns=ids)
    except (TypeError, ValueError):
        raise InputError(
            f"The {what} must be numbers, with a row per run and a column per sensor."
        ) from None
    labels = pd.Index([as_label(each) for each in table.columns])
    if table.empty or labels.has_duplicates or table.index.has_duplicates:
        raise InputError(f"The {what} need at least one run, and each run and sensor only once.")
    if ids is None:
        return table.set_axis(labels, axis=1).rename_axis(index="run", columns="sensor")
    places = _places(labels, ids, what)
    if sorted(places) != list(range(len(ids))):
        raise InputError(f"The {what} need one column for each of the {len(ids)} sensors.")
    ordered = table.iloc[:, np.argsort(places)].set_axis(ids, axis=1)
    return ordered.rename_axis(index="run", columns="sensor")


def _places(given: Any, ids: list[str], what: str) -> list[int]:
    labels = [as_label(each) for each in (given if pd.api.types.is_list_like(given) else [given])]
    places = match(labels, ids)
    if unknown := [label for label, place in zip(labels, places, strict=True) if place < 0]:
        raise InputError(
            f"The {what} name unknown sensors: {listed(unknown)}. Use these ids: {listed(ids)}."
        )
    return places.tolist()
