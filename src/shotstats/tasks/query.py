"""What a model is asked, in terms that every kind of task and every back end share.

A field with a default, here or in `Prefix`, enters a score's key only when it has another value.
So a new field keeps the keys of saved runs, and cannot be left out of the key by mistake.
"""

from dataclasses import dataclass
from typing import Literal, TypedDict


class Message(TypedDict):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, kw_only=True)
class Prefix:
    """What comes before an item: the instruction and the examples.

    ``chat`` asks for the model's chat template.
    """

    text: str
    chat: bool

    def messages(self, item: str) -> list[Message]:
        """Return the whole prompt for ``item`` as a chat."""
        return [Message(role="user", content=self.text + item)]


@dataclass(frozen=True, slots=True)
class Query:
    """One item's text, and the labels to score after it. With none, the model is to reply."""

    text: str
    labels: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """How a reply is generated. Its limits are in no key: a stored reply is cut when it is read."""

    stop: tuple[str, ...]
    max_tokens: int
