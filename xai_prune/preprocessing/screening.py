"""Readings and sensors that a study must not believe.

Each part of the split is judged on the rows up to its own end, so no later row changes it. The
one exception is a sensor that has stopped reporting by the end of the data.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.wording import counted, listed, series_name

WILD_RANGES = 10
"""A reading this many times a sensor's range outside that range is an error code."""
WILD_RANGES_IF_MOSTLY_ZERO = 100  # a storm can exceed all earlier rain many times over
HEAVIEST_TAILS = 3
"""Times the network's usual. Heavier ones are a burst of garbage or a change of unit."""
CODE_RANGES, CODE_REPEATS = 2, 3
"""A value that recurs this far from all other readings is an error code too."""
FROZEN_SHARE, FROZEN_ROWS, FROZEN_TIMES_USUAL = 0.03, 24, 10
FEWEST_CHANGES, CHANGES_SHARE = 3, 0.1
SILENT_SHARE, SILENT_ROWS, LONG_SILENT_SHARE = 0.02, 6, 0.1

Flags = NDArray[np.bool_]
Limits = NDArray[np.float64]
"""[(low, high), series]"""


@dataclass(frozen=True, eq=False)
class Screening:
    values: NDArray[np.float32]
    """[row, series], NaN too where a reading was set aside."""
    judged: Flags
    """[series] whether the training rows say enough of it."""
    stopped: Flags
    """[series] whether it has stopped reporting by the end of the data."""
    limits: Limits
    """Of a believable reading, for later ones too."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_trust(cls, data: Dataset, edges: list[int]) -> "Screening":
        """Every reading of the study's own is believed, as in the paper."""
        train = data.values[: edges[1]]
        varying = np.fmax.reduce(train) > np.fmin.reduce(train)
        limits, _ = _limits(data.values.T, max(1, len(data.variables)))
        return cls(data.values, varying, np.zeros_like(varying), limits)

    @classmethod
    def from_checks(cls, data: Dataset, edges: list[int]) -> "Screening":
        raw, variables = np.ascontiguousarray(data.values.T), max(1, len(data.variables))
        wild, frozen = np.zeros((2, *raw.shape), dtype=bool)
        for first, stop in pairwise(edges):
            limits, usual = _limits(raw[:, :stop], variables)
            wild[:, first:stop] = _wild(raw[:, first:stop], limits, usual)
            frozen[:, first:stop] = _frozen(raw[:, :stop], raw.shape[1], variables)[:, first:]
        for series in np.flatnonzero(frozen[:, -1]):  # the run may have begun a part earlier
            frozen[series, -_run_lengths(raw[series])[-1] :] = True
        values = np.where(wild | frozen, np.float32(np.nan), raw)
        judged = _changes_enough(values[:, : edges[1]], variables)
        values[~judged] = np.nan
        # A sensor that only repeats one value reports nothing, and nor does one that was already
        # wild when the test rows began. No other test value may count.
        silent = np.isnan(raw) | (wild & wild[:, edges[2] - 1, None])
        stopped = judged & (_ends_silent(silent, judged) | frozen[:, -1])
        measured = ~np.isnan(raw).all(axis=1) | (variables == 1)
        notes = [
            *wild_note(data, raw, wild & judged[:, None]),
            *name_series(
                data,
                frozen.any(axis=1) & judged,
                "A reading that stood still far longer than is usual here is left out for {}.",
            ),
            *name_series(
                data,
                measured & ~judged,
                "The training rows hold too few changing readings to judge {}. The study neither "
                "recommends such a sensor nor says that it can close, and no error counts it.",
            ),
            *name_series(data, stopped, "No set relies on what has stopped reporting: {}."),
        ]
        return cls(np.ascontiguousarray(values.T), judged, stopped, limits, notes)


def is_mostly_zero(readings: NDArray[np.float32]) -> bool:
    return bool(np.count_nonzero(readings == 0) > np.count_nonzero(~np.isnan(readings)) / 2)


def name_series(data: Dataset, flagged: Flags, sentence: str) -> list[str]:
    names = [
        series_name(data.ids, data.variables, series) for series in np.flatnonzero(flagged).tolist()
    ]
    return [sentence.format(listed(names, most=20))] if names else []


