"""The number that a text ends on, read whole: with its fraction, power or root."""

import re
import unicodedata
from fractions import Fraction

from shotstats.metrics.marks import first_sentence, marked_answers
from shotstats.metrics.tokens import CURRENCIES, canonical_number

_VULGAR = re.compile("[¼-¾⅐-⅞]")
_SUPERSCRIPT = re.compile("(?<=[0-9])[⁻⁰¹²³⁴-⁹]+")
_NEEDS_REWRITING = re.compile(r"[\\{^/×·√π\u00a0\u2009\u202f¼-¾⅐-⅞⁰¹²³⁴-⁹]")
# From LaTeX and typography to one plain spelling, in this order.
_REWRITES = tuple(
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\{([,.])\}", r"\1"),
        (r"(?<=[0-9])(?:,?\\[,;: ]|,\\! ?|[\u00a0\u2009\u202f])(?=[0-9]{3}(?![0-9]))", ","),
        (r"\\[,;: ]", " "),
        (r"\\!|\\left|\\right|\\(?=[$%])|\^\{?\\circ\}?", ""),
        (r"\\(?:text[a-z]*|math[a-z]+|mbox)\{([^{}]*)\}", r"\1"),
        (r"(?<=[a-z])\^\{?[23]\}?", ""),  # the power of a unit
        (r"\\[dt]?frac ?([0-9])([0-9])", r"\\frac{\1}{\2}"),
        (r"(?<=[0-9]) ?(?=\\[dt]?frac\{[0-9]+\}\{[0-9]+\})", " "),
        (r"\\[dt]?frac\{(-?[0-9][0-9.,]*)\}\{([0-9][0-9.,]*)\}", r"\1/\2"),
        (r"\\[dt]frac", r"\\frac"),
        (r"\^\{(-?[0-9]+)\}", r"^\1"),
        (r"\\times|\\cdot|·|(?<=[0-9] )x(?= 10\^)", "×"),
        (r"(?:\\sqrt|√) ?([0-9]+)", r"\\sqrt{\1}"),
        (r"π", r"\\pi"),
        (r"(?<=[0-9]) / (?=[0-9])", "/"),
    )
)
_DIGITS = r"(?:(?<![\w.])\.)?[0-9]++(?:[.,:/][0-9]++)*+(?:[eE][-+]?[0-9]++)?"
_GROUP = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_SYMBOL = rf"\\(?:pi\b|(?:sqrt(?:\[[0-9]\])?|frac)(?:{_GROUP})++)"
# A dash after a word or number is not a sign.
_EXPRESSION = re.compile(
    rf"(?P<sign>(?<![\w%).\-−–])[-−–][{CURRENCIES}]?)?"
    rf"(?P<body>(?:[0-9]++ (?=[0-9]++/[0-9]))?(?:{_DIGITS}|{_SYMBOL})"
    rf"(?: ?{_SYMBOL}|\^(?:-?\w++|{_GROUP})|(?: [-+×*] |[+×*/])(?:{_DIGITS}|{_SYMBOL}))*+)"
)
_PART = r"([0-9.,]{1,40})"
_FRACTION = re.compile(rf"(?:{_PART} )?{_PART}/{_PART}")
_POWER = re.compile(rf"(?:{_PART} ?[×*] ?)?{_PART}\^(-?[0-9]{{1,2}})")
_SCIENTIFIC = re.compile(r"[eE]\+?(?=-?[0-9])")
_TO_LAST_NUMBER = re.compile(r".*[0-9π¼-¾⅐-⅞]", re.DOTALL)
_REASON = re.compile(r" (?:since|because) ")
_PLACES = 100


def final_number(text: str) -> str | None:
    r"""Return the number of the marked answer, else the text's last, spelt canonically.

    What has no exact value here, such as a root, is returned as it is written.

    Examples
    --------
    >>> final_number("The answer is 1,200 in 3 days"), final_number(r"2 of 8 is \frac{1}{4}")
    ('1200', '0.25')
    >>> final_number(r"\boxed{2^{10}}"), final_number(r"\boxed{5 \sqrt2}")
    ('1024', '5\\sqrt{2}')
    """
    for marked in marked_answers(text):
        if marked.isascii() and marked.isdigit():
            return marked.lstrip("0") or "0"
        # In "the answer is 3 + 4 = 7" the result follows the equals sign.
        claim = _REASON.split(first_sentence(marked), maxsplit=1)[0].rpartition("=")[2]
        if found := _EXPRESSION.search(_plain(claim)):
            return _value(*found.groups())
    if not (last := _TO_LAST_NUMBER.match(text)):
        return None
    line = text[text.rfind("\n", 0, last.end()) + 1 :].partition("\n")[0]
    expressions = _EXPRESSION.findall(_plain(line))
    return _value(*expressions[-1]) if expressions else None


def lone_number(text: str) -> str | None:
    """Return the number of a text that holds no word and no other number."""
    plain = _plain(text)
    found = _EXPRESSION.search(plain)
    if not found or re.search(r"\w", plain[: found.start()] + plain[found.end() :]):
        return None
    return _value(*found.groups())


def _plain(text: str) -> str:
    if not _NEEDS_REWRITING.search(text):
        return text
    text = _VULGAR.sub(lambda m: " " + _decomposed(m[0]).replace("\N{FRACTION SLASH}", "/"), text)
    text = _SUPERSCRIPT.sub(lambda m: "^" + _decomposed(m[0]).replace("−", "-"), text)
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    return text.replace("  ", " ")


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _value(sign: str | None, body: str) -> str:
    if number := canonical_number(body, negative=bool(sign)):
        return number
    try:
        exact = _evaluate(body)
    except (ValueError, ZeroDivisionError):
        return "-" * bool(sign) + body.replace(" ", "")
    scaled = exact * 10**_PLACES
    if scaled.denominator != 1:
        return str(-exact if sign else exact)
    whole, places = divmod(int(scaled), 10**_PLACES)
    return str(canonical_number(f"{whole}.{places:0{_PLACES}}", negative=bool(sign)))


def _evaluate(body: str) -> Fraction:
    """Work out a fraction or a power, or raise ValueError."""
    if fraction := _FRACTION.fullmatch(body):
        whole, over, under = map(_decimal, fraction.groups("0"))
        return whole + over / under
    if power := _POWER.fullmatch(_SCIENTIFIC.sub("×10^", body)):
        return _decimal(power[1] or "1") * _decimal(power[2]) ** int(power[3])
    raise ValueError(body)


def _decimal(digits: str) -> Fraction:
    return Fraction(canonical_number(digits) or "")
