"""A file's bytes as text."""

import logging
from pathlib import Path

from shotstats.errors import ShotstatsError

#: The most that is read into memory at once, as a text file or an unpacked workbook.
MAX_BYTES = 2**30

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_WINDOWS = ("cp1252", "cp1251", "cp932", "gb18030", "cp949")

_log = logging.getLogger(__name__)


def check_size(size: int, path: Path) -> None:
    """Refuse what is too large to hold in memory."""
    if size > MAX_BYTES:
        raise ShotstatsError(
            f"{path} holds {size / 2**30:.1f} GiB, and the limit for a table of this kind is "
            f"{MAX_BYTES / 2**30:g} GiB. Save it as Parquet, which has no limit, or split it."
        )


def read_text(path: Path) -> str:
    """Read a whole text file, in Unicode or a Windows encoding."""
    check_size(path.stat().st_size, path)
    data = path.read_bytes()
    if data.isascii() and b"\0" not in data:
        return data.decode()  # loading the detector takes longer than reading most tables
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _WINDOWS, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise ShotstatsError(
            f"{path} is not text in a known encoding (see byte {error.start:,}). If it is "
            "compressed, unpack it; otherwise save it as UTF-8."
        ) from error
    if encoding in _WINDOWS:
        _log.warning("%s is not UTF-8, and was read as %s.", path, encoding)
    return text
