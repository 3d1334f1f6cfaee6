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
    """One task's rows, by their number in its files, and the sets that the study names."""

    study: Study
    name: str
    items: dict[int, Row]
    pool: dict[int, Row]
    named: dict[str, list[int]]

    @property
    def _seed(self) -> object:
        """Tasks are drawn apart, since the analysis takes their sets to be independent."""
        return (self.study.seed, self.name) if self.name else self.study.seed

    def shares(self) -> list[list[int]]:
        """Return all the items in use, then each set's own if it has its own."""
        design, count = self.study.design, n_sets(self.study, self.study.shots[-1])
        deck = draws.ranked(list(self.items), self._seed, "items")[: design.items]
        if not design.items_per_set or not count:
            return [sorted(deck)]
        hands = draws.deal(deck, count, min(design.items_per_set, len(deck)))
        return [sorted({item for hand in hands for item in hand}), *map(sorted, hands)]

    def prompts(self, *, first_row: int, first_share: int) -> Iterator[tuple[int, Prompt]]:
        """Yield each prompt, numbered as in the schedule, with its set's place from 1."""
        study = self.study
        asked = [
            (name, phrase, repeat)
            for repeat in range(study.design.repeats if study.data.answer or study.samples else 1)
            for name, wording in study.variants.items()
            for phrase in range(len(wording.instruction))
        ]
        for place, set_name, order, examples in self._prefixes():
            for name, phrase, repeat in asked:
                prompt = Prompt(
                    wording=name,
                    phrase=phrase,
                    set=set_name,
                    order=order if examples else None,
                    examples=tuple(first_row + number for number in examples),
                    shown=self._shown(name, set_name, examples),
                    share=first_share + (place if study.design.items_per_set else 0),
                    task=self.name,
                    repeat=repeat,
                )
                yield place, prompt

    def _prefixes(self) -> Iterator[tuple[int, int | str | None, int, tuple[int, ...]]]:
        study = self.study
        if 0 in study.shots and not n_sets(study, 0):
            yield 0, None, 0, ()
        by_shots = [self._sets(shots).items() for shots in study.shots if n_sets(study, shots)]
        for place, same_set in enumerate(zip(*by_shots, strict=True), 1):
            for name, rows in same_set:
                orders = draws.orders(rows, self._seed, name, keep_first=bool(self.named))
                for order, examples in zip(range(n_orders(study, len(rows))), orders, strict=False):
                    yield place, name, order, examples

    def _sets(self, shots: int) -> dict[int | str, list[int]]:
        study, count = self.study, n_sets(self.study, shots)
        if self.named:
            return {name: rows[:shots] for name, rows in self.named.items()}
        if not shots:
            return {number: [] for number in range(count)}
        pool = rows_by_class(study, self.pool)
        possible = draws.count_sets([len(rows) for rows in pool.values()], shots)
        # Where options are shuffled, sets of the same examples still differ.
        if possible < (1 if shuffles(study) else count):
            sizes = ", ".join(f"{len(rows):,} of class {name!r}" for name, rows in pool.items())
            raise ShotstatsError(
                f"The pool of examples{f' for {self.name!r}' if self.name else ''} "
                f"({sizes if study.classes else len(self.pool)}) gives {possible:,} different "
                f"{'balanced ' * bool(study.classes)}sets of {shots}, and the design needs "
                f"{count:,}. Add examples, or use fewer shots or sets."
            )
        drawn = itertools.cycle(draws.example_sets(pool, shots, self._seed))
        return dict(zip(range(count), drawn, strict=False))

    def _shown(
        self, wording: str, set_name: int | str | None, examples: tuple[int, ...]
    ) -> tuple[str, ...]:
        """The class or letter that each example is shown with; the same in every order."""
        study = self.study
        classes, rule = study.classes, study.variants[wording].example_labels
        if not classes:
            lettered = LISTED in study.template(wording).item_columns
            draw = self.name, set_name, "examples"
            rows = (with_options(study, self.pool[n], *draw, n) for n in examples if lettered)
            return tuple(row[study.data.target] for row in rows)
        if rule == "random":
            hashes = (draws.digest(self._seed, "labels", set_name, number) for number in examples)
            return tuple(classes[int(each, 16) % len(classes)] for each in hashes)
        true = (classes.index(self.pool[number][study.data.target]) for number in examples)
        return tuple(classes[(index + (rule == "flipped")) % len(classes)] for index in true)
