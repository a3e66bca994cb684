"""Small files that expand past memory, read by a process under a cap."""

import gzip
import io
import subprocess
import sys
import zipfile

import h5netcdf
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from xai_prune.data.loading import load

ROOM = 400_000_000
CAPPED = f"""
import resource, psutil, h5netcdf, openpyxl, pyarrow.parquet, xarray, xai_prune.data.loading
cap = psutil.Process().memory_info().vms + {ROOM}
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
from xai_prune.cli import main
main()
"""
ROWS = b"1.5,2.5\n" * 2**20


def expanding_gz(path):
    path.write_bytes(gzip.compress(b"a,b\n") + gzip.compress(ROWS) * 200)


def expanding_zip(path, name="a.csv", mode="w"):
    with zipfile.ZipFile(path, mode, zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, ROWS * 30)


def expanding_sheet(path):
    openpyxl.Workbook().save(path)
    expanding_zip(path, "xl/sharedStrings.xml", "a")


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD100000"] = "time", 1
    book.save(path)


def expanding_parquet(path):
    zeros = pa.table({name: pa.repeat(pa.scalar(0, pa.int8()), 10**7) for name in "abcd"})
    pyarrow.parquet.write_table(zeros, path)


def channels(path):
    header = io.BytesIO()
    shape = {"descr": "<f8", "fortran_order": False, "shape": (1000, 10, 10**5)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data.npy", header.getvalue())


def unwritten_netcdf(path):
    with h5netcdf.File(path, "w") as file:
        file.dimensions = {"time": 50_000, "station": 40_000}
        file.create_variable("time", ["time"], data=range(50_000)).attrs["units"] = (
            "hours since 2020-01-01"
        )
        file.create_variable("rain", ["time", "station"], "f4", chunks=(100, 100))


def sparse_table(path):
    path.write_text("step,sensor,value\n" + "".join(f"{n},s{n},1\n" for n in range(40_000)))


FILES = {
    "a.csv.gz": expanding_gz,
    "a.zip": expanding_zip,
    "a.xlsx": expanding_sheet,
    "b.xlsx": far_cell,
    "a.parquet": expanding_parquet,
    "a.npz": channels,
    "a.nc": unwritten_netcdf,
    "a.csv": sparse_table,
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
@pytest.mark.parametrize("name", FILES)
def test_a_file_that_expands_past_memory_is_refused(name, tmp_path):
    FILES[name](tmp_path / name)
    assert (tmp_path / name).stat().st_size < ROOM / 100
    command = [sys.executable, "-c", CAPPED, "inspect", tmp_path / name]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert result.stderr.startswith(f"Error: {name} is too large to read")


def test_a_formatted_cell_far_away_is_not_part_of_the_table(hourly, tmp_path, assert_holds):
    hourly.to_excel(path := tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["XFD200000"].number_format = "0.00"
    book.save(path)
    assert_holds(load(path), hourly)
