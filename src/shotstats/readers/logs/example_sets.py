"""What several runs of one level are, told from their prompts and never from their seeds.

Runs are example sets when they differ in the text that all their prompts start with, and in
nothing after it. Where examples are drawn anew for each item, the text after it differs too,
and runs are repeats.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from os.path import commonprefix
from statistics import median
from typing import Any

from shotstats.design.columns import APART
from shotstats.design.notes import Note
from shotstats.readers.logs.evidence import Evidence, content_hash
from shotstats.readers.parts import Part
from shotstats.readers.tables.levels import values_of

_DRAWN = Note(
    "examples_drawn",
    "Fixed example sets were not tested: the examples were drawn anew for each item, so runs "
    "count as repeats. A prompt that keeps one set of examples may do better or worse.",
)
ONE_SET = Note(
    "one_set_logged",
    "Other example sets were not tested: every run shows the same examples, so the result "
    "covers that set only.",
)
_IDENTIFIED = Note("sets_identified", "Example sets were identified from the logged prompts.")
_AVERAGED = Note(
    "runs_averaged", "Runs of one level that are not different example sets are averaged."
)
_ALIKE = 0.7  # the least share of their own words that two renderings of one set have in common

#: A level, and the text with which some of its runs start.
_Opening = tuple[int, str]


def assign_runs(parts: Sequence[Part], factor: str) -> list[Part]:
    """Give each log its ``set`` and ``order``, its ``phrase`` or its ``repeat``."""
    groups: dict[object, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, part in enumerate(parts):
        group = tuple(tuple(values_of(part, n)) for n in ("task", "shots") if n != factor)
        level = tuple(tuple(values_of(part, name)) for name in (factor, *APART))
        groups[group][level].append(place)
    assigned, numbers = list(parts), dict[str, int]()
    for levels in groups.values():
        runs = [[parts[place] for place in places] for places in levels.values()]
        for places, done in zip(levels.values(), _assign(runs, numbers), strict=True):
            for place, part in zip(places, done, strict=True):
                assigned[place] = part
    return assigned


def _assign(levels: list[list[Part]], numbers: dict[str, int]) -> list[list[Part]]:
    """Place the runs of one task. ``numbers`` holds those of the sets that all tasks have had."""
    if any(name in part.frame for runs in levels for part in runs for name in ("set", "phrase")):
        return levels  # the user has mapped them
    facts = [[part.evidence for part in runs if part.evidence] for runs in levels]
    openings = [_openings(runs) for runs in facts]
    varied = [list(dict.fromkeys(own)) for own in openings]
    caveats = [_caveats(runs) * (len(own) < 2) for runs, own in zip(facts, varied, strict=True)]
    with_sets = {
        level: own
        for level, own in enumerate(varied)
        if _DRAWN not in caveats[level] and any(run.shots != 0 for run in facts[level])
    }
    sets = _match_sets(with_sets, numbers) if any(own[1:] for own in with_sets.values()) else {}
    assigned = []
    for level, runs in enumerate(levels):
        phrases = {text: {"phrase": at} for at, text in enumerate(varied[level])}
        designs = [
            sets.get((level, text), phrases[text] if len(phrases) > 1 else {})
            for text in openings[level]
        ]
        assigned.append(_with_design(runs, designs, caveats[level], max(map(len, levels)) > 1))
    return assigned


def _with_design(
    runs: list[Part], designs: list[dict[str, Any]], caveats: tuple[Note, ...], several: bool
) -> list[Part]:
    used: Counter[tuple[object, ...]] = Counter()
    parts = []
    for part, design in zip(runs, designs, strict=True):
        frame, cell = part.frame.assign(**design), tuple(design.values())
        if several:
            frame = frame.assign(repeat=frame.get("repeat", 0) + used[cell])
            used[cell] = int(frame["repeat"].max()) + 1
        notes = [_IDENTIFIED] if "set" in design else []
        if designs.count(design) > 1:
            notes.append(_AVERAGED)
        part = part.having(frame, *notes)
        parts.append(replace(part, table=replace(part.table, caveats=part.table.caveats + caveats)))
    return parts


def _openings(runs: list[Evidence]) -> list[str]:
    """Return each run's text before the item, or the same for all if runs are not sets."""
    shared = set.intersection(*(set(run.prompts) for run in runs))
    if len(shared) < 2 <= min(len(run.prompts) for run in runs):
        # Each run has items of its own, which may begin with the same letters by chance.
        return [_shared_start([*run.prompts.values()]).rpartition("\n")[0] for run in runs]
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for item in shared:
        prompts = [run.prompts[item] for run in runs]
        ending = len(_shared_start([prompt[::-1] for prompt in prompts]))
        alike[tuple(prompt[: len(prompt) - ending] for prompt in prompts)].append(item)
    # An item that is itself among a set's examples gets another in its place, so a few may differ.
    items = max(alike.values(), key=len, default=[])
    if len(items) < 2 or len(items) <= len(shared) / 2:
        return [""] * len(runs)
    return [_shared_start([run.prompts[item] for item in items]) for run in runs]


