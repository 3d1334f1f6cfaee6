"""What a log shows of its items and prompts, gathered in bounded memory while it is read."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from shotstats.design.notes import Note, Private
from shotstats.readers.files.records import as_text

_SAMPLE = 32


@dataclass
class Evidence:
    """The facts that pair one log with another.

    Attributes
    ----------
    metrics
        The columns that hold a score for each item, the default first.
    contents
        A hash of each item's content, by its id.
    texts, prompts
        The content and the prompt of the few items with the lowest ids.
    fields
        The columns that hold the items' own fields, such as their subject.
    labels
        For each wording, as much of its name as is not the prompt's text.
    group
        The group of tasks that the tool totals this one in, and that group's totals.
    shots, delimiter
        The number of examples, if it is known, and what stands between them.
    """

    metrics: tuple[str, ...] = ()
    better: dict[str, Literal["higher", "lower"]] = field(default_factory=dict)
    contents: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    prompts: dict[str, str] = field(default_factory=dict)
    fields: tuple[str, ...] = ()
    group: tuple[str, Mapping[str, Any]] | None = None
    labels: dict[str, str] = field(default_factory=dict)
    shots: int | None = None
    delimiter: str = "\n\n"
    _ceiling: tuple[float, str] = (math.inf, "")

    def see(self, item: str, content: Any, *, prompt: str = "", digest: str | None = None) -> None:
        """Take note of an item. ``digest`` is the tool's own hash of its content."""
        if item in self.contents:
            return
        self.contents[item] = (digest or content_hash(content))[:16]
        if (len(item), item) < self._ceiling:
            self.texts[item], self.prompts[item] = _words(content), prompt
            if len(self.texts) > _SAMPLE:
                self._ceiling = max((len(name), name) for name in self.texts)
                del self.texts[self._ceiling[1]], self.prompts[self._ceiling[1]]


def content_hash(content: Any, indent: int | None = None) -> str:
    """Hash a JSON value. An ``indent`` of 2 gives lm-eval's ``doc_hash``, far more slowly."""
    text = _encoder(indent).encode(content)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(indent=indent, ensure_ascii=False)


def _words(content: Any) -> str:
    if isinstance(content, dict | list):
        return " ".join(map(_words, content.values() if isinstance(content, dict) else content))
    return as_text(content)


def totals_caveats(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Return a warning to stand beside the verdict, if any of a table's notes is a disagreement."""
    caveat = "The rows disagree with the totals that their tool recorded, so some may be missing."
    disagree = any(note.code == "totals_disagree" for note in notes)
    return (Note("rows_may_be_missing", caveat),) * disagree


def unreadable_note(file: Path, error: Exception, consequence: str) -> Note:
    """Say that a file of totals is damaged, where the rows can be analysed without it."""
    text = "{file} is there but unreadable, so {consequence}.{cause}"
    cause = Private(f" {error}", stand_in="")
    return Note("totals_unreadable", text, file=file, consequence=consequence, cause=cause)


def totals_note(tool: str, file: Path, disagreements: list[str]) -> Note:
    """Say how the rows that were read stand to the totals that the tool recorded."""
    if not disagreements:
        return Note("totals_agree", "The totals were checked against {tool}'s own.", tool=tool)
    return Note(
        "totals_disagree",
        "{file} disagrees with {tool}'s own totals: {how}. The rows in the file are analysed.",
        file=file,
        tool=tool,
        how="; ".join(disagreements),
    )
