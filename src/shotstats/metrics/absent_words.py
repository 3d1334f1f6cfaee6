"""Words of an answer that its source lacks: a crude, lexical proxy for hallucination.

It flags a faithful paraphrase or a computed number, and passes a false statement made of
the source's own words.
"""

import math
from functools import lru_cache

from shotstats.metrics.tokens import words


def absent_words(output: str, source: str) -> list[str]:
    """List the output's distinct words and numbers that the source does not hold.

    Examples
    --------
    >>> absent_words("Romo threw 4 passes", "Tony Romo threw three passes.")
    ['4']
    """
    known = _vocabulary(source)
    return [word for word in dict.fromkeys(words(output)) if word not in known]


def absent_word_share(output: str, source: str) -> float:
    """Return the share of the output's distinct words that are absent; NaN if it has none."""
    said = set(words(output))
    return len(said - _vocabulary(source)) / len(said) if said else math.nan


@lru_cache(maxsize=2**10)
def _vocabulary(source: str) -> frozenset[str]:
    return frozenset(words(source))
