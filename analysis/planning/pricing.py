"""What a study of any size would cost, from the tokens and the timings of the pilot's run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from shotstats.analysis.planning.options import Counts
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.results import Priced
from shotstats.analysis.planning.size import Amounts, Size
from shotstats.analysis.question import Question
from shotstats.design.factors import ITEM, ORDER, PHRASE, SET
from shotstats.runs.folder import RunFolder
from shotstats.runs.manifest import Manifest
from shotstats.table import Table


@dataclass(frozen=True)
class Price:
    """What a study pays, over all its models and wordings, in tokens or in seconds.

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
    counts: Counts = field(default_factory=Counts)

    def priced(self, size: Size) -> Priced:
        """Put the costs on ``size``."""
        seconds = self.seconds.of(size) if self.seconds else None
        return Priced(size=size, tokens=self.tokens.of(size), seconds=seconds)

    def for_contrast(self, study: Size, pilot: Pilot) -> Size:
        """The size that one of a ``study``'s contrasts gets. Other factors stay as piloted."""
        size = pilot.size.resized(PHRASE, self.counts.phrases or pilot.size.phrases)
        if not size.sets:
            return size.resized(ITEM, study.distinct_items)
        orders = np.minimum(study.orders, pilot.population.most_orders)
        size = size.resized(SET, study.sets).resized(ORDER, orders).resized(ITEM, study.items)
        return replace(size, item_pool=study.item_pool)


@dataclass(frozen=True)
class PilotRun:
    """The pilot's run, and how many items its data file offers."""

    manifest: Manifest
    n_items: int

    def pricing(self, counts: Counts) -> Pricing:
        """Add up the run's token counts, and its timings if every model has them."""
        paces = {
            name: self.manifest.seconds_per_token(name) or 0.0 for name in self.manifest.models
        }
        return Pricing(
            tokens=self._price(dict.fromkeys(paces, 1.0), counts.phrases),
            seconds=self._price(paces, counts.phrases) if all(paces.values()) else None,
            n_items=min((counts.items_per_set and counts.items) or self.n_items, self.n_items),
            counts=counts,
        )

    def _price(self, per_token: Mapping[str, float], phrases: int | None) -> Price:
        totals = {True: [0.0, 0.0], False: [0.0, 0.0]}
        for name, model in self.manifest.models.items():
            for cost in model.costs:
                written = len(self.manifest.study.variants[cost.wording].instruction)
                weight = per_token[name] * (phrases if phrases and written > 1 else written)
                totals[cost.shots > 0][0] += weight * cost.prefix_tokens
                totals[cost.shots > 0][1] += weight * cost.item_tokens
        return Price(*totals[True], *totals[False])


def run_of(table: Table, question: Question) -> PilotRun | None:
    """The table's one run, if its tokens were counted and each contrast samples all its items."""
    source, *others = table.sources
    if others or source.kind != "run" or source.path is None or question.by:
        return None
    if not question.design[ITEM.name].sampled_from:
        return None
    folder = RunFolder(source.path)
    manifest = folder.manifest()
    counted = all(model.costs for model in manifest.models.values())
    return PilotRun(manifest, folder.schedule.n_available) if counted else None
