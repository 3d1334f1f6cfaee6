"""The two containers of an Inspect log: one JSON object, or a zip of them."""

import copy
import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from shotstats.errors import ShotstatsError
from shotstats.readers.files.records import broken_json
from shotstats.readers.files.text import open_bytes
from shotstats.readers.logs.stream import open_json

#: The most bytes that one sample of a ``.eval`` file may unpack to.
MAX_MEMBER = 2**29

_ZSTANDARD = 93
_HEADERS = ("_journal/start.json", "header.json")


def is_archive(path: Path) -> bool:
    """Tell whether a file is a zipped Inspect log, even one that was cut short."""
    if path.suffix == ".eval" or not _zipped(path):
        return path.suffix == ".eval"
    try:
        with zipfile.ZipFile(path) as archive:
            return not set(_HEADERS).isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        with path.open("rb") as file:
            return _HEADERS[0].encode() in file.read(100)


def header_of(path: Path) -> dict[str, Any]:
    """Return what a log holds before its samples, which says what was run and how it ended."""
    header: dict[str, Any] = {}
    next(samples(path, header), None)
    return header


def samples(path: Path, header: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a log's samples, and put the rest of the log into ``header``."""
    if _zipped(path):
        yield from _zipped_samples(path, header)
        return
    if path.suffix == ".eval" and _start(path)[:1] not in (b"", b"{"):
        raise _not_whole(path, "it is not a zip file")
    with open_json(path) as stream:
        for key in stream.members():
            if key in ("samples", "reductions"):
                values = (stream.value() for _ in stream.elements())
                if key == "samples":
                    yield from values
                else:
                    header[key] = list(values)
            else:
                header[key] = stream.value()


def _start(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(2)


def _zipped(path: Path) -> bool:
    return _start(path) == b"PK" and path.is_file()  # zipfile cannot read a pipe


def _zipped_samples(path: Path, header: dict[str, Any]) -> Iterator[dict[str, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            # Of two members with one name, the later is the sample's last attempt.
            members = {member.filename: member for member in archive.infolist()}
            for name in _HEADERS:
                header |= _member(archive, members[name], path) if name in members else {}
            if "reductions.json" in members:
                header["reductions"] = _member(archive, members["reductions.json"], path)
            for name, member in members.items():
                if name.startswith("samples/") and name.endswith(".json"):
                    yield _member(archive, member, path)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError) as error:
        raise _not_whole(path, error) from error


def _not_whole(path: Path, cause: object) -> ShotstatsError:
    return ShotstatsError(
        f"{path} is not a whole Inspect log ({cause}). If it was truncated or is still being "
        "written, copy it again once it is whole."
    )


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> Any:
    if member.file_size > MAX_MEMBER:
        raise ShotstatsError(
            f"In {path}, {member.filename} unpacks to {member.file_size / 2**20:,.0f} MiB, above "
            f"the limit of {MAX_MEMBER // 2**20} MiB. Export the log's scores as a table instead."
        )
    if member.compress_type == _ZSTANDARD:
        # Inspect may write several frames, and zipfile, where it knows zstd, stops after one.
        packed = copy.copy(member)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
        del packed.CRC
        with pa.CompressedInputStream(pa.BufferReader(archive.read(packed)), "zstd") as frames:
            data = frames.read(member.file_size)
        if zlib.crc32(data) != member.CRC:
            raise zipfile.BadZipFile(f"{member.filename} is damaged")
    else:
        with archive.open(member) as file:
            data = file.read(member.file_size + 1)
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise broken_json(f"{member.filename} in {path}", error) from error
