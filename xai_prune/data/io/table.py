"""A table of cells from any source, before any column has been given a meaning."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xai_prune.data.ids import like
from xai_prune.data.io import vocabulary
from xai_prune.data.io.limits import check_memory
from xai_prune.errors import InputError
from xai_prune.options import flag
from xai_prune.wording import listed

_SAMPLE_STRETCHES = 5
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|index|level_\d|__index_level_\d__)?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    source: str
    names: list[str]
    """Empty for a column without a name. A DataFrame without a header has numbers here."""
    columns: list[pa.ChunkedArray]
    place: Callable[[int], str]
    """Where the user finds a row, such as 'line 12'."""
    has_header: bool = True
    separator: str = ""
    """Of a text file. Those with semicolons come from places where 1.234 can mean 1234."""
    index_columns: int = 0
    """How many of the first columns were a DataFrame's index."""
    pairs: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    """The sensors and the variables, if there is a column for each pair of them."""
    stated: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns' parts, by the names of the options, if the format states them."""
    units: dict[str, str] = field(default_factory=dict)
    """By column name, if the format states them."""
    notes: tuple[str, ...] = ()

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str) -> "Table":
        """The columns of a DataFrame, after those of its index unless that only counts rows."""
        if frame.columns.nlevels > 1:
            return cls._from_pairs(frame, source)
        index = frame.index
        levels = (
            [] if _only_counts(index) else list(map(index.get_level_values, range(index.nlevels)))
        )
        series = [*levels, *(column for _, column in frame.items())]
        return cls(
            source,
            [as_label(each.name) for each in series],
            [_to_arrow(each) for each in series],
            lambda row: f"row {row + 1}",
            has_header=not _only_counts(frame.columns),
            index_columns=len(levels),
        )

    @classmethod
    def _from_pairs(cls, frame: pd.DataFrame, source: str) -> "Table":
        keys = [as_key(as_label(name)) for name in frame.columns.names]
        if keys[0] in vocabulary.VARIABLE or keys[1] in vocabulary.SENSOR:
            frame, keys = frame.swaplevel(0, 1, axis=1), keys[::-1]
        is_known = keys[0] in vocabulary.SENSOR or keys[1] in vocabulary.VARIABLE
        if len(keys) > 2 or not is_known or frame.columns.has_duplicates:
            raise InputError(
                f"{source} has several levels of column names. Keep only the ids, or two levels "
                "without repeats, named as in frame.rename_axis(columns=['sensor', 'variable'])."
            )
        levels = [frame.columns.unique(level) for level in (0, 1)]
        frame = frame.reindex(columns=pd.MultiIndex.from_product(levels))
        ids, variables = (tuple(map(as_label, level)) for level in levels)
        names = [f"{sensor} ({variable})" for sensor in ids for variable in variables]
        table = cls.from_frame(frame.set_axis(names, axis=1), source)
        return replace(table, pairs=(ids, variables))

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def title(self, column: int) -> str:
        return f"column '{self.names[column]}'" if self.names[column] else f"column {column + 1}"

    def refusal(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.place(row)}, {self.title(column)}: {problem}")

    def matching(self, name: str) -> list[int]:
        """The columns that an option may mean. One without a name goes by its number, from 1."""
        spellings = self.spell(range(len(self.names)))
        found = [n for n, each in enumerate(spellings) if each == as_label(name)]
        if found or "*" in name:
            return found or [n for n, each in enumerate(self.names) if like(name, each)]
        return self.named({as_key(name)} - {""})

    def find(self, name: str, option: str) -> int:
        if len(found := self.matching(name)) != 1:
            raise InputError(
                f"{self.source} has no single column '{name}' for {flag(option)}. "
                f"Its columns are: {listed(self.names, most=30)}."
            )
        return found[0]

    def find_each(self, names: Sequence[str], option: str) -> list[int]:
        """The columns of a list, unless it is one name with a comma in it."""
        if not all(map(self.matching, names)) and self.matching(",".join(names)):
            names = [",".join(names)]
        return list(dict.fromkeys(self.find(name, option) for name in names))

    def named(self, keys: set[str], among: Sequence[int] | None = None) -> list[int]:
        columns = range(len(self.names)) if among is None else among
        return [n for n in columns if as_key(self.names[n]) in keys]

    def spell(self, columns: Sequence[int]) -> list[str]:
        """What options call these columns."""
        taken = set(self.names)  # ids are often numbers too
        return [
            self.names[n] or (f"#{n + 1}" if str(n + 1) in taken else str(n + 1)) for n in columns
        ]

    def is_unnamed(self, column: int) -> bool:
        """Whether a column has no name, or one that pandas makes up for an index."""
        return _UNNAMED.fullmatch(self.names[column]) is not None

    def sample(self, column: int, size: int = 50) -> list[str]:
        """Some filled cells from all over a column, as text."""
        cells = self.columns[column]
        if cells.null_count > len(cells) / 2:
            cells = cells.drop_null()
        stride = max(1, -(-len(cells) // _SAMPLE_STRETCHES))
        length = min(stride, max(1, size // _SAMPLE_STRETCHES))
        stretches = (cells.slice(at, length).to_pylist() for at in range(0, len(cells), stride))
        return [text for stretch in stretches for cell in stretch if (text := as_label(cell))]

    def labels(self, column: int) -> tuple[list[str], NDArray[np.int64]]:
        """A column's distinct cells as tidy text, and each row's index into them."""
        encoded = pc.dictionary_encode(self.columns[column], null_encoding="encode")
        encoded = encoded.combine_chunks()
        texts = np.array([as_label(cell) for cell in encoded.dictionary.to_pylist()], dtype=object)
        codes, distinct = pd.factorize(texts)
        return list(distinct), codes[encoded.indices.to_numpy()]

    def combinations(
        self, columns: Sequence[int]
    ) -> tuple[list[tuple[str, ...]], NDArray[np.int64]]:
        """As `labels`, for the cells of several columns together."""
        labels, codes = self.labels(columns[0])
        distinct: list[tuple[str, ...]] = list(zip(labels))
        for column in columns[1:]:
            labels, more = self.labels(column)
            codes, pairs = pd.factorize(codes * len(labels) + more)
            distinct = [(*distinct[n // len(labels)], labels[n % len(labels)]) for n in pairs]
        return distinct, codes

    def is_filled(self, column: int) -> NDArray[np.bool_]:
        cells = self.columns[column]
        if is_text(cells):
            is_blank = pc.or_(pc.utf8_is_space(cells), pc.equal(pc.binary_length(cells), 0))
            return ~is_blank.fill_null(True).to_numpy()
        return ~cells.is_null(nan_is_null=True).to_numpy()

    def select(self, columns: Sequence[int]) -> "Table":
        names, cells = [self.names[n] for n in columns], [self.columns[n] for n in columns]
        return Table(self.source, names, cells, self.place, separator=self.separator)

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Table":
        """Some of the rows, which keep their places."""
        picked = np.asarray(rows, dtype=np.int64)
        if np.array_equal(picked, np.arange(len(picked))):
            columns = [column.slice(0, len(picked)) for column in self.columns]
        else:
            columns = [column.take(picked) for column in self.columns]
        place = self.place
        return replace(self, columns=columns, place=lambda row: place(int(picked[row])))


def text_columns(rows: Iterable[list[str]], width: int, source: str) -> list[pa.ChunkedArray]:
    """The columns of rows of text, which are cut or padded to one width."""
    rows, padding = iter(rows), [""] * width
    chunks: list[list[pa.Array]] = []
    while batch := [(row + padding)[:width] for row in itertools.islice(rows, 1 + 2**20 // width)]:
        cells = pa.array([cell or None for row in batch for cell in row], pa.string())
        check_memory(source, len(chunks) * cells.nbytes)
        chunks.append([cells.take(np.arange(n, len(cells), width)) for n in range(width)])
    return [pa.chunked_array([each[n] for each in chunks], pa.string()) for n in range(width)]


def as_label(cell: object) -> str:
    """A name or id as text, the same whichever program saved it.

    >>> as_label(" 001001 "), as_label(400017.0), as_label(None)
    ('001001', '400017', '')
    """
    if isinstance(cell, str) and cell.isascii() and cell.isprintable() and "  " not in cell:
        return cell.strip()  # as most are
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    elif isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    text = "" if cell is None else str(cell).translate(_INVISIBLE)
    return " ".join(unicodedata.normalize("NFC", text).split())


def as_key(name: str) -> str:
    """A column's name without case, spaces or punctuation.

    >>> as_key("Sensor ID")
    'sensorid'
    """
    return re.sub(r"[\W_]", "", name.casefold())


def is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def _only_counts(axis: pd.Index) -> bool:
    """Whether rows or columns have the labels that pandas gives when there are none."""
    return axis.name is None and axis.dtype.kind == "i" and axis.equals(pd.RangeIndex(len(axis)))


def _to_arrow(series: pd.Series | pd.Index) -> pa.ChunkedArray:
    """Numbers, times and text as they are, and anything else as text."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.array.codes
        return _to_arrow(series.array.categories).take(pa.array(codes, mask=codes < 0))
    if isinstance(series.dtype, pd.PeriodDtype):
        series = pd.PeriodIndex(series).to_timestamp()
    elif isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(np.asarray(series))
    if series.dtype.kind not in "biufM" and pd.api.types.infer_dtype(series) != "string":
        texts = [as_label(cell) for cell in series]
        return pa.chunked_array([pa.array(texts, pa.string(), mask=np.asarray(series.isna()))])
    cells = pa.array(series, from_pandas=True)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
