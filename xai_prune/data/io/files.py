"""The files that hold tables, each sent to its reader."""

from pathlib import Path

import pandas as pd

from xai_prune.data.io.arrays import HDF, read_hdf
from xai_prune.data.io.delimited import read_delimited
from xai_prune.data.io.header import Content
from xai_prune.data.io.limits import check_memory, check_size
from xai_prune.data.io.netcdf import NETCDF, read_netcdf
from xai_prune.data.io.opening import reading
from xai_prune.data.io.table import Table
from xai_prune.data.io.text import DECOMPRESSORS
from xai_prune.data.io.workbooks import read_workbook
from xai_prune.data.options import DataOptions

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".rdb", "")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm")
TABLES = (*TEXT, *PARQUET, *WORKBOOK, *HDF, *NETCDF)


def format_of(path: Path) -> str:
    """The extension that says what a file holds.

    >>> format_of(Path("speeds.CSV.gz")), format_of(Path("speeds.npz"))
    ('.csv', '.npz')
    """
    return _uncompressed(path).suffix.lower()


def stem_of(path: Path) -> str:
    return _uncompressed(path).stem


def read_table(path: Path, options: DataOptions, content: Content) -> Table:
    kind = format_of(path)
    if content == "positions":  # the other options describe the readings
        options = DataOptions(encoding=options.encoding)
    with reading(path, NotImplementedError):
        if kind in PARQUET:
            return _read_parquet(path)
        if kind in WORKBOOK:
            return read_workbook(path, options, content)
        if kind in HDF:
            return Table.from_frame(read_hdf(path, options), path.name)
        if kind in NETCDF:
            return read_netcdf(path, options)
        return read_delimited(path, options, content)


def _uncompressed(path: Path) -> Path:
    return Path(path.stem) if path.suffix.lower() in DECOMPRESSORS else path


def _read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    if path.is_file():
        facts = pyarrow.parquet.read_metadata(path)
        check_size(path.name, facts.num_rows, facts.num_columns - 1)
        stored = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
        check_memory(path.name, max(2 * stored, 16 * facts.num_rows * facts.num_columns))
    return Table.from_frame(pd.read_parquet(path), path.name)
