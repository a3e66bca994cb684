"""CSV, TSV and their kin."""

import contextlib
import csv
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from xai_prune.data.io.header import HEAD_ROWS, Content, Row, find_body, skipped_spans, unskipped
from xai_prune.data.io.limits import BYTES_PER_CELL, check_memory, check_size
from xai_prune.data.io.numerals import is_number
from xai_prune.data.io.table import Table, as_label, text_columns
from xai_prune.data.io.text import Text, decoding
from xai_prune.data.io.timestamps import is_date
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.options import typed
from xai_prune.wording import counted

# The comma comes last because it also occurs inside numbers.
_SEPARATORS = "\t;|,"
_ALIGNED = "  "  # stands for any number of spaces
_BYTES_PER_ROW = 40
_BLOCK_BYTES_PER_COLUMN = 16_384  # Arrow's cost per block and column dominates in small blocks


def read_delimited(path: Path, options: DataOptions, content: Content) -> Table:
    """Every cell as text, so that ids such as 001001 or NA stay as they are."""
    with decoding(path, options.encoding) as text:
        lines = list(itertools.islice(unskipped(text.lines(), options), HEAD_ROWS))
        separator = _separator(lines)
        head = list(_split(lines, separator))
        header, start = _find_body(head, path.name, options, content)
        rows = [row for row in head[start:] if "".join(row.cells).strip()]
        if not rows:
            raise InputError(f"{path.name} has a header but no rows. Export it again.")
        names, width = [as_label(name) for name in header or []], _usual_width(rows)[0]

        def ragged(row: Row, width: int) -> InputError:
            remedy = _remedy(row, width, separator) if content == "readings" else "Correct it."
            cells = counted(len(row.cells), "cell")
            return InputError(
                f"{path.name}, line {row.line}: {cells} where the table has {width}. {remedy}"
            )

        if options.short_rows:
            width = max(len(names), *(len(row.cells) for row in rows))
        elif any(names[width:]):
            raise ragged(next(row for row in rows if len(row.cells) == width), len(names))
        height = text.size // max(len(row.cells) for row in lines[start:] or lines)
        check_size(path.name, height, width - 1)
        check_memory(path.name, text.size + height * (_BYTES_PER_ROW + width * BYTES_PER_CELL))
        above = head[start - 1].line if start else 0

        def body() -> Iterator[Row]:
            for row in _split(unskipped(text.lines(), options), separator):
                is_padded = options.short_rows and not any(row.cells[width:])
                if row.line > above and len(row.cells) == width:
                    yield row
                elif row.line > above and "".join(row.cells).strip():
                    if not is_padded:
                        raise ragged(row, width)
                    yield row

        # Arrow is far faster, but cannot leave out, pad or count the lines of the body.
        columns, last_skipped = None, max((each.stop for each in skipped_spans(options)), default=0)
        if not options.comment and separator != _ALIGNED and last_skipped <= above + 1:
            with contextlib.suppress(pa.ArrowInvalid):
                columns = _read_columns(text, separator, above, width)
        return Table(
            path.name,
            (names + [""] * width)[:width],
            columns or text_columns((row.cells for row in body()), width, path.name),
            lambda row: f"line {next(itertools.islice(body(), row, None)).line}",
            header is not None,
            separator,
        )


def _find_body(
    head: list[Row], source: str, options: DataOptions, content: Content
) -> tuple[list[str] | None, int]:
    """Comments pass as a title, unless they disturb the search for the header."""
    comments = len(list(itertools.takewhile(lambda row: "".join(row.cells)[:1] == "#", head)))
    if comments < 3 or content != "readings":
        return find_body(head, source, options, content)
    with contextlib.suppress(InputError):
        header, start = find_body(head, source, options, content)
        if comments <= start < len(head):
            return header, start
    raise InputError(f"{source} starts with lines of comments. Give {typed(comment='#')}.")


def _read_columns(text: Text, separator: str, above: int, width: int) -> list[pa.ChunkedArray]:
    names = [str(column) for column in range(width)]
    block_size = min(max(width * _BLOCK_BYTES_PER_COLUMN, 2**22), 2**26)
    with text.open() as stream:
        return pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=above, encoding=text.encoding, block_size=block_size
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ).columns


def _split(lines: Iterable[Row], separator: str) -> Iterator[Row]:
    """Each row with the number of its last line."""
    last, aligned = Row(0, 0, ""), separator == _ALIGNED

    def texts() -> Iterator[str]:
        nonlocal last
        for last in lines:
            yield last.cells.strip() if aligned else last.cells

    for cells in csv.reader(texts(), delimiter=separator[0], skipinitialspace=aligned):
        yield Row(last.line, last.number, cells)


def _separator(lines: list[Row]) -> str:
    """The separator that splits most lines alike. `csv.Sniffer` is misled by titles."""

    def agreement(separator: str) -> int:
        try:
            return _usual_width([row for row in _split(lines, separator) if len(row.cells) > 1])[1]
        except csv.Error:  # a long line, taken as one cell
            return 0

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else max([",", " ", _ALIGNED], key=agreement)


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The most common number of cells, and how many rows have it."""
    return Counter(len(row.cells) for row in rows).most_common(1)[0] if rows else (0, 0)


def _remedy(row: Row, width: int, separator: str) -> str:
    """For a row of another width. Between aligned columns, any cell may be the absent one."""
    if row.cells[0].startswith("#"):
        return f"If it is a comment, give {typed(comment='#')}."
    is_data = any(is_date(cell) or is_number(cell) for cell in row.cells)
    if is_data and not any(row.cells[width:]) and separator != _ALIGNED:
        return "If rows omit their empty last cells, give --short-rows; if not, complete it."
    return f"Correct it or, to leave it out, give {typed(skip_rows=row.number)}."
