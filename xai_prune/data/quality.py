"""What users should know about their readings before they trust a study of them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import DEGREES, Dataset
from xai_prune.data.ids import loosely
from xai_prune.errors import InputError
from xai_prune.wording import counted, listed, series_name

_LONG_RUN = 12
_FROZEN_RUN = 24
# From the outside in, as each is judged without those before it.
_ERROR_CODES = (
    *(-999999, -99999, -32768, -32767, -9999, -7999, -6999, -999.9, -999, -99.9, -99, -1),
    *(999999, 99999, 65535, 32767, 9999.9, 9999, 7999, 6999, 999.9, 999, 99.9, 99),
)
_LATE_SHARE = 0.2  # the share of rows that validation, and testing, each get
_FAR = 10  # times as far from the middle as the others reach

Mask = NDArray[np.bool_]


def remarks(dataset: Dataset) -> Iterator[str]:
    """Whole sentences. Refuses data without any reading."""
    present = ~np.isnan(dataset.by_variable())
    if not present.any():
        raise InputError(f"{dataset.name} has no readings. Check the export, and --missing.")
    lowest, highest = np.fmin.reduce(dataset.values), np.fmax.reduce(dataset.values)
    # A variable that a sensor does not measure is no fault.
    measured, varies = ~np.isnan(lowest).reshape(present.shape[1:]), lowest < highest
    live, edge = measured.any(axis=1), max(1, int(len(present) * _LATE_SHARE))
    constant = live & ~varies.reshape(measured.shape).any(axis=1) & (len(present) > 1)
    early, late = (np.any(rows, axis=(0, 2)) for rows in (present[:edge], present[-edge:]))
    flaws = {
        "No readings from {}, never chosen": ~live,
        "A constant reading from {}, never chosen": constant,
        "No readings in the first fifth of the period from {}": live & ~early,
        "No readings in the last fifth of the period from {}": live & ~late,
    }
    for text, flawed in flaws.items():
        if flawed.any():
            ids = [dataset.ids[sensor] for sensor in np.flatnonzero(flawed)]
            yield f"{text.format(counted(len(ids), 'sensor'))}: {listed(ids)}."
    if empty := int((~present.any(axis=(1, 2))).sum()):
        yield f"No sensor has a reading in {counted(empty, 'row')}."
    if np.count_nonzero(present) < len(present) * measured.sum() / 2:
        yield "Most cells are empty. If sensors report at different moments, give --resample."
    yield from _respelled(dataset, present)
    yield from _rising(dataset, varies)
    yield from _gaps(dataset)
    yield from _zeros(dataset, (lowest <= 0) & (highest >= 0) & varies)
    yield from _frozen(dataset, varies | ~np.repeat(constant, measured.shape[1]))
    for at, name in enumerate(dataset.variables or [""]):
        if measured[:, at].any():
            ends = np.array([lowest, highest]).reshape(2, *measured.shape)[:, :, at]
            yield from _error_codes(dataset.by_variable()[:, :, at], ends, name)


def far_positions(positions: NDArray[np.float64], crs: str = DEGREES) -> Mask:
    """[sensor] whether it is one of a few that lie far from all others. False without a position.

    >>> far_positions(np.array([[-93.2, 44.1], [-93.3, 44.2], [93.2, 44.2], [-93.2, 44.3]]))
    array([False, False,  True, False])
    """
    known = np.flatnonzero(np.isfinite(positions).all(axis=1))
    points, far = positions[known], np.zeros(len(positions), bool)
    if len(known) < 4:
        return far
    # The loader refuses projected coordinates in this range, so any system of degrees shows.
    if crs == DEGREES or (np.abs(points) <= (180, 90)).all():
        points = on_sphere(points)
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    ordered = np.sort(distances)[-1 - max(1, len(known) // 5) :]
    jumps = np.flatnonzero((ordered[1:] > _FAR * ordered[:-1]) & (ordered[:-1] > 0))
    if jumps.size:
        far[known] = distances > ordered[jumps[0]]
    return far


def on_sphere(degrees: NDArray[np.float64]) -> NDArray[np.float64]:
    """[sensor, 3], in which distances hold across the date line and near the poles."""
    x, y = np.radians(degrees).T
    return np.column_stack([np.cos(y) * np.cos(x), np.cos(y) * np.sin(x), np.sin(y)])


def _named(dataset: Dataset, series: Mask) -> str:
    """Such as '2 sensors: a, b', or '1 sensor: a (NO2), a (O3)'."""
    sensors = series.reshape(len(dataset.ids), -1).any(axis=1).sum()
    names = (
        series_name(dataset.ids, dataset.variables, n) for n in np.flatnonzero(series).tolist()
    )
    return f"{counted(sensors, 'sensor')}: {listed(names)}"


def _longest_run(flags: Mask) -> int:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return int((edges[1::2] - edges[::2]).max(initial=0))


def _respelled(dataset: Dataset, present: Mask) -> Iterator[str]:
    """One file of several may have lost its ids' zeros in a spreadsheet."""
    alike = defaultdict(list)
    for sensor, name in enumerate(dataset.ids):
        alike[loosely(name)].append(sensor)
    twins = [
        x for x in alike.values() if x[1:] and present[:, x].any(axis=2).sum(axis=1).max() == 1
    ]
    if twins:
        names = listed(" and ".join(dataset.ids[sensor] for sensor in each) for each in twins)
        yield f"These never report together, and may be one sensor spelled in two ways: {names}."


