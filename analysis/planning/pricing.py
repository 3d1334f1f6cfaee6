"""What a study of any size would cost, from the tokens, timings and dollars of the pilot."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace

import numpy as np
import pandas as pd

from shotstats.analysis.levels import rows_of
from shotstats.analysis.planning.options import Counts
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.results import Priced, Spending
from shotstats.analysis.planning.size import Amounts, Size
from shotstats.analysis.question import Question
from shotstats.design.columns import COUNT
from shotstats.design.factors import ITEM, ORDER, PHRASE, SET, TASK
from shotstats.errors import ShotstatsError
from shotstats.runs.folder import RunFolder
from shotstats.runs.manifest import Manifest
from shotstats.table import Table

_DOLLARS = ("cost",)
_TOKENS = ("input_tokens", "output_tokens")


@dataclass(frozen=True)
class Price:
    """What a study pays, over all its models and wordings, in tokens, seconds or dollars.

    Attributes
    ----------
    prompt, prediction
        For one order of one set, and for one item under it.
    zero_shot, zero_shot_item
        For the prompts with no examples, and for one item under them.

    Examples
    --------
    >>> Price(prompt=100, prediction=20).of(Size({"set": 10, "order": 2, "item": 50}))
    22000.0
    """

    prompt: float = 0.0
    prediction: float = 0.0
    zero_shot: float = 0.0
    zero_shot_item: float = 0.0

    def of(self, size: Size) -> Amounts:
        """The cost of a study, or of each in a grid."""
        few_shot = size.sets * size.orders * (self.prompt + self.prediction * size.items)
        return few_shot + (self.zero_shot + self.zero_shot_item * size.distinct_items)


@dataclass(frozen=True, kw_only=True)
class Pricing:
    """A study's prices, how many items it may draw from, and the counts that it must keep."""

    tokens: Price
    seconds: Price | None
    n_items: int
    dollars: Price | None = None
    counts: Counts = field(default_factory=Counts)

    @property
    def cost(self) -> Price:
        """What the cheapest study has the least of."""
        return self.dollars or self.tokens

    def price_in(self, budget: Spending) -> Price:
        """The price that counts against ``budget``."""
        if price := self.dollars if budget.unit == "dollars" else self.seconds:
            return price
        raise ShotstatsError(
            f"This run has not recorded its {budget.unit}, so they cannot be a --budget. Leave it "
            "out, or give a time for a local model and dollars for a hosted one with [prices]."
        )

    def priced(self, size: Size) -> Priced:
        """Put the costs on ``size``."""
        seconds, dollars = (
            each.of(size) if each else None for each in (self.seconds, self.dollars)
        )
        tokens, phrases = self.tokens.of(size), self.counts.phrases
        return Priced(size=size, phrases=phrases, tokens=tokens, seconds=seconds, dollars=dollars)

    def for_contrast(self, study: Size, pilot: Pilot) -> Size:
        """The size that one of a ``study``'s contrasts gets. Other factors stay as piloted."""
        size = self.counts.paraphrased(pilot.size)
        if not size.sets:
            return size.resized(ITEM, study.distinct_items)
        orders = np.minimum(study.orders, pilot.population.most_orders)
        size = size.resized(SET, study.sets).resized(ORDER, orders).resized(ITEM, study.items)
        return replace(size, item_pool=study.item_pool)


