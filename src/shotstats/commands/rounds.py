"""A run until decided: score a round, judge the table as `compare` will, and deal the next.

A round follows from the rounds before it alone. So a run that was killed goes through them again,
finding their scores saved, and ends as an unbroken one would.
"""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from shotstats.analysis.contrasts.alternatives import with_doubts
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.sequential import rounds
from shotstats.analysis.sequential.shortage import Shortage, Stock, shortage
from shotstats.commands.inputs import prepare
from shotstats.design.columns import PLANNED, UNTIL_DECIDED
from shotstats.design.factors import CLUSTER, ITEM, PHRASE, SET, TASK
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.reports.topics.rounds import groups_note, round_line, shortage_note
from shotstats.runs.keys import Keys
from shotstats.scoring.runner import Runner
from shotstats.study.rounds import Deal, Dealer, Entry, dealt_schedule, for_rounds, pilot_deals
from shotstats.study.schedule import (
    MOST_PROMPTS,
    Horizon,
    Material,
    Rounds,
    Schedule,
    without_twins,
)
from shotstats.study.schema import DesignSection
from shotstats.table import Table

_log = logging.getLogger(__name__)

#: Scores what some keys lack, as a part of a schedule.
Fill = Callable[[Keys, Schedule], None]

_TOO_LONG = Note(
    "too_many_prompts",
    f"The run stopped at the limit of {MOST_PROMPTS:,} prompts. A larger margin needs fewer.",
)


class UntilDecided:
    """Takes over a `Runner`, until every wording has a verdict against the baseline.

    Attributes
    ----------
    first
        A first round of every wording, by which the models are checked and described.
    result
        The verdicts at the last look.
    """

    def __init__(self, material: Material, pilot: DesignSection | None = None) -> None:
        self.material, self.study = for_rounds(material), material.blank.study
        self.margin = self.study.analysis.margin or 0.0
        self.result: Comparisons | None = None
        self.deals: list[Deal] = []
        dealers, entries = self.dealers(), [Entry(name) for name in self.study.wordings]
        sample = [each for d in dealers for each in d.deal(entries, rounds.FIRST_HANDS, 1)]
        first = without_twins(dealt_schedule(self.material, sample))
        self.notes, self.levels = first.notes, {(p.shots, p.wording) for p in first.prompts}
        horizons = list(self.horizons(dealers, entries))
        # Where all that there is may be scored, the pilot's predictions come up again anyway.
        pilot = None if any(each.rule == PLANNED for each in horizons) else pilot
        self.rounds = Rounds(horizons=horizons, pilot=pilot)
        self.first = replace(first, rounds=self.rounds)

    def __call__(self, runner: Runner) -> None:
        """Give the models their turns, each with its share of the budget."""
        for done, backend in enumerate(runner.backends):
            left = len(runner.backends) - done
            with runner.budget.shared_by(left), runner.holding(backend) as fill:
                self.play(Turn(self, runner, backend.name, fill, is_last=left == 1))
        self.rounds = replace(self.rounds, finished=not runner.budget.reached)
        runner.adopt(self.schedule())

    def play(self, turn: "Turn") -> None:
        """Score one model's rounds."""
        deals = pilot_deals(self.material, self.rounds.pilot) if self.rounds.pilot else []
        dealers = self.dealers(first_set=len({prompt.set for prompt, _ in deals} - {None}))
        for dealer in dealers:
            dealer.mark(deals)
        turn.score(deals)
        turn.decide(dealers, [Entry(name) for name in self.study.wordings])

    def dealers(self, first_set: int = 0) -> list[Dealer]:
        """Return a dealer for each task at each of its shot counts."""
        tasks = self.material.tasks
        return [
            Dealer(task, shots, task.shares()[0], first_set=first_set)
            for task in tasks
            for shots in task.study.shots
        ]

    def horizons(self, dealers: Sequence[Dealer], entries: Sequence[Entry]) -> Iterator[Horizon]:
        """Settle how each wording's scoring ends, from the counts alone."""
        for shots in sorted({dealer.shots for dealer in dealers}):
            most = [sum(d.capacity(each) for d in dealers if d.shots == shots) for each in entries]
            whole = rounds.has_an_end(max(most), self.margin)
            least = math.inf if whole else rounds.least_rows(self.margin)
            rule = PLANNED if whole else UNTIL_DECIDED
            for each, n in zip(entries, most, strict=True):
                yield Horizon(shots, each.wording, rule, int(min(n, least)))

    def schedule(self, deals: Sequence[Deal] | None = None) -> Schedule:
        """Return the schedule of ``deals``, or of all so far."""
        dealt = dealt_schedule(self.material, self.deals if deals is None else deals)
        return replace(dealt, notes=self.notes, rounds=self.rounds)


