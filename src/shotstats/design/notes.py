"""What a reader must know about a table or a result, as values that logic can read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any


@dataclass(frozen=True)
class Private:
    """Text from the user's data, which a page that is shared replaces with ``stand_in``."""

    text: str
    stand_in: str = "…"

    def __str__(self) -> str:
        return self.text


class Note:
    """A fact with a ``code`` for logic to test, and its sentence for people.

    The template is ours alone. Whatever comes from the user goes in the fields: a file as a path,
    and a cell's text as `Private`.

    Examples
    --------
    >>> note = Note("unscored", "{file} has {n:,} unscored rows.", file=PurePath("me/a.csv"), n=3)
    >>> note.code, note.fields["n"], note.shareable()
    ('unscored', 3, 'a.csv has 3 unscored rows.')
    """

    def __init__(self, code: str, template: str, /, **fields: Any) -> None:
        self.code, self.template = code, template
        self.fields: Mapping[str, Any] = fields

    def __str__(self) -> str:
        return self.template.format_map(self.fields)

    def __repr__(self) -> str:
        return f"Note({self.code!r}, {str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Note) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def shareable(self) -> str:
        """The sentence for a page that others will read, with no folders and no private text."""
        return self.template.format_map({k: _shareable(v) for k, v in self.fields.items()})


def _shareable(value: object) -> object:
    match value:
        case PurePath():
            return value.name
        case Private():
            return value.stand_in
        case Note():
            return value.shareable()
    return value
