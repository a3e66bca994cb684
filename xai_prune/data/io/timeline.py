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

_PERIODS = (
    *("1s", "5s", "10s", "30s", "1min", "2min", "5min", "10min", "15min", "20min", "30min"),
    *("1h", "2h", "3h", "6h", "12h", "1D", "7D"),
)
_STRAY_SHARE = 0.01
_STRAY_DISTANCE = 10  # in spans of all the other times


def to_dataset(readings: Readings, options: DataOptions) -> Dataset:
    step, period, snap = (_duration(options, name) for name in ("step", "resample", "snap"))
    if readings.stamps is None or not readings.stamps.dated:
        if readings.stamps is None:
            ticks = np.arange(len(readings.values), dtype=np.int64)
            dataset = _dataset(readings, readings.values, ticks)
        else:
            readings = records.merge_repeats(readings, options)
            dataset = _on_grid(readings, None, readings)
        if options.start is None:
            for name in ("resample", "timezone", "snap"):
                if getattr(options, name) is not None:
                    raise InputError(
                        f"{readings.source} has no times for {flag(name)}. Give --start and --step."
                    )
            return replace(dataset, times=None, step=step)
        readings = _from_start(readings, dataset, step, options)
    elif options.start is not None:
        raise InputError(f"{readings.source} has its own times. Leave out --start.")
    readings = on_local_clock(readings, options.timezone)
    if snap is not None:
        stamps = readings.known_stamps
        moves = _moves(stamps.clock, snap)
        farthest = duration(pd.Timedelta(np.abs(moves).max()))
        note = f"Times were moved by up to {farthest}, to multiples of {duration(snap)}."
        readings = replace(readings, stamps=stamps.shift(moves)).noting(note)
    readings = records.merge_repeats(readings, options)
    averaged = readings if period is None else records.resample(readings, period, options)
    return _on_grid(averaged, period or step, readings)


def _dataset(readings: Readings, values: NDArray[np.float32], ticks: NDArray[np.int64]) -> Dataset:
    return Dataset(
        readings.source,
        readings.ids,
        np.ascontiguousarray(values),
        ticks,
        notes=readings.notes,
        has_ids=readings.has_ids,
        variables=readings.variables if len(readings.variables) > 1 else (),
        names=readings.names,
        units=readings.units if any(readings.units) else (),
        inferred=readings.inferred | {"variables": list(readings.variables)},
    )


def _from_start(
    readings: Readings, dataset: Dataset, step: pd.Timedelta | None, options: DataOptions
) -> Readings:
    if step is None:
        raise InputError("--start needs the time between rows too, such as --step 5min.")

    def refusal(_: int, problem: str) -> InputError:
        return InputError(f"--start '{options.start}' {problem}")

    start = parse_stamps([str(options.start).strip()], replace(options, time_numbers=None), refusal)
    if not start.dated:
        raise not_a_time(0, refusal)
    if dataset.ticks[-1] * step.total_seconds() > 1e11:
        raise InputError(f"With --step {options.step}, the rows span thousands of years. Check it.")
    rows = (
        readings.rows
        if readings.stamps is None
        else readings.rows[records.first_of_each_time(readings)]
    )
    readings = replace(readings, values=dataset.values, rows=rows, offsets=None, stride=1)
    first = replace(readings, values=np.zeros((1, 1), np.float32), rows=rows[:1], stamps=start)
    start = on_local_clock(first, options.timezone).known_stamps
    elapsed = dataset.ticks * step.to_timedelta64()
    # Days follow the clock; shorter steps keep their length across a clock change.
    by_clock = start.utc is None or step >= pd.Timedelta(days=1)
    stamps = Stamps(start.clock + elapsed, None if by_clock else start.instants + elapsed)
    return replace(readings, stamps=stamps)


def _on_grid(readings: Readings, step: pd.Timedelta | None, unaveraged: Readings) -> Dataset:
    if not len(readings.values):
        raise InputError(f"{readings.source} has no rows of readings. Export it again.")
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
                f"step is {duration(grid.step)}. {_remedy(unaveraged)}",
            )
        ticks, step = grid.ticks, grid.step
    check_size(readings.source, int(ticks[-1]) + 1, len(readings.ids), len(readings.variables))
    dataset = _dataset(readings, records.to_rows(readings, firsts), ticks)
    return replace(dataset, times=pd.DatetimeIndex(stamps.clock), step=step)


def _remedy(readings: Readings) -> str:
    """Each option is tried on the times before it is advised."""
    if not readings.known_stamps.dated:
        return "Number the steps evenly, or name the true times with --time-column."
    clock = np.unique(readings.known_stamps.clock)

    def is_regular(times: Instants, step: pd.Timedelta | None = None) -> bool:
        return len(times := np.unique(times)) < 2 or _Grid(times, step).misfit is None

    if is_regular(clock):
        return "The times are regular as they are. Leave out --step and --resample."
    owners = np.zeros(len(readings.rows)) if readings.offsets is None else readings.offsets
    usual = pd.Series(readings.known_stamps.instants).groupby(owners).diff().median()
    if pd.Timedelta(days=28) <= usual <= pd.Timedelta(days=31):
        return "Calendar months differ in length, so number them: a column 'step' for the times."
    periods = {text: pd.Timedelta(text).as_unit("us") for text in _PERIODS}
    for text, period in periods.items():
        moves = _moves(clock, period)
        is_near = abs(usual - period) <= period / 20 and np.abs(moves).max() <= period / 5
        if is_near and is_regular(clock + moves):
            return f"All times lie near multiples of {duration(period)}. Give --snap {text}."
    steps = [text for text, period in periods.items() if is_regular(clock, period)]
    gaps = f" If the times are regular but for gaps, use --step {steps[0]}." if steps else ""
    for text, period in periods.items():
        if not period < usual and is_regular(pd.DatetimeIndex(clock).floor(period).to_numpy()):
            return f"To average the readings over periods, give --resample {text}.{gaps}"
    return f"Average the readings with --resample and a period longer than most gaps.{gaps}"


def _moves(clock: Instants, period: pd.Timedelta) -> NDArray[np.timedelta64]:
    """To the nearest multiple. pandas' own rounding would send two halves to one time."""
    return pd.DatetimeIndex(clock + (period / 2).to_timedelta64()).floor(period).to_numpy() - clock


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
