"""The kind of answer that a question wants."""

import re

from shotstats.metrics.gold import parse_gold
from shotstats.metrics.marks import marked_answer
from shotstats.metrics.matching import bare_number
from shotstats.metrics.tokens import words

ANSWER_TYPES = ("integer", "decimal", "date", "span", "spans")

_MONTH = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)
_DAY_OR_YEAR = re.compile(r"[0-9]{1,4}(st|nd|rd|th)?|of")
_NUMERIC_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[/.][0-9]{1,2}[/.][0-9]{2,4}")


def answer_type(cell: str) -> str:
    """Name the type of a gold cell's first answer: one of `ANSWER_TYPES`.

    Examples
    --------
    >>> [answer_type(cell) for cell in ("2.0", "39.1%", "17 August 1743", "Tony Romo")]
    ['integer', 'decimal', 'date', 'span']
    """
    spans = next(iter(parse_gold(cell)), ("",))
    if len(spans) > 1:
        return "spans"
    text = marked_answer(spans[0]) or spans[0]
    if number := bare_number(text):
        return "decimal" if "." in number else "integer"
    parts = words(text)
    others = [part for part in parts if not _DAY_OR_YEAR.fullmatch(part)]
    named = len(others) == 1 and _MONTH.fullmatch(others[0])
    return "date" if named or _NUMERIC_DATE.fullmatch(text.strip()) else "span"
