"""The DROP metric (Dua et al. 2019), as published and as repaired.

Both align the spans of an answer with those of a gold answer and average their
bag-of-words F1. They differ in how text becomes words.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from shotstats.metrics.gold import Gold, text_list
from shotstats.metrics.tokens import (
    is_number,
    units_conflict,
    without_articles,
    without_punctuation,
    words,
)

_LIST_SEPARATORS = tuple(
    re.compile(separator, re.IGNORECASE)
    for separator in (r";", r",(?![0-9]{3}\b)", r";|,(?![0-9]{3}\b)|\band\b")
)

Words = tuple[str, ...]


class Bag(NamedTuple):
    """The distinct words of a gold span, and those of them that are numbers."""

    words: frozenset[str]
    numbers: Words


def official_f1(output: str, gold: Gold) -> float:
    r"""Return the official F1, faults included: the best over the gold answers.

    An output that is a JSON list of texts is an answer of several spans.

    Examples
    --------
    >>> official_f1("10\nPassage", (("10",),)), official_f1("-5", (("5",),))
    (0.0, 1.0)
    """
    said = [set(_official_words(span)) for span in _spans(output)]
    return max([_aligned(said, list(map(_official_bag, answer))) for answer in gold])


def official_em(output: str, gold: Gold) -> float:
    """Return the official exact match, faults included."""
    said = [_official_words(span) for span in _spans(output)]
    wanted = ([_official_words(span) for span in answer] for answer in gold)
    return float(any(len(spans) == len(said) and set(spans) == set(said) for spans in wanted))


def repaired_f1(output: str, gold: Gold) -> float:
    r"""Return DROP's F1 with white space, decimals, signs, percent and currency read rightly.

    A gold answer of several spans may be given in one line, as a list. Scores are rounded
    to two places, as the official ones are, so the two differ only where a fault was mended.

    Examples
    --------
    >>> repaired_f1("12.5%", (("12.5",),)), repaired_f1("-5", (("5",),))
    (1.0, 0.0)
    >>> repaired_f1("Essex and Kent", (("Kent", "Essex"),))
    1.0
    """
    best = 0.0
    for answer in gold:
        wanted = list(map(_repaired_bag, answer))
        for said in _splittings(output, answer):
            score = _aligned([set(words(text)) for text in said], wanted)
            if score > best and not units_conflict(output, "".join(answer)):
                best = score
    return best


def repaired_em(output: str, gold: Gold) -> float:
    """Return the exact match that goes with `repaired_f1`."""
    return float(
        any(
            sorted(map(words, said)) == sorted(map(words, answer))
            and not units_conflict(output, "".join(answer))
            for answer in gold
            for said in _splittings(output, answer)
        )
    )


def _spans(output: str) -> Words:
    return text_list(output) or (output,)


def _splittings(output: str, answer: Words) -> set[Words]:
    """List the ways in which the output may hold the spans of this answer."""
    spans = _spans(output)
    if len(answer) == 1 or len(spans) > 1:
        return {spans}
    if words(output) == words(", ".join(answer)):
        return {answer}
    split = (separator.split(spans[0]) for separator in _LIST_SEPARATORS)
    return {spans, *(tuple(filter(str.strip, parts)) or spans for parts in split)}


def _aligned(said: Sequence[set[str]], wanted: Sequence[Bag]) -> float:
    """Average the F1 of the best one-to-one matching of spans; one left over scores 0."""
    if len(said) == len(wanted) == 1:
        mean = _overlap(said[0], wanted[0])
    else:
        from scipy.optimize import linear_sum_assignment

        f1 = [[_overlap(ours, theirs) for ours in said] for theirs in wanted]
        pairs = zip(*linear_sum_assignment(f1, maximize=True), strict=True)
        mean = sum(f1[int(row)][int(column)] for row, column in pairs) / max(len(said), len(wanted))
    # The official scorer rounds as NumPy does, which is not round(x, 2) near a half.
    return round(mean * 100) / 100


def _overlap(said: set[str], wanted: Bag) -> float:
    """Return the F1 of two bags; a gold number, if there is any, must be among those said."""
    shared = len(said & wanted.words)
    if not shared or (wanted.numbers and said.isdisjoint(wanted.numbers)):
        return float(not said and not wanted.words)
    precision, recall = shared / len(said), shared / len(wanted.words)
    return 2 * precision * recall / (precision + recall)


@lru_cache(maxsize=2**15)
def _official_bag(span: str) -> Bag:
    bag = frozenset(_official_words(span))
    return Bag(bag, tuple(filter(_as_float, bag)))


@lru_cache(maxsize=2**15)
def _repaired_bag(span: str) -> Bag:
    bag = frozenset(words(span))
    return Bag(bag, tuple(filter(is_number, bag)))


def _official_words(span: str) -> Words:
    # Only spaces and hyphens part tokens: this loses signs, and numbers before a line break.
    tokens = span.lower().replace("-", " ").split(" ")
    return tuple(chain.from_iterable(map(_official_token, tokens)))


@lru_cache(maxsize=2**17)
def _official_token(token: str) -> Words:
    bare = without_punctuation(token)
    return tuple(without_articles(_as_float(token) or _as_float(bare) or bare))


def _as_float(token: str) -> str | None:
    try:
        return str(float(token))
    except ValueError:
        return None
