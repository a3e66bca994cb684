"""Records into rows: sorting, merging repeats, averaging over periods, and pivoting."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.io.clocks import HOUR
from xai_prune.data.io.limits import check_size
from xai_prune.data.io.readings import Readings, Stamps
from xai_prune.errors import InputError
from xai_prune.wording import counted, duration

Indices = NDArray[np.int64]


def merge_repeats(readings: Readings) -> Readings:
    """Sort by time. Repeats of a time merge if no sensor has two different readings there."""
    order, starts = _groups(readings)
    if len(starts) == len(order):
        return readings if (np.diff(order) > 0).all() else _take(readings, order)
    values = readings.values[order]
    lowest, highest = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    differs = lowest < highest
    if differs.any():
        group, column = np.argwhere(differs)[0]
        records = order[starts[group] : np.append(starts, len(order))[group + 1]]
        raise _conflict(readings, records, column, int(differs.any(axis=1).sum()))
    note = f"Merged {counted(len(order) - len(starts), 'repeated row')} with the same readings."
    return replace(_take(readings, order[starts]), values=lowest, notes=(*readings.notes, note))


def resample(readings: Readings, period: pd.Timedelta) -> Readings:
    """The mean of each sensor's readings in each period of the clock, named by its start."""
    stamps = readings.known_stamps
    clock = pd.DatetimeIndex(stamps.clock).floor(period).to_numpy()
    # A longer period can hold a clock change, and then only the clock says where it starts.
    in_utc = stamps.utc is not None and not HOUR % period.to_timedelta64()
    utc = stamps.instants - (stamps.clock - clock) if in_utc else None
    readings = replace(readings, stamps=Stamps(clock, utc))
    order, starts = _groups(readings)
    values = readings.values[order]
    counts = np.add.reduceat(~np.isnan(values), starts, dtype=np.int32)
    sums = np.add.reduceat(np.nan_to_num(values, copy=False), starts, dtype=np.float64)
    means = (sums / np.where(counts, counts, np.nan)).astype(np.float32)
    note = f"Readings were averaged over periods of {duration(period)}."
    return replace(_take(readings, order[starts]), values=means, notes=(*readings.notes, note))


def first_of_each_time(readings: Readings) -> Indices:
    """The record at which each row begins, for sorted readings."""
    instants = readings.known_stamps.instants
    return np.flatnonzero(np.append(True, instants[1:] != instants[:-1]))


def to_rows(readings: Readings, firsts: Indices) -> NDArray[np.float32]:
    """[row, sensor] from sorted readings without repeats."""
    if readings.sensors is None:
        return readings.values
    check_size(readings.source, len(firsts), len(readings.ids))
    rows = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(readings.values)))
    values = np.full((len(firsts), len(readings.ids)), np.nan, np.float32)
    values[rows, readings.sensors] = readings.values[:, 0]
    return values


def _groups(readings: Readings) -> tuple[Indices, Indices]:
    """The order by time and sensor, and where in it each distinct pair starts."""
    keys = pd.factorize(readings.known_stamps.instants.view(np.int64), sort=True)[0]
    if readings.sensors is not None:
        keys = keys * len(readings.ids) + readings.sensors
    order = np.argsort(keys, kind="stable")
    return order, np.flatnonzero(np.diff(keys[order], prepend=-1))


def _take(readings: Readings, records: Indices) -> Readings:
    place = readings.place
    return replace(
        readings,
        values=readings.values[records],
        place=lambda record: place(int(records[record])),
        stamps=readings.known_stamps.take(records),
        sensors=None if readings.sensors is None else readings.sensors[records],
    )


def _conflict(readings: Readings, records: Indices, column: int, count: int) -> InputError:
    stamps, values = readings.known_stamps, readings.values[records, column]
    first, second = sorted(int(records[pick(values)]) for pick in (np.nanargmin, np.nanargmax))
    sensor = readings.ids[column if readings.sensors is None else readings.sensors[first]]
    time = pd.Timestamp(stamps.clock[first])
    remedy = "Delete the wrong rows."
    if readings.sensors is None and len(np.unique(stamps.clock)) <= len(stamps.clock) / 2:
        remedy = "If each row is one sensor's reading, name the ids' column with --sensor-column."
    elif stamps.dated and stamps.utc is None and (time.hour < 4 or time.hour == 23):
        remedy = "If the clocks went back then, give --timezone; if not, delete the wrong rows."
    when = stamps.spell(first)
    return InputError(
        f"{readings.source}, {readings.place(first)} and {readings.place(second)}: sensor "
        f"'{sensor}' reads both {readings.values[first, column]:g} and "
        f"{readings.values[second, column]:g} at {when} ({counted(count, 'conflict')} in all). "
        + remedy
    )
