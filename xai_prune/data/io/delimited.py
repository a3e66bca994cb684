"""CSV, TSV and their kin, compressed or not."""

import codecs
import contextlib
import csv
import io
import itertools
import lzma
import zipfile
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.csv

from xai_prune.data.io.header import HEAD_ROWS, Content, find_body
from xai_prune.data.io.limits import check_size
from xai_prune.data.io.table import Table, as_label
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import counted, listed

# The comma comes last because it also occurs inside numbers.
_SEPARATORS = "\t;|,"
_BLOCK_BYTES_PER_COLUMN = 16_384  # Arrow's cost per block and column dominates in small blocks


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        names = [name for name in names if not name.endswith("/")]
        if len(names) != 1:
            raise InputError(
                f"{path.name} holds {counted(len(names), 'file')} ({listed(names)}). "
                "Unpack it and name one."
            )
        return archive.open(names[0])


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": partial(pa.input_stream, compression="gzip"),
    ".bz2": partial(pa.input_stream, compression="bz2"),
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": partial(pa.input_stream, compression="zstd"),
}


def read_delimited(path: Path, options: DataOptions, content: Content) -> Table:
    """Every cell as text, so that ids such as 001001 or NA stay as they are."""
    try:
        "text".encode(options.encoding)
    except LookupError:
        raise InputError(f"--encoding cannot be '{options.encoding}'. Try cp1252.") from None
    try:
        return _read(path, options, content)
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {options.encoding} text. Save it as CSV in UTF-8, or name its "
            "encoding: --encoding cp1252 (Excel on Windows) or --encoding utf-16."
        ) from None


def _read(path: Path, options: DataOptions, content: Content) -> Table:
    with contextlib.closing(_lines(path, options.encoding)) as lines:
        head_lines = list(itertools.islice(lines, HEAD_ROWS))
    separator = _separator(head_lines)
    head = list(_rows(iter(head_lines), separator))
    tidy_head = [[cell.strip() for cell in cells] for _, cells in head]
    header, body_start = find_body(tidy_head, path.name, options, content)
    width = _usual_width([cells for cells in tidy_head[body_start:] if any(cells)])[0]
    if width == 0:
        raise InputError(f"{path.name} has a header but no rows. Export it again.")
    check_size(path.name, path.stat().st_size // max(map(len, head_lines)), width - 1)
    skipped = head[body_start - 1][0] if body_start else 0

    def body() -> Iterator[tuple[int, list[str]]]:
        rows = _rows(_lines(path, options.encoding), separator)
        return ((line, cells) for line, cells in rows if line > skipped)

    def place(row: int) -> str:
        whole = (line for line, cells in body() if len(cells) == width)
        return f"line {next(itertools.islice(whole, row, None))}"

    names = [as_label(name) for name in header or []]
    if any(names[width:]):
        raise _ragged(path, head[body_start - 1][0], len(names), width)
    read = partial(_read_columns, path, options.encoding, separator, skipped, width)
    try:
        columns = read(skip_ragged=False)
    except pa.ArrowInvalid:
        # Arrow's threads do not count lines, so the fault is looked for again.
        for line, cells in body():
            if len(cells) != width and "".join(cells).strip():
                raise _ragged(path, line, len(cells), width) from None
        columns = read(skip_ragged=True)  # all of those rows are blank
    names = (names + [""] * width)[:width]
    return Table(path.name, names, columns, place, header is not None, separator == ";")


def _read_columns(
    path: Path, encoding: str, separator: str, skipped: int, width: int, *, skip_ragged: bool
) -> list[pa.ChunkedArray]:
    names = [str(column) for column in range(width)]
    block_size = min(max(width * _BLOCK_BYTES_PER_COLUMN, 2**22), 2**26)
    with _open(path) as stream:
        return pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skipped, encoding=encoding, block_size=block_size
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                invalid_row_handler=(lambda _: "skip") if skip_ragged else None,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ).columns


def _open(path: Path) -> Any:
    return DECOMPRESSORS.get(path.suffix.lower(), partial(pa.input_stream, compression=None))(path)


def _lines(path: Path, encoding: str) -> Generator[str, None, None]:
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    with io.TextIOWrapper(_open(path), "utf-8-sig" if is_utf8 else encoding) as text:
        yield from text


def _rows(lines: Iterator[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its last line."""
    reader = csv.reader(lines, delimiter=separator)
    return ((reader.line_num, cells) for cells in reader)


def _separator(lines: list[str]) -> str:
    """The separator that splits most lines alike. `csv.Sniffer` is misled by titles."""

    def agreement(separator: str) -> int:
        try:
            rows = [cells for cells in csv.reader(lines, delimiter=separator) if len(cells) > 1]
        except csv.Error:  # a long line, taken as one cell
            return 0
        return _usual_width(rows)[1]

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else max(", ", key=agreement)


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The most common number of cells, and how many rows have it."""
    return Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)


def _ragged(path: Path, line: int, cells: int, width: int) -> InputError:
    return InputError(
        f"{path.name}, line {line}: {counted(cells, 'cell')} where the other rows have {width}. "
        "Complete or delete that line."
    )
