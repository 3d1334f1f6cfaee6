"""The one order in which a reply is searched for its answer, whatever the kind of answer."""

import re
from collections.abc import Sequence
from typing import Protocol

from shotstats.metrics import cut
from shotstats.tasks.replies.patterns import word_start
from shotstats.tasks.replies.reasoning import without_reasoning

#: What a model writes to end its turn, if a server passes it on.
END_TOKENS = ("<|endoftext|>", "<|im_end|>", "<|eot_id|>", "<end_of_turn>", "</s>")

#: A reply takes back what it has said.
REVISION = re.compile(
    word_start(
        "wait", "actually", "correction", "on second thoughts?", "on reflection", any_case=True
    )
    + r"\b"
)

_NEXT_EXAMPLE = re.compile(
    r"\n(?:(?:Q|Question|Problem|Passage|Review|Text|Input|Sentence|Tweet|Article|Premise|Context"
    r"|User|Human)(?: [0-9]+)?:|\n[^\n?]*+\?\n(?:A|Answer):)"
)
# After an answer, any field but a comment on it, a question or a list of options starts another.
_AFTER_AN_ANSWER = re.compile(
    r"\n(?!(?i:(?:the |my )?(?:final |correct )?answer|explanation|reason|rationale|step|wait"
    r"|actually|correction))(?:\w+(?: \w+)?:|[^\n?]*+\?|\(?A[.)] )"
)
_OPTION_THEN_NEW_LIST = re.compile(r"\(?[A-Z][.)] .*+(?:\n(?!\(?[A-Z][.)] ).*+)++\n\(?A[.)] ")
# After one opening sentence, "Question:" restates the question that was put.
_INTRODUCTION = re.compile(
    r"(?:(?:Sure|Okay)[!.,] )?(?:Sure|Okay|Let|Here|To|We need|I need|I will)\b[^\n.0-9]*+\.?\s*+$"
    r"|[^\n]*:\W*$"
)


class AnswerKind(Protocol):
    """How one kind of answer is known. Each method returns it, or ``None`` if it finds none."""

    def marked(self, text: str) -> str | None:
        """Read the answer that the text marks as final."""

    def alone(self, line: str) -> str | None:
        """Read a line that is an answer and nothing else."""

    def in_prose(self, text: str) -> str | None:
        """Read a text in which no answer is marked or stands alone."""


def read_answer(reply: str, kind: AnswerKind, *, stops: Sequence[str] = ()) -> str | None:
    r"""Return a reply's answer, or ``None`` if it is unreadable.

    Reasoning and any run-on into another example are set aside. Then a marked answer counts;
    else one alone on the first line, unless it is taken back; else one alone on the last line;
    else the prose. Stop strings of white space cut only the prose, since a reply that goes on
    past them was not generated under them.

    Examples
    --------
    >>> from shotstats.tasks.replies.labels import LabelAnswers
    >>> kind = LabelAnswers({"0": "bad", "1": "good"})
    >>> replies = ("Bad start.\nAnswer: **good**", "bad\nReview: fine\nRating: good", "good or bad")
    >>> [read_answer(reply, kind) for reply in replies]
    ['1', '0', None]
    """
    ends = [*END_TOKENS, *(stop for stop in stops if not stop.isspace())]
    text = cut(without_reasoning(reply).replace("\r\n", "\n").lstrip(), ends).rstrip()
    first = text.partition("\n")[0]
    opening = kind.alone(first)
    if len(first) < len(text):
        answered = opening or kind.marked(first) or _OPTION_THEN_NEW_LIST.match(text)
        text = _without_run_on(text, answered=bool(answered))
    if (marked := kind.marked(text)) is not None:
        return marked or None
    if opening and not REVISION.search(text, len(first)):
        return opening
    return kind.alone(text.rpartition("\n")[2]) or kind.in_prose(cut(text, stops)) or opening


def _without_run_on(text: str, *, answered: bool) -> str:
    found = _NEXT_EXAMPLE.search(text)
    if found and (answered or not _INTRODUCTION.match(text[: found.start()])):
        text = text[: found.start()]
    found = _AFTER_AN_ANSWER.search(text) if answered else None
    if found and not REVISION.search(text, 0, found.end()):
        text = text[: found.start()]
    return text.rstrip()
