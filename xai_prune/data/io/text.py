"""The bytes and lines of a text file, compressed or not."""

import codecs
import contextlib
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from xai_prune.data.io.limits import check_memory, free_bytes, too_large
from xai_prune.errors import InputError
from xai_prune.wording import counted, listed

_MEMORY_PER_BYTE = 3  # the least that parsing takes


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        names = [name for name in names if not name.endswith("/")]
        if len(names) != 1:
            raise InputError(
                f"{path.name} holds {counted(len(names), 'file')} ({listed(names)}). "
                "Unpack it, and give one of them or their folder."
            )
        check_memory(path.name, archive.getinfo(names[0]).file_size * _MEMORY_PER_BYTE)
        return archive.open(names[0])


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": partial(pa.input_stream, compression="gzip"),
    ".bz2": partial(pa.input_stream, compression="bz2"),
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": partial(pa.input_stream, compression="zstd"),
}


@dataclass(frozen=True)
class Text:
    content: Path | pa.Buffer
    size: int
    encoding: str

    def open(self) -> Any:
        return pa.input_stream(self.content, compression=None)

    def lines(self) -> Iterator[str]:
        is_utf8 = codecs.lookup(self.encoding).name == "utf-8"
        with io.TextIOWrapper(self.open(), "utf-8-sig" if is_utf8 else self.encoding) as text:
            yield from text


@contextlib.contextmanager
def decoding(path: Path, encoding: str) -> Iterator[Text]:
    """A file's text, if it fits in memory. A failure to decode it becomes a message."""
    try:
        "text".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding cannot be '{encoding}'. Try cp1252.") from None
    if path.suffix.lower() in DECOMPRESSORS:
        content = _expanded(path)
        text = Text(content, content.size, encoding)
    else:
        text = Text(path, path.stat().st_size, encoding)
    check_memory(path.name, text.size * _MEMORY_PER_BYTE)
    try:
        yield text
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text. Save it as CSV in UTF-8, or name its "
            "encoding: --encoding cp1252 (Excel on Windows) or --encoding utf-16."
        ) from None


def _expanded(path: Path) -> pa.Buffer:
    """Only expanding shows how large a stream is, so it stops as soon as that is too large."""
    content, room = bytearray(), free_bytes() / (1 + _MEMORY_PER_BYTE)
    with DECOMPRESSORS[path.suffix.lower()](path) as stream:
        while len(content) <= room and (block := stream.read(2**22)):
            content += block
    if len(content) > room:
        content.clear()
        raise too_large(path.name)
    return pa.py_buffer(content)
