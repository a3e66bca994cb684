"""Readings onto a regular grid of time steps."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.data.io import records
from xai_prune.data.io.clocks import on_local_clock
from xai_prune.data.io.limits import check_size
from xai_prune.data.io.readings import Instants, Readings, Stamps
from xai_prune.data.io.timestamps import not_a_time, parse_stamps
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import flag
from xai_prune.wording import duration

_STRAY_SHARE = 0.01
_STRAY_DISTANCE = 10  # in spans of all the other times


def to_dataset(readings: Readings, options: DataOptions) -> Dataset:
    step, period = _duration(options, "step"), _duration(options, "resample")
    if readings.stamps is None or not readings.stamps.dated:
        dataset = _by_step_number(readings, step)
        if options.start is None:
            for name in ("resample", "timezone"):
                if getattr(options, name) is not None:
                    raise InputError(
                        f"{readings.source} has no times for {flag(name)}. Give --start and --step."
                    )
            return dataset
        readings = _from_start(readings, dataset, options)
    elif options.start is not None:
        raise InputError(f"{readings.source} has its own times. Leave out --start.")
    readings = on_local_clock(readings, options.timezone)
    readings = records.merge_repeats(readings)
    if period is not None:
        readings = records.resample(readings, period)
    return _on_grid(readings, period or step)


def _by_step_number(readings: Readings, step: pd.Timedelta | None) -> Dataset:
    if readings.stamps is not None:
        return replace(_on_grid(records.merge_repeats(readings), None), times=None, step=step)
    ticks = np.arange(len(readings.values), dtype=np.int64)
    return Dataset(
        readings.source, readings.ids, readings.values, ticks, step=step, notes=readings.notes
    )


def _from_start(readings: Readings, dataset: Dataset, options: DataOptions) -> Readings:
    if dataset.step is None:
        raise InputError("--start needs the time between rows too, such as --step 5min.")

    def refusal(_: int, problem: str) -> InputError:
        return InputError(f"--start '{options.start}' {problem}")

    start = parse_stamps([str(options.start).strip()], options.date_order, refusal)
    if not start.dated:
        raise not_a_time(0, refusal)
    readings = replace(readings, sensors=None, notes=dataset.notes)
    start = on_local_clock(replace(readings, stamps=start), options.timezone).known_stamps
    elapsed = dataset.ticks * dataset.step.to_timedelta64()
    # Days follow the clock; shorter steps keep their length across a clock change.
    by_clock = start.utc is None or dataset.step >= pd.Timedelta(days=1)
    stamps = Stamps(start.clock + elapsed, None if by_clock else start.instants + elapsed)
    return replace(readings, values=dataset.values, stamps=stamps)


def _on_grid(readings: Readings, step: pd.Timedelta | None) -> Dataset:
    firsts = records.first_of_each_time(readings)
    stamps = readings.known_stamps.take(firsts)

    def refusal(row: int, problem: str) -> InputError:
        where = f"{readings.source}, {readings.place(int(firsts[row]))}"
        return InputError(f"{where}: {stamps.spell(row)} {problem}")

    if (stray := _stray(stamps.instants)) is not None:
        raise refusal(stray, "lies far from all other times. Correct or delete it.")
    ticks = np.zeros(1, np.int64)
    if len(firsts) > 1:
        # Daily readings keep to the clock, so in UTC they shift at each clock change.
        grids = [_Grid(times, step) for times in (stamps.instants, stamps.clock)]
        grid = next((each for each in grids if each.misfit is None), grids[0])
        if grid.misfit is not None:
            gap = duration(pd.Timedelta(grid.gaps[grid.misfit]))
            raise refusal(
                grid.misfit + 1,
                f"comes {gap} after the time before it, but the {'given' if step else 'usual'} "
                f"step is {duration(grid.step)}. Average irregular times with --resample and a "
                "period longer than most gaps, such as --resample 15min, or give the true --step.",
            )
        ticks, step = grid.ticks, grid.step
    check_size(readings.source, int(ticks[-1]) + 1, len(readings.ids))
    values = records.to_rows(readings, firsts)
    times = pd.DatetimeIndex(stamps.clock)
    return Dataset(readings.source, readings.ids, values, ticks, times, step, notes=readings.notes)


class _Grid:
    """Sorted times measured in one step: the given one, or else the most common gap."""

    def __init__(self, times: Instants, step: pd.Timedelta | None) -> None:
        self.gaps = np.diff(times)
        lengths, counts = np.unique(self.gaps, return_counts=True)
        self.step = step or pd.Timedelta(lengths[counts.argmax()])
        self._is_stated = step is not None

    @property
    def misfit(self) -> int | None:
        """The first gap that shows the times to be irregular."""
        step, zero = self.step.to_timedelta64(), np.timedelta64(0, "s")
        if step <= zero:
            return 0
        uneven = (self.gaps % step != zero) | (self.gaps < step)
        if uneven.any():
            return int(uneven.argmax())
        # Any times in whole minutes fit a grid of minutes, so most gaps must be one step.
        single = self.gaps == step
        return None if single.mean() > (0 if self._is_stated else 0.5) else int(single.argmin())

    @property
    def ticks(self) -> NDArray[np.int64]:
        return np.append(0, np.cumsum(self.gaps // self.step.to_timedelta64()))


def _stray(instants: Instants) -> int | None:
    """One of a few sorted times that lie far outside the span of the rest."""
    few = int(len(instants) * _STRAY_SHARE) + 1
    if len(instants) < 10:
        return None
    first, last = instants[few], instants[-1 - few]
    reach = (last - first) * _STRAY_DISTANCE
    if first - instants[0] > reach:
        return 0
    return len(instants) - 1 if instants[-1] - last > reach else None


def _duration(options: DataOptions, name: str) -> pd.Timedelta | None:
    text = getattr(options, name)
    if text is None:
        return None
    with warnings.catch_warnings(action="ignore"):  # pandas deprecates '1d' and '1H'
        length = pd.to_timedelta(text, errors="coerce")
    if pd.isna(length) or length < pd.Timedelta(milliseconds=1):
        raise InputError(
            f"{flag(name)} cannot be '{text}'. Give a length of time such as 30s, 5min, 1h or 1D."
        )
    return length.as_unit("us")
