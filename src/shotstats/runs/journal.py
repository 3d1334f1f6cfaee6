"""Results that come one at a time, as lines added to one file. Each line has its own hash."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_SYNC_SECONDS = 1.0


def read_journal(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each prefix's key with its results. A line that was cut short or changed is none."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        for line in file:
            named, _, content = line.rstrip().partition(b" ")
            if named == _hash(content):
                key, scores = json.loads(content)
                yield key, scores


@contextmanager
def appending(path: Path) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """Yield a function that adds a line. A kill loses none, and a power cut the last second's."""
    with path.open("ab") as file:
        synced = time.monotonic()
        file.write(b"\n" if file.tell() else b"")  # ends a line that a full disk cut short

        def append(key: str, scores: dict[str, Any]) -> None:
            nonlocal synced
            content = json.dumps([key, scores], separators=(",", ":"), allow_nan=False).encode()
            file.write(b"%s %s\n" % (_hash(content), content))
            file.flush()
            if time.monotonic() > synced + _SYNC_SECONDS:
                os.fsync(file.fileno())
                synced = time.monotonic()

        try:
            yield append
        finally:
            os.fsync(file.fileno())


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:16].encode()
