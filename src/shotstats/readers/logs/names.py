"""Names for the prompts and items that a log calls by their text, since results are shared."""

import itertools
import re
from dataclasses import replace

from shotstats.design.notes import Note, Private
from shotstats.readers.logs.evidence import content_hash
from shotstats.readers.names import short_names
from shotstats.readers.parts import Part, ReadOptions

_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
#: Long, of four words, a question, or a run of a script that is written without spaces.
_SENTENCE = re.compile(r"(?s).{65}|(?:\S+\s+){3}\S|.*?[\n?]|.*?[^\x00-\x7f]{12}")


def item_name(identifier: str) -> str:
    """Return an item's id, with a hash in the place of its text or of its folders.

    Examples
    --------
    >>> item_name("q 1"), item_name("Is it so?")[0], item_name("/home/me/a.png")[:6]
    ('q 1', 'i', 'a.png ')
    """
    if _PLAIN_ID.fullmatch(identifier):
        return identifier
    brief = short_names([identifier]).get(identifier, identifier)
    if _SENTENCE.match(brief):
        return hashed_item(identifier)
    return identifier if brief == identifier else f"{brief} {content_hash(identifier)[:8]}"


def hashed_item(text: str) -> str:
    """Name an item by its text, alike in every file."""
    return "i" + content_hash(text)[:12]


def named_prompts(parts: list[Part], _: ReadOptions) -> list[Part]:
    """Call each wording by its label, alike in all logs, and number those that share one."""
    labels = {k: v for part in parts if part.evidence for k, v in part.evidence.labels.items()}
    taken, names = {label for wording, label in labels.items() if wording == label}, {}
    for wording, label in labels.items():
        if wording != label:
            numbered = (_numbered(label, number) for number in itertools.count(1))
            names[wording] = next(name for name in numbered if name not in taken)
            taken.add(names[wording])
    return [_renamed(part, names) for part in parts]


def _numbered(label: str, number: int) -> str:
    if not label:
        return f"prompt {number}"
    return label if number == 1 else f"{label} ({number})"


def _renamed(part: Part, names: dict[str, str]) -> Part:
    if "wording" not in part.frame:
        return part
    own = {old: names[old] for old in part.frame["wording"].unique() if old in names}
    short, text = short_names(names.values()), "{name!r} stands for {prompt}."
    notes = [
        Note(
            "prompt_named",
            text,
            name=short.get(new, new),
            prompt=Private(f"{old!r:.100}", "a prompt that is not shown"),
        )
        for old, new in own.items()
    ]
    frame = part.frame.assign(wording=part.frame["wording"].map(lambda old: own.get(old, old)))
    return replace(part.having(frame, *notes), renamed=own)
