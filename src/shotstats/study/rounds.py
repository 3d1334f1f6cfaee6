"""The draws of a study that is scored in rounds, and whose size is not known in advance.

The unit is a hand: a few items under one example set. Every wording that is still in play gets the
same hands, each with one of its paraphrases.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shotstats.errors import ShotstatsError
from shotstats.study import draws
from shotstats.study.data import rows_by_class
from shotstats.study.prompts import Prompt
from shotstats.study.sampling import TaskData
from shotstats.study.schedule import Material, Schedule
from shotstats.study.schema import DesignSection

#: Of a larger task, so many are drawn at random. They can tell a tenth of a point.
MOST_ITEMS = 20_000

#: One item in so many is for choosing the best prompt, and the rest are for measuring it.
_CHOOSING_PART = 3

#: A prompt, whose ``share`` is not set yet, and the items that it is given.
Deal = tuple[Prompt, tuple[int, ...]]


@dataclass(frozen=True)
class Examples:
    """One order of one example set, by the rows of its task's file."""

    set: int | str | None
    order: int | None
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Entry:
    """A wording to be scored. Unless it brings ``examples`` and a ``phrase``, they are dealt."""

    wording: str
    examples: Examples | None = None
    phrase: int | None = None


class Dealer:
    """Deals hands at one shot count of one task. No prediction is dealt twice.

    Parameters
    ----------
    items
        Those to deal from. They come round again, in a new order, once all have been dealt.
    first_set
        How many sets to pass over, as having been used.
    """

    def __init__(
        self, task: TaskData, shots: int, items: Sequence[int], *, first_set: int = 0
    ) -> None:
        self.task, self.shots, self.n_items = task, shots, len(items)
        self.n_sets, self.n_hands, self.n_drawn = task.count_sets(shots), first_set, 0
        column = task.study.data.cluster
        self.n_clusters = len({task.items[n][column] for n in items}) if column else 0
        self._sets = itertools.islice(task.example_sets(shots), first_set, None)
        study = task.study
        self._sampling = {name for name in study.wordings if study.decoding(name).temperature}
        self._deck = _rounds_of(task, items)
        self._seen: Counter[tuple[Entry, object, int]] = Counter()
        self._dealt: Counter[Entry] = Counter()
        self._first_turn: dict[tuple[Entry, object, int], int] = {}

    def capacity(self, entry: Entry) -> float:
        """The most predictions that an entry can be dealt."""
        if entry.wording in self._sampling:
            return math.inf
        n_sets = 1 if entry.examples else max(self.n_sets, 1)
        return self.n_items * n_sets * self.n_phrases(entry)

    def has_more(self, entry: Entry) -> bool:
        """Say whether anything is left to deal to an entry."""
        return self._dealt[entry] < self.capacity(entry)

    def mark(self, deals: Sequence[Deal]) -> None:
        """Never deal again the sets' items of ``deals``, unless for a new repeat."""
        for prompt, items in (each for each in deals if each[0].shots == self.shots):
            entry, n_phrases = Entry(prompt.wording), self.n_phrases(Entry(prompt.wording))
            for item in items if prompt.task == self.task.name else ():
                cell = entry, prompt.set, item - self.task.first_row
                more = max(n_phrases * (prompt.repeat + 1) - self._seen[cell], 0)
                self._seen[cell] += more
                self._dealt[entry] += more

    def deal(self, entries: Sequence[Entry], n_hands: int, size: int) -> list[Deal]:
        """Give each entry the next hands."""
        found: dict[Prompt, list[int]] = defaultdict(list)
        for _ in range(n_hands):
            name, rows = next(self._sets)
            dealt = Examples(name, 0, next(self.task.orders(name, rows)))
            hand = list(itertools.islice(self._deck, min(size, self.n_items)))
            for entry in entries:
                for prompt, items in self._prompts(entry, entry.examples or dealt, hand):
                    found[prompt] += items
            self.n_hands, self.n_drawn = self.n_hands + 1, self.n_drawn + len(hand)
        first = self.task.first_row
        return [
            (prompt, tuple(sorted(first + n for n in items))) for prompt, items in found.items()
        ]

    def _prompts(
        self, entry: Entry, examples: Examples, hand: Sequence[int]
    ) -> Iterator[tuple[Prompt, list[int]]]:
        """An item that comes again under one set gets the next paraphrase, and then a repeat."""
        n_phrases, samples = self.n_phrases(entry), self.capacity(entry) == math.inf
        turn, asked = self._turn(entry.wording, n_phrases), defaultdict(list)
        for item in hand:
            cell = entry, examples.set, item
            repeat, step = divmod(self._seen[cell], n_phrases)
            if samples or not repeat:
                self._seen[cell] += 1
                self._dealt[entry] += 1
                phrase = (self._first_turn.setdefault(cell, turn) + step) % n_phrases
                asked[entry.phrase or phrase, repeat].append(item)
        for (phrase, repeat), items in asked.items():
            place = examples.set, examples.order, examples.rows
            yield self.task.prompt(entry.wording, phrase, repeat, *place), items

    def n_phrases(self, entry: Entry) -> int:
        """Count the paraphrases that an entry takes in turn."""
        written = len(self.task.study.variants[entry.wording].instruction)
        return written if entry.phrase is None else 1

    def _turn(self, wording: str, n_phrases: int) -> int:
        """Each rotation has its own order, or two wordings' paraphrases would always be paired."""
        cycle, place = divmod(self.n_hands, n_phrases)
        return draws.ranked(range(n_phrases), self.task.seed, "turns", wording, cycle)[place]


