"""Time zones and clock changes."""

import zoneinfo
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.io.readings import Instants, Readings, Stamps
from xai_prune.errors import InputError

HOUR = np.timedelta64(1, "h")


def on_local_clock(readings: Readings, timezone: str | None) -> Readings:
    """Give every record a time on one clock, and its instant in UTC where that can be known."""
    stamps, notes = readings.known_stamps, []
    if timezone is not None:
        zone = _zone(timezone)
        utc = _to_utc(readings, stamps.clock, zone) if stamps.utc is None else stamps.utc
        clock = pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).tz_localize(None)
        stamps = Stamps(clock.to_numpy(), utc)
    elif stamps.utc is not None:
        offsets = stamps.clock - stamps.utc
        if np.ptp(offsets) > HOUR:  # more than summer time explains
            stamps = Stamps(stamps.utc, stamps.utc)
        if (stamps.clock == stamps.utc).all():
            notes.append("Times are in UTC. Give --timezone to follow the sensors' local clock.")
    return replace(readings, stamps=stamps, notes=(*readings.notes, *notes))


def _zone(name: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"--timezone cannot be '{name}'. Give a name such as Europe/Madrid or UTC."
        ) from None


def _to_utc(readings: Readings, clock: Instants, zone: zoneinfo.ZoneInfo) -> Instants:
    times = pd.DatetimeIndex(clock)
    either = [
        times.tz_localize(zone, ambiguous=np.full(len(clock), summer), nonexistent="NaT")
        .tz_convert(None)
        .to_numpy()
        for summer in (True, False)
    ]
    earlier, later = np.minimum(*either), np.maximum(*either)
    if np.isnat(earlier).any():
        record = int(np.isnat(earlier).argmax())
        raise InputError(
            f"{readings.source}, {readings.place(record)}: clocks in {zone.key} skipped "
            f"{times[record]}. Check --timezone, or leave it out if the clock never changes."
        )
    sensors = np.zeros(len(clock), np.int64) if readings.sensors is None else readings.sensors
    twice = earlier != later
    repeated = pd.MultiIndex.from_arrays([sensors[twice], clock[twice]]).duplicated()
    if not repeated.any():
        return earlier
    # Only the order of the rows tells the two passes through the repeated hour apart.
    for direction in (1, -1):
        order = slice(None, None, direction)
        second = _in_second_pass(clock[order], sensors[order], twice[order])[order]
        utc = np.where(second, later, earlier)
        if not (pd.Series(utc[order]).groupby(sensors[order]).diff() < pd.Timedelta(0)).any():
            return utc
    record = int(np.flatnonzero(twice)[repeated.argmax()])
    raise InputError(
        f"{readings.source}, {readings.place(record)}: {times[record]} came twice in {zone.key}, "
        "and the rows are not in the order of recording. Add UTC offsets, or delete that hour."
    )


def _in_second_pass(
    clock: Instants, sensors: NDArray[np.int64], twice: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Which records of a repeated hour come after their sensor's clock went back."""
    night = [sensors[twice], clock[twice].astype("datetime64[D]").astype(np.int64)]
    went_back = pd.Series(clock[twice]).groupby(night).diff() <= pd.Timedelta(0)
    second = np.zeros(len(clock), bool)
    second[twice] = went_back.groupby(night).cummax()
    return second
