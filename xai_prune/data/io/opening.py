"""What to say when a file, or the part of it that holds the data, cannot be opened."""

import contextlib
import csv
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from xai_prune.data.io.limits import too_large
from xai_prune.errors import InputError
from xai_prune.wording import listed

# Each reader and decompressor has its own way to report a cut or mislabelled file.
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    csv.Error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
)


@contextlib.contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn a library's failure to read a file into a message."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise too_large(path.name) from None
    except (*_DAMAGE, *also) as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise InputError(
            f"{path.name} cannot be read: {cause}. Check that it is complete and that its "
            "extension matches its content."
        ) from error


def choose(source: str, noun: str, present: Sequence[str], wanted: str | None) -> str:
    """The sheet, array or group to read."""
    if wanted is None and len(present) == 1:
        return present[0]
    if wanted is not None and wanted in present:
        return wanted
    if not present:
        raise InputError(f"{source} has no {noun} of readings. Export it again, or as CSV.")
    problem = f"more than one {noun}" if wanted is None else f"no {noun} '{wanted}'"
    raise InputError(f"{source} has {problem}. Choose with --key: {listed(present)}.")
