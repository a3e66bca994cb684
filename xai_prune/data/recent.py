"""Later readings, read exactly as a study read its own."""

import contextlib
from collections.abc import Mapping
from dataclasses import fields, replace
from datetime import timedelta, timezone
from functools import partial
from typing import Any

import numpy as np

from xai_prune.data.dataset import Dataset
from xai_prune.data.ids import like, match
from xai_prune.data.io import vocabulary
from xai_prune.data.io.filters import split_condition
from xai_prune.data.io.hours import find_hours
from xai_prune.data.io.table import Table
from xai_prune.data.loading import benchmark_named, load, load_with
from xai_prune.data.options import DataOptions
from xai_prune.data.sources import inapplicable
from xai_prune.errors import InputError
from xai_prune.options import build, names, refuse_unknown
from xai_prune.wording import listed

_OF_ONE_SOURCE = ("start", "step", "crs", "name_column")
# These act before any column is known, and would garble a plain file.
_OF_THE_EXPORT = ("encoding", "header", "skip_rows", "comment", "sensor_from_name")
_HOUR = 3600


def remembered(data: Dataset) -> dict[str, Any]:
    """What later readings need in order to mean the same, as values that JSON can hold."""
    known = {name: value for name, value in data.inferred.items() if value}
    for field in fields(DataOptions):
        value = getattr(data.options, field.name)
        if value != field.default and field.name not in _OF_ONE_SOURCE:
            known[field.name] = list(value) if isinstance(value, tuple) else value
    if (
        known.get("circular", ["none"]) != ["none"]
        and "value_column" in known
        and not data.variables
    ):
        known["circular"] = ["*"]  # a wide table does not name its variable
    is_named = data.variables or data.options.variable_column
    variables = list(data.variables or known.get("variables", ())) if is_named else []
    offsets = known.get("utc_offsets", [])
    return known | {"variables": variables, "utc_offsets": offsets, "has_ids": data.has_ids}


def load_like(source: Any, reading: Mapping[str, Any], **options: Any) -> Dataset:
    """`reading` is what `remembered` gave, and `options` win over it."""
    refuse_unknown(options, DataOptions)
    given = {name: value for name, value in options.items() if value is not None}
    data = _load(source, reading, given)
    if (zone := _study_clock(data, reading)) is not None:
        data = _load(source, reading, given | {"timezone": zone})
        data = replace(data, notes=(*data.notes, f"Times were put on the study's clock, {zone}."))
    return _with_variables(data, reading["variables"]) if "variables" in reading else data


def _load(source: Any, reading: Mapping[str, Any], given: dict[str, Any]) -> Dataset:
    if benchmark_named(source) is not None:
        known = {name: reading[name] for name in names(DataOptions) if name in reading}
        return load(source, **known | given)
    unused = inapplicable(source)
    if isinstance(source, np.ndarray) and source.ndim == 2:
        unused.add("channel")
    known = {name: value for name, value in reading.items() if name not in unused}

    def attempt(known: dict[str, Any]) -> Dataset:
        fit = partial(_fitted, known=known, given=given)
        return load_with(source, None, build(DataOptions, known | given), fit)

    plain = {name: value for name, value in known.items() if name not in _OF_THE_EXPORT}
    if plain == known:
        return attempt(known)
    with contextlib.suppress(InputError):
        data = attempt(plain)
        # One station's file would pass as a wide table of its variables.
        if data.has_ids and ("sensor_from_name" not in known or _names_sensors(data, known)):
            return data
    data = attempt(known)
    # A faulty plain file must not pass with its header skipped.
    return attempt(plain) if reading.get("has_ids") and not data.has_ids else data


def _names_sensors(data: Dataset, known: dict[str, Any]) -> bool:
    is_long = data.inferred.get("sensor_column") or data.variables
    return bool(is_long) or not any(
        like(x, name) for x in known.get("value_column", ()) for name in data.ids
    )


def _fitted(table: Table, known: dict[str, Any], given: dict[str, Any]) -> DataOptions:
    """The remembered options that this table has columns for."""

    def has(*columns: str) -> bool:
        return bool(columns) and bool(
            all(map(table.matching, columns)) or table.matching(",".join(columns))
        )

    fitted = dict(known)
    for name in ("time_column", "sensor_column"):
        fitted[name] = known[name] if has(*known.get(name, ())) else None
    for name in ("variable_column", "zone_column"):
        fitted[name] = known[name] if name in known and has(known[name]) else None
    fitted["ignore_columns"] = [each for each in known.get("ignore_columns", ()) if has(each)]
    fitted["where"] = [each for each in known.get("where", ()) if has(split_condition(each)[0])]
    is_long = bool(fitted["sensor_column"] or table.named(vocabulary.SENSOR))
    is_long |= "sensor_from_name" in known or "sensor_column" in given
    # Another column of a long table may hold another quantity, so it does not stand in.
    if not has(*known.get("value_column", ())) and (not is_long or has("value")):
        fitted["value_column"] = None
    if not is_long or find_hours(table, range(len(table.names)), DataOptions()) is None:
        fitted["hours_across"] = fitted["valid_flag"] = None
    # Between commas, and in a workbook, numbers have a decimal point whatever the study's had.
    if table.separator in (",", "") and table.separator != known.get("separator", ""):
        fitted["decimal"] = None
    return build(DataOptions, fitted | given)


def _study_clock(data: Dataset, reading: Mapping[str, Any]) -> str | None:
    """The offset that puts the readings on the study's clock, unless they are on it already."""
    ours, theirs = reading.get("utc_offsets"), data.inferred.get("utc_offsets")
    if ours is None or theirs is None or "timezone" in reading:
        return None
    # Readings in UTC say nothing of the local clock; an hour's difference may be summer time.
    in_utc = theirs == [0]
    if theirs == ours or (not in_utc and (not ours or set(theirs) <= set(ours))):
        return None
    if len(ours) == 1 and (in_utc or all(abs(each - ours[0]) > _HOUR for each in theirs)):
        return _spell(ours[0])
    study = f"in {listed(map(_spell, ours))}" if ours else "without a zone"
    raise InputError(
        f"{data.name} has times in {listed(map(_spell, theirs))}, and the study had them {study}. "
        "Name the zone of the study's clock with --timezone, such as Europe/Madrid."
    )


def _spell(offset: int) -> str:
    return str(timezone(timedelta(seconds=offset)))


def _with_variables(data: Dataset, variables: list[str]) -> Dataset:
    """In the study's order, and empty where the readings lack one."""
    theirs = data.inferred["variables"]
    places = match(theirs, variables)
    is_unnamed = len(variables) == len(theirs) == 1 and not data.inferred.get("variable_column")
    if not variables and data.variables:
        raise InputError(
            f"{data.name} has several variables ({listed(theirs)}), and the study one. Keep that."
        )
    if not variables or is_unnamed:
        return data
    if (places < 0).all():
        raise InputError(
            f"{data.name} has none of the study's variables ({listed(variables)}). Name them with "
            "--value-column or --variable-column."
        )
    values = np.full((len(data.values), len(data.ids), len(variables)), np.nan, np.float32)
    values[:, :, places[places >= 0]] = data.by_variable()[:, :, places >= 0]
    named = tuple(variables) if len(variables) > 1 else ()
    return replace(data, values=values.reshape(len(values), -1), variables=named, units=())
