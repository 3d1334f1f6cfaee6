"""Stop strings: where generated text is cut, and how they are typed."""

import re
from collections.abc import Iterable

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
_SPELLINGS = str.maketrans({char: f"\\{letter}" for letter, char in _ESCAPES.items()})


def stop_position(text: str, stops: Iterable[str]) -> int | None:
    """Return where the earliest stop string starts, or ``None`` if the text holds none."""
    first = None
    for stop in stops:
        if stop and stop in text:
            position = text.index(stop)
            first = position if first is None or position < first else first
    return first


def cut(text: str, stops: Iterable[str]) -> str:
    r"""Return the text before its earliest stop string.

    Examples
    --------
    >>> cut(" 12.25\nPassage", ["\n"]), cut(" 12.25\nPassage", ["\n", "."])
    (' 12.25', ' 12')
    """
    return text[: stop_position(text, stops)]


def unescape_stop(typed: str) -> str:
    r"""Read ``\n``, ``\t``, ``\r`` and ``\\`` in a stop string typed on a command line."""
    return re.sub(r"\\([ntr\\])", lambda match: _ESCAPES[match[1]], typed)


def escape_stop(stop: str) -> str:
    """Spell a stop string so that `unescape_stop` gives it back."""
    return stop.translate(_SPELLINGS)
