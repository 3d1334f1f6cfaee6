"""Exact match, numeric match and token F1."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from shotstats.metrics.gold import Gold
from shotstats.metrics.numbers import final_number
from shotstats.metrics.tokens import (
    CURRENCIES,
    NUMERAL,
    canonical_number,
    fold,
    units_conflict,
    without_articles,
    without_punctuation,
    words,
)

_BARE_NUMBER = re.compile(rf"[+{CURRENCIES}]? ?{NUMERAL} ?[%{CURRENCIES}]?")
_WRAPPING = "\"'`*“”‘’ "


def exact_match(output: str, gold: Gold) -> float:
    """Return 1 if the output is a gold answer, character for character."""
    return float(any(output == ", ".join(answer) for answer in gold))


def normalised_match(output: str, gold: Gold) -> float:
    """Like `exact_match`, but for white space, case, outer marks and the spelling of a number.

    Marks inside the answer count, so it is safe for formulas.

    Examples
    --------
    >>> normalised_match(" Yes.", (("yes",),)), normalised_match("x+1", (("x-1",),))
    (1.0, 0.0)
    """
    said = _plain(output)
    texts = (", ".join(answer) for answer in gold)
    return float(any(said == _plain(text) and not units_conflict(output, text) for text in texts))


def numeric_match(output: str, gold: Gold) -> float:
    r"""Return 1 if the output's final number equals that of a gold answer.

    Examples
    --------
    >>> numeric_match("9 * 2 = 18, so $18.00 a day.", (("She makes 9 * 2.\n#### 18",),))
    1.0
    """
    said = final_number(output)
    return float(said is not None and said in _final_numbers(gold))


def token_f1(output: str, gold: Gold) -> float:
    """Return SQuAD's F1 over tokens (Rajpurkar et al. 2016): the best over the gold answers."""
    return _best_f1(output, gold, _squad_words)


def repaired_token_f1(output: str, gold: Gold) -> float:
    """Like `token_f1`, but numbers keep their sign and decimal point."""
    return _best_f1(output, gold, words)


def bare_number(text: str) -> str | None:
    """Return the canonical number of a text that holds nothing else, or ``None``."""
    match = _BARE_NUMBER.fullmatch(_unwrapped(text))
    return canonical_number(match["digits"], negative=bool(match["sign"])) if match else None


@lru_cache(maxsize=2**15)
def _final_numbers(gold: Gold) -> list[str | None]:
    return [final_number(answer[-1]) for answer in gold]


def _unwrapped(text: str) -> str:
    bare = " ".join(text.split()).lstrip(_WRAPPING).rstrip(_WRAPPING + ".,;")
    if bare[:1] + bare[-1:] == "()" and bare[1:-1].isalpha():
        return bare[1:-1]
    return bare or text.strip()


@lru_cache(maxsize=2**12)
def _plain(text: str) -> str:
    return bare_number(text) or _unwrapped(fold(text))


def _squad_words(text: str) -> list[str]:
    return without_articles(without_punctuation(text.lower()))


def _best_f1(output: str, gold: Gold, split: Callable[[str], list[str]]) -> float:
    said = split(output)
    counts = Counter(said)

    def f1(wanted: list[str]) -> float:
        shared = sum(min(counts[word], count) for word, count in Counter(wanted).items())
        return 2 * shared / (len(said) + len(wanted)) if said or wanted else 1.0

    return max(f1(split(" ".join(answer))) for answer in gold)
