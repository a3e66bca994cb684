"""Records into rows: sorting, merging repeats, averaging over periods, and pivoting."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.ids import like
from xai_prune.data.io.clocks import HOUR
from xai_prune.data.io.limits import BYTES_PER_CELL, check_memory
from xai_prune.data.io.readings import Indices, Readings, Stamps
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed
from xai_prune.wording import counted, duration, listed

_DIRECTION = re.compile(r"dir|richtung|bearing|heading|azimuth|(\b|_)(wd|dd)(\b|_)", re.IGNORECASE)
_MOST_KINDS = 100


def merge_repeats(readings: Readings, options: DataOptions) -> Readings:
    """Sort by time. Repeats of a time merge if they agree, or else as the user says."""
    order, starts = _groups(readings)
    if not (np.diff(order) > 0).all():
        readings = readings.take(order)
    if len(starts) == len(order):
        return readings
    lowest, highest = (each.reduceat(readings.values, starts) for each in (np.fmin, np.fmax))
    differs = lowest < highest
    if not differs.any():
        note = f"Merged {counted(len(order) - len(starts), 'repeated row')} with the same readings."
        return replace(readings.take(starts), values=lowest).noting(note)
    if options.duplicates is None:
        raise _conflict(readings, starts, differs)
    note = f"Averaged a sensor's different readings at one time: {counted(differs.sum(), 'case')}."
    return _means(readings, starts, options).noting(note)


def resample(readings: Readings, period: pd.Timedelta, options: DataOptions) -> Readings:
    """The mean of each sensor's readings in each period of the clock, named by its start."""
    stamps = readings.known_stamps
    clock = pd.DatetimeIndex(stamps.clock).floor(period).to_numpy()
    # A longer period can hold a clock change, and then only the clock says where it starts.
    in_utc = stamps.utc is not None and not HOUR % period.to_timedelta64()
    utc = stamps.instants - (stamps.clock - clock) if in_utc else None
    readings = replace(readings, stamps=Stamps(clock, utc))
    order, starts = _groups(readings)
    note = f"Readings were averaged over periods of {duration(period)}."
    return _means(readings.take(order), starts, options).noting(note)


def first_of_each_time(readings: Readings) -> Indices:
    """The record at which each row begins, for sorted readings."""
    instants = readings.known_stamps.instants
    return np.flatnonzero(np.append(True, instants[1:] != instants[:-1]))


def to_rows(readings: Readings, firsts: Indices) -> NDArray[np.float32]:
    """[row, series] from sorted readings without repeats."""
    if readings.offsets is None:
        return readings.values
    check_memory(readings.source, len(firsts) * readings.width * BYTES_PER_CELL)
    rows = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(readings.values)))
    values = np.full((len(firsts), readings.width), np.nan, np.float32)
    values[rows[:, None], readings.series()] = readings.values
    return values


def _groups(readings: Readings) -> tuple[Indices, Indices]:
    """The order by time and series, and where in it each distinct pair starts."""
    keys = pd.factorize(readings.known_stamps.instants.view(np.int64), sort=True)[0]
    if readings.offsets is not None:
        keys = keys * readings.width + readings.offsets
    if keys.max(initial=0) < 2 * len(keys):  # a full grid without repeats needs no sorting
        order = np.full(2 * len(keys), -1)
        order[keys] = np.arange(len(keys))
        if len(order := order[order >= 0]) == len(keys):
            return order, np.arange(len(keys))
    order = np.argsort(keys, kind="stable")
    return order, np.flatnonzero(np.diff(keys[order], prepend=-1))


def _means(readings: Readings, starts: Indices, options: DataOptions) -> Readings:
    """One record for each run of sorted records."""

    def mean(values: NDArray[np.floating]) -> NDArray[np.float64]:
        counts = np.add.reduceat(~np.isnan(values), starts, dtype=np.int32)
        sums = np.add.reduceat(np.nan_to_num(values), starts, dtype=np.float64)
        return sums / np.where(counts, counts, np.nan)

    merged, means = readings.take(starts), mean(readings.values)
    labels = [variable or sensor for sensor in readings.ids for variable in readings.variables]
    if not options.circular:
        _refuse_angles(readings, starts, merged.series(), labels)
    elif options.circular != ("none",):
        is_angle = np.array([any(like(each, name) for each in options.circular) for name in labels])
        if not is_angle.any():
            raise InputError(f"--circular names none of these: {listed(dict.fromkeys(labels))}.")
        radians = np.radians(readings.values, dtype=np.float64)
        angles = np.degrees(np.arctan2(mean(np.sin(radians)), mean(np.cos(radians))))
        means = np.where(is_angle[merged.series()], angles.round(4) % 360, means)
    return replace(merged, values=means.astype(np.float32))


