"""One task's draws: which items are scored, and with which examples in which orders."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from shotstats.errors import ShotstatsError
from shotstats.study import draws
from shotstats.study.data import Row, rows_by_class
from shotstats.study.prompts import Prompt, shuffles, with_options
from shotstats.study.schema import Study
from shotstats.tasks.options import LISTED

#: A set's number or name; ``None`` where prompts have no sets.
SetName = int | str | None


def n_sets(study: Study, shots: int) -> int:
    """Count the sets at a shot count. With no examples, a set is an order of the options."""
    sets = study.design.sets
    return (len(sets) if isinstance(sets, dict) else sets) if shots or shuffles(study) else 0


def n_orders(study: Study, shots: int) -> int:
    """Count the orders of each set."""
    orders = study.design.orders
    return math.factorial(shots) if orders == "all" else min(orders, math.factorial(shots))


@dataclass(frozen=True, kw_only=True)
class TaskData:
    """One task's rows, by their number in its files, and the sets that the study names.

    ``part`` and ``first_row`` are as in `Task`.
    """

    study: Study
    name: str
    part: str
    first_row: int
    items: dict[int, Row]
    pool: dict[int, Row]
    named: dict[str, list[int]]

    @property
    def seed(self) -> object:
        """Tasks are drawn apart, since the analysis takes their sets to be independent."""
        return (self.study.seed, self.name) if self.name else self.study.seed

    def shares(self) -> list[list[int]]:
        """Return all the items in use, then each set's own if it has its own."""
        design, count = self.study.design, n_sets(self.study, self.study.shots[-1])
        deck = draws.ranked(list(self.items), self.seed, "items")[: design.items]
        if not design.items_per_set or not count:
            return [sorted(deck)]
        hands = draws.deal(deck, count, min(design.items_per_set, len(deck)))
        return [sorted({item for hand in hands for item in hand}), *map(sorted, hands)]

    def prompts(self, *, first_share: int) -> Iterator[tuple[int, Prompt]]:
        """Yield each prompt, numbered as in the schedule, with its set's place from 1."""
        study = self.study
        asked = [
            (name, phrase, repeat)
            for repeat in range(study.design.repeats if study.data.answer or study.samples else 1)
            for name, wording in study.variants.items()
            for phrase in range(len(wording.instruction))
        ]
        for place, set_name, order, examples in self._prefixes():
            share = first_share + (place if study.design.items_per_set else 0)
            for each in asked:
                yield place, self.prompt(*each, set_name, order, examples, share)

    def prompt(
        self,
        wording: str,
        phrase: int,
        repeat: int,
        set_name: SetName,
        order: int | None,
        examples: tuple[int, ...],
        share: int = 0,
    ) -> Prompt:
        """Return the prompt with these ``examples``, which are rows of this task's file."""
        return Prompt(
            wording=wording,
            phrase=phrase,
            set=set_name,
            order=order if examples else None,
            examples=tuple(self.first_row + number for number in examples),
            shown=self._shown(wording, set_name, examples),
            share=share,
            task=self.name,
            repeat=repeat,
        )

    def examples_of(self, prompt: Prompt) -> dict[int, Row]:
        """Return the rows that a prompt shows, by their number in the schedule."""
        return {n: self.pool[n - self.first_row] for n in prompt.examples}

    def count_sets(self, shots: int) -> float:
        """Count the different sets that there could be; 0 if prompts have none."""
        if not n_sets(self.study, shots) or self.named:
            return n_sets(self.study, shots)
        pool = rows_by_class(self.study, self.pool).values()
        possible = draws.count_sets([len(rows) for rows in pool], shots) if shots else 1
        # Where options are shuffled, sets of the same examples still differ.
        return math.inf if possible and (shuffles(self.study) or possible > 1e15) else possible

    def example_sets(self, shots: int, needed: int = 1) -> Iterator[tuple[SetName, list[int]]]:
        """Yield each set's name and rows, and then the same again, without end."""
        study, possible = self.study, self.count_sets(shots)
        if not n_sets(study, shots):
            return itertools.repeat((None, []))
        if self.named:
            return itertools.cycle((name, rows[:shots]) for name, rows in self.named.items())
        pool = rows_by_class(study, self.pool)
        if possible < needed:
            sizes = ", ".join(f"{len(rows):,} of class {name!r}" for name, rows in pool.items())
            raise ShotstatsError(
                f"The pool of examples{f' for {self.name!r}' if self.name else ''} "
                f"({sizes if study.classes else len(self.pool)}) gives {possible:,} different "
                f"{'balanced ' * bool(study.classes)}sets of {shots}, and the design needs "
                f"{needed:,}. Add examples, or use fewer shots or sets."
            )
        drawn = draws.example_sets(pool, shots, self.seed) if shots else iter([[]])
        if shuffles(study):
            return enumerate(itertools.cycle(drawn))
        return itertools.cycle(enumerate(drawn))

    def orders(self, name: SetName, rows: list[int]) -> Iterator[tuple[int, ...]]:
        """Yield every order of a set."""
        return draws.orders(rows, self.seed, name, keep_first=bool(self.named))

    def _prefixes(self) -> Iterator[tuple[int, SetName, int, tuple[int, ...]]]:
        study = self.study
        if 0 in study.shots and not n_sets(study, 0):
            yield 0, None, 0, ()
        counts = {shots: count for shots in study.shots if (count := n_sets(study, shots))}
        by_shots = [itertools.islice(self.example_sets(n, k), k) for n, k in counts.items()]
        for place, same_set in enumerate(zip(*by_shots, strict=True), 1):
            for name, rows in same_set:
                orders = itertools.islice(self.orders(name, rows), n_orders(study, len(rows)))
                yield from ((place, name, *each) for each in enumerate(orders))

    def _shown(self, wording: str, set_name: SetName, examples: tuple[int, ...]) -> tuple[str, ...]:
        """The class or letter that each example is shown with; the same in every order."""
        study = self.study
        classes, rule = study.classes, study.variants[wording].example_labels
        if not classes:
            lettered = LISTED in study.template(wording).item_columns
            draw = self.name, set_name, "examples"
            rows = (with_options(study, self.pool[n], *draw, n) for n in examples if lettered)
            return tuple(row[study.data.target] for row in rows)
        if rule == "random":
            hashes = (draws.digest(self.seed, "labels", set_name, number) for number in examples)
            return tuple(classes[int(each, 16) % len(classes)] for each in hashes)
        true = (classes.index(self.pool[number][study.data.target]) for number in examples)
        return tuple(classes[(index + (rule == "flipped")) % len(classes)] for index in true)
