"""Answers that are one of a few labels, or the letter of an option."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache

from shotstats.metrics.marks import first_sentence, lower_case, marked_answers
from shotstats.tasks.replies.mentions import Mention, find_mentions
from shotstats.tasks.replies.patterns import word_start
from shotstats.tasks.replies.reader import REVISION

_WRAPPING = " \t*_\"'`“”‘’()[]{}$#>.!。"
_FIELD = re.compile(r"[\W_]*+(?!confidence|not\b)(?:(?:option|choice) |[a-z]{3,}(?: \w+)?[*_]*:)")
_JOINED = re.compile(r"[\W_]*?(?:,|/|&|\bor\b|\band\b)[\W_]*(?:(?:maybe|possibly|option) \W*)?")
_BREAKS_OFF = re.compile(r"""[*_"']*(?:[.,:;!)\n]|\s+[-–—(]|$| because\b| since\b)""")
_CONCLUSION = re.compile(
    word_start(
        *("therefore", "thus", "hence", "overall", "ultimately", "on balance", "that leaves"),
        "in (?:conclusion|summary|the end)",
        "so(?:(?<=^so)|(?<=[.,] so))",
        any_case=True,
    )
    + r"\b",
    re.MULTILINE,
)
_CONTRAST = re.compile(r"\b(?:but|however|yet)\b", re.IGNORECASE)
_DISCUSSED = re.compile(r"[A-Z] (?!because|since)[a-z]|(?<=\()[A-Za-z]\) [a-z]")
_LISTED_OPTION = re.compile(r"^\(?([A-Z])[.):] +(.+)", re.MULTILINE)


class LabelAnswers:
    """Reads which class a reply names.

    Parameters
    ----------
    words
        Each class's label word. A class that is named by a capital letter answers to that too.
    """

    def __init__(self, words: Mapping[str, str]) -> None:
        spelt = {_bare(word): name for name, word in words.items()}
        self._letters = {word: name for word, name in spelt.items() if _is_letter(word)}
        if not self._letters and all(_is_letter(name) and name.isupper() for name in words):
            self._letters = {name.lower(): name for name in words}
        self._words = {word: name for word, name in spelt.items() if word not in self._letters}
        self._words |= {word.replace("_", " "): name for word, name in self._words.items()}
        self._words.pop("", None)
        self._names = self._letters | self._words

    def with_options(self, prompt: str) -> "LabelAnswers":
        """Let the text of each option that the prompt lists stand in its letter's place."""
        options = _listed_options(prompt) if self._letters and not self._words else {}
        texts = {
            _bare(text): self._letters[letter.lower()]
            for letter, text in options.items()
            if letter.lower() in self._letters and _bare(text) and not _is_letter(_bare(text))
        }
        if not texts:
            return self
        labels = copy(self)
        labels._words, labels._names = texts, self._letters | texts
        return labels

    def marked(self, text: str) -> str | None:
        """Read the marked answer; it is empty if that names several labels or none."""
        for marked in marked_answers(text):
            if name := self.alone(marked):
                return name
            found = self._mentions(marked)
            if found and found[0].leads and not found[0].ruled_out:
                return "" if _is_one_of_several(marked, found) else found[0].name
            if found := _put_forward(self._mentions(first_sentence(marked))):
                return _only(found) or ""
            if re.match(r"\W*(?:none|neither|unclear|unknown)\b", marked, re.IGNORECASE):
                return ""
        return None

    def alone(self, line: str) -> str | None:
        """Read a label by itself, after a field's name, or as a letter with its option's text."""
        bare = _bare(line)
        if bare in self._names:
            return self._names[bare]
        if field := _FIELD.match(bare):
            return self._names.get(_bare(bare[field.end() :]))
        name = self._letters.get(bare[:1])
        return name if bare[1:2] in ".):" and self._words.get(_bare(bare[2:])) == name else None

    def in_prose(self, text: str) -> str | None:
        """Read the label that is chosen, concluded on, opened with, or the only one put forward."""
        mentions = self._mentions(text)
        found = _put_forward(mentions)
        if not found:
            return None
        revised = _last(REVISION, text, before=found[-1].start)
        later = [m for m in found if m.start >= revised and (m.chosen or m.stated)]
        if revised and later:
            return _only(later)
        if chosen := [mention for mention in found if mention.chosen]:
            return None if _is_one_of_several(text, found[-2:]) else _only(chosen)
        last_line = text.rfind("\n") + 1
        concluded = last_line + _last(_CONCLUSION, text[last_line:], before=len(text))
        if concluded > last_line and (last := [m for m in found if m.start >= concluded]):
            return _only(last) or _only(mention for mention in last if mention.stated)
        if len({mention.name for mention in mentions if mention.leads}) > 1:
            return None  # it goes through the options, and settles on none
        return _unconcluded(text, found)

    def _mentions(self, text: str) -> list[Mention]:
        return find_mentions(text, self._words, self._letters)