def _refuse_angles(readings: Readings, starts: Indices, series: Indices, labels: list[str]) -> None:
    """The plain mean of 350 and 10 degrees points the opposite way."""
    lowest, highest = (each.reduceat(readings.values, starts) for each in (np.fmin, np.fmax))

    def count(cells: NDArray[np.bool_]) -> Indices:
        return np.bincount(series[cells], minlength=len(labels))

    is_named = np.array([_DIRECTION.search(label) is not None for label in labels])
    wraps = count(highest - lowest > 300) > 0.05 * count(highest >= 0) + 1
    wraps |= is_named & (count(highest - lowest > 180) > 0)
    if (wraps := wraps & (count((lowest < 0) | (highest > 360)) == 0)).any():
        names = list(dict.fromkeys(labels[n] for n in np.flatnonzero(wraps | is_named)))
        raise InputError(
            f"{readings.source}: {listed(names)} may be directions, whose plain mean is wrong "
            f"near north. Give {typed(circular='*' if set(names) == set(labels) else names)} to "
            "average them as angles, or --circular none."
        )


def _conflict(readings: Readings, starts: Indices, differs: NDArray[np.bool_]) -> InputError:
    group, column = np.argwhere(differs)[0]
    values = readings.values[starts[group] : np.append(starts, len(readings.values))[group + 1]]
    records = [starts[group] + pick(values[:, column]) for pick in (np.nanargmin, np.nanargmax)]
    first, second = sorted(records)
    sensor = readings.ids[readings.series()[first, column] // len(readings.variables)]
    conflicts = starts[differs.any(axis=1)]
    return InputError(
        f"{readings.source}, {readings.place(first)} and {readings.place(second)}: sensor "
        f"'{sensor}' reads both {readings.values[first, column]:g} and "
        f"{readings.values[second, column]:g} at {readings.known_stamps.spell(first)} "
        f"({counted(len(conflicts), 'conflict')} in all). "
        + _remedy(readings, first, second, conflicts, len(starts))
    )


def _remedy(readings: Readings, first: int, second: int, conflicts: Indices, groups: int) -> str:
    stamps, spare = readings.known_stamps, readings.spare
    times = pd.DatetimeIndex(stamps.clock[conflicts])
    is_rare = times.normalize().nunique() <= times.year.nunique() and len(conflicts) < groups
    at_night = times.hour.isin([23, 0, 1, 2, 3]).all() and not stamps.are_days
    if stamps.dated and stamps.utc is None and is_rare and at_night:
        return "If the clocks went back then, give their --timezone; if not, --duplicates mean."
    kinds = []
    for column, name in enumerate(spare.spell(range(len(spare.names)))):
        labels, codes = spare.labels(column)
        one, other = codes[readings.rows[[first, second]]]
        if one != other and len(labels) <= _MOST_KINDS:
            kinds.append((len(labels), name, labels[one], labels[other]))
    if kinds:
        _, name, one, other = min(kinds)
        return (
            f"Their '{name}' differs ({one}, {other}). If these are instruments for one quantity, "
            f"give --duplicates mean; for just one of them, {typed(where=f'{name}={one}')}; for "
            f"each as a variable, {typed(variable_column=name)}."
        )
    if readings.offsets is None and len(conflicts) > groups / 2:
        files = {readings.place(each).rpartition(", ")[0] for each in (first, second)}
        if len(files) > 1:
            return f"If each file is one sensor, give {typed(sensor_from_name='{id}')}."
        return (
            "If each row is one sensor's reading, name the ids' column with --sensor-column: "
            f"{listed(readings.ids)}."
        )
    return "Delete the wrong rows or, to average them, give --duplicates mean."