def _rounds_of(task: TaskData, items: Sequence[int]) -> Iterator[int]:
    by_class = rows_by_class(task.study, {n: task.items[n] for n in items})
    for number in itertools.count():
        yield from draws.balanced(by_class, task.seed, "hands", number)


def with_design(material: Material, **counts: object) -> Material:
    """Return the same data under other ``counts`` of ``[design]``."""

    def redrawn(task: TaskData) -> TaskData:
        design = task.study.design.model_copy(update=counts)
        return replace(task, study=task.study.model_copy(update={"design": design}))

    return replace(material, tasks=list(map(redrawn, material.tasks)))


def for_rounds(material: Material) -> Material:
    """Set aside the counts that the rounds choose."""
    return with_design(material, items=MOST_ITEMS, items_per_set=None, repeats=1)


def split_items(task: TaskData) -> tuple[list[int], list[int]]:
    """Divide a task's items into those for choosing and those for measuring, by whole clusters."""
    column, groups = task.study.data.cluster, defaultdict(list)
    for n in task.shares()[0]:
        groups[task.items[n][column] if column else n].append(n)
    if len(groups) < _CHOOSING_PART:
        raise ShotstatsError(
            f"To pick the best, some {'clusters' if column else 'items'} must be kept for "
            f"measuring it, and there are only {len(groups)}. Add more."
        )
    members = list(groups.values())
    order, cut = (
        draws.ranked(range(len(members)), task.seed, "fresh"),
        len(members) // _CHOOSING_PART,
    )
    choosing, measuring = (
        [n for at in part for n in members[at]] for part in (order[:cut], order[cut:])
    )
    return choosing, measuring


def pilot_deals(material: Material, design: DesignSection) -> list[Deal]:
    """The prompts of the same study at a fixed size."""
    deals = []
    for task in with_design(material, **design.model_dump(exclude={"shots"})).tasks:
        shares = [tuple(task.first_row + n for n in share) for share in task.shares()]
        deals += [(prompt, shares[prompt.share]) for _, prompt in task.prompts(first_share=0)]
    return deals


def dealt_schedule(material: Material, deals: Sequence[Deal]) -> Schedule:
    """The schedule of ``deals``. All items count as in use, so no later deal changes its kinds."""
    schedule, tasks = material.undealt(), {task.name: task for task in material.tasks}
    shares: dict[tuple[int, ...], int] = {}
    for prompt, items in deals:
        if items not in shares:
            shares[items] = len(schedule.shares)
            schedule.shares.append(list(items))
        schedule.examples.update(tasks[prompt.task].examples_of(prompt))
        schedule.prompts.append(replace(prompt, share=shares[items]))
    return schedule
