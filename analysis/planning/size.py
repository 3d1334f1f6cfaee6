"""How much a study draws, and the variance that this leaves in an effect."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shotstats.design.factors import DEFAULT_DESIGN, ITEM, ORDER, PHRASE, SET, TASK, Design, Factor

#: The term of all the crossed factors together.
RESIDUAL = "residual"
#: A count that no study reaches.
UNLIMITED = 10**12

#: A number, or an array of them for a grid of studies.
Amounts = Any


@dataclass(frozen=True)
class Size:
    """How many values of each factor a study draws.

    Attributes
    ----------
    counts
        By factor: how many one prompt is given or, if it is nested, how many its parent holds on
        average. A factor that the study lacks is left out.
    item_pool
        0 if all sets share their items. Otherwise each set gets its own out of this many, and
        none is reused until all have been used.
    lent
        The factors, such as paraphrases, of which one level has a single value.
    imbalance
        How many times more variance the items' groups leave for being of unequal sizes.

    Examples
    --------
    >>> size = Size({"set": 10, "order": 2, "item": 50})
    >>> size.weight("set:order"), size.weight("item"), size.weight("residual")
    (0.05, 0.02, 0.001)
    >>> Size({"set": 10, "item": 50}, item_pool=200).distinct_items
    200
    """

    counts: Mapping[str, Amounts]
    item_pool: int = 0
    design: Design = DEFAULT_DESIGN
    lent: tuple[str, ...] = ()
    imbalance: float = 1.0

    def count(self, factor: Factor) -> Amounts:
        """How many of ``factor`` there are, or 0. Items are counted over all that holds them."""
        if factor.name not in self.counts:
            return 0
        names = self.item_path if factor.name == ITEM.name else [factor.name]
        return _whole(math.prod(self.counts[name] for name in names))

    def resized(self, factor: Factor, count: Amounts) -> "Size":
        """Return this size with another `count`. Groups of items keep their size."""
        name, *inner = (factor.name == ITEM.name and self.item_path) or [factor.name]
        if inner:
            groups = count / math.prod(self.counts[each] for each in inner)
            count = _whole(np.maximum(np.round(groups), 1))
        return replace(self, counts={**self.counts, name: count})

    @property
    def sets(self) -> Amounts:
        """0 if the study has none."""
        return self.count(SET)

    @property
    def orders(self) -> Amounts:
        """For each set."""
        return _whole(self.counts.get(ORDER.name, 1))

    @property
    def items(self) -> Amounts:
        """For each prompt; 0 if they are not sampled."""
        return self.count(ITEM)

    @property
    def phrases(self) -> int:
        """For each wording."""
        return self.count(PHRASE) or 1

    @property
    def distinct_items(self) -> Amounts:
        """How many different items the study scores."""
        pool = self.item_pool
        return _whole(np.minimum(self.sets * self.items, pool)) if pool else self.items

    @cached_property
    def crossed(self) -> tuple[str, ...]:
        """The factors on which the levels are paired. Fixed tasks are added up, not crossed."""
        shared = (each for each in self.design if each.shared and each != TASK)
        return tuple(each.name for each in shared if each.name in self.counts)

    @cached_property
    def item_path(self) -> tuple[str, ...]:
        """The items, after any factors that they are nested in; empty if there are no items."""
        path = self.design.path(ITEM.name) if ITEM.name in self.counts else ()
        return tuple(name for name in path if name in self.counts)

    @cached_property
    def solved(self) -> Factor:
        """The factor whose count a plan solves for."""
        own = (f.name for f in self.design if not f.shared and f.is_sampled(self.count(f)))
        names = (SET.name, *self.item_path, *self.crossed, *own)
        return self.design[next((name for name in names if name in self.counts), PHRASE.name)]

    @property
    def n(self) -> int:
        """That count."""
        return self.count(self.solved) or 1

    def with_n(self, n: int) -> "Size":
        """Return this size with another `n`."""
        return self.resized(self.solved, n)

    def factors_of(self, term: str) -> frozenset[str]:
        """The factors whose every combination has its own effect in ``term``."""
        names = frozenset(term.split(":"))
        return names - {RESIDUAL} | {*self.crossed} if RESIDUAL in names else names

    def varies_by_item(self, factors: frozenset[str]) -> bool:
        """Whether ``factors`` hold the items, or a grouping of them."""
        return not factors.isdisjoint(self.item_path)

    def weight(self, term: str) -> Amounts:
        """The share of a term's variance that stays in the effect: one over its number of draws."""
        factors = self.factors_of(term)
        draws = math.prod([count for name, count in self.counts.items() if name in factors])
        if term in self.counts and term not in self.crossed:
            # Of a lent variance, half is each level's.
            share = (1 / draws + 1) / 2 if term in self.lent else 1 / draws
            return self.design[term].is_sampled(draws) * share
        if ITEM.name not in factors and self.varies_by_item(factors):
            draws = draws / self.imbalance
        if not self.item_pool or SET.name in factors or not self.varies_by_item(factors):
            return 1 / draws
        # Handed out evenly, `extra` items of the pool are used once more than the others.
        total = 1.0 * self.sets * self.items
        uses, extra = divmod(total, self.item_pool)
        return (self.item_pool * uses**2 + extra * (2 * uses + 1)) / total**2 * self.items / draws

    def variance(self, variances: Mapping[str, Amounts]) -> Amounts:
        """The variance of the effect, from that of each term."""
        return sum(each * self.weight(term) for term, each in variances.items())


def most_planned(factor: Factor) -> int:
    """The most of ``factor`` that a plan may have."""
    return {SET.name: 10_000, ITEM.name: 100_000_000}.get(factor.name, 1_000_000)


def _whole(count: Amounts) -> Amounts:
    return count if isinstance(count, np.ndarray) else round(count)
