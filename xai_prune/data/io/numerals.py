"""Cells to numbers, with either decimal mark."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xai_prune.data.io.table import Table, is_text
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed

_BLANKS = ("", "-", "--", "na", "n/a", "#n/a", "nan", "<na>", "null", "none")
_SHARE_OF_LIMIT = {"half": 0.5, "zero": 0, "limit": 1, "missing": np.nan}

_SPACES = " '\u00a0\u202f\u2019"
_THOUSANDS = {"point": f"[,{_SPACES}]", "comma": f"[.{_SPACES}]"}
_MINUS = "\u2212"
_NUMBER = {
    decimal: rf"^[-+{_MINUS}]?(([0-9]+|[1-9][0-9]{{0,2}}({_THOUSANDS[decimal]}[0-9]{{3}})+)"
    rf"({mark}[0-9]*)?|{mark}[0-9]+)([eE][-+]?[0-9]+)?$"
    for decimal, mark in {"point": r"\.", "comma": ","}.items()
}
_SAMPLED_CELLS = 5_000


def is_number(text: str) -> bool:
    return any(re.match(pattern, text) for pattern in _NUMBER.values())


def is_word(text: str, options: DataOptions) -> bool:
    """Whether text is neither a reading nor the mark of a missing one."""
    return not is_number(_bare(text, options)) and text.lower() not in _blanks(options)


def holds_words(table: Table, column: int, options: DataOptions) -> bool:
    """Whether a column is mostly something other than readings and marks of a missing one."""
    cells = [cell for cell in table.sample(column) if cell.lower() not in _blanks(options)]
    return sum(is_word(cell, options) for cell in cells) > len(cells) / 2


def decimal_mark(table: Table, columns: Sequence[int], options: DataOptions) -> str | None:
    """'point' or 'comma': what the cells prove, or else what the user says. None without marks."""
    texts = [column for column in columns if is_text(table.columns[column])]
    texts = texts[:: 1 + len(texts) // 100]
    cells = {
        _bare(cell, options)
        for n in texts
        for cell in table.sample(n, _SAMPLED_CELLS // len(texts))
    }
    point, comma = ({cell for cell in cells if re.match(_NUMBER[mark], cell)} for mark in _NUMBER)
    if point != comma:
        return "point" if len(point) >= len(comma) else "comma"
    doubtful = [cell for cell in point if "," in cell or ("." in cell and table.separator == ";")]
    if doubtful and options.decimal is None:
        raise _doubt(table.source, min(doubtful))
    return options.decimal or ("point" if "." in "".join(point) else None)


def read_numbers(
    table: Table, column: int, decimal: str | None, options: DataOptions, remedy: str | None = None
) -> NDArray[np.float64]:
    """`remedy` is for cells other than readings, which no option repairs."""
    cells = table.columns[column]
    if decimal != "comma" or not is_text(cells):
        with contextlib.suppress(pa.ArrowException):  # tidy columns need no regular expressions
            return _to_floats(cells)
    cells = pc.utf8_trim_whitespace(cells if is_text(cells) else cells.cast(pa.string()))
    blank = pc.is_in(pc.utf8_lower(cells), pa.array(_blanks(options), cells.type))
    cells, scale = pc.if_else(blank, None, cells), np.ones(1)
    # Only one unit comes off, so that a column that mixes W and kW is refused.
    units = sorted(options.strip_unit, key=len, reverse=True)
    unit = next((each for each in units if pc.any(pc.ends_with(cells, each)).as_py()), None)
    if unit is not None:
        bare = pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(cells, 0, -len(unit)))
        cells = pc.if_else(pc.ends_with(cells, unit), bare, cells)
    if options.below_limit is not None:
        below = pc.starts_with(cells, "<").fill_null(False).to_numpy()
        scale = np.where(below, _SHARE_OF_LIMIT[options.below_limit], 1)
        cells = pc.utf8_ltrim(cells, "< ")
    if decimal != "comma":
        with contextlib.suppress(pa.ArrowException):
            return _to_floats(cells) * scale
    row = pc.index(pc.match_substring_regex(cells, _NUMBER[decimal or "point"]), False).as_py()
    if row >= 0:
        text = cells[row].as_py()
        remedy = remedy or _remedy(table, column, text, unit, options)
        if is_number(text):
            used, other = ("comma", "point") if decimal == "comma" else ("point", "comma")
            remedy = f"The file is read with a decimal {used}. Correct it or, if all numbers have "
            remedy += f"a decimal {other}, use --decimal {other} instead."
        raise table.refusal(row, column, f"{text[:40]!r} is not a number. {remedy}")
    if decimal is None and (row := pc.index(pc.match_substring(cells, ","), True).as_py()) >= 0:
        raise _doubt(table.source, cells[row].as_py())
    cells = pc.replace_substring_regex(cells, _THOUSANDS[decimal or "point"], "")
    cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), _MINUS, "-")
    return _to_floats(cells) * scale


def _remedy(table: Table, column: int, text: str, unit: str | None, options: DataOptions) -> str:
    if text.startswith("<") and is_number(_bare(text, options)):
        return "For half the detection limit, give --below-limit half (or zero, limit or missing)."
    found = re.fullmatch(r"(.*?\d)\s*([^\d\s.,:/+-][^,]*)", text)
    if found and is_number(found[1]):
        if unit is not None:
            return f"Other cells of the column are in {unit}. Convert them to one unit."
        # On only some numbers it may be a factor, as in 1.2 k.
        if holds_words(table, column, options):
            return f"If '{found[2]}' is its unit, give {typed(strip_unit=found[2])}."
    if "," in text or (holds_words(table, column, options) and len(set(table.sample(column))) > 3):
        advice = typed(ignore_columns=table.spell([column]))
        return f"Correct it or, if the column holds no readings, give {advice}."
    return f"Correct it or, if it means 'no reading', give {typed(missing=text[:40])}."


def _doubt(source: str, cell: str) -> InputError:
    return InputError(
        f"{source}: in numbers such as '{cell}' the mark may separate decimals or thousands. "
        "Name the decimal mark: --decimal point or --decimal comma."
    )


def _bare(text: str, options: DataOptions) -> str:
    for unit in options.strip_unit:
        text = text.removesuffix(unit)
    return text.removeprefix("<").strip()


def _blanks(options: DataOptions) -> tuple[str, ...]:
    return (*_BLANKS, *(marker.lower() for marker in options.missing))


def _to_floats(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    return pc.cast(cells, pa.float64(), safe=False).to_numpy()