@dataclass(frozen=True)
class PilotRun:
    """The pilot's run, how many items its data file offers, and its rows.

    A run ``in_rounds`` has no one size, so no price of a size is what it cost.
    """

    manifest: Manifest
    n_items: int
    frame: pd.DataFrame
    in_rounds: bool

    @property
    def n_phrases(self) -> int:
        """The fewest paraphrases of a wording that has several; 1 if none has."""
        counts = (len(each.instruction) for each in self.manifest.study.variants.values())
        return min((n for n in counts if n > 1), default=1)

    def pricing(self, counts: Counts) -> Pricing:
        """Add up the run's tokens and dollars, and its timings if every model has them."""
        models, phrases = self.manifest.models, counts.phrases
        paces = {name: self.manifest.seconds_per_token(name) or 0.0 for name in models}
        each = dict.fromkeys(models, 1.0)
        dollars = self._price(each, phrases, _DOLLARS)
        return Pricing(
            tokens=self._price(each, phrases, _TOKENS),
            seconds=self._price(paces, phrases, _TOKENS) if all(paces.values()) else None,
            dollars=dollars
            if all(map(math.isfinite, astuple(dollars))) and any(astuple(dollars))
            else None,
            n_items=min((counts.items_per_set and counts.items) or self.n_items, self.n_items),
            counts=counts,
        )

    def _price(
        self, weights: Mapping[str, float], phrases: int | None, columns: Sequence[str]
    ) -> Price:
        """Local models' tokens are in the manifest, and hosted ones' ``columns`` in their rows."""
        totals = {True: np.zeros(2), False: np.zeros(2)}
        for name, model in self.manifest.models.items():
            for cost in model.costs if columns == _TOKENS else ():
                written = len(self.manifest.study.variants[cost.wording].instruction)
                weight = weights[name] * (phrases if phrases and written > 1 else written)
                weight *= self.manifest.study.design.repeats
                totals[cost.shots > 0] += weight * np.array([cost.prefix_tokens, cost.item_tokens])
            if not model.costs:
                own = rows_of(self.frame, {"model": name})
                for _, rows in own.groupby(["shots", "wording"], observed=True):
                    cell = _of_cell(rows, columns, (SET.name, ORDER.name, ITEM.name), phrases)
                    totals[bool(rows["shots"].iloc[0])][1] += weights[name] * cell
        return Price(*totals[True].tolist(), *totals[False].tolist())


def run_of(table: Table, question: Question) -> PilotRun | None:
    """The table's one run of one task, if its tokens were counted and its items are sampled."""
    source, *others = table.sources
    if others or source.kind != "run" or source.path is None or question.by:
        return None
    if not question.design[ITEM.name].sampled_from or _n_values(table.frame, TASK.name) > 1:
        return None
    folder = RunFolder(source.path)
    schedule = folder.schedule
    run = PilotRun(folder.manifest(), schedule.n_available, table.frame, bool(schedule.rounds))
    if run.manifest.study.tasks:
        return None
    return run if run.pricing(Counts()).tokens.of(Size({SET.name: 1, ITEM.name: 1})) > 0 else None


def dollars_of(frame: pd.DataFrame, question: Question, pilot: Pilot, size: Size) -> float | None:
    """What both levels of a contrast would cost at ``size``, if each has rows with a ``cost``."""
    in_other_unit = question.outcome in _DOLLARS and question.unit not in (None, "$")
    if set(_DOLLARS) - set(frame) or in_other_unit or (COUNT in frame and ITEM.name not in frame):
        return None
    frame, total = rows_of(frame, pilot.group), 0.0
    names = [name for name in (TASK.name, *size.crossed) if name in size.counts]
    for name in (pilot.level, pilot.baseline):
        rows = frame[frame[question.factor].astype(str) == name]
        if rows.empty:  # a win rate is compared with a number
            continue
        has_sets = bool(size.sets) and _n_values(rows, SET.name) > 1
        absent = () if has_sets else (SET.name, ORDER.name)
        cells = math.prod(size.counts[each] for each in {*names} - {*absent})
        cells *= size.distinct_items / size.items if size.item_pool and not has_sets else 1
        gets_phrases = name == pilot.single and not size.lent
        total += cells * _of_cell(rows, _DOLLARS, names, size.phrases, always=gets_phrases)
    return total if total > 0 else None


def _of_cell(
    rows: pd.DataFrame,
    columns: Sequence[str],
    factors: Sequence[str],
    phrases: int | None,
    *,
    always: bool = False,
) -> float:
    """The sum of ``columns`` over the rows of one combination of ``factors``; NaN if unknown.

    A blank, as for a failed call, counts as the mean. Each combination gets every paraphrase,
    even if these took turns. Rows with several, or any rows if ``always``, get ``phrases``.
    """
    total = len(rows) * sum(_mean(rows[name]) if name in rows else math.nan for name in columns)
    keys = [name for name in dict.fromkeys([*factors, PHRASE.name]) if name in rows]
    written = max(_n_values(rows, PHRASE.name), 1)
    scale = phrases if phrases and (always or written > 1) else written
    return scale * total / (len(rows.drop_duplicates(keys)) if keys else len(rows))


def _mean(column: pd.Series) -> float:
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(str).str.strip("$ "), errors="coerce")
    return float(column.astype(float).mean())


def _n_values(rows: pd.DataFrame, name: str) -> int:
    return rows[name].nunique() if name in rows else 0
