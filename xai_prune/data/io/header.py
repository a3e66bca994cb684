"""Where a table begins among the first rows of a file, and whether it has a header."""

import re
from typing import Literal

from xai_prune.data.io import vocabulary
from xai_prune.data.io.numerals import is_number, is_word
from xai_prune.data.io.table import as_key
from xai_prune.data.io.timestamps import is_date
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError

HEAD_ROWS = 100

Rows = list[list[str]]
Content = Literal["readings", "positions"]


def find_body(
    head: Rows, source: str, options: DataOptions, content: Content
) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the index in `head` of the first row after it."""
    extents = sorted(_extent(row) for row in head if any(row))
    if not extents:
        raise InputError(f"{source} is empty. Export it again.")
    width = extents[-1 - len(extents) // 10]  # a few rows may have a remark beside them
    first = next(n for n, row in enumerate(head) if not _is_title(row, width, options))
    first = _past_wide_title(head, first, width)
    if content == "positions":
        is_header = sum(map(is_number, head[first])) < 2
    else:
        body = [row for row in head[first + 1 :] if any(row)]
        is_header = _heads_readings(head[first], body, source, options)
    return (head[first], first + 1) if is_header else (None, first)


def _heads_readings(first: list[str], body: Rows, source: str, options: DataOptions) -> bool:
    """Ids are often numbers, so a first row of numbers may be a header too."""
    if options.header is not None:
        return options.header
    if dates := sum(map(is_date, first)):
        return dates > 2  # the header of a transposed table
    if any(is_word(cell, options) for cell in first) or (body and any(map(is_date, body[0]))):
        return True
    columns = slice(first[0] == "", _extent(first))  # an index column has no name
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
    if not all(map(str.isdecimal, labels)):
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
    is_short = _extent(row) < width and len(filled) <= max(2, width // 2)
    return is_short and is_word(filled[0], options) and not is_date(filled[0])


def _past_wide_title(head: Rows, first: int, width: int) -> int:
    """A title with commas can be as wide as the table. An empty row and known names expose it."""
    below = next((n for n in range(first + 1, len(head)) if any(head[n])), first)
    names = set(map(as_key, head[below]))
    is_named = names & vocabulary.TIME or len(names & vocabulary.POSITION) > 1
    return below if is_named and below > first + 1 and _extent(head[below]) >= width else first


def _extent(row: list[str]) -> int:
    return next((n for n in range(len(row), 0, -1) if row[n - 1]), 0)
