"""The kind of answer that a gold cell calls for, where no labels or metric are given."""

import re
from collections.abc import Collection
from string import ascii_uppercase

from shotstats.metrics import gold_text, parse_gold
from shotstats.metrics.numbers import lone_number
from shotstats.tasks.replies.labels import LabelAnswers
from shotstats.tasks.replies.open_answers import NumberAnswers, TextAnswers
from shotstats.tasks.replies.reader import AnswerKind

_OPTION = re.compile(r"[A-Z]|\([A-Z]\)")
_OPPOSITES = (("yes", "no"), ("true", "false"))
_MOST_LABELS = 20
_LONGEST_LABEL = 3
_ITEMS_A_LABEL = 3


def answer_kinds(golds: Collection[str], *, n_items: int) -> dict[str, AnswerKind]:
    """Return how to read the replies to each of one task's distinct gold cells.

    A letter is one of the options up to the last that is ever right, and at least A to E.
    A few short answers that recur over the task's ``n_items`` items are its labels.
    """
    texts = {gold: gold_text(gold) for gold in golds}
    last = max(["E", *(text.strip("()") for text in texts.values() if _OPTION.fullmatch(text))])
    options = _labels([letter for letter in ascii_uppercase if letter <= last])
    words = {text.lower(): text for text in texts.values() if text}
    few = 1 < len(words) <= min(_MOST_LABELS, n_items / _ITEMS_A_LABEL)
    plain = all(len(parse_gold(gold)) < 2 for gold in golds)
    if few and plain and all(len(word.split()) <= _LONGEST_LABEL for word in words):
        labels = dict.fromkeys(words, _labels(words.values()))
    else:
        labels = {word: _labels(pair) for pair in _OPPOSITES for word in pair}
    number = NumberAnswers()

    def kind(gold: str, text: str) -> AnswerKind:
        if _OPTION.fullmatch(text):
            return options
        if all(lone_number(", ".join(answer)) for answer in parse_gold(gold)):
            return number
        return labels.get(text.lower()) or TextAnswers(gold, takes_prose=False)

    return {gold: kind(gold, text) for gold, text in texts.items()}


def kinds_for(metric: str, golds: Collection[str]) -> dict[str, AnswerKind]:
    """Return how to read the replies to each gold cell, for ``metric`` to score."""
    if metric == "numeric_match":
        return dict.fromkeys(golds, NumberAnswers())
    return {gold: TextAnswers(gold, takes_prose=True) for gold in golds}


def metric_for(kind: AnswerKind) -> str:
    """Name the metric that says whether an answer of one of `answer_kinds` is right."""
    return "numeric_match" if isinstance(kind, NumberAnswers) else "normalised_match"


def _labels(words: Collection[str]) -> LabelAnswers:
    return LabelAnswers({word: word for word in words})
