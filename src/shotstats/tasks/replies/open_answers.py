"""Answers that come from no list: a number, or free text."""

import re

from shotstats.metrics import parse_gold
from shotstats.metrics.marks import marked_answer
from shotstats.metrics.numbers import final_number, lone_number

_EMPHASIS = re.compile(r"(\*\*|\$|`)(.+?)\.?\1|\\text\w*\{(.+)\}")
_NO_ANSWER = re.compile(
    r"(?i)[#`]|[0-9]\. |(?:sure|okay|ok|certainly|let|hmm|well)\b|.*[:?!]\**$|[-*=]+$"
)
_EITHER = re.compile(r"[^0-9]*+[0-9][0-9.,/]*+\W* or \W*[0-9]")
_WORKING = re.compile(r"[0-9] ?[-+*×] ?[0-9]|^1[.)]\s*$")
_BOLD = re.compile(r"\*\*([^*:]++)\*\*(?!:)")
_MORE_WORDS = 2
_SHORT_ANSWER = 6


class NumberAnswers:
    """Reads the number that a reply ends on."""

    def marked(self, text: str) -> str | None:
        """Read the marked answer's number; it is empty if that offers two."""
        marked = marked_answer(text) or ""
        if _EITHER.match(marked):
            return ""
        return final_number(text) if final_number(marked) else None

    def alone(self, line: str) -> str | None:
        """Read a line that holds only a number, and no sum or number of a step."""
        return None if _WORKING.search(line) else lone_number(line)

    def in_prose(self, text: str) -> str | None:
        """Read the last line's number in bold, or else the last number."""
        bold = _BOLD.findall(text.rpartition("\n")[2])
        return (final_number(bold[-1]) if bold else None) or final_number(text)


class TextAnswers:
    """Reads an answer in words, which is about as long as the ``gold`` cell's.

    With ``takes_prose`` a metric will score a longer text, which is otherwise unreadable.
    """

    def __init__(self, gold: str, *, takes_prose: bool) -> None:
        spans = max(parse_gold(gold), key=lambda spans: len(" ".join(spans)), default=())
        n_words = len(" ".join(spans).split())
        self._most_words = n_words + _MORE_WORDS
        self._takes_prose = takes_prose
        self._is_one_line = not any("\n" in span.strip() for span in spans)
        # One line of a summary or of a list is not all of the answer.
        self._may_run_over = takes_prose and (len(spans) > 1 or n_words > _SHORT_ANSWER)

    def marked(self, text: str) -> str | None:
        """Return the marked answer, without its emphasis and full stop."""
        marked = marked_answer(text) if self._is_one_line else None
        if marked is None:
            return None
        bare = marked.strip().removesuffix(".")
        inner = _EMPHASIS.fullmatch(bare)
        return (inner[2] or inner[3]) if inner else bare.strip("*").removesuffix(".") or marked

    def alone(self, line: str) -> str | None:
        """Return a line that is as short as an answer, and no heading or greeting."""
        if self._may_run_over or not self._is_one_line or len(line.split()) > self._most_words:
            return None
        return None if _NO_ANSWER.match(line.strip()) else line.strip() or None

    def in_prose(self, text: str) -> str | None:
        """Return the whole text, if it can be scored."""
        scorable = self._takes_prose or len(text.split()) <= self._most_words
        return text.strip() if scorable and text.strip() else None
