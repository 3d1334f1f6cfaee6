"""Setting a model's reasoning aside, before any stop string applies."""

import re
from collections.abc import Iterable

from shotstats.metrics import stop_position

_NAMES = "think|thinking|thought|reasoning|scratchpad"
_TAG = re.compile(
    rf"<(?:(?P<opening>(?:{_NAMES})>|\|begin_of_thought\|>|\|channel\|>analysis)"
    rf"|/(?:{_NAMES})>|\|end_of_thought\|>|\|channel\|>final<\|message\|>)"
    r"|\[(?:(?P<bracket>THINK\])|/THINK\])"
)
_SPACE = re.compile(r"\s*")


def answer_start(reply: str) -> int | None:
    r"""Return where the reply goes on after its reasoning, or ``None`` if that never ends.

    A closing tag needs no opening one, which a chat template may have put in the prompt.
    Reasoning that opens after a line of other text belongs to a later example.

    Examples
    --------
    >>> [answer_start(reply) for reply in (" 7", "Hm.</think>\n7", "<think>Hm")]
    [0, 12, None]
    """
    start, is_open = 0, False
    if "<" not in reply and "THINK]" not in reply:
        return start
    for tag in _TAG.finditer(reply):
        if not tag.lastgroup:
            space = _SPACE.match(reply, tag.end())
            start, is_open = space.end() if space else tag.end(), False
        elif not is_open:
            before = reply[start : tag.start()].lstrip()
            if before and (start or "\n" in before):
                break
            is_open = True
    return None if is_open else start


def without_reasoning(reply: str) -> str:
    """Return what follows the reasoning, which is nothing if that never ends."""
    start = answer_start(reply)
    return "" if start is None else reply[start:]


def before_stop(reply: str, stops: Iterable[str]) -> str | None:
    r"""Return the text from the reasoning's end to a stop string, or ``None`` if none follows.

    Examples
    --------
    >>> before_stop("<think>\nAdd.\n</think>\n\n49\nNext", ["\n"]), before_stop("<think>\n", "\n")
    ('49', None)
    """
    text = without_reasoning(reply)
    position = stop_position(text, stops)
    return None if position is None else text[:position]
