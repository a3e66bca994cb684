"""Where a table begins among the first rows of a file, and whether it has a header."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from xai_prune.data.io import vocabulary
from xai_prune.data.io.numerals import is_number, is_word
from xai_prune.data.io.table import as_key
from xai_prune.data.io.timestamps import is_date
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed

HEAD_ROWS = 100

Rows = list[list[str]]
Content = Literal["readings", "positions"]


class Row(NamedTuple):
    line: int
    number: int
    """As --skip-rows counts it: without comments, of which each file has another number."""
    cells: Any
    """A list of cells, or a line that is yet to be split."""


def unskipped(rows: Iterable[str] | Iterable[list[str]], options: DataOptions) -> Iterator[Row]:
    """Without the comments and rows that the user leaves out."""
    spans, number = skipped_spans(options), 0
    for line, cells in enumerate(rows, 1):
        text = cells if isinstance(cells, str) else "".join(cells[:1])
        if not (options.comment and text.lstrip('"').startswith(options.comment)):
            number += 1
            if not any(number in span for span in spans):
                yield Row(line, number, cells)


def skipped_spans(options: DataOptions) -> list[range]:
    found = [re.fullmatch(r"([1-9]\d*)(?:-([1-9]\d*))?", each) for each in options.skip_rows]
    if not all(found):
        raise InputError("--skip-rows counts lines from 1. Give them as 1,3,4 or 1-6.")
    return [range(int(each[1]), int(each[2] or each[1]) + 1) for each in found if each]


def find_body(
    head: list[Row], source: str, options: DataOptions, content: Content
) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the index in `head` of the first row after it."""
    rows = [[cell.strip() for cell in row.cells] for row in head]
    extents = sorted(extent(row) for row in rows if any(row))
    if not extents:
        raise InputError(f"{source} is empty. Export it again.")
    width = extents[-1 - len(extents) // 10]  # a few rows may have a remark beside them
    first = next(n for n, row in enumerate(rows) if not _is_title(row, width, options))
    first = _past_wide_title(rows, first, width)
    if content == "positions":
        is_header = sum(map(is_number, rows[first])) < 2
    else:
        filled = [n for n in range(first, len(rows)) if any(rows[n])]
        _refuse_preamble([head[n]._replace(cells=rows[n]) for n in filled], source, options)
        is_header = _heads_readings(rows[first], [rows[n] for n in filled[1:]], source, options)
    return (rows[first], first + 1) if is_header else (None, first)


def extent(row: list[str]) -> int:
    return next((n for n in range(len(row), 0, -1) if row[n - 1]), 0)


def _refuse_preamble(rows: list[Row], source: str, options: DataOptions) -> None:
    """Loggers write their make, units and statistics in rows around the header."""
    usual = rows[-1 - len(rows) // 10].cells
    dated = next((n for n, cell in enumerate(usual) if is_date(cell)), None)

    def is_above(row: Row) -> bool:
        if dated is not None:
            return not (is_number(row.cells[0]) or is_date("".join(row.cells[dated : dated + 1])))
        return any(is_word(cell, options) for cell in row.cells) and not any(
            map(is_number, row.cells)
        )

    def merit(row: Row) -> tuple[bool, bool, bool]:
        names = [name for name in row.cells if name]
        has_time = bool(set(map(as_key, names)) & (vocabulary.TIME | vocabulary.YEAR))
        return len(row.cells) == len(usual), len(set(names)) == len(names), has_time

    above = list(itertools.takewhile(is_above, rows))
    if not 1 < len(above) < len(rows):
        return
    header = max(above, key=merit)
    if header is not above[0] or not options.where:  # a filter may remove the rest
        others = [*options.skip_rows, *(row.number for row in above if row is not header)]
        raise InputError(
            f"{source} has {len(above)} rows of text above its readings. If the header is line "
            f"{header.line} ({', '.join(header.cells[:3])}, ...), give {typed(skip_rows=others)}."
        )


def _heads_readings(first: list[str], body: Rows, source: str, options: DataOptions) -> bool:
    """Ids are often numbers, so a first row of numbers may be a header too."""
    if options.header is not None:
        return options.header
    if dates := sum(map(is_date, first)):
        return dates > 2  # the header of a transposed table
    if any(is_word(cell, options) for cell in first) or (body and any(map(is_date, body[0]))):
        return True
    columns = slice(first[0] == "", extent(first))  # an index column has no name
    labels = first[columns]
    if _are_ids([label.removesuffix(".0") for label in labels], [row[columns] for row in body]):
        return True
    if len(set(labels)) < len(labels) or any(re.search("[.,]", label) for label in labels):
        return False
    raise InputError(
        f"{source}: the first row ({', '.join(first[:3])}, ...) may hold sensor ids or readings. "
        "Give --header if they are ids, or --no-header."
    )


def _are_ids(labels: list[str], body: Rows) -> bool:
    """Whole numbers are ids if they count the columns, are padded, or dwarf every reading."""
    if not all(label.isdecimal() and len(label) < 100 for label in labels):
        return False
    numbers = [int(label) for label in labels]
    counts = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    padded = any(len(label) > 1 and label.startswith("0") for label in labels)
    digits = [len(found[0]) for row in body for cell in row if (found := re.search(r"\d+", cell))]
    return (counts and len(numbers) > 3) or padded or min(map(len, labels)) > max([2, *digits]) + 1


def _is_title(row: list[str], width: int, options: DataOptions) -> bool:
    """Titles and export details are words that stop short of the table's right edge."""
    filled = [cell for cell in row if cell]
    if not filled:
        return True
    if options.skip_rows and not row[0]:  # ids above some columns, which the user kept
        return False
    is_short = extent(row) < width and len(filled) <= max(2, width // 2)
    return is_short and is_word(filled[0], options) and not is_date(filled[0])


def _past_wide_title(head: Rows, first: int, width: int) -> int:
    """A title with commas can be as wide as the table. An empty row and known names expose it."""
    below = next((n for n in range(first + 1, len(head)) if any(head[n])), first)
    names = set(map(as_key, head[below]))
    is_named = names & vocabulary.TIME or len(names & vocabulary.POSITION) > 1
    return below if is_named and below > first + 1 and extent(head[below]) >= width else first
