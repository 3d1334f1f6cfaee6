"""A stored generation, and the answer that it gives under a study's stop strings."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from shotstats.metrics import stop_position
from shotstats.study.schema import Generation


class Generated(TypedDict):
    """Raw text, its length after each token, and whether the model then ended it."""

    text: str
    ends: list[int]
    ended: bool


@dataclass(frozen=True)
class Answer:
    """The text before the stop, the raw text, and why it ends where it does.

    ``raw_complete`` says that no other stop string would have let the raw text go on.
    """

    output: str
    raw_output: str
    finish: Literal["stop", "length", "end"]
    raw_complete: bool


def answer(generated: Generated, decoding: Generation) -> Answer | None:
    """Cut a generation, or return ``None`` if it breaks off before ``decoding`` would."""
    text, ends = generated["text"], generated["ends"]
    if len(ends) > decoding.max_tokens:
        text = text[: ends[decoding.max_tokens - 1]]
    at_limit = len(ends) >= decoding.max_tokens
    complete = at_limit or generated["ended"]
    if (position := stop_position(text, decoding.stop)) is not None:
        return Answer(text[:position], text, "stop", complete)
    return Answer(text, text, "length" if at_limit else "end", complete) if complete else None