def typical(by_series: NDArray[np.floating], variables: int, share: float) -> NDArray[np.float64]:
    """[series] that quantile among the series of the same variable. NaN takes no part."""
    known = [column[~np.isnan(column)] for column in by_series.reshape(-1, variables).T]
    quantiles = [np.quantile(each, share, method="lower") if len(each) else 0.0 for each in known]
    return np.tile(quantiles, len(by_series) // variables)


def _limits(readings: NDArray[np.float32], variables: int) -> tuple[Limits, Limits]:
    """Those of a believable reading, and those of a usual one."""
    counted_values = [np.unique(row[np.isfinite(row)], return_counts=True) for row in readings]
    low, high, median, spread = np.array([_extent(*each) for each in counted_values]).T
    spread = np.where(spread > 0, spread, np.nan)
    # A flood widens the range of many sensors, and a fault that of one.
    widest = HEAVIEST_TAILS * typical((high - low) / spread, variables, 0.75) * spread
    low, high = np.fmax(low, median - widest), np.fmin(high, median + widest)
    ranges = np.fmax(high - low, typical(high - low, variables, 0.75))
    spiky = [is_mostly_zero(readings[variable::variables]) for variable in range(variables)]
    spiky_series = np.resize(spiky, len(ranges))
    reach = ranges * np.where(spiky_series, WILD_RANGES_IF_MOSTLY_ZERO, WILD_RANGES)
    known, unbounded = (ranges > 0) & ~np.isnan(median), float(np.finfo(np.float32).max)
    limits = np.where(known, [low - reach, high + reach], [[-unbounded], [unbounded]])
    for series in np.flatnonzero(known & ~spiky_series):
        codes = _codes(*counted_values[series], CODE_RANGES * ranges[series])
        below, above = codes[codes < low[series]], codes[codes > high[series]]
        limits[:, series] = (
            (below + ranges[series] / 2).max(initial=limits[0, series]),
            (above - ranges[series] / 2).min(initial=limits[1, series]),
        )
    return limits, np.array([low - ranges / 2, high + ranges / 2])


def _wild(readings: NDArray[np.float32], limits: Limits, usual: Limits) -> Flags:
    """Amid garbage, a reading that is merely unusual is garbage too."""
    wild, unusual = (
        (readings < low) | (readings > high) for low, high in np.array([limits, usual])[..., None]
    )
    wild[:, 1:-1] |= unusual[:, 1:-1] & (wild[:, :-2] | wild[:, 2:])
    return wild


def _extent(distinct: NDArray[np.float32], counts: NDArray[np.int64]) -> list[float]:
    """The ends of the range, the median, and its distance to the nearer quartile.

    The range is that of the distinct values: a code counts once, however often it occurs.
    """
    if not len(distinct):
        return [np.nan] * 4
    trimmed = min(3 + len(distinct) // 50, len(distinct) // 4)
    quartiles = distinct[np.searchsorted(counts.cumsum(), counts.sum() * np.arange(1, 4) / 4)]
    spread = np.diff(quartiles.astype(float)).min()
    return [float(each) for each in (distinct[trimmed], distinct[~trimmed], quartiles[1], spread)]


def _codes(
    distinct: NDArray[np.float32], counts: NDArray[np.int64], apart: float
) -> NDArray[np.float32]:
    """Zero is none: it is a real reading too often, and --missing says when it is not."""
    is_gap = np.r_[True, np.diff(distinct.astype(float)) > apart, True]
    return distinct[is_gap[:-1] & is_gap[1:] & (counts >= CODE_REPEATS) & (distinct != 0)]


def _run_lengths(row: NDArray[np.float32]) -> NDArray[np.int64]:
    return np.diff(np.flatnonzero(np.r_[True, row[1:] != row[:-1], True]))


def _frozen(readings: NDArray[np.float32], rows: int, variables: int) -> Flags:
    """Runs of one value that are long for the period, and far longer than the network's usual."""
    longest = np.array([_run_lengths(row).max() for row in readings], dtype=float)
    longest[np.isnan(readings).all(axis=1)] = np.nan
    usual = FROZEN_TIMES_USUAL * typical(longest, variables, 0.5)
    allowed = np.maximum(usual, max(FROZEN_SHARE * rows, FROZEN_ROWS))
    frozen = np.zeros(readings.shape, dtype=bool)
    for series in np.flatnonzero(longest > allowed):
        lengths = _run_lengths(readings[series])
        frozen[series] = np.repeat(lengths > allowed[series], lengths)
    return frozen


def _changes_enough(train: NDArray[np.float32], variables: int) -> Flags:
    changes = np.array([np.count_nonzero(np.diff(row[~np.isnan(row)])) for row in train], float)
    usual = typical(np.where(changes > 0, changes, np.nan), variables, 0.5)
    return changes >= np.maximum(FEWEST_CHANGES, CHANGES_SHARE * usual)


def _ends_silent(missing: Flags, judged: Flags) -> Flags:
    """Silent for longer than ever before, or for a tenth of the period, while most report."""
    rows, silent = missing.shape[1], missing[:, ::-1].argmin(axis=1)
    beyond_usual = silent - (np.quantile(silent[judged], 0.1) if judged.any() else 0)
    stopped = beyond_usual >= max(SILENT_SHARE * rows, SILENT_ROWS)
    for series in np.flatnonzero(stopped & (beyond_usual < LONG_SILENT_SHARE * rows)):
        gaps = np.diff(np.flatnonzero(~missing[series])) - 1
        stopped[series] = silent[series] > gaps.max(initial=0)
    return stopped


def wild_note(data: Dataset, raw: NDArray[np.float32], wild: Flags) -> list[str]:
    series, rows = np.nonzero(wild)
    if not len(rows):
        return []
    cells = [
        f"{raw[each, row]:g} from {series_name(data.ids, data.variables, each)} "
        + (f"in row {row + 1}" if data.times is None else f"at {data.times[row]:%Y-%m-%d %H:%M}")
        for each, row in zip(series[:5], rows[:5], strict=True)
    ]
    others = (series_name(data.ids, data.variables, each) for each in np.unique(series[5:]))
    more = f", and more from {listed(others)}"
    return [
        f"Taken for error codes and left out, being far outside their sensor's range: "
        f"{counted(len(rows), 'reading')} ({', '.join(cells)}{more if len(rows) > 5 else ''})."
    ]
