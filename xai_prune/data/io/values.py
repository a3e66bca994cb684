"""Numbers to readings in single precision, with the user's missing values left out."""

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from xai_prune.data.io.limits import BYTES_PER_CELL, check_memory
from xai_prune.data.io.numerals import read_numbers
from xai_prune.data.io.table import Table
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError

_COLUMNS_AT_ONCE = 16  # one cache line of float32
_SAMPLED_ROWS = 256


def read_values(
    table: Table,
    columns: Sequence[int],
    decimal: str | None,
    options: DataOptions,
    series: NDArray[np.int64] | None,
) -> NDArray[np.float32]:
    """[row, column] readings, NaN where there is none."""
    check_memory(table.source, len(table) * len(columns) * BYTES_PER_CELL)
    values = np.empty((len(table), len(columns)), np.float32)

    def fill(first: int) -> None:
        group = columns[first : first + _COLUMNS_AT_ONCE]
        block = np.stack([read_numbers(table, each, decimal, options) for each in group]).T
        values[:, first : first + len(group)] = to_float32(
            block, options, lambda row, at, problem: table.refusal(row, group[at], problem), series
        )

    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        list(pool.map(fill, range(0, len(columns), _COLUMNS_AT_ONCE)))
    return values


def to_float32(
    numbers: NDArray[np.number],
    options: DataOptions,
    refusal: Callable[[int, int, str], InputError],
    series: NDArray[np.int64] | None = None,
) -> NDArray[np.float32]:
    """A copy of [row, column] numbers. `series` tells the rows of a long table's sensors apart."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = numbers.astype(np.float32)
        for marker in options.missing:
            with contextlib.suppress(ValueError):  # markers that are words are blank already
                values[values == np.float32(float(marker))] = np.nan
        if options.subtract:
            numbers = np.where(np.isnan(values), np.nan, numbers - np.float64(options.subtract))
            values = numbers.astype(np.float32)
    if np.isinf(values).any():
        row, column = (int(each) for each in np.argwhere(np.isinf(values))[0])
        value = numbers[row, column]
        raise refusal(row, column, f"{value} is too large. Correct it, or give --missing={value}.")
    if numbers.itemsize >= 4 and (ruined := _ruined(numbers, values, series)) is not None:
        level = float(numbers[ruined]) + (options.subtract or 0)
        raise refusal(
            *ruined,
            f"readings such as {level:.15g} differ only beyond the 7 digits that are kept. If all "
            f"sensors are near that level, give --subtract {float(f'{level:.7g}'):.15g}; if not, "
            "take each sensor's own level off its readings first.",
        )
    return values


def _ruined(
    numbers: NDArray[np.number], values: NDArray[np.float32], series: NDArray[np.int64] | None
) -> tuple[int, int] | None:
    """A cell of a series that loses most of its distinct values. No outlier sways that count."""
    if series is None:
        rows = np.arange(0, len(values), 1 + len(values) // _SAMPLED_ROWS)[:, None]
    else:
        rows = np.full((_SAMPLED_ROWS, series.max() + 1), -1)
        draws = np.random.default_rng(0).integers(_SAMPLED_ROWS, size=len(series), dtype=np.int16)
        rows[draws, series] = np.arange(len(series))
    absent = np.isnan(values[rows]) | (rows < 0)[..., None]
    # Rounded, because arithmetic leaves noise such as 0.30000000000000004.
    sample = np.where(absent, np.nan, numbers[rows].astype(np.float64)).round(7)
    ordered = np.sort(sample, axis=0)
    exact, kept = ((np.diff(x, axis=0) > 0).sum(axis=0) for x in (ordered, ordered.astype("f4")))
    for group, column in np.argwhere((exact >= 4) & (kept < exact / 2)):
        cells = sample[:, group, column]
        return int(rows[np.nanargmin(np.abs(cells - np.nanmedian(cells))), group]), int(column)
    return None
