"""A file's bytes, whether plain, gzipped or on standard input, and those bytes as text."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from chardetng_py import detect

from shotstats.errors import ShotstatsError

#: The most that is read into memory at once, as a text file or an unpacked workbook.
MAX_BYTES = 2**30

#: What the argument ``-`` stands for.
STANDARD_INPUT = Path("standard input")

_GZIP = b"\x1f\x8b"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_SAMPLE = 2**18  # bytes from which an encoding is told

#: chardetng means Windows' larger character sets by these names, and Python the smaller.
_CODECS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950"}


def check_size(size: int, path: Path) -> None:
    """Refuse what is too large to hold in memory."""
    if size > MAX_BYTES:
        raise ShotstatsError(
            f"{path} holds at least {size / 2**30:.1f} GiB, and the limit for a table of this kind "
            f"is {MAX_BYTES / 2**30:g} GiB. Save it as Parquet, which has no limit, or split it."
        )


def unpacked_name(path: Path) -> Path:
    """Return a path without the ending that gzip adds."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, or standard input, at its start. What is gzipped is unpacked as it is read."""
    if path != STANDARD_INPUT and not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "is a pipe or a device"
        raise ShotstatsError(
            f"{path} {problem if path.exists() else 'does not exist'}. Give the path of a file."
        )
    with io.BytesIO(_piped(sys.stdin)) if path == STANDARD_INPUT else path.open("rb") as file:
        start = file.read(len(_LFS_POINTER))
        file.seek(0)
        if start == _LFS_POINTER:
            raise ShotstatsError(
                f"{path} is a Git LFS pointer, not the data itself. Fetch that with `git lfs pull`."
            )
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if start.startswith(_GZIP) else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ShotstatsError(
                f"{path} is compressed, but is not a whole gzip file ({error}). Copy it again."
            ) from error


@lru_cache(maxsize=1)
def _piped(stream: TextIO) -> bytes:
    """A pipe can be read only once, and its format is told before it is parsed."""
    if stream.isatty():
        raise ShotstatsError("'-' means standard input, but nothing is piped in. Name a file.")
    return read_all(stream.buffer, STANDARD_INPUT)


def is_on_disk(file: BinaryIO) -> bool:
    """Tell whether an open file is read as it is stored, neither held in memory nor unpacked."""
    return isinstance(file, io.BufferedReader)


def read_all(file: BinaryIO, path: Path) -> bytes:
    """Read a whole file. One whose size is not known is refused once it passes the limit."""
    if path != STANDARD_INPUT and is_on_disk(file):
        check_size(path.stat().st_size, path)
        return file.read()
    data = io.BytesIO()
    while chunk := file.read(2**22):
        check_size(data.tell() + len(chunk), path)
        data.write(chunk)
    return data.getvalue()


def decode(data: bytes, path: Path) -> tuple[str, str | None]:
    """Return bytes as text, and their encoding if it is not Unicode and so had to be detected."""
    with suppress(UnicodeDecodeError):
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return data.decode("utf-16"), None
        if b"\0" not in data:
            try:
                return data.decode("utf-8-sig"), None
            except UnicodeDecodeError as error:
                found = detect(data[: data.find(b"\n", error.start + _SAMPLE) + 1 or None])
            return data.decode(_CODECS.get(found, found)), found
    raise ShotstatsError(
        f"{path} is not text in a known encoding. If it is compressed by anything but gzip, "
        "unpack it; otherwise save it as UTF-8."
    )