def _shared_start(texts: Sequence[str]) -> str:
    return commonprefix(texts)  # noqa: RUF071 (these are not paths)


def _redrawn(runs: list[Evidence]) -> bool:
    """Tell whether runs that are not sets gave one item different prompts."""
    first = runs[0].prompts
    return any(first.get(item, text) != text for run in runs for item, text in run.prompts.items())


def _caveats(runs: list[Evidence]) -> tuple[Note, ...]:
    """Say what few-shot runs that are not sets leave untested."""
    run = runs[0]
    if run.shots != 0 and _redrawn(runs):
        return (_DRAWN,)
    if not run.shots or not run.prompts:
        return ()
    # One odd prompt must not decide, so neighbours are compared.
    prompts = list(run.prompts.values())
    shared = [
        len(_shared_start(pair)) for pair in zip(prompts, prompts[1:] or prompts, strict=False)
    ]
    rests = [prompt[length:] for prompt, length in zip(prompts, shared, strict=False)]
    delimited = median(rest.count(run.delimiter) for rest in rests) >= run.shots
    mostly_own = median(map(len, rests)) > 2 * median(shared)
    return (_DRAWN,) if delimited or mostly_own else (ONE_SET,)


def _match_sets(
    levels: dict[int, list[str]], numbers: dict[str, int]
) -> dict[_Opening, dict[str, Any]]:
    """Give the openings with the same examples one set and key, and the others each their own.

    Each level renders a set in its own template, so sets are matched by their words.
    """
    words = {
        (level, text): re.findall(r"\w+", text.casefold())
        for level, texts in levels.items()
        for text in texts
    }
    template = set[str]()
    for level, texts in levels.items():
        if len(bags := {frozenset(words[level, text]) for text in texts}) > 1:
            template |= frozenset.intersection(*bags)
    numbered, keys = {}, set()
    for members in _alike_openings(words, template):
        key = content_hash(sorted(set(words[members[0]]) - template))[:16]
        while key in keys:
            key = content_hash(key)[:16]
        keys.add(key)
        design = {"set": numbers.setdefault(key, len(numbers)), "set_key": key}
        # The words that each rendering has once fall in the same sequence under the same order.
        once = set.intersection(
            *({w for w, n in Counter(words[m]).items() if n == 1} for m in members)
        )
        orders: dict[tuple[str, ...], int] = {}
        for member in members:
            sequence = tuple(word for word in words[member] if word in once - template)
            numbered[member] = design | {"order": orders.setdefault(sequence, len(orders))}
    return numbered


def _alike_openings(words: dict[_Opening, list[str]], template: set[str]) -> list[list[_Opening]]:
    sets: list[list[_Opening]] = []
    own = {member: set(found) - template for member, found in words.items()}

    def likeness(member: _Opening, members: list[_Opening]) -> float:
        # Within a level the template is the same, so a set's words must be exactly the same.
        twin = next((other for other in members if other[0] == member[0]), None)
        if twin is not None:
            return float(sorted(words[twin]) == sorted(words[member]))
        mine, theirs = own[member], own[members[0]]
        # The template of a level with one set is unknown, and adds words of its own.
        within = bool(mine and theirs) and (mine <= theirs or theirs <= mine)
        return max(len(mine & theirs) / max(1, len(mine | theirs)), _ALIKE * within)

    for member in words:
        best = max(sets, key=lambda members: likeness(member, members), default=None)
        if best is None or likeness(member, best) < _ALIKE:
            sets.append(best := [])
        best.append(member)
    return sets
