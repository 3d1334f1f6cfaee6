"""Messages as the text that a model's own chat template makes of them."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.tasks.query import Message, Prefix
from shotstats.tasks.replies.reasoning import answer_start

# Some templates print today's date, and a stored score must not depend on the day. transformers
# hands a template only plain data, so the function is written in the template's own language.
_DAY = {
    code: format(datetime.date(2025, 1, 1), code)
    for code in map("%{}".format, "aAbBcdDeFHIjmMpSTuwxXyYzZ")
} | {"%-d": "1", "%-m": "1"}
_STRFTIME_NOW = (
    "{% macro strftime_now(text) %}{{ text"
    + "".join(f".replace({code!r}, {value!r})" for code, value in _DAY.items())
    + " }}{% endmacro %}\n"
)

# Texts to look for in what a template writes.
_ITEM, _REPLY, _OTHER = "shotstatsitem", "shotstatsreply", "shotstatsother"

_LAST_TAG = re.compile(r"[<\[][^<\[]*\Z")


@dataclass(frozen=True)
class Rendered:
    """Prompts as text, each up to where its reply starts.

    Attributes
    ----------
    gap
        The space that the template writes before a reply, which is the model's to predict.
    thought
        The tag by which the prompts open the model's reasoning, if they do.
    """

    texts: list[str]
    gap: str = ""
    thought: str = ""


def render_chat(tokenizer: Any, prefix: Prefix, items: Sequence[str], *, think: bool) -> Rendered:
    """Put each item after ``prefix``. Unless the model is to ``think``, end as an exchange would.

    Only the ending is taken from a whole exchange: Mistral's template leaves the system prompt
    out of one, since it writes that into the last message alone.
    """
    asked = prefix.messages(_ITEM)
    [question] = written(tokenizer, [asked], enable_thinking=prefix.thinking)
    [exchange] = written(
        tokenizer,
        [[*asked, Message(role="assistant", content=_REPLY)]],
        enable_thinking=prefix.thinking,
    )
    invitation = question.rpartition(_ITEM)[2]
    ending, found, _ = exchange.rpartition(_ITEM)[2].partition(_REPLY)
    if think or not found:
        ending = invitation
    # Space that the invitation lacks is the start of the reply.
    kept = invitation if ending.rstrip() == invitation.rstrip() else ending.rstrip(" ")
    kept = kept if ending.startswith(kept) else ending
    texts = written(tokenizer, list(map(prefix.messages, items)), enable_thinking=prefix.thinking)
    # An item that steers the template to another ending, as by "/think", keeps that one.
    texts = [x.removesuffix(invitation) + kept if x.endswith(invitation) else x for x in texts]
    tag = _LAST_TAG.search(kept)
    return Rendered(
        texts,
        ending[len(kept) :],
        tag[0] if tag and answer_start(tag[0]) is None else "",
    )


def written(tokenizer: Any, chats: list[list[Message]], **options: bool) -> list[str]:
    """Apply the template. A chat that ends with the user's message invites a reply."""
    texts: list[str] = tokenizer.apply_chat_template(
        chats,
        tokenize=False,
        add_generation_prompt=chats[0][-1]["role"] == "user",
        chat_template=_STRFTIME_NOW + tokenizer.get_chat_template(),
        **options,
    )
    return texts


def check_chat(tokenizer: Any, prefix: Prefix, model: str, wording: str) -> None:
    """Refuse a chat that the model's template would reject, or leave a part out of."""
    if not tokenizer.chat_template:
        raise ShotstatsError(
            f"Wording {wording!r} asks for a chat, but {model} has no chat template. Remove "
            "`chat` and `system`, or use an instruction-tuned model."
        )
    bare = Prefix(text=_OTHER, chat=True, thinking=prefix.thinking)
    parts = {"a user's message": (bare, "Remove `chat`, or fix the template.")}
    if prefix.system:
        remedy = "Move the text of `system` to the instruction."
        parts["a system prompt"] = replace(bare, text="", system=_OTHER), remedy
    if prefix.turns:
        remedy = "Use chat = true, which makes one message."
        parts["examples as turns"] = replace(bare, text="", turns=(("a", _OTHER),)), remedy
    for part, (trial, remedy) in parts.items():
        try:
            [text] = render_chat(tokenizer, trial, [_ITEM], think=False).texts
            problem = "" if _OTHER in text and _ITEM in text else "it leaves text out"
        except Exception as error:  # a template is a program, and can fail in any way
            problem = str(error).rstrip(".")
        if problem:
            raise ShotstatsError(
                f"Wording {wording!r}: the chat template of {model} cannot take {part} "
                f"({problem}). {remedy}"
            )
