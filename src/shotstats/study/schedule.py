"""The schedule: every prompt of a study and the items that it is given."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing
from shotstats.study import draws
from shotstats.study.data import Dataset, Row, load_dataset, rows_by_class
from shotstats.study.prompts import Prompt, Texts
from shotstats.study.schema import Study

MOST_PROMPTS = 200_000
MOST_PREDICTIONS = 50_000_000
MOST_SHOTS = 1_000

_MOST_GROUPS = 100
_LONGEST_GROUP_NAME = 60

# A run folder keeps a note as its sentence, which holds no path and none of the data's text.
_SavedNote = Annotated[
    Note,
    PlainValidator(lambda text: Note("schedule", "{text}", text=text)),
    PlainSerializer(lambda note: str(note), return_type=str),
]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """All that a study draws. Every model gets the same schedule.

    Attributes
    ----------
    items, examples
        The rows in use, by their number in the data file.
    shares
        The lists of items that prompts point to.
    prompts
        In the order of the work: zero-shot first, then set by set.
    groupings
        The item columns that name groups, such as a genre.
    n_available
        How many items the data holds, drawn or not.
    """

    study: Study
    items: dict[int, Row]
    examples: dict[int, Row]
    shares: list[list[int]]
    prompts: list[Prompt]
    groupings: list[str]
    n_available: int
    data_hashes: dict[str, str]
    notes: list[_SavedNote]

    @property
    def n_predictions(self) -> int:
        """The number of predictions for each model."""
        return sum(len(self.shares[prompt.share]) for prompt in self.prompts)

    def texts(self) -> Texts:
        """Return the renderer of this schedule's prompts."""
        return Texts(self.study, self.items, self.examples)


def make_schedule(study: Study) -> Schedule:
    """Read the study's data and make its draws."""
    _refuse_oversize(study, n_items=1)
    dataset = load_dataset(study)
    deck = _deck(study, dataset)
    _refuse_oversize(study, n_items=study.design.items_per_set or len(deck))
    shares = _shares(study, deck)
    prompts = list(_prompts(study, dataset, own_items=len(shares) > 1))
    schedule = Schedule(
        study=study,
        items={number: dataset.items[number] for number in shares[0]},
        examples={row: dataset.pool[row] for prompt in prompts for row in prompt.examples},
        shares=shares,
        prompts=prompts,
        groupings=_groupings(study, dataset),
        n_available=len(dataset.items),
        data_hashes=dataset.hashes,
        notes=dataset.notes + _design_notes(study),
    )
    return _without_twins(schedule)


def _n_sets(study: Study) -> int:
    sets = study.design.sets
    return 0 if study.shots == [0] else len(sets) if isinstance(sets, dict) else sets


def _n_orders(study: Study, shots: int) -> int:
    orders = study.design.orders
    return math.factorial(shots) if orders == "all" else min(orders, math.factorial(shots))


def _refuse_oversize(study: Study, n_items: int) -> None:
    if study.shots[-1] > MOST_SHOTS:
        raise ShotstatsError(f"design.shots: the limit is {MOST_SHOTS:,}. Use fewer shots.")
    phrases = sum(len(wording.instruction) for wording in study.variants.values())
    prefixes = sum(_n_sets(study) * _n_orders(study, n) if n else 1 for n in study.shots)
    prompts = phrases * prefixes * max(len(study.models), 1)
    for count, limit, what in [
        (prompts, MOST_PROMPTS, "prompts"),
        (prompts * n_items, MOST_PREDICTIONS, "predictions"),
    ]:
        if count > limit:
            size = f"{count:,}" if count < 10**15 else "over a million billion"
            raise ShotstatsError(
                f"This design has {size} {what}, and the limit is {limit:,}. Use fewer sets, "
                'orders or items; in place of orders = "all", draw a few, such as orders = 24.'
            )


def _design_notes(study: Study) -> list[Note]:
    orders = study.design.orders
    notes = [
        Note(
            "fewer_orders",
            "At shots = {shots} a set has {n} of the {asked} orders asked for.",
            shots=shots,
            n=_n_orders(study, shots),
            asked=orders,
        )
        for shots in study.shots
        if shots and orders != "all" and _n_orders(study, shots) < orders
    ]
    if isinstance(study.design.sets, dict):
        notes.append(
            Note(
                "chosen_sets",
                "The example sets were chosen, not drawn at random, so results speak only of "
                "sets chosen in the same way.",
            )
        )
    return notes


def _deck(study: Study, dataset: Dataset) -> list[int]:
    """The items in the order in which they are drawn."""
    deck = draws.ranked(list(dataset.items), study.seed, "items")
    for key, size in ("items", study.design.items), ("items_per_set", study.design.items_per_set):
        if size and size > len(deck):
            raise ShotstatsError(
                f"design.{key} is {size:,}, but there are only {len(deck):,} items to draw from. "
                "Lower it, or leave it out to use them all."
            )
        deck = deck[: study.design.items]
    return deck


