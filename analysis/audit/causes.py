"""Why a scorer and its repair disagree about one answer."""

import re

from shotstats.metrics import METRICS, parse_gold
from shotstats.metrics.gold import Gold
from shotstats.metrics.tokens import CURRENCIES, is_number, units_conflict, words

_UNIT = re.compile(f"[%{CURRENCIES}]|per ?cent")
_NUMBER_THEN_BREAK = re.compile(r"\s*+[0-9][0-9.,]*+[\n\r\t]++\S")

# Each step tidies the answer and the gold a little more; the first to raise the score is the cause.
_STEPS = (
    ("leading space", str.lstrip),
    ("trailing space or line break", str.strip),
    ("line break, tab or double space", lambda text: " ".join(text.split())),
    ("letter case", lambda text: " ".join(text.casefold().split())),
    ("final full stop", lambda text: " ".join(text.casefold().split()).rstrip(".")),
)


def cause_of_loss(output: str, cell: str, metric: str) -> str:
    """Name what kept a right answer from its score."""
    score, gold = METRICS[metric].function, parse_gold(cell)
    before = score(output, gold)
    if before == 1:
        return "logged score contradicts the answer"
    if metric == "drop_official" and _NUMBER_THEN_BREAK.match(output):
        return "number before a line break or tab"
    for cause, tidy in _STEPS:
        if score(tidy(output), tuple(tuple(map(tidy, answer)) for answer in gold)) > before:
            return cause
    if any(len(answer) > 1 for answer in gold):
        return "several spans in one line"
    if _UNIT.search(output + cell):
        return "percent or currency sign"
    return "number format" if _numbers(gold) else "punctuation"


def cause_of_credit(output: str, cell: str, metric: str) -> str:
    """Name what gave a wrong answer its score."""
    gold = parse_gold(cell)
    if not METRICS[metric].function(output, gold):
        return "logged score contradicts the answer"
    said, wanted = _numbers(((output,),)), _numbers(gold)
    if units_conflict(output, cell):
        return "another unit"
    if said - wanted and {n.lstrip("-") for n in said} & {n.lstrip("-") for n in wanted}:
        return "minus sign dropped"
    if any(character.isdigit() for character in output):
        return "decimal point or other mark dropped"
    return "articles or punctuation dropped"


def _numbers(gold: Gold) -> set[str]:
    return {word for answer in gold for span in answer for word in words(span) if is_number(word)}
