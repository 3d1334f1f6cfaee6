"""What the name of an outcome says of its numbers."""

import re

_RATES = (
    r"correct(?:ness)?|acc\d*|accuracy|match|em|f1|precision|recall|pass(?:ed)?|success|"
    r"solved|resolved"
)
_SCORES = (
    rf"{_RATES}|(?:win|pass|hit)?rate|share|fraction|proportion|wins?|scores?|grade|results?|"
    r"outcome|verdict|winner|preference|judge?ment|drop|mc[12]|(?:sacre)?bleu|rouge\w*|chrf|"
    r"meteor|auc|true|truthful(?:ness)?|informative(?:ness)?"
)
_AMOUNTS = re.compile(
    r"\b(?:costs?|prices?|spen[dt]|fees?|usd|eur|gbp|dollars?|euros?|cents?|"
    r"(?:run|wall)?time|latency|duration|delay|elapsed|ttft|ms|(?<!['’])s|secs?|"
    r"(?:milli)?seconds|min|minutes|hours|count|errors|steps|calls|"
    r"tokens|words|chars|length|bytes|[mg]b|kwh|joules|loss|nll|perplexity|ppl|entropy)\b|[$€£¥]"
)
_PROBABILITIES = r"brier|p|prob|probability|propensity|likelihood|confidence"
_SIGNED = r"(?:odds|logit|logprob|log|diff|difference|delta|change|gain|margin|reward)s?"


def is_rate(name: str) -> bool:
    """Whether it names a share of right answers, as ``accuracy`` does."""
    return _has(_RATES, name)


def is_score(name: str) -> bool:
    """Whether it names a rate, or another grade of an answer."""
    return _has(_SCORES, name)


def is_probability(name: str) -> bool:
    """Whether it names a model's confidence, which lies between 0 and 1 but is no rate."""
    return _has(_PROBABILITIES, name)


def is_signed(name: str) -> bool:
    """Whether it names a number that may well be negative."""
    return _has(f"{_SIGNED}|sentiment|polarity", name)


def is_amount(name: str) -> bool:
    """Whether it names a cost, a time or a count, or the unit of one.

    Examples
    --------
    >>> [is_amount(name) for name in ("pass_time", "loss rate", "costPerWin", "$")]
    [True, False, True, True]
    """
    words = _words(name)
    # The last word says what is measured.
    return bool(_AMOUNTS.search(words)) and not is_score(words.split()[-1])


def _has(pattern: str, name: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", _words(name)))


def _words(name: str) -> str:
    """A column's name as words, without what follows the "per" of "cost_per_win"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()
    return re.split(r" (?:per|to|of|for) ", spaced)[0]
