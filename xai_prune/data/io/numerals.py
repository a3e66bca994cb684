"""Cells to numbers, with either decimal mark."""

import contextlib
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xai_prune.data.io.table import Table, is_text
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError

_BLANKS = ("", "-", "--", "na", "n/a", "#n/a", "nan", "<na>", "null", "none")

_SPACES = " '\u00a0\u202f\u2019"
_THOUSANDS = {"point": f"[,{_SPACES}]", "comma": f"[.{_SPACES}]"}
_MARK = {"point": r"\.", "comma": ","}
_MINUS = "\u2212"
_NUMBER = {
    decimal: rf"^[-+{_MINUS}]?(([0-9]+|[1-9][0-9]{{0,2}}({_THOUSANDS[decimal]}[0-9]{{3}})+)"
    rf"({mark}[0-9]*)?|{mark}[0-9]+)([eE][-+]?[0-9]+)?$"
    for decimal, mark in _MARK.items()
}
_SAMPLED_CELLS = 5_000
_COLUMNS_AT_ONCE = 16  # one cache line of float32


def is_number(text: str) -> bool:
    return any(re.match(pattern, text) for pattern in _NUMBER.values())


def is_word(text: str, options: DataOptions) -> bool:
    """Whether text is neither a number nor the mark of a missing one."""
    return not is_number(text) and text.lower() not in _blanks(options)


def holds_words(table: Table, column: int, options: DataOptions) -> bool:
    """Whether a column is mostly something other than numbers and marks of a missing one."""
    cells = [cell for cell in table.sample(column) if cell.lower() not in _blanks(options)]
    return sum(map(is_number, cells)) < len(cells) / 2


def decimal_mark(table: Table, columns: Sequence[int], options: DataOptions) -> str:
    """'point' or 'comma': what the cells prove, or else what the user says."""
    texts = [column for column in columns if is_text(table.columns[column])]
    texts = texts[:: 1 + len(texts) // 100]
    cells = [
        cell for column in texts for cell in table.sample(column, _SAMPLED_CELLS // len(texts))
    ]
    point, comma = ({cell for cell in cells if re.match(_NUMBER[mark], cell)} for mark in _MARK)
    if point != comma:
        return "point" if len(point) >= len(comma) else "comma"
    doubtful = [cell for cell in point if "," in cell or ("." in cell and table.semicolons)]
    if doubtful and options.decimal is None:
        raise InputError(
            f"{table.source}: in numbers such as '{min(doubtful)}' the mark may separate decimals "
            "or thousands. Name the decimal mark: --decimal point or --decimal comma."
        )
    return options.decimal or "point"


def read_numbers(
    table: Table, column: int, decimal: str, options: DataOptions, remedy: str
) -> NDArray[np.float64]:
    cells = table.columns[column]
    if decimal == "point" or not is_text(cells):
        with contextlib.suppress(pa.ArrowException):  # tidy columns need no regular expressions
            return _to_floats(cells)
    if not is_text(cells):
        raise table.refusal(0, column, f"'{cells[0]}' is not a number. {remedy}")
    cells = pc.utf8_trim_whitespace(cells)
    blank = pc.is_in(pc.utf8_lower(cells), pa.array(_blanks(options), cells.type))
    cells = pc.if_else(blank, None, cells)
    row = pc.index(pc.match_substring_regex(cells, _NUMBER[decimal]), False).as_py()
    if row >= 0:
        text = cells[row].as_py()
        if is_number(text):
            remedy = f"The file is read with a decimal {decimal}. Use one mark, or give --decimal."
        raise table.refusal(row, column, f"{text[:40]!r} is not a number. {remedy}")
    cells = pc.replace_substring_regex(cells, _THOUSANDS[decimal], "")
    return _to_floats(pc.replace_substring(pc.replace_substring(cells, ",", "."), _MINUS, "-"))


def read_values(table: Table, columns: Sequence[int], options: DataOptions) -> NDArray[np.float32]:
    """[row, column] readings, NaN where there is none."""
    decimal = decimal_mark(table, columns, options)
    remedy = "Correct it, name it with --missing, or leave the column out with --ignore-columns."
    values = np.empty((len(table), len(columns)), np.float32)

    def fill(first: int) -> None:
        group = columns[first : first + _COLUMNS_AT_ONCE]
        block = np.stack([read_numbers(table, each, decimal, options, remedy) for each in group])
        values[:, first : first + len(group)] = to_float32(
            block.T, options, lambda row, at, problem: table.refusal(row, group[at], problem)
        )

    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        list(pool.map(fill, range(0, len(columns), _COLUMNS_AT_ONCE)))
    return values


def to_float32(
    numbers: NDArray[np.number],
    options: DataOptions,
    refusal: Callable[[int, int, str], InputError],
) -> NDArray[np.float32]:
    """A float32 copy of [row, column] numbers in which the user's missing values are NaN."""
    with np.errstate(over="ignore"):
        values = numbers.astype(np.float32)
        for marker in options.missing:
            with contextlib.suppress(ValueError):  # markers that are words are blank already
                values[values == np.float32(float(marker))] = np.nan
    if np.isinf(values).any():
        row, column = (int(each) for each in np.argwhere(np.isinf(values))[0])
        value = numbers[row, column]
        raise refusal(row, column, f"{value} is too large. Correct it, or give --missing={value}.")
    return values


def _blanks(options: DataOptions) -> tuple[str, ...]:
    return (*_BLANKS, *(marker.lower() for marker in options.missing))


def _to_floats(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    return pc.cast(cells, pa.float64(), safe=False).to_numpy()
