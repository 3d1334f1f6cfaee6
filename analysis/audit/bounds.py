"""The highest score that an answer can still reach once its text goes on."""

import math
import re
import unicodedata

from shotstats.metrics import parse_gold
from shotstats.metrics.tokens import ARTICLES, fold, words

# Words that may count for nothing: "per cent" after a number is its unit.
_FREE = (*ARTICLES, "per", "cent", "percent")
_SIMPLE_WORD = re.compile(r"([a-z]+|[1-9][0-9]*)[.,]?")
_PARTIAL_CREDIT = ("drop_repaired", "token_f1_repaired")


def highest_score(start: str, gold: str, metric: str) -> float:
    """Bound a repaired metric's score over every text that begins with ``start``.

    Wrong words already written stay in the answer, so with w of them and g gold words,
    F1 is at most 2g / (2g + w).

    Examples
    --------
    >>> [highest_score(start, "12.25", "drop_repaired") for start in (" 12.", " 9.")]
    [1.0, 0.67]
    """
    answers = parse_gold(gold)
    as_list = start.startswith("[") or any(len(answer) > 1 for answer in answers)
    if metric == "numeric_match" or as_list:
        return 1.0
    best = 0.0
    for answer in answers:
        wanted = words(answer[0])
        best = max(best, 2 * len(wanted) / (2 * len(wanted) + _wrong_words(start, wanted)))
    return math.ceil(best * 100) / 100 if metric in _PARTIAL_CREDIT else float(best == 1)


def _wrong_words(start: str, wanted: list[str]) -> int:
    *finished, last = fold(start + "\0").split()
    # `words` keeps bare marks only while there is nothing else, so give it something else.
    wrong = set(words(" ".join([*finished, "\0"]))) - {"\0", *wanted, *_FREE}
    begun = _SIMPLE_WORD.fullmatch(last[:-1])
    known = (unicodedata.normalize("NFD", word) for word in (*wanted, *wrong, *_FREE))
    already_wrong = begun is not None and not any(word.startswith(begun[1]) for word in known)
    return len(wrong) + already_wrong
