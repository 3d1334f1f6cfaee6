"""Where a text names a label, and whether it puts that label forward or rules it out."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shotstats.metrics.marks import lower_case
from shotstats.tasks.replies.patterns import word_start

_MARKS = r"""[\s*_"'`“”‘’$(){}\[\]]*"""
_CONTEXT = 48

# What shows that the letter before it stands alone.
_ALONE = r"(?![^\W_])(?<![^\W_].)(?<!\b\w\..)(?!['’.-]\w|[+#])"
_OPTION = re.compile(rf"\b(?:option|choice|letter|answer)s?:?{_MARKS}$")
_INTRODUCED = re.compile(
    r"(?:^|[\n.:,;/>=-]|\b(?:is|be|it['’]s|with|for|choose|pick|select|say|so|therefore|thus|hence"
    rf"|an?|not|n?or|and|but|than|between|either|neither|both|out|likely|probably|think"
    rf"|believe|leaves)){_MARKS}$"
)
_OPENING_MARK = re.compile(r"(?:(?<![\w)])[(\[]|[*{\"'`“])$")
_IS_RIGHT = (" is correct", " is right", " is the correct", " is the best", " is the answer")
_CLOSING_MARKS = tuple(")]*}\"'`”")
# "A", "I" and "no" are ordinary words where another word follows, unless it is one of these.
_READS_ON = re.compile(r" +(?!(?:is|because|since|as|and|or|but|seems|fits)\b)[\w*\"“$]")
_DETERMINER = re.compile(r" +(?!(?:because|since|as|or|and|it|i|the|this|that|they|s?he)\b)\w")
_IN_A_NUMBER = re.compile(r"(?:[0-9][.,/]|out of |(?<!\w)-)$")

_NEGATIONS = (
    "not|never|nor|neither|cannot|hardly|whether|if|far from|rather than|instead of|rules? out"
    "|eliminates?|than"
)
_THEN_A_FEW_WORDS = rf"(?: (?!but\b|so\b|only\b|just\b)[\w'’]+){{0,4}}{_MARKS}$"
_NEGATED = (
    re.compile(word_start(*_NEGATIONS.split("|")) + _THEN_A_FEW_WORDS),
    re.compile(r"n['’]t" + _THEN_A_FEW_WORDS),
    re.compile(word_start("no(?:n|thing)?[ -]$")),
)
_RULED_OUT = re.compile(
    rf"{_MARKS}(?:\?|(?:is|are|seems|[:–—-]) *(?:also |clearly )?"
    r"(?:incorrect|wrong|not\b|out\b|ruled out)|isn['’]t|can(?:not|['’]t)|does(?: not|n['’]t))"
)
_FIELDS = ("sentiment", "label", "verdict", "class(?:ification)?", "category", "rating", "choice")
_CHOSEN = re.compile(
    word_start(
        *("choose", "pick", "select", "prefer", "i like", "go with", "going with"),
        *(rf"{who}(?:['’]d| would) say" for who in ("i", "we")),
        *(rf"{verb}\w*(?: \w+){{0,3}} as" for verb in ("classif", "categori", "label", "rate")),
        *(
            rf"{praise}(?: option| choice| one)?\W{{0,3}}(?:is|would be|:)"
            for praise in ("correct", "right", "best", "final")
        ),
        *(rf"{field}[*\"']*:" for field in _FIELDS),
    )
    + rf"{_MARKS}(?:(?:option|choice){_MARKS})?$"
)
_CONFIRMED = re.compile(
    r"[^\n.,;:]{0,30}?\b(?:is|seems|would be) (?:the |clearly )?"
    r"(?:correct|right|best|answer|most (?:likely|accurate|appropriate|suitable))\b"
)
_PREDICATE = re.compile(rf"(?:\b(?:is|it['’]s|be)(?: \w+ly)?|:){_MARKS}(?:option{_MARKS})?$")
_CLAUSE_END = re.compile(r"""[*_"'`”)\]}]*(?:[.!\n]|$|,? (?:because|since|as)\b|,\s*")""")
_FILLER = re.compile(
    r"(?:[\W_]|\b(?:option|choice|letter|text|textbf|mathrm|mathbf|\w+ly|most|therefore)\b)*+"
)


class Mention(NamedTuple):
    """A label in a text, with the few lower-case words on each side of it."""

    name: str
    start: int
    end: int
    before: str
    after: str

    @property
    def ruled_out(self) -> bool:
        """As in "not really positive" or "B is wrong"."""
        negated = any(each.search(self.before) for each in _NEGATED)
        return negated or bool(_RULED_OUT.match(self.after))

    @property
    def chosen(self) -> bool:
        """As in "I pick B" or "B is correct"."""
        return bool(_CHOSEN.search(self.before) or _CONFIRMED.match(self.after))

    @property
    def stated(self) -> bool:
        """As in "The review is positive.", but not in "there are positive moments"."""
        return bool(_PREDICATE.search(self.before) and _CLAUSE_END.match(self.after))

    @property
    def leads(self) -> bool:
        """Nothing but marks and words such as "option" precedes it on its line."""
        return _FILLER.fullmatch(self.before.rpartition("\n")[2]) is not None


def find_mentions(text: str, words: Mapping[str, str], letters: Mapping[str, str]) -> list[Mention]:
    """List the labels that a text names, in order. The mappings go from lower case to class.

    Of two that overlap, as "very good" and "good" do, the longer counts.
    """
    lower = lower_case(text)
    found = [*_words(lower, words), *(_letters(text, lower, letters) if letters else ())]
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _mention(name: str, lower: str, start: int, end: int) -> Mention:
    before = lower[max(0, start - _CONTEXT) : start]
    return Mention(name, start, end, before, lower[end : end + _CONTEXT])


def _words(lower: str, words: Mapping[str, str]) -> Iterator[Mention]:
    for word, name in words.items():
        start = -1
        while (start := lower.find(word, start + 1)) >= 0:
            end = start + len(word)
            if lower[start - 1 : start].isalnum() or lower[end : end + 1].isalnum():
                continue
            found = _mention(name, lower, start, end)
            if word.isdigit() and (
                _IN_A_NUMBER.search(found.before) or re.match(r"[.,][0-9]", found.after)
            ):
                continue
            if word != "no" or not _DETERMINER.match(found.after):
                yield found


def _letters(text: str, lower: str, letters: Mapping[str, str]) -> Iterator[Mention]:
    wanted = "".join(letters)
    for match in re.finditer(f"[{wanted}{wanted.upper()}]{_ALONE}", text):
        found = _mention(letters[match[0].lower()], lower, *match.span())
        if _stands_as_option(match[0], found):
            yield found


def _stands_as_option(letter: str, found: Mention) -> bool:
    """Tell an option from an article, a pronoun, a variable or vitamin C."""
    before, after = found.before, found.after
    if after.startswith(_CLOSING_MARKS) and _OPENING_MARK.search(before, len(before) - 2):
        return True
    if letter in "aAiI" and _READS_ON.match(after):
        return letter.isupper() and before.endswith(("option ", "choice "))
    if letter == "I" and not after and before.endswith(("and ", "but ", "so ", ", ", ". ")):
        return False  # the reply breaks off at a pronoun
    if letter.islower():
        return bool(_OPTION.search(before)) or (found.leads and after[:1] in ").:,")
    introduced = _OPTION.search(before) or _INTRODUCED.search(before)
    return bool(introduced or after.startswith(_IS_RIGHT)) and not after.startswith(" =")
