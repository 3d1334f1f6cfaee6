"""Pairing the items of several logs: by id, checked by content."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from shotstats.design.notes import Note
from shotstats.errors import listing
from shotstats.readers.logs.evidence import Evidence
from shotstats.readers.parts import Part
from shotstats.readers.tables.items import worded_alike
from shotstats.readers.tables.levels import values_of
from shotstats.readers.tables.values import constant

#: How two logs' items stand: equal, some of them equal, alike but for a template, or none.
_Match = Literal["same", "overlapping", "reworded", "different"]


def pair_items(parts: Sequence[Part], factor: str, *, compared: bool) -> list[Part]:
    """Return logs whose items have one id wherever they are the same item.

    Tasks stay apart, except that those of different levels become one if their items are the
    same, or if nothing could be compared otherwise.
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
            text = "{file} has other items than an earlier log, and is not paired with it."
            part = _renamed(part, names, Note("items_differ", text, file=part.file))
        if factor == "task":
            # Otherwise one id in two tasks is taken for two items.
            part = part.having(part.frame.assign(item_key=part.frame["item"]))
        paired.append(part)
    return paired


def _body_of(part: Part, known: list[tuple[Part, str]]) -> tuple[Part, str]:
    """Find a log's body of items among those known, or add it to them."""
    for first, prefix in known:
        if _match(first, part) != "different":
            return first, prefix
    own = replace(_facts(part), contents=dict(_facts(part).contents))
    known.append((replace(part, evidence=own), f"{len(known) + 1}: " if known else ""))
    return known[-1]


def _task(part: Part) -> str:
    return "".join(values_of(part, "task"))


def _facts(part: Part) -> Evidence:
    assert part.evidence is not None
    return part.evidence


def _match(first: Part, part: Part) -> _Match:
    one, other = _facts(first), _facts(part)
    shared = one.contents.keys() & other.contents.keys()
    differing = [item for item in shared if one.contents[item] != other.contents[item]]
    if not differing:
        return "same"
    known = set(one.contents.values())
    # lm-eval's --samples deals its ids out in the order typed, to items in the data's order.
    moved = sum(c in known and one.contents.get(item) != c for item, c in other.contents.items())
    if 2 * moved < len(differing) > len(shared) / 2 and worded_alike(one.texts, other.texts):
        return "reworded"
    return "different" if known.isdisjoint(other.contents.values()) else "overlapping"


def _paired(first: Part, part: Part, match: _Match) -> Part:
    if match == "reworded":
        text = "The logs word their items differently. They are paired by id, as most words agree."
        return part.having(part.frame, Note("items_reworded", text))
    if match == "overlapping":
        known, ids = _facts(first).contents, defaultdict(list)
        for item, content in reversed(known.items()):
            ids[content].append(item)
        unused = (name for n in itertools.count() if (name := f"new {n}") not in known)
        names = {
            item: ids[content].pop() if ids[content] else next(unused) if item in known else item
            for item, content in _facts(part).contents.items()
        }
        text = "{file} has other items under some ids, so items are paired by content."
        return _renamed(part, names, Note("items_renumbered", text, file=part.file))
    return part


def _renamed(part: Part, names: dict[str, str], note: Note) -> Part:
    prompts = {names[item]: prompt for item, prompt in _facts(part).prompts.items()}
    contents = {names[item]: content for item, content in _facts(part).contents.items()}
    part = replace(part, evidence=replace(_facts(part), prompts=prompts, contents=contents))
    return part.having(part.frame.assign(item=part.frame["item"].map(names)), note)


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
    if compared and sum(map(len, levels.values())) == len(set().union(*levels.values())):
        groups = [list(tasks)]  # no level has two tasks, nor shares one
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
    text = "The levels ran as the tasks {tasks}, which are taken as one."
    notes = [Note("tasks_joined", text, tasks=listing(named))] if len(named) > 1 else []
    return part.having(frame, *notes)
