"""Mistakes with TOML's quotes and backslashes, and their remedies."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shotstats.errors import ShotstatsError

_FORWARD_SLASHES = ' Write a path with forward slashes, as in "C:/data/items.csv".'
_PATH_KEYS = ("models", "data")

# A backslash and n, unless they start one of LaTeX's commands.
_NEW_LINE = re.compile(r"(?<!\\)\\n(?!(?:e|eq|eg|u|i|ot|otin|abla|mid|leq|geq|ewline)(?![a-zA-Z]))")


def syntax_remedy(text: str, error: str) -> str:
    """Return a sentence to add to TOML's ``error`` about ``text``, if its cause is a usual one."""
    place = re.search(r"at line (\d+)", error)
    line = text.rstrip("\n").split("\n")[int(place[1]) - 1 :][:1] if place else [text]
    if re.search("hex value|Unescaped|Escaped character", error):
        return (
            f"{_FORWARD_SLASHES} For any other backslash between double quotes, write two of them."
        )
    if re.search("[“”„‘’«»]", "".join(line)):
        return ' That line has curly quotes, as word processors type them. Use straight ones: ".'
    return ""


def path_remedy(path: str) -> str:
    """Return a sentence to add where ``path`` was not found, if backslashes may be the cause."""
    return _FORWARD_SLASHES if re.search(r"[\\\t\n\r\f\x08]", path) else ""


def refuse_literal_escapes(text: str, *, source: str) -> None:
    r"""Refuse a ``\n`` in single quotes, which a model would be given as a backslash and an n."""
    if "'" not in text or "\\n" not in text:
        return
    import tomlkit

    tables = {key: value for key, value in tomlkit.parse(text).items() if key not in _PATH_KEYS}
    for key, value in _strings(tables, ()):
        # Where a text has real line breaks too, its writer knows the difference.
        if value.as_string().startswith("'") and _NEW_LINE.search(value) and "\n" not in value:
            raise ShotstatsError(
                rf"{source}: {key}: between single quotes, \n is a backslash and an n, not a new "
                r'line. Use double quotes: "\n" is a new line, and "\\n" a backslash and an n.'
            )


def _strings(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, str):
        yield ".".join(keys), value
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _strings(inner, (*keys, key))
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, keys)
