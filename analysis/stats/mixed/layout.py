"""Observations laid out for a mixed model: as a complete array, or as a grid with holes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Floats, lookup
from shotstats.analysis.stats.mixed.terms import Factors, Term, separable
from shotstats.analysis.stats.observations import Observations
from shotstats.errors import ShotstatsError

if TYPE_CHECKING:
    from shotstats.analysis.stats.mixed.grid import Grouping

MOST_PROMPTS = 5_000
MOST_CELLS = 25_000_000
#: Up to here a design with holes is fitted in a second or two.
QUICK_PROMPTS = 500


@dataclass(frozen=True)
class Grid:
    """Values (P, I), with 0 where ``mask`` is 0, and the design ``x`` (P, p) of the means."""

    y: Floats
    mask: Floats
    x: Floats
    groupings: Sequence["Grouping"]


class Layout:
    """The terms of a model that ``observations`` can separate, with a mean for each ``fixed``."""

    def __init__(
        self, observations: Observations, names: Sequence[str], fixed: str | None = None
    ) -> None:
        self.observations, self.fixed = observations, fixed
        own_items = _own_items(observations)
        nested = {"order", "item"} if own_items else {"order"}
        codes = {
            name: _rank_in_set(observations, name) if name in nested else observations.index(name)
            for name in observations.codes
        }
        self.cells = Observations(codes, observations.values)
        self.sizes = {name: int(column.max()) + 1 for name, column in codes.items()}
        self.complete = math.prod(self.sizes.values()) == len(observations)

        @cache
        def n_levels(factors: Factors) -> int:
            if self.complete:
                return math.prod(self.sizes[name] for name in factors)
            return int(self.cells.index(*factors).max()) + 1

        self.terms = separable(names, codes, n_levels, fixed=fixed, own_items=own_items)
        self.n_levels = {term.name: n_levels(term.factors) for term in self.terms}

    @property
    def excess(self) -> float:
        """How many times `QUICK_PROMPTS` a design with holes has; 0 for a complete one."""
        prompts = self.cells.index(*(name for name in self.sizes if name != "item"))
        return 0.0 if self.complete else (int(prompts.max()) + 1) / QUICK_PROMPTS

    def array(self) -> Floats:
        """The values of a complete design, with an axis for each factor."""
        result = np.empty(len(self.cells))
        result[self.cells.index(*self.sizes)] = self.cells.values
        return result.reshape(tuple(self.sizes.values()))

    def grid(self, terms: Sequence[Term]) -> Grid:
        """The values by prompt and item, with a grouping for each of ``terms``.

        Work grows with the cube of the prompts, so another factor stands in for the item
        where it has more levels, as the set does with one accuracy a prompt.
        """
        from shotstats.analysis.stats.mixed.grid import (
            Grouping,  # complete designs skip scipy.sparse
        )

        across = max(self._column_factors(terms), key=lambda name: self.sizes.get(name, 0))
        prompt = self.cells.index(*(name for name in self.sizes if name != across))
        item = self.cells.index(across)
        shape = int(prompt.max()) + 1, int(item.max()) + 1
        if shape[0] > MOST_PROMPTS or math.prod(shape) > MOST_CELLS:
            raise ShotstatsError(
                f"This model has {shape[0]:,} prompts by {shape[1]:,} items. Unless it is linear "
                f"and has no holes, the limits are {MOST_PROMPTS:,} prompts and {MOST_CELLS:,} "
                "cells. Fill the holes, or split the table with --by."
            )
        y, mask = np.zeros(shape), np.zeros(shape)
        y[prompt, item], mask[prompt, item] = self.cells.values, 1
        codes = {name: lookup(prompt, c) for name, c in self.cells.codes.items() if name != across}
        prompts = Observations(codes, np.zeros(shape[0]))
        level = prompts.index(self.fixed or "")
        groupings = [
            Grouping(prompts.index(*t.factors), by_item=across in t.factors) for t in terms
        ]
        return Grid(y, mask, np.eye(int(level.max()) + 1)[level], groupings)

    def loadings(self, weights: Floats) -> Floats:
        """What each variance contributes to the variance of a weighted sum of the values."""
        totals = (np.bincount(self.cells.index(*term.factors), weights) for term in self.terms)
        return np.array([total @ total for total in totals])

    def _column_factors(self, terms: Sequence[Term]) -> Iterator[str]:
        """The factors whose terms are nested in one another, and "" for a single column."""
        yield ""
        for name in self.sizes:
            own = sorted((term.factors for term in terms if name in term.factors), key=len)
            if name != self.fixed and all(a < b for a, b in pairwise(own)):
                yield name


def _own_items(observations: Observations) -> bool:
    if not {"set", "item"} <= observations.codes.keys():
        return False
    item, sets = observations.codes["item"], observations.codes["set"]
    return bool(np.array_equal(lookup(item, sets)[item], sets))


def _rank_in_set(observations: Observations, factor: str) -> Codes:
    index = observations.index("set", factor)
    owner = lookup(index, observations.index("set"))
    rank: Codes = (np.arange(len(owner)) - np.searchsorted(owner, owner))[index]
    return rank
