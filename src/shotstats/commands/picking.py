"""A run that picks the best prompt by halving, and then measures it on fresh data."""

import itertools
import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shotstats.analysis.sequential import halving
from shotstats.analysis.sequential.halving import Standing
from shotstats.analysis.stats.arrays import Floats
from shotstats.commands.rounds import Turn, UntilDecided
from shotstats.design.factors import ITEM, ORDER, SET, TASK
from shotstats.errors import ShotstatsError
from shotstats.reports.topics.rounds import cut_line
from shotstats.study.rounds import Dealer, Entry, Examples, split_items
from shotstats.study.sampling import TaskData, n_orders, n_sets
from shotstats.study.schedule import Material
from shotstats.study.schema import Study

_log = logging.getLogger(__name__)

MOST_CANDIDATES = 2_000


class PickBest(UntilDecided):
    """Picks among a study's wordings or, if it has one, among its example sets and orders.

    Attributes
    ----------
    standings
        The candidates, best first, as they did while the choice was made.
    """

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        study, self.standings = self.study, list[Standing]()
        self._of_examples = picked_name(study) in study.wordings
        if self._of_examples:
            self.levels |= {(study.shots[0], picked_name(study))}
            self.notes = [note for note in self.notes if note.code != "same_prompts"]
            self.first = replace(self.first, notes=self.notes)
            self._candidates = _example_candidates(self.material.tasks[0])
        else:
            names = [n for n in study.wordings if any(n == each for _, each in self.levels)]
            self._candidates = [Entry(name) for name in names if name != study.baseline]
        if len(self._candidates) < 2:
            raise ShotstatsError(
                "To pick the best there must be two candidates, besides the baseline. Add "
                "wordings, or use --until-decided, which compares each with the baseline."
            )

    def play(self, turn: Turn) -> None:
        """Choose on a third of the items, and measure on the rest, under other example sets."""
        halves = [(task, task.study.shots[0], *split_items(task)) for task in self.material.tasks]
        choosing = [Dealer(task, shots, items) for task, shots, items, _ in halves]
        if not (winner := self._choose(turn, choosing)):
            return
        used = choosing[0].n_hands
        if examples := winner.examples:  # it has no set, and so is paired with each of the baseline
            used = n_sets(self.study, len(examples.rows))
            winner = Entry(
                picked_name(self.study), Examples(None, None, examples.rows), winner.phrase
            )
        dealers = [Dealer(task, shots, items, first_set=used) for task, shots, _, items in halves]
        entries = [Entry(self.study.baseline), winner]
        self.rounds = replace(self.rounds, horizons=list(self.horizons(dealers, entries)))
        turn.decide(dealers, entries)

    def _choose(self, turn: Turn, dealers: Sequence[Dealer]) -> Entry | None:
        """Return the last candidate left, unless the budget runs out first."""
        candidates, size, first = self._candidates, turn.hand_size(dealers[0]), dealers[0]

        def scores_at(left: list[int], n_hands: int) -> Floats | None:
            entries, more = [candidates[at] for at in left], n_hands - first.n_hands
            turn.score(
                [each for d in dealers for each in d.deal(entries, more, size)], choosing=True
            )
            return None if turn.runner.budget.reached else self._scores(turn, entries)

        most = max(min(d.capacity(each) for each in candidates) for d in dealers) / size
        hands = math.ceil(halving.FIRST_HANDS / len(dealers))
        for cut in halving.halve(
            len(candidates), scores_at, margin=self.margin, first=hands, most=most
        ):
            rows, names = (
                cut.n_hands * size * len(dealers),
                (_name(candidates[n]) for n in cut.ranked),
            )
            ranked = [Standing(*each, rows) for each in zip(names, cut.means, strict=True)]
            self.standings = ranked + self.standings[len(ranked) :]
            _log.info("%s", cut_line(ranked, len(cut.kept)))
            if len(cut.kept) == 1:
                return candidates[cut.kept[0]]
        return None

    def _scores(self, turn: Turn, left: Sequence[Entry]) -> Floats:
        """Each candidate's mean on each unit. A failed call counts as a wrong answer."""
        frame = (table := turn.table()).frame
        by_set = not self._of_examples and frame[SET.name].nunique() >= halving.FIRST_HANDS
        units = [*[TASK.name] * (TASK.name in frame), SET.name if by_set else ITEM.name]
        keys = [SET.name, ORDER.name] if self._of_examples else ["wording"]
        outcome = frame[table.outcome or "correct"].astype(float).fillna(0)
        means = outcome.groupby([frame[name] for name in (*keys, *units)], observed=True).mean()
        places = [(e.examples.set, e.examples.order) if e.examples else e.wording for e in left]
        return np.asarray(means.unstack(units).reindex(places).dropna(axis=1), float)


def picked_name(study: Study) -> str:
    """What the wording with the best examples is called."""
    return f"{study.baseline} (picked)"


def _example_candidates(task: TaskData) -> list[Entry]:
    study, [shots] = task.study, task.study.shots
    count, orders = n_sets(study, shots), n_orders(study, shots)
    if count * orders > MOST_CANDIDATES:
        raise ShotstatsError(
            f"The limit is {MOST_CANDIDATES:,} candidates to pick from. Lower design.sets or "
            "design.orders."
        )
    found = [
        Examples(name, order, examples)
        for name, rows in itertools.islice(task.example_sets(shots, count), count)
        for order, examples in enumerate(itertools.islice(task.orders(name, rows), orders))
    ]
    n_phrases = len(study.variants[study.baseline].instruction)
    return [Entry(study.baseline, each, at % n_phrases) for at, each in enumerate(found)]


def _name(entry: Entry) -> str:
    own = entry.examples
    return f"set {own.set}, order {own.order}" if own else entry.wording
