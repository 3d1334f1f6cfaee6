"""One call to a hosted model: what is sent, and the ways in which it can fail."""

import os
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from shotstats.tasks.query import Message

_SHORTEST_KEY = 4
# A server that checks no key is given a word such as "none", which may well be a model's answer.
_PLACEHOLDER = re.compile(r"[A-Za-z]{,11}|[0-9]{,7}")
_LONGEST_MESSAGE = 300
_PARTLY_HIDDEN = re.compile(r"(?<![\w-])[\w-]+\*{3,}[\w-]*")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a model is asked, with the most tokens that it may reply with."""

    messages: list[Message]
    limit: int
    temperature: float
    seed: int | None

    @property
    def n_bytes(self) -> int:
        """The length of the messages in UTF-8."""
        return sum(len(message["content"].encode()) for message in self.messages)


@dataclass(frozen=True)
class Failure:
    """Why an attempt gave no reply.

    Attributes
    ----------
    cause
        ``passing`` may not recur. ``limited`` and ``slow`` say that the server has too much to
        do. ``amended`` is a parameter that is no longer sent. ``call`` would recur for this call,
        and ``run`` for every call.
    wait
        The seconds that the server asks to be left alone.
    billed
        Whether the provider may have charged for the attempt.
    """

    cause: Literal["passing", "limited", "slow", "amended", "call", "run"]
    message: str
    wait: float | None = None
    billed: bool = False


class Redactor:
    """Takes every provider's key out of text that came from elsewhere."""

    def __init__(self) -> None:
        keys = {value.strip() for name, value in os.environ.items() if name.endswith("_API_KEY")}
        keys = {key for key in keys if len(key) >= _SHORTEST_KEY and key.isascii()}
        spellings = {s for key in keys for s in (key, quote(key, safe=""), key.replace("/", r"\/"))}
        self._keys = sorted(spellings, key=len, reverse=True)
        self._secrets = [key for key in self._keys if not _PLACEHOLDER.fullmatch(key)]

    def text(self, text: str) -> str:
        """Return a reply with nothing else changed."""
        return _without(self._secrets, text)

    def message(self, text: str) -> str:
        """Return an error as one short line, without even the ends of a key."""
        line = " ".join(_PARTLY_HIDDEN.sub("[key]", _without(self._keys, text)).split())
        line = "".join(filter(str.isprintable, line[: _LONGEST_MESSAGE + 1]))
        return line if len(line) <= _LONGEST_MESSAGE else line[:_LONGEST_MESSAGE] + "…"


def _without(keys: list[str], text: str) -> str:
    for key in keys:
        text = text.replace(key, "[key]")
    return text
