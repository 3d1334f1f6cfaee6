"""A stored generation, and the answer that it gives under a study's stop strings."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from shotstats.tasks.query import Decoding
from shotstats.tasks.replies.reasoning import before_stop, without_reasoning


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


def answer(generated: Generated, decoding: Decoding) -> Answer | None:
    """Cut a generation, or return ``None`` if it breaks off before ``decoding`` would."""
    text, ends = generated["text"], generated["ends"]
    if len(ends) > decoding.max_tokens:
        text = text[: ends[decoding.max_tokens - 1]]
    at_limit = len(ends) >= decoding.max_tokens
    complete = at_limit or generated["ended"]
    if (output := before_stop(text, decoding.stop)) is not None:
        return Answer(output, text, "stop", complete)
    output = without_reasoning(text)
    return Answer(output, text, "length" if at_limit else "end", complete) if complete else None
