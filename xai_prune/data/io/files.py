"""The files that hold tables, each sent to its reader."""

from pathlib import Path

import pandas as pd

from xai_prune.data.io.delimited import DECOMPRESSORS, read_delimited
from xai_prune.data.io.header import Content
from xai_prune.data.io.limits import check_size
from xai_prune.data.io.opening import reading
from xai_prune.data.io.table import Table
from xai_prune.data.io.workbooks import read_workbook
from xai_prune.data.options import DataOptions

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", "")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm")


def format_of(path: Path) -> str:
    """The extension that says what a file holds.

    >>> format_of(Path("speeds.CSV.gz")), format_of(Path("speeds.npz"))
    ('.csv', '.npz')
    """
    is_compressed = path.suffix.lower() in DECOMPRESSORS
    return (Path(path.stem) if is_compressed else path).suffix.lower()


def read_table(path: Path, options: DataOptions, content: Content) -> Table:
    with reading(path):
        if format_of(path) in PARQUET:
            return _read_parquet(path)
        if format_of(path) in WORKBOOK:
            return read_workbook(path, options, content)
        return read_delimited(path, options, content)


def _read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    if path.is_file():
        metadata = pyarrow.parquet.read_metadata(path)
        check_size(path.name, metadata.num_rows, metadata.num_columns - 1)
    return Table.from_frame(pd.read_parquet(path), path.name)
