"""Words and numbers of an answer, read as a person reads them."""

import re
import string
import unicodedata
from functools import lru_cache
from itertools import chain

ARTICLES = frozenset({"a", "an", "the"})
CURRENCIES = "$¢£¥€₹₩₽"

# ASCII and Latin-1 punctuation, the general and CJK punctuation blocks, and the minus sign.
_MARKS = re.escape(string.punctuation + CURRENCIES) + (
    "\u00a1\u00ab\u00bb\u00bf\u2010-\u2027\u2030-\u205e\u2212\u3001\u3002\u3008-\u3011"
    "\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
)
_LETTER = rf"[^\s{_MARKS}]"

#: A signed run of digits and inner marks. A dash after a word or number is not a sign.
NUMERAL = (
    rf"(?P<sign>(?<![\w%).\-−–])[-−–][{CURRENCIES}]?)?"
    r"(?P<digits>(?:(?<![\w.])\.)?[0-9]++(?:[.,:/][0-9]++)*+)"
)
_TOKEN = re.compile(
    rf"{NUMERAL}(?P<suffix>{_LETTER}*+)"
    rf"|(?P<word>{_LETTER}++(?:['’.&](?![0-9]){_LETTER}++)*+)"
)
_DECIMAL = re.compile(r"([0-9]*|[0-9]{1,3}(?:,[0-9]{2,3})*,[0-9]{3})(?:\.([0-9]+))?")
_CANONICAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_INNER_MARKS = str.maketrans("", "", "'’.&")
_PERCENT = re.compile(r" (?<=[0-9] )per ?cent\b")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_UNIT = re.compile(f"[%{CURRENCIES}]")


def fold(text: str) -> str:
    """Remove differences of letter case and of how accents are encoded."""
    return unicodedata.normalize("NFC", text).casefold()


def words(text: str) -> list[str]:
    r"""Split text into lower-case words and canonical numbers, without articles.

    An answer that is nothing but an article or marks, such as option "A", keeps them.

    Examples
    --------
    >>> words("The U.S. lost 10-7,\nby -$1,234.50 (12.5%).")
    ['us', 'lost', '10', '7', 'by', '-1234.5', '12.5']
    >>> words("(A)")
    ['a']
    """
    folded = fold(text)
    chunks = (_PERCENT.sub("%", folded) if "cent" in folded else folded).split()
    found = list(chain.from_iterable(map(_chunk_words, chunks)))
    return [token for token in found if token not in ARTICLES] or found or chunks


def without_punctuation(text: str) -> str:
    """Delete ASCII punctuation, as the published scorers do, even inside a number."""
    return text.translate(_NO_PUNCTUATION)


def without_articles(text: str) -> list[str]:
    """Split lower-case text at white space and drop articles, as the published scorers do."""
    return _ARTICLE.sub(" ", text).split()


def canonical_number(digits: str, *, negative: bool = False) -> str | None:
    """Spell a decimal number in one way, exactly; ``None`` if it is not one.

    Examples
    --------
    >>> canonical_number("01,234.50"), canonical_number(".5"), canonical_number("1.2.3")
    ('1234.5', '0.5', None)
    """
    match = _DECIMAL.fullmatch(digits)
    if not match:
        return None
    whole = match[1].replace(",", "").lstrip("0") or "0"
    number = f"{whole}.{(match[2] or '').rstrip('0')}".rstrip(".")
    return f"-{number}" if negative and number != "0" else number


def is_number(word: str) -> bool:
    """Say whether one of `words` is a number."""
    return _CANONICAL.fullmatch(word) is not None


def units_conflict(first: str, second: str) -> bool:
    """Say whether both texts carry percent or currency signs, and share none."""
    ours = set(_UNIT.findall(second))
    theirs = set(_UNIT.findall(first)) if ours else ours
    return bool(theirs) and ours.isdisjoint(theirs)


@lru_cache(maxsize=2**17)
def _chunk_words(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    for sign, digits, suffix, word in _TOKEN.findall(chunk):
        if word:
            found.append(word.translate(_INNER_MARKS))
        elif number := canonical_number(digits, negative=bool(sign)):
            found.append(number + suffix)
        else:  # a list such as 3,5, or a fraction, time or version, which stays whole
            parts = [canonical_number(part) or part for part in digits.split(",")]
            parts[0] = f"-{parts[0]}" if sign else parts[0]
            parts[-1] += suffix
            found.extend(parts)
    return tuple(found)