def _shares(study: Study, deck: list[int]) -> list[list[int]]:
    """All the items in use, then each set's own if it has its own."""
    if not study.design.items_per_set or not _n_sets(study):
        return [sorted(deck)]
    hands = draws.deal(deck, _n_sets(study), study.design.items_per_set)
    return [sorted({item for hand in hands for item in hand}), *map(sorted, hands)]


def _sets(study: Study, dataset: Dataset, shots: int) -> dict[int | str, list[int]]:
    sets = study.design.sets
    if isinstance(sets, dict):
        if unknown := sorted({row for rows in sets.values() for row in rows} - dataset.pool.keys()):
            raise ShotstatsError(
                f"design.sets: the examples file has no rows {listing(unknown)}. "
                "Rows count from 0, under the header."
            )
        return dict(sets.items())
    pool = rows_by_class(study, dataset.pool)
    possible = draws.count_sets([len(rows) for rows in pool.values()], shots)
    if possible < sets:
        sizes = ", ".join(f"{len(rows):,} of class {name!r}" for name, rows in pool.items())
        raise ShotstatsError(
            f"The pool of examples ({sizes if study.classes else len(dataset.pool)}) gives "
            f"{possible:,} different balanced sets of {shots}, and the design needs {sets:,}. "
            f"Add examples, or use fewer shots or sets. {' '.join(map(str, dataset.notes))}".strip()
        )
    return dict(zip(range(sets), draws.example_sets(pool, shots, study.seed), strict=False))


def _prompts(study: Study, dataset: Dataset, *, own_items: bool) -> Iterator[Prompt]:
    phrases = [
        (name, phrase)
        for name, wording in study.variants.items()
        for phrase in range(len(wording.instruction))
    ]
    if 0 in study.shots:
        yield from (Prompt(wording=name, phrase=phrase) for name, phrase in phrases)
    named = isinstance(study.design.sets, dict)
    by_shots = [_sets(study, dataset, shots).items() for shots in study.shots if shots]
    for index, same_set in enumerate(zip(*by_shots, strict=True)):
        for set_name, rows in same_set:
            orders = draws.orders(rows, study.seed, set_name, keep_first=named)
            for order, examples in enumerate(itertools.islice(orders, _n_orders(study, len(rows)))):
                for name, phrase in phrases:
                    yield Prompt(
                        wording=name,
                        phrase=phrase,
                        set=set_name,
                        order=order,
                        examples=examples,
                        shown=_shown(study, name, set_name, {n: dataset.pool[n] for n in examples}),
                        share=index + 1 if own_items else 0,
                    )


def _shown(
    study: Study, wording: str, set_name: int | str, examples: dict[int, Row]
) -> tuple[str, ...]:
    """The class that each example is shown with; the same in every order of its set."""
    classes, rule = study.classes, study.variants[wording].example_labels
    if not classes:
        return ()
    if rule == "random":
        hashes = (draws.digest(study.seed, "labels", set_name, number) for number in examples)
        return tuple(classes[int(each, 16) % len(classes)] for each in hashes)
    true = (classes.index(row[study.target]) for row in examples.values())
    return tuple(classes[(index + (rule == "flipped")) % len(classes)] for index in true)


def _groupings(study: Study, dataset: Dataset) -> list[str]:
    """Columns of a few short values that recur. Free text and ids stay out of the table."""
    shown = {column for name in study.wordings for column in study.template(name).columns}
    groupings = []
    for column in next(iter(dataset.items.values())):
        counts = Counter(row[column] for row in dataset.items.values())
        few = len(counts) <= min(_MOST_GROUPS, len(dataset.items) - 1)
        if few and 0 < max(map(len, counts)) <= _LONGEST_GROUP_NAME:
            groupings.append(column)
    return [column for column in groupings if column not in shown | {study.target}]


def _without_twins(schedule: Schedule) -> Schedule:
    """Keep one of the wordings that give the same prompts at a shot count."""
    study, texts = schedule.study, schedule.texts()
    prefixes: dict[tuple[int, str], list[str]] = {
        (shots, name): [] for shots in study.shots for name in (study.baseline, *study.wordings)
    }
    for prompt in schedule.prompts:
        prefixes[prompt.shots, prompt.wording].append(draws.digest(vars(texts.prefix(prompt))))
    first: dict[object, str] = {}
    twins = {}
    for (shots, name), hashes in prefixes.items():
        asks = study.template(name).before, texts.kind(name).labels, texts.kind(name).decoding
        if (kept := first.setdefault((shots, tuple(hashes), asks), name)) != name:
            twins[shots, name] = Note(
                "same_prompts",
                "At shots = {shots}, wording {name!r} gives the same prompts as {kept!r}, "
                "which is reported for both.",
                shots=shots,
                name=name,
                kept=kept,
            )
    prompts = [prompt for prompt in schedule.prompts if (prompt.shots, prompt.wording) not in twins]
    return replace(schedule, prompts=prompts, notes=schedule.notes + list(twins.values()))
