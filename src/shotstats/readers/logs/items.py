"""Pairing the items of several logs: by id, checked by content."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count, listing
from shotstats.readers.logs.evidence import Evidence
from shotstats.readers.parts import Part
from shotstats.readers.tables.levels import values_of
from shotstats.readers.tables.values import constant

#: How two logs' items stand: equal, equal under other ids, alike but for a template, or not.
_Match = Literal["same", "reordered", "reworded", "different"]


def pair_items(parts: Sequence[Part], factor: str, *, compared: bool) -> list[Part]:
    """Return logs whose items have one id wherever they are the same item.

    Tasks stay apart, except that tasks of different levels with the same items become one.
    """
    parts = list(parts) if factor == "task" else _join_tasks(list(parts), factor, compared)
    # Each body of items as its first log, with the items of later ones, and its ids' prefix.
    bodies: dict[str, list[tuple[Part, str]]] = defaultdict(list)
    paired = []
    for part in parts:
        first, prefix = _body_of(part, bodies["" if factor == "task" else _task(part)])
        match = _match(first, part)
        part = _paired(first, part, match)
        if match != "reworded":
            _facts(first).contents.update(_facts(part).contents)
        if prefix:
            names = {item: prefix + item for item in part.frame["item"].unique()}
            part = _renamed(
                part, names, Note("tasks_unpaired", "Tasks whose items differ are not paired.")
            )
        paired.append(part)
    return paired


def _body_of(part: Part, known: list[tuple[Part, str]]) -> tuple[Part, str]:
    """Find a log's body of items among those known, or add it to them."""
    for first, prefix in known:
        if _match(first, part) != "different":
            return first, prefix
        if _task(first) == _task(part):
            raise _mismatch(first, part)
    own = replace(_facts(part), contents=dict(_facts(part).contents))
    known.append((replace(part, evidence=own), f"{_task(part)} " if known else ""))
    return known[-1]


def _task(part: Part) -> str:
    return "".join(values_of(part, "task"))


def _facts(part: Part) -> Evidence:
    assert part.evidence is not None
    return part.evidence


def _differing(one: Evidence, other: Evidence) -> list[str]:
    return [
        item for item, known in other.contents.items() if one.contents.get(item, known) != known
    ]


def _match(first: Part, part: Part) -> _Match:
    one, other = _facts(first), _facts(part)
    shared = len(one.contents.keys() & other.contents.keys())
    differing = _differing(one, other)
    if not differing:
        return "same"
    known = set(one.contents.values())
    # lm-eval's --samples deals its ids out in the order typed, to items in the data's order.
    moved = sum(c in known and one.contents.get(item) != c for item, c in other.contents.items())
    if 2 * moved >= len(differing):
        return "reordered"
    return "reworded" if 2 * len(differing) > shared and _alike(one, other) else "different"


def _alike(one: Evidence, other: Evidence) -> bool:
    """Tell whether the words that set each item apart are the same in both logs."""
    mine, theirs = _own_words(one), _own_words(other)
    pairs = [(mine[item], theirs[item]) for item in mine.keys() & theirs.keys()]
    alike = [len(a & b) >= 0.8 * max(1, min(len(a), len(b))) for a, b in pairs]
    return bool(alike) and sum(alike) >= 0.9 * len(alike)


def _own_words(evidence: Evidence) -> dict[str, set[str]]:
    words = {
        item: set(re.findall(r"\w+", text.casefold())) for item, text in evidence.texts.items()
    }
    uses = Counter(word for own in words.values() for word in own)
    template = {word for word, n in uses.items() if n > max(1, len(words) / 2)}
    return {item: own - template for item, own in words.items()}


def _paired(first: Part, part: Part, match: _Match) -> Part:
    if match == "reworded":
        text = "The logs word their items differently. They are paired by id, as most words agree."
        return part.having(part.frame, Note("items_reworded", text))
    if match == "reordered":
        known, ids = _facts(first).contents, defaultdict(list)
        for item, content in reversed(known.items()):
            ids[content].append(item)
        unused = (name for n in itertools.count() if (name := f"new {n}") not in known)
        names = {
            item: ids[content].pop() if ids[content] else next(unused) if item in known else item
            for item, content in _facts(part).contents.items()
        }
        text = "{file} numbers its items differently, so they are paired by content."
        return _renamed(part, names, Note("items_renumbered", text, file=part.file))
    return part


def _renamed(part: Part, names: dict[str, str], note: Note) -> Part:
    prompts = {names[item]: prompt for item, prompt in _facts(part).prompts.items()}
    contents = {names[item]: content for item, content in _facts(part).contents.items()}
    part = replace(part, evidence=replace(_facts(part), prompts=prompts, contents=contents))
    return part.having(part.frame.assign(item=part.frame["item"].map(names)), note)


def _mismatch(first: Part, part: Part) -> ShotstatsError:
    differing = _differing(_facts(first), _facts(part))
    return ShotstatsError(
        f"{first.title} and {part.title} cannot be paired: the content of "
        f"{count(len(differing), 'item')} with the same id differs ({listing(differing[:3])}). "
        "Run both on the same version of the data, or summarise each by itself."
    )


def _join_tasks(parts: list[Part], factor: str, compared: bool) -> list[Part]:
    tasks: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        tasks[_task(part)].append(part)
    levels = {task: {v for p in own for v in values_of(p, factor)} for task, own in tasks.items()}
    groups: list[list[str]] = []
    for task, (part, *_) in tasks.items():
        free = (g for g in groups if all(levels[task].isdisjoint(levels[other]) for other in g))
        group = next((g for g in free if _same_items(tasks[g[0]][0], part)), None)
        if group is None:
            groups.append(group := [])
        group.append(task)
    if compared and len(groups) > 1 and all(len(g) == 1 == len(levels[g[0]]) for g in groups):
        one, other = (tasks[group[0]][0] for group in groups[:2])
        if len(set().union(*levels.values())) > 1:
            raise ShotstatsError(
                f"The tasks {listing(tasks)} have different items, so the levels cannot be "
                f"paired: compare {one.title} with {other.title}. Run each level on the same data."
            )
    joined = {task: group for group in groups for task in group}
    return [_in_group(part, joined[_task(part)]) for part in parts]


def _same_items(one: Part, other: Part) -> bool:
    shared = not _facts(one).contents.keys().isdisjoint(_facts(other).contents)
    return shared and _match(one, other) != "different"


def _in_group(part: Part, tasks: list[str]) -> Part:
    if len(tasks) == 1:
        return part
    named = list(filter(None, tasks))
    frame = part.frame.assign(task=constant(" / ".join(named), part.frame))
    text = "The tasks {tasks} have the same items, and are paired."
    notes = [Note("tasks_joined", text, tasks=listing(named))] if len(named) > 1 else []
    return part.having(frame, *notes)
