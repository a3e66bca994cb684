"""What users should know about their readings before they trust a study of them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.wording import counted, listed

_LONG_RUN = 12
_PLACEHOLDERS = (-99999, -9999, -999.9, -999, -99, -1, 999.9, 9999, 99999)
_LATE_SHARE = 0.2  # the share of rows that validation, and testing, each get


def remarks(dataset: Dataset) -> Iterator[str]:
    """Whole sentences. Refuses data without any reading."""
    present = ~np.isnan(dataset.values)
    if not present.any():
        raise InputError(f"{dataset.name} has no readings. Check the export, and --missing.")
    lowest, highest = np.fmin.reduce(dataset.values), np.fmax.reduce(dataset.values)
    live = present.any(axis=0)
    edge = max(1, int(len(present) * _LATE_SHARE))
    flaws = {
        "No readings from {}, never chosen": ~live,
        "A constant reading from {}, never chosen": (lowest == highest) & (len(present) > 1),
        "No readings in the first fifth of the period from {}": live & ~present[:edge].any(axis=0),
        "No readings in the last fifth of the period from {}": live & ~present[-edge:].any(axis=0),
    }
    for text, flawed in flaws.items():
        if flawed.any():
            yield f"{text.format(counted(int(flawed.sum()), 'sensor'))}: {_named(dataset, flawed)}."
    if empty := int((~present.any(axis=1)).sum()):
        yield f"No sensor has a reading in {counted(empty, 'row')}."
    if present.sum() < len(present) * live.sum() / 2:
        yield "Most cells are empty. If sensors report at different moments, give --resample."
    rises = np.diff(dataset.values[:, 0])
    if len(rises) > _LONG_RUN and rises.min() > 0 and rises.max() <= 2 * np.median(rises):
        yield (
            f"'{dataset.ids[0]}' rises steadily. If it is a time or a row number, not a sensor, "
            "name it with --time-column or --ignore-columns."
        )
    yield from _gaps(dataset)
    yield from _zeros(dataset, (lowest <= 0) & (highest >= 0) & (lowest < highest))
    yield from _placeholders(dataset.values, lowest[live].min(), highest[live].max())


def _named(dataset: Dataset, sensors: NDArray[np.bool_]) -> str:
    return listed(dataset.ids[sensor] for sensor in np.flatnonzero(sensors))


def _gaps(dataset: Dataset) -> Iterator[str]:
    absent = np.diff(dataset.ticks) - 1
    if absent.any():
        row = int(absent.argmax())
        after = f"row {row + 1}" if dataset.times is None else dataset.times[row]
        yield (
            f"Time has {counted(int(np.count_nonzero(absent)), 'gap')}, which no window crosses. "
            f"The longest is {counted(absent[row], 'step')}, after {after}."
        )


def _zeros(dataset: Dataset, candidates: NDArray[np.bool_]) -> Iterator[str]:
    """Zeros that look like outages: long runs in one sensor, or all sensors at once."""
    if not candidates.any():
        return
    zero = dataset.values == 0
    rare = candidates & (zero.sum(axis=0) < len(zero) / 2)
    longest = np.zeros(len(rare), np.int64)
    for sensor in np.flatnonzero(rare):
        edges = np.flatnonzero(np.diff(zero[:, sensor], prepend=False, append=False))
        longest[sensor] = (edges[1::2] - edges[::2]).max(initial=0)
    advice = "If zero means 'no reading', give --missing 0."
    if (stalled := longest >= _LONG_RUN).any():
        yield (
            f"Runs of up to {longest.max():,} zeros in {counted(stalled.sum(), 'sensor')}: "
            f"{_named(dataset, stalled)}. {advice}"
        )
    elif rare.sum() > 3 and (outages := int(zero[:, rare].all(axis=1).sum())):
        yield f"{rare.sum():,} sensors read zero together in {counted(outages, 'row')}. {advice}"


def _placeholders(values: NDArray[np.float32], lowest: float, highest: float) -> Iterator[str]:
    """A well-known code for 'no reading' that stands apart from all other values."""
    for code in _PLACEHOLDERS:
        if np.float32(code) in (lowest, highest):
            is_code = values == np.float32(code)
            if not (~is_code & (values * np.sign(code) > abs(code) / 2)).any():
                yield (
                    f"The value {code} occurs in {counted(is_code.sum(), 'cell')}. "
                    f"If it means 'no reading', give --missing={code}."
                )