class Turn:
    """One model's rounds."""

    def __init__(
        self, run: UntilDecided, runner: Runner, model: str, fill: Fill, *, is_last: bool
    ) -> None:
        self.run, self.runner, self.model = run, runner, model
        self._fill, self._is_last, self._baseline = fill, is_last, run.study.baseline
        self._rows: Counter[tuple[int, str]] = Counter()
        self._warned: set[tuple[int, str]] = set()

    def score(self, deals: Iterable[Deal], *, choosing: bool = False) -> bool:
        """Add ``deals`` to the schedule and score them. Say whether there were any."""
        run = self.run
        own = [(replace(p, model=self.model, choosing=choosing), items) for p, items in deals]
        own = [(p, items) for p, items in own if (p.shots, p.wording) in run.levels]
        for prompt, items in () if choosing else own:
            self._rows[prompt.shots, prompt.wording] += len(items)
        run.deals += own
        if own:
            self._fill(Keys(run.schedule(own)), run.schedule())
        return bool(own)

    def hand_size(self, dealer: Dealer, contrasts: Sequence[Comparison] = ()) -> int:
        """Choose the items a set from the model's costs, and the variances seen so far."""
        costs = [c for c in self.runner.costs(self.model) if c.shots == dealer.shots]
        prefix, item = (sum(getattr(c, n) for c in costs) for n in ("prefix_tokens", "item_tokens"))
        # A hosted model is sent the prefix again with every item.
        cost_ratio = prefix / item if item and dealer.n_sets else 0
        own = [each for each in contrasts if each.group.get("shots") == dealer.shots]
        return rounds.hand_size(cost_ratio, rounds.variance_ratio(own))

    def decide(self, dealers: Sequence[Dealer], entries: Sequence[Entry]) -> None:
        """Deal rounds to the entries that have no verdict, until none is left."""
        by_name, run = {each.wording: each for each in entries}, self.run
        in_play = {(n, w) for n, w in run.levels if w in by_name and w != self._baseline}
        caveats, contrasts = list[Note](), list[Comparison]()
        changed = bool(self._rows)
        while True:
            if changed and (looked := self._look()):
                run.result, frame = looked
                _log.info("%s", round_line(run.result, self.model))
                contrasts = [c for c in run.result.comparisons if c.group["model"] == self.model]
                in_play, caveats = self._open(run.result, frame, dealers, by_name)
            in_play = {each for each in in_play if self._has_more(each, dealers, by_name)}
            if not in_play or self.runner.budget.reached or len(run.deals) > MOST_PROMPTS:
                break
            changed = self.score(self._round(dealers, by_name, in_play, contrasts))
        caveats += [_TOO_LONG] * (len(run.deals) > MOST_PROMPTS)
        run.rounds = replace(run.rounds, caveats=[*run.rounds.caveats, *caveats])

    def _round(
        self,
        dealers: Sequence[Dealer],
        entries: Mapping[str, Entry],
        in_play: set[tuple[int, str]],
        contrasts: Sequence[Comparison],
    ) -> Iterator[Deal]:
        n_tasks = Counter(dealer.shots for dealer in dealers)
        for dealer in dealers:
            if names := [name for name in entries if (dealer.shots, name) in in_play]:
                size = self.hand_size(dealer, [c for c in contrasts if c.level in names])
                n_rows = max(self._rows[dealer.shots, name] for name in (self._baseline, *names))
                # Once most cells are dealt, it takes many draws to find the few that are left.
                n_rows = max(n_rows, dealer.n_drawn * n_tasks[dealer.shots])
                hands = rounds.next_hands(n_rows, size, n_tasks[dealer.shots])
                yield from dealer.deal([entries[n] for n in (self._baseline, *names)], hands, size)

    def table(self) -> Table:
        """Return all that the run has scored so far."""
        if table := self.runner.table(self.run.schedule()):
            return table
        raise ShotstatsError(f"{self.model} gave no result. Run the same command to try again.")

    def _look(self) -> tuple[Comparisons, pd.DataFrame] | None:
        """Judge the table so far, unless the budget has left it with nothing to compare."""
        try:
            inputs = prepare([self.table()])
            result = compare(frame := inputs.table.frame, inputs.question)
        except ShotstatsError:
            if self.runner.budget.reached:
                return None
            raise
        return with_doubts(result, frame, compare, inputs.unused), frame

    def _open(
        self,
        result: Comparisons,
        frame: pd.DataFrame,
        dealers: Sequence[Dealer],
        entries: Mapping[str, Entry],
    ) -> tuple[set[tuple[int, str]], list[Note]]:
        """The levels that more scoring may yet decide, and what the undecided are short of."""
        in_play, notes = set(), []
        for whole in result.deciding:
            if whole.group.get("model") != self.model or self._is_settled(whole, result):
                continue
            if doubt := next(
                (a for a in whole.alternatives if a.is_doubt and a.kind == "fixed"), None
            ):
                notes.append(groups_note(whole, doubt.name, result))  # no round adds any groups
                continue
            parts = [(c, _dealer_of(c, dealers)) for c in result.tasks_of(whole) or [whole]]
            levels = {(dealer.shots, whole.level) for _, dealer in parts}
            spent = not any(self._has_more(each, dealers, entries) for each in levels)
            sides = entries[whole.level], entries[self._baseline]
            stocks = [(each, _stock(dealer, sides)) for each, dealer in parts]
            short = shortage(whole, stocks, frame, result.question, spent=spent)
            given_up = spent or bool(short and _gives_up(short, whole))
            in_play |= set() if given_up else levels
            notes += [shortage_note(whole, short, result, given_up=given_up)] if short else []
            if short and not given_up and not levels <= self._warned:
                self._warned |= levels
                _log.warning("%s", notes[-1])
        return in_play, notes

    def _is_settled(self, each: Comparison, result: Comparisons) -> bool:
        """A difference must also hold once the later models' contrasts join the adjustment."""
        if each.verdict in ("inconclusive", "equivalent") or self._is_last:
            return each.verdict != "inconclusive"
        family = len(self.runner.backends) * len(self.run.levels)
        return each.pvalue * family < result.question.alpha

    def _has_more(
        self, level: tuple[int, str], dealers: Sequence[Dealer], entries: Mapping[str, Entry]
    ) -> bool:
        sides = entries[level[1]], entries[self._baseline]
        return any(d.has_more(side) for d in dealers if d.shots == level[0] for side in sides)


def _gives_up(short: Shortage, whole: Comparison) -> bool:
    """A study with a planned end is taken to it, since its last test is its most powerful."""
    return whole.too_few or (short.hopeless and bool(whole.look and whole.look.until_decided))


def _dealer_of(each: Comparison, dealers: Sequence[Dealer]) -> Dealer:
    place = each.group.get(TASK.name, ""), each.group["shots"]
    return next(dealer for dealer in dealers if (dealer.task.name, dealer.shots) == place)


def _stock(dealer: Dealer, sides: Sequence[Entry]) -> Stock:
    phrases = {side.wording: dealer.n_phrases(side) for side in sides}
    counts = {ITEM.name: dealer.n_items, CLUSTER.name: dealer.n_clusters, SET.name: dealer.n_sets}
    single = min(phrases, key=phrases.__getitem__)
    several = [n for n in phrases.values() if n > 1]
    counts[PHRASE.name] = min(several, default=0)
    return Stock(
        counts={name: int(n) for name, n in counts.items() if 0 < n < math.inf},
        single=single if len(several) == 1 else None,
        once=all(dealer.capacity(side) == dealer.n_items for side in sides),
    )
