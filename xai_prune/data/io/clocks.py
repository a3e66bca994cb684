"""Time zones and clock changes."""

import re
import zoneinfo
from dataclasses import replace
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.io.readings import Indices, Instants, Readings, Stamps
from xai_prune.data.io.table import Table
from xai_prune.data.io.timestamps import offset_seconds
from xai_prune.errors import InputError
from xai_prune.wording import listed

HOUR = np.timedelta64(1, "h")
# Some of these have other meanings elsewhere, so a note says how they were read.
_ABBREVIATIONS = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2},
    **{"EEST": 3, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7},
    **{"MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "AEST": 10, "AEDT": 11},
}


def in_zones(readings: Readings, table: Table, column: int) -> Readings:
    """Give each record its instant in UTC, by the zone that its row names."""
    stamps, (labels, codes) = readings.known_stamps, table.labels(column)
    if not stamps.dated or stamps.utc is not None:
        raise InputError(f"{table.source} has no local times to place. Leave out --zone-column.")
    utc, known = np.empty_like(stamps.clock), []
    for code, label in enumerate(labels):
        hours = _ABBREVIATIONS.get(label.upper())
        zone = _zone(label if hours is None else f"{hours:+03}")
        if zone is None:
            problem = f"'{label}' is not a zone. Write it as Europe/Madrid or +01:00."
            raise table.refusal(int(np.argmax(codes == code)), column, problem)
        known += [f"{label} as {zone}"] if hours else []
        records = np.flatnonzero(codes[readings.rows] == code)
        utc[records] = _to_utc(readings.take(records), zone)
    readings = replace(readings, stamps=replace(stamps, utc=utc)).take(
        np.flatnonzero(~np.isnat(utc))
    )
    return readings.noting(f"Zones were read as: {listed(known)}.") if known else readings


def on_local_clock(readings: Readings, name: str | None) -> Readings:
    """Give every record a time on one clock, and its instant in UTC where that can be known."""
    stamps = readings.known_stamps
    if name is not None:
        if (zone := _zone(name)) is None:
            raise InputError(
                f"--timezone cannot be '{name}'. Give a name such as Europe/Madrid or UTC, or an "
                "offset such as +01:00."
            )
        utc = _to_utc(readings, zone) if stamps.utc is None else stamps.utc
        clock = pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).tz_localize(None)
        readings = replace(readings, stamps=Stamps(clock.to_numpy(), utc))
        return readings.take(np.flatnonzero(~np.isnat(utc))) if np.isnat(utc).any() else readings
    if stamps.utc is None:
        return readings
    utc, offsets = stamps.utc, stamps.clock - stamps.utc
    advice = "Give --timezone to follow the sensors' local clock."
    if np.ptp(offsets) > HOUR:  # more than summer time explains
        offsets = offsets * 0
    elif np.ptp(offsets) and pd.Series(offsets).groupby(utc).nunique().max() > 1:
        first = np.lexsort((_owners(readings), utc))[0]
        offsets = np.full_like(offsets, offsets[first])
        zone = timezone(offsets[0].item())
        readings = readings.noting(f"The sensors' clocks differ, so times are in {zone}. {advice}")
    if not offsets.any():
        readings = readings.noting(f"Times are in UTC. {advice}")
    seconds = sorted((pd.unique(offsets) // np.timedelta64(1, "s")).tolist())
    inferred = readings.inferred | {"utc_offsets": seconds}
    return replace(readings, stamps=Stamps(utc + offsets, utc), inferred=inferred)


def _zone(name: str) -> tzinfo | None:
    try:
        if re.fullmatch(r"(UTC|GMT)?[-+](\d\d?(:\d\d)?|\d{4})", name):
            return timezone(timedelta(seconds=offset_seconds(name)))
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return None


def _owners(readings: Readings) -> Indices:
    return np.zeros(len(readings.rows), np.int64) if readings.offsets is None else readings.offsets


def _to_utc(readings: Readings, zone: tzinfo) -> Instants:
    """NaT for an empty record at a time that the clocks skipped."""
    clock, sensors = readings.known_stamps.clock, _owners(readings)
    times = pd.DatetimeIndex(clock)
    either = [
        times.tz_localize(zone, ambiguous=np.full(len(clock), summer), nonexistent="NaT")
        .tz_convert(None)
        .to_numpy()
        for summer in (True, False)
    ]
    earlier, later = np.minimum(*either), np.maximum(*either)
    for record in np.flatnonzero(np.isnat(earlier)).tolist():
        if not np.isnan(readings.values[record]).all():
            raise InputError(
                f"{readings.source}, {readings.place(record)}: clocks in {zone} skipped "
                f"{times[record]}. Check --timezone, or leave it out if the clock never changes."
            )
    twice = earlier < later
    repeated = pd.MultiIndex.from_arrays([sensors[twice], clock[twice]]).duplicated()
    if not repeated.any():
        return earlier
    # Only the order of that day's rows tells the two passes through the repeated hour apart.
    days = clock.astype("datetime64[D]").astype(np.int64)
    for direction in (1, -1):
        rows = np.flatnonzero(np.isin(days, days[twice]))[::direction]
        second = _in_second_pass(clock[rows], sensors[rows], twice[rows])
        utc = earlier.copy()
        utc[rows[second]] = later[rows[second]]
        steps = pd.Series(utc[rows]).groupby([sensors[rows], days[rows]]).diff()
        if not (steps < pd.Timedelta(0)).any():
            return utc
    record = np.flatnonzero(twice)[repeated.argmax()]
    raise InputError(
        f"{readings.source}, {readings.place(record)}: {times[record]} came twice in {zone}, "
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