def _rising(dataset: Dataset, varies: Mask) -> Iterator[str]:
    """Series that never fall, but for a few resets."""
    middle = np.diff(dataset.values[len(dataset.values) // 2 :][:200], axis=0)
    totals = varies & ((middle < 0).sum(axis=0) <= 4)
    for series in np.flatnonzero(totals):
        values = dataset.values[:, series]
        changes = np.diff(values[~np.isnan(values)])
        totals[series] = (changes > 0).sum() > _LONG_RUN + 50 * (changes < 0).sum()
    if totals[0] and totals.sum() == 1:
        yield (
            f"'{dataset.ids[0]}' rises steadily. If it is a time or a row number, not a sensor, "
            "name it with --time-column or --ignore-columns; if a running total, take differences."
        )
    elif totals.any():
        yield f"Running totals, it seems, in {_named(dataset, totals)}. Take differences first."


def _frozen(dataset: Dataset, candidates: Mask) -> Iterator[str]:
    """Runs of one value that are far longer than a series' other repeats make likely."""
    sparse = dataset.values[:: _FROZEN_RUN // 3]
    same = (sparse[1:] == sparse[:-1]) & (sparse[1:] != 0)
    longest = np.zeros(len(candidates), np.int64)
    for series in np.flatnonzero(candidates & (same[1:] & same[:-1]).any(axis=0)):
        values = np.ascontiguousarray(dataset.values[:, series])
        counts = ~np.isnan(values[1:]) & (values[1:] != 0)
        is_lowest = values[1:] == np.nanmin(values)
        if np.count_nonzero(np.diff(is_lowest)) > 6:  # a floor that it rests at time and again
            counts &= ~is_lowest
        repeats = counts & (values[1:] == values[:-1])
        run = _longest_run(repeats)
        chance = (repeats.sum() - run + 1) / (counts.sum() - run + 2)
        if run + 1 >= _FROZEN_RUN and chance**run * len(values) < 1e-9:
            longest[series] = run + 1
    if longest.any():
        yield (
            f"Frozen readings, up to {longest.max():,} equal values in a row, in "
            f"{_named(dataset, longest > 0)}."
        )


def _gaps(dataset: Dataset) -> Iterator[str]:
    absent = np.diff(dataset.ticks) - 1
    if absent.any():
        row = int(absent.argmax())
        after = f"row {row + 1}" if dataset.times is None else dataset.times[row]
        yield (
            f"Time has {counted(int(np.count_nonzero(absent)), 'gap')}, which no window crosses. "
            f"The longest is {counted(absent[row], 'step')}, after {after}."
        )


def _zeros(dataset: Dataset, candidates: Mask) -> Iterator[str]:
    """Zeros that look like outages: long runs in one sensor, or all sensors at once."""
    if not candidates.any():
        return
    zero = dataset.values == 0
    rare = candidates & (zero.sum(axis=0) < len(zero) / 2)
    longest = np.zeros(len(rare), np.int64)
    for sensor in np.flatnonzero(rare):
        longest[sensor] = _longest_run(zero[:, sensor])
    advice = "If zero means 'no reading', give --missing 0."
    if (stalled := longest >= _LONG_RUN).any():
        yield f"Runs of up to {longest.max():,} zeros in {_named(dataset, stalled)}. {advice}"
    elif (
        not dataset.variables
        and rare.sum() > 3
        and (outages := int(zero[:, rare].all(axis=1).sum()))
    ):
        yield f"{rare.sum():,} sensors read zero together in {counted(outages, 'row')}. {advice}"


def _error_codes(
    values: NDArray[np.float32], extremes: NDArray[np.float32], name: str
) -> Iterator[str]:
    """Well-known codes for 'no reading' that stand apart from all other values."""
    ends = np.nanmin(extremes), np.nanmax(extremes)
    for code in _ERROR_CODES:
        if np.float32(code) in ends:
            is_code = values == np.float32(code)
            rest = np.where(is_code, np.nan, values)
            if not (rest * np.sign(code) > abs(code) / 2).any():
                cells = counted(is_code.sum(), "cell") + (f" of variable {name}" if name else "")
                advice = f"If it means 'no reading', give --missing={code}."
                yield f"The value {code} occurs in {cells}. {advice}"
                values = rest
                ends = np.fmin.reduce(rest, axis=None), np.fmax.reduce(rest, axis=None)
