"""A file's bytes as text."""

import logging
from contextlib import suppress
from pathlib import Path

from shotstats.errors import ShotstatsError

#: The most that is read into memory at once, as a text file or an unpacked workbook.
MAX_BYTES = 2**30

_UTF_16 = ("utf_16", "utf_16_le", "utf_16_be")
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
    if b"\0" not in data:
        # Valid UTF-8 is never left to a guess, which can take it for a Windows encoding.
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=[*_UTF_16, *_WINDOWS]).best()
    if found is None:
        raise ShotstatsError(
            f"{path} is not text in a known encoding. If it is compressed, unpack it; otherwise "
            "save it as UTF-8."
        )
    if found.encoding in _WINDOWS:
        _log.warning("%s is not UTF-8, and was read as %s.", path, found.encoding)
    return str(found)
