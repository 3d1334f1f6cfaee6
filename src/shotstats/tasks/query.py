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
    """What comes before an item: any system prompt, the instruction and the examples.

    Attributes
    ----------
    text
        What opens the item's own message, or the whole prompt if there is no chat.
    chat
        Asks for the model's chat template. The fields below are set only with it.
    turns
        Examples as earlier turns: each a user's message and its reply.
    thinking
        Lets a model that can think before it replies do so.
    """

    text: str
    chat: bool
    system: str = ""
    turns: tuple[tuple[str, str], ...] = ()
    thinking: bool = False

    def messages(self, item: str) -> list[Message]:
        """Return the whole prompt for ``item`` as a chat, which ends with the user's message."""
        messages = [Message(role="system", content=self.system)] if self.system else []
        for asked, reply in self.turns:
            messages += (
                Message(role="user", content=asked),
                Message(role="assistant", content=reply),
            )
        return [*messages, Message(role="user", content=self.text + item)]

    def whole(self, item: str) -> str:
        """Return the whole prompt for ``item`` as one text, a blank line between messages."""
        if not self.system and not self.turns:
            return self.text + item
        return "\n\n".join(message["content"] for message in self.messages(item))


@dataclass(frozen=True, slots=True)
class Query:
    """One item's text, and the labels to score after it. With none, the model is to reply.

    A sampled reply is drawn with ``seed`` and no other randomness, so that it does not depend on
    what else is in its batch. It is below 2**31, and differs by prompt, item and repeat.
    """

    text: str
    labels: tuple[str, ...]
    seed: int | None = None


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """How a reply is generated. Its limits are in no key: a stored reply is cut when it is read.

    At a ``temperature`` of 0 the likeliest token is taken. Above it, every query has a seed.
    """

    stop: tuple[str, ...]
    max_tokens: int
    temperature: float = 0.0
