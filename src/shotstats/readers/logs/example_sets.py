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

from shotstats.design.columns import APART
from shotstats.design.notes import Note
from shotstats.readers.logs.evidence import Evidence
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
    "speaks of that set only.",
)
_UNPAIRED = Note(
    "sets_unpaired",
    "The levels were not given the same example sets, so sets cannot be paired. Each counts as "
    "a paraphrase of its level.",
)
_IDENTIFIED = Note("sets_identified", "Example sets were identified from the logged prompts.")
_AVERAGED = Note(
    "runs_averaged", "Runs of one level that are not different example sets are averaged."
)
_ALIKE = 0.7  # the least share of their own words that two renderings of one set have in common

#: The distinct texts with which one level's runs start, for each level.
_Openings = list[list[str]]


def assign_runs(parts: Sequence[Part], factor: str) -> list[Part]:
    """Give each log its ``set`` and ``order``, its ``phrase`` or its ``repeat``."""
    groups: dict[object, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, part in enumerate(parts):
        group = tuple(tuple(values_of(part, n)) for n in ("task", "shots") if n != factor)
        level = tuple(tuple(values_of(part, name)) for name in (factor, *APART))
        groups[group][level].append(place)
    assigned = list(parts)
    for levels in groups.values():
        runs = [[parts[place] for place in places] for places in levels.values()]
        for places, done in zip(levels.values(), _assign(runs), strict=True):
            for place, part in zip(places, done, strict=True):
                assigned[place] = part
    return assigned


def _assign(levels: list[list[Part]]) -> list[list[Part]]:
    if any(name in part.frame for runs in levels for part in runs for name in ("set", "phrase")):
        return levels  # the user has mapped them
    facts = [[part.evidence for part in runs if part.evidence] for runs in levels]
    openings = [_openings(runs) for runs in facts]
    varied = [list(dict.fromkeys(own)) for own in openings]
    zero_shot = all(run.shots == 0 for runs in facts for run in runs)
    paired = None if zero_shot or max(map(len, varied)) < 2 else _match_sets(varied)
    assigned = []
    for level, runs in enumerate(levels):
        caveats = _caveats(facts[level]) if len(varied[level]) < 2 else ()
        designs: list[dict[str, int]] = [{} for _ in runs]
        if paired is not None:
            designs = [dict(paired[level, text]) for text in openings[level]]
        elif max(map(len, varied)) > 1:
            designs = [{"phrase": varied[level].index(text)} for text in openings[level]]
            caveats += () if zero_shot else (_UNPAIRED,)
        assigned.append(_with_design(runs, designs, caveats, max(map(len, levels)) > 1))
    return assigned


def _with_design(
    runs: list[Part], designs: list[dict[str, int]], caveats: tuple[Note, ...], several: bool
) -> list[Part]:
    used: Counter[tuple[int, ...]] = Counter()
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


def _match_sets(levels: _Openings) -> dict[tuple[int, str], dict[str, int]] | None:
    """Number the sets and orders of all levels alike; ``None`` if the levels share no set.

    Each level renders a set in its own template, so sets are matched by their words.
    """
    words = {
        (level, text): re.findall(r"\w+", text.casefold())
        for level, texts in enumerate(levels)
        for text in texts
    }
    template = set[str]().union(
        *(
            set.intersection(*(set(words[level, text]) for text in texts))
            for level, texts in enumerate(levels)
            if len(texts) > 1
        )
    )
    sets = _cluster(words, template)
    if len(levels) > 1 and all(len({level for level, _ in members}) == 1 for members in sets):
        return None
    numbered = {}
    for number, members in enumerate(sets):
        # The words that each rendering has once fall in the same sequence under the same order.
        once = set.intersection(
            *({w for w, n in Counter(words[m]).items() if n == 1} for m in members)
        )
        orders: dict[tuple[str, ...], int] = {}
        for member in members:
            sequence = tuple(word for word in words[member] if word in once - template)
            numbered[member] = {"set": number, "order": orders.setdefault(sequence, len(orders))}
    return numbered


def _cluster(
    words: dict[tuple[int, str], list[str]], template: set[str]
) -> list[list[tuple[int, str]]]:
    sets: list[list[tuple[int, str]]] = []
    own = {member: set(found) - template for member, found in words.items()}

    def likeness(member: tuple[int, str], members: list[tuple[int, str]]) -> float:
        # Within a level the template is the same, so a set's words must be exactly the same.
        twin = next((other for other in members if other[0] == member[0]), None)
        if twin is not None:
            return float(sorted(words[twin]) == sorted(words[member]))
        mine, theirs = own[member], own[members[0]]
        return len(mine & theirs) / max(1, len(mine | theirs))

    for member in words:
        best = max(sets, key=lambda members: likeness(member, members), default=None)
        if best is None or likeness(member, best) < _ALIKE:
            sets.append(best := [])
        best.append(member)
    return sets
