"""Excel workbooks."""

import warnings
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from xai_prune.data.io import vocabulary
from xai_prune.data.io.header import HEAD_ROWS, Content, Rows, find_body
from xai_prune.data.io.numerals import is_number
from xai_prune.data.io.opening import choose, reading
from xai_prune.data.io.table import Table, as_key, as_label
from xai_prune.data.io.timestamps import is_date
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import listed


def read_workbook(path: Path, options: DataOptions, content: Content) -> Table:
    """Every cell as text, so that a sheet is understood exactly as its CSV would be."""
    import openpyxl

    # openpyxl warns of styles and other features that are not read here.
    quiet = warnings.catch_warnings(action="ignore", category=UserWarning)
    with reading(path, KeyError, SyntaxError), path.open("rb") as file, quiet:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        heads = {sheet.title: _rows(sheet, HEAD_ROWS) for sheet in book.worksheets}
        rows = _rows(book[_sheet(path.name, heads, options, content)], None)
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    header, start = find_body(rows[:HEAD_ROWS], path.name, options, content)
    columns = [
        pa.chunked_array([[row[column] or None for row in rows[start:]]], pa.string())
        for column in range(width)
    ]
    names = header or [""] * width
    return Table(path.name, names, columns, lambda row: f"row {start + row + 1}", bool(header))


def _sheet(source: str, heads: dict[str, Rows], options: DataOptions, content: Content) -> str:
    """One workbook often holds the readings, the positions and a page of remarks."""
    tables = [name for name, head in heads.items() if _has_numbers(head)] or list(heads)
    fitting = [name for name in tables if _content(heads[name]) == content] or tables
    if content == "readings":
        return choose(source, "sheet", fitting if options.key is None else [*heads], options.key)
    if len(fitting) > 1:
        raise InputError(
            f"{source} has more than one sheet that may hold positions ({listed(fitting)}). "
            "Save the right one as a file of its own."
        )
    return fitting[0]


def _has_numbers(head: Rows) -> bool:
    return sum(any(map(is_number, row)) for row in head) > 1


def _content(head: Rows) -> Content:
    cells = [cell for row in head[:10] for cell in row]
    has_axes = len(set(map(as_key, cells)) & vocabulary.POSITION) > 1
    return "positions" if has_axes and sum(map(is_date, cells)) < 3 else "readings"


def _rows(sheet: Any, most: int | None) -> Rows:
    sheet.reset_dimensions()  # some programs record them wrongly
    return [list(map(_text, row)) for row in sheet.iter_rows(max_row=most, values_only=True)]


def _text(cell: object) -> str:
    # A spreadsheet holds times as fractions of a day, which miss the second by a little.
    return as_label(pd.Timestamp(cell).round("s") if isinstance(cell, datetime) else cell)
