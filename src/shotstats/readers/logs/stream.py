"""JSON read one value at a time, so that a log need not fit in memory.

The standard decoder does the parsing. Unlike stricter streaming parsers, it accepts the bare
``NaN`` that lm-eval and Inspect write.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from shotstats.errors import ShotstatsError
from shotstats.readers.files.records import broken_json
from shotstats.readers.files.text import open_bytes

#: The most characters in one record.
MAX_RECORD = 2**27

_CHUNK = 2**20
_TOKEN = re.compile(r"\S")


class JsonStream:
    """A cursor in a JSON or JSON Lines file."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._decode = json.JSONDecoder().raw_decode
        self._text, self._at, self._lines = "", 0, 0

    def peek(self) -> str:
        """Return the next character that is not white space, or nothing at the end."""
        while not (token := _TOKEN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read():
                return ""
        self._at = token.start()
        return token.group()

    def value(self) -> Any:
        """Return the next value."""
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 16
                if not (cut and self._read()):
                    raise self._broken(error.msg, error.pos) from error
            except (ValueError, RecursionError) as error:
                raise self._broken(str(error), self._at) from error
            else:
                # A number near the end of the buffer may go on in the file.
                if len(self._text) - end > 2 or not self._read():
                    self._at = end
                    return value

    def elements(self) -> Iterator[None]:
        """Stop before each element of the next array, for the caller to read. Null is empty."""
        yield from self._container("[", "]")

    def members(self) -> Iterator[str]:
        """Yield each key of the next object, and stop before its value for the caller to read."""
        for _ in self._container("{", "}"):
            key = self.value()
            self._take(":")
            yield str(key)

    def skip(self) -> None:
        """Pass over the next value, even if it is a very long array."""
        if self.peek() == "[":
            for _ in self.elements():
                self.value()
        else:
            self.value()

    def records(self) -> Iterator[Any]:
        """Yield the elements of an array, or the values of a JSON Lines file."""
        while opening := self.peek():
            for _ in self.elements() if opening == "[" else [None]:
                yield self.value()

    def _container(self, opening: str, closing: str) -> Iterator[None]:
        if self.peek() == "n":
            self.value()
            return
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, token: str) -> None:
        if self.peek() != token:
            raise self._broken(f"Expecting {token!r}", self._at)
        self._at += 1

    def _read(self) -> bool:
        """Drop what was consumed and read on, doubling what is left. False at the end."""
        pending = len(self._text) - self._at
        if pending >= MAX_RECORD:
            raise ShotstatsError(
                f"{self._path}, line {self._line(self._at):,}: one record is larger than the "
                f"limit of {MAX_RECORD // 2**20} MiB. Check that the file is a log of results."
            )
        more = self._file.read(min(max(_CHUNK, pending), MAX_RECORD - pending))
        if more:
            self._lines = self._line(self._at) - 1
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _line(self, position: int) -> int:
        return self._lines + self._text.count("\n", 0, position) + 1

    def _broken(self, reason: str, position: int) -> ShotstatsError:
        where = f"{self._path}, line {self._line(position):,},"
        return broken_json(where, ValueError(reason.removesuffix(" at").removesuffix(" starting")))


@contextmanager
def open_json(path: Path) -> Iterator[JsonStream]:
    """Open a log. The tools write UTF-8."""
    with open_bytes(path) as file:
        if b"\0" in file.read(4096):
            raise ShotstatsError(
                f"{path} is not UTF-8 text, as a log is. Copy it again as its tool wrote it."
            )
        file.seek(0)
        with io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace", newline="") as text:
            stream = JsonStream(text, path)
            if not stream.peek():
                raise ShotstatsError(f"{path} is empty. Copy it again, or move it out of the way.")
            yield stream


def whole_json(path: Path, kind: type) -> Any:
    """Return the one object, or the one array, that a file must hold."""
    with open_json(path) as stream:
        value = stream.value()
        if stream.peek() or not isinstance(value, kind):
            noun = "object" if kind is dict else "array"
            raise broken_json(path, ValueError(f"it should hold one {noun}"))
    return value


def beside(path: Path, name: str) -> Path | None:
    """Return the file of this name in a file's folder, gzipped or not."""
    return next(filter(Path.is_file, map(path.with_name, (name, f"{name}.gz"))), None)
