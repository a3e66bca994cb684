"""Excel workbooks."""

import itertools
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from xai_prune.data.io import vocabulary
from xai_prune.data.io.header import HEAD_ROWS, Content, Rows, extent, find_body, unskipped
from xai_prune.data.io.limits import check_memory
from xai_prune.data.io.numerals import is_number
from xai_prune.data.io.opening import choose, reading
from xai_prune.data.io.table import Table, as_key, as_label, text_columns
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
        check_memory(path.name, 2 * sum(each.file_size for each in zipfile.ZipFile(file).filelist))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        heads = {
            sheet.title: list(itertools.islice(_rows(sheet), HEAD_ROWS))
            for sheet in book.worksheets
        }
        sheet = book[_sheet(path.name, heads, options, content)]
        rows, cells = [], 0
        for row in unskipped(_rows(sheet), options):
            rows.append(row)
            if len(row.cells) > 100:  # a few cells far to the right make long rows
                check_memory(path.name, 8 * (cells := cells + len(row.cells)))
    while rows and not rows[-1].cells:  # a sheet ends at its last formatted cell
        rows.pop()
    width = max((len(row.cells) for row in rows), default=0)
    check_memory(path.name, 8 * len(rows) * width)
    head = [row._replace(cells=(row.cells + [""] * width)[:width]) for row in rows[:HEAD_ROWS]]
    header, start = find_body(head, path.name, options, content)
    columns = text_columns((row.cells for row in rows[start:]), width, path.name)
    lines = [row.line for row in rows[start:]]
    names = header or [""] * width
    return Table(path.name, names, columns, lambda row: f"row {lines[row]}", bool(header))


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


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs record them wrongly
    for row in sheet.iter_rows(values_only=True):
        cells = ["" if cell is None else _text(cell) for cell in row]
        yield cells[: extent(cells)]


def _text(cell: object) -> str:
    # A spreadsheet holds times as fractions of a day, which miss the second by a little.
    return as_label(pd.Timestamp(cell).round("s") if isinstance(cell, datetime) else cell)