@lru_cache(maxsize=2**12)
def label_words(cell: str) -> dict[str, str]:
    """Read a cell of the column ``choices``, or raise ValueError."""
    words = json.loads(cell)
    if not isinstance(words, dict) or not all(isinstance(word, str) for word in words.values()):
        raise ValueError(cell)
    return words


def _listed_options(prompt: str) -> dict[str, str]:
    r"""Return the lettered options of a prompt's last question.

    Examples
    --------
    >>> _listed_options("1+1?\nA. 2\nB. 3\nAnswer: A\n\nCapital?\n(A) Rome\n(B) Oslo\nAnswer:")
    {'A': 'Rome', 'B': 'Oslo'}
    """
    lists: list[dict[str, str]] = []
    for letter, text in _LISTED_OPTION.findall(prompt):
        if letter == "A":
            lists.append({})
        if lists and ord(letter) == ord("A") + len(lists[-1]):
            lists[-1][letter] = text
    # A line such as "A: Let's think" is the answer's turn, and no list.
    return next((options for options in reversed(lists) if len(options) > 1), {})


def _unconcluded(text: str, found: Sequence[Mention]) -> str | None:
    first = found[0]
    if _is_one_of_several(text, found):
        return None
    on_first_line = "\n" not in text[: first.start]
    opens = on_first_line or first.before.rstrip("\n *_(").endswith(":")
    if opens and first.leads and _BREAKS_OFF.match(first.after):
        return first.name
    if name := _only(found):
        # In "Option A ignores friction" the letter is under discussion.
        discussed = all(_DISCUSSED.match(text, mention.start) for mention in found)
        at_an_end = on_first_line or "\n" not in text[found[-1].end :]
        settled = any(mention.stated for mention in found)
        return name if settled or (at_an_end and not discussed) else None
    stated = [mention for mention in found if mention.stated]
    if not stated or _CONTRAST.search(text, stated[-1].end):
        return None
    in_a_sentence = "." not in text[found[0].end : stated[-1].start]
    return None if in_a_sentence and stated[-1] is not first else _only(stated)


def _is_one_of_several(text: str, found: Sequence[Mention]) -> bool:
    """As in "A or B", and not in "A, and B is wrong"."""
    if len(found) < 2 or found[0].name == found[1].name or found[1].ruled_out:
        return False
    return _JOINED.fullmatch(text[found[0].end : found[1].start][:40].lower()) is not None


def _put_forward(mentions: Iterable[Mention]) -> list[Mention]:
    return [mention for mention in mentions if not mention.ruled_out]


def _only(mentions: Iterable[Mention]) -> str | None:
    names = {mention.name for mention in mentions}
    return names.pop() if len(names) == 1 else None


def _last(pattern: re.Pattern[str], text: str, *, before: int) -> int:
    """Return where the pattern's last match ends, or 0."""
    return max((match.end() for match in pattern.finditer(text, 0, before)), default=0)


def _bare(text: str) -> str:
    return lower_case(text.strip(_WRAPPING) or text.strip())


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii() and word.isalpha()
