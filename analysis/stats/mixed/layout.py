"""Observations laid out for a mixed model: as a complete array, or as sparse equations."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Floats, combine, lookup
from shotstats.analysis.stats.mixed.terms import Factors, separable
from shotstats.analysis.stats.observations import Observations

if TYPE_CHECKING:
    from shotstats.analysis.stats.mixed.equations import Equations


class Layout:
    """The terms of a model that ``observations`` can separate, with a mean for each ``fixed``.

    A factor is nested in another if each of its values occurs with only one of the other's, or if
    every term that names it names the other too.

    Attributes
    ----------
    cells
        The observations, with each factor numbered from 0 within those that it is nested in.
    sizes
        How many numbers each factor then has.
    complete
        Whether every combination of those numbers occurs.
    """

    def __init__(
        self, observations: Observations, names: Sequence[str], fixed: str | None = None
    ) -> None:
        self.observations, self.fixed = observations, fixed
        values = _distinct_values(observations, names, fixed)
        nested = _nesting(values, fixed)
        codes = {name: _rank(values, name, nested[name]) for name in observations.codes}
        self.cells = Observations(codes, observations.values)
        self.sizes = {name: int(column.max()) + 1 for name, column in codes.items()}
        self.complete = math.prod(self.sizes.values()) == len(observations)

        @cache
        def n_levels(factors: Factors) -> int:
            if self.complete:
                return math.prod(self.sizes[name] for name in factors)
            return int(self.cells.index(*sorted(factors)).max()) + 1

        self.terms = separable(names, codes, n_levels, fixed=fixed, nested=nested)
        self.n_levels = {term.name: n_levels(term.factors) for term in self.terms}

    @cached_property
    def equations(self) -> "Equations":
        """The equations of every term but the residual, and of the means."""
        from scipy.sparse import csr_array  # slow to load, and complete designs do without

        from shotstats.analysis.stats.mixed.equations import Equations

        level, n = self.cells.index(self.fixed or ""), len(self.cells)
        groups = [self._groups(term.factors) for term in self.terms[:-1]]
        return Equations(groups, csr_array((np.ones(n), level, np.arange(n + 1))))

    def array(self) -> Floats:
        """The values of a complete design, with an axis for each factor."""
        result = np.empty(len(self.cells))
        result[self.cells.index(*self.sizes)] = self.cells.values
        return result.reshape(tuple(self.sizes.values()))

    def loadings(self, weights: Floats) -> Floats:
        """What each variance contributes to the variance of a weighted sum of the values."""
        totals = (np.bincount(self._groups(term.factors), weights) for term in self.terms)
        return np.array([total @ total for total in totals])

    def _groups(self, factors: Factors) -> Codes:
        return self.cells.index(*(name for name in self.sizes if name in factors))


def _distinct_values(
    observations: Observations, names: Sequence[str], fixed: str | None
) -> dict[str, Codes]:
    """Number each factor's values, in the order in which the model names the factors.

    If every term with ``b`` has ``a`` too, one code of ``b`` under two of ``a`` is two values.
    """
    terms = [name.split(":") for name in names] + [[fixed or ""]]
    terms = [term for term in terms if set(term) <= observations.codes.keys()]
    values = {}
    for name in dict.fromkeys([*(name for term in terms for name in term), *observations.codes]):
        own = [term for term in terms if name in term] or [[name]]
        values[name] = observations.index(*(f for f in own[0] if all(f in term for term in own)))
    return values


def _nesting(values: Mapping[str, Codes], fixed: str | None) -> dict[str, Factors]:
    """The factors that each is nested in. Of two that group the rows alike, the first is outer."""
    counts = {name: int(column.max()) + 1 for name, column in values.items()}
    named = list(values)
    nested: dict[str, Factors] = {}
    for name in sorted(values, key=lambda name: (counts[name], name != fixed)):
        # Every factor lies within one that has a single value, so there the model's order decides.
        before = named[: named.index(name)]
        coarser = [other for other in nested if counts[other] > 1 or other in before]
        outer = [
            other for other in coarser if name != fixed and _within(values[name], values[other])
        ]
        nested[name] = frozenset(outer).union(*(nested[other] for other in outer))
    return nested


def _within(inner: Codes, outer: Codes) -> bool:
    """Whether ``inner`` determines ``outer``. If not, a sample of the rows mostly shows it."""
    if not outer.any():
        return True
    parts = ((inner[::step], outer[::step]) for step in (37, 1))
    return all(np.array_equal(lookup(a, b)[a], b) for a, b in parts)


def _rank(values: Mapping[str, Codes], name: str, outer: Factors) -> Codes:
    """Number the values of ``name`` from 0 within each combination of the factors ``outer``."""
    columns = [values[other] for other in sorted(outer) if values[other].any()]
    if not columns:
        return values[name]
    n_values = int(values[name].max()) + 1
    owner = combine((lookup(values[name], column) for column in columns), n_values)
    order = np.argsort(owner, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(n_values) - np.searchsorted(owner[order], owner[order])
    return rank[values[name]]
