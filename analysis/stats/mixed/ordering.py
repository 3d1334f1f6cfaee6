"""The order in which to eliminate a mixed model's unknowns, so that its matrix stays sparse.

An observation couples its unknowns: one effect of each term, and some coefficients. Such a set
is a clique. A stage joins the cliques that share an effect of one term into fronts, eliminates
every effect that is in one front only, and leaves the rest of each front, its boundary, as a new
clique (the multifrontal method: Liu, SIAM Review 34, 1992). The fronts of a stage are independent.
What is left after the last stage, the coefficients included, is one dense matrix: the root.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from shotstats.analysis.stats.arrays import Codes, Flags, Floats
from shotstats.errors import ShotstatsError

#: The most numbers that the factor and its addresses may hold. A fit needs some 25 bytes for each.
MOST_NUMBERS = 400_000_000

# Rough costs in nanoseconds. They choose among orders, and do not affect the result.
_PER_PRODUCT = 0.1
_PER_NUMBER = 15.0
_PER_STAGE = 3e5
_NOT_WORTH_SEARCH = 1e6  # looking one stage further would cost more than it could save


@dataclass(frozen=True)
class Stage:
    """Fronts that are eliminated side by side.

    Attributes
    ----------
    own, boundary : (fronts, unknowns)
        The unknowns that each front eliminates, and those that it passes on.
    left : (unknowns,)
        Those in any boundary.
    dense
        Every boundary is taken to be the whole root, so that one matrix product updates it.
    """

    own: "csr_array[np.bool_]"
    boundary: "csr_array[np.bool_]"
    left: Flags
    dense: bool = False

    def sizes(self) -> tuple[Floats, Floats]:
        """How many unknowns each front eliminates, and how many it passes on."""
        e, b = (np.diff(each.indptr).astype(float) for each in (self.own, self.boundary))
        return e, np.full_like(b, self.left.sum()) if self.dense else b

    def numbers(self) -> float:
        """How many entries of the factor it holds, and addresses of the entries that it updates."""
        e, b = self.sizes()
        return float(e @ (e + b) + (0 if self.dense else b @ b / 2))

    @cached_property
    def cost(self) -> float:
        """The time of its part in a factorisation and an inversion."""
        e, b = self.sizes()
        return _PER_STAGE + _PER_NUMBER * self.numbers() + _PER_PRODUCT * float(e @ (e + b) ** 2)


def choose_stages(cliques: "csr_array[np.bool_]", terms: Sequence[slice]) -> list[Stage]:
    """Order the unknowns of ``cliques`` (observations, unknowns), given each term's columns.

    The term with most levels goes first. Then each term is tried as a stage of its own, and as part
    of the one before, and the cheapest is kept. Each order on the way is also priced as if the root
    came next, and the cheapest of all those is returned.
    """
    best: list[Stage] = []
    path: list[Stage] = []
    least, n_effects = _root_cost(cliques.shape[1]), max((term.stop for term in terms), default=0)
    candidates = sorted(terms, key=lambda term: term.start - term.stop)[:1]
    while candidates and least > _NOT_WORTH_SEARCH and (len(path) < 2 or _cost(path) < least):
        paths = [each for term in candidates for each in _extend(path, cliques, term, n_effects)]
        for *before, last in paths:
            of_root = _root_cost(float(last.left.sum()))
            for whole in ([*before, last], [*before, replace(last, dense=True)]):
                if (cost := _cost(whole) + of_root) < least:
                    least, best = cost, whole
        path = min(paths, key=_cost)
        cliques = path[-1].boundary
        candidates = [term for term in terms if path[-1].left[term].any()]
    _check_size(best, cliques.shape[1])
    return best


def _root_cost(size: float) -> float:
    return size**2 * (_PER_NUMBER + _PER_PRODUCT * size / 3)


def _cost(stages: Sequence[Stage]) -> float:
    return sum(stage.cost for stage in stages)


def _extend(
    path: list[Stage], cliques: "csr_array[np.bool_]", term: slice, n_effects: int
) -> Iterator[list[Stage]]:
    """Join the ``cliques`` that ``path`` leaves by ``term``: in a new stage, or in its last."""
    front, n = _components(cliques[:, term]), cliques.shape[0]
    members: Any = csr_array((np.ones(n, bool), front, np.arange(n + 1, dtype=np.int32))).T.tocsr()
    fronts = members @ cliques  # SciPy's stubs do not know that a product of flags holds flags
    left = np.bincount(fronts.indices, minlength=cliques.shape[1]) > 1
    left[n_effects:] = True
    stage = Stage(_columns(fronts, ~left), _columns(fronts, left), left)
    yield [*path, stage]
    if path:
        yield [*path[:-1], replace(stage, own=stage.own + members @ path[-1].own)]


def _components(links: "csr_array[np.bool_]") -> Codes:
    """Number the rows from 0, giving one number to those that a chain of columns connects."""
    n, size = links.shape[0], sum(links.shape)
    starts = np.pad(links.indptr, (0, size - n), mode="edge")
    graph = csr_array((np.ones(links.nnz), links.indices + n, starts), shape=(size, size))
    return connected_components(graph, directed=False)[1][:n]


def _columns(pattern: "csr_array[np.bool_]", kept: Flags) -> "csr_array[np.bool_]":
    result = pattern.copy()
    result.data = kept[result.indices]
    result.eliminate_zeros()
    return result


def _check_size(stages: Sequence[Stage], size: int) -> None:
    root = stages[-1].left.sum() if stages else size
    numbers = sum(stage.numbers() for stage in stages) + root**2
    if numbers > MOST_NUMBERS:
        raise ShotstatsError(
            f"This model's equations need {numbers:,.0f} numbers, and the limit is "
            f"{MOST_NUMBERS:,}. That happens when two crossed factors both have tens of thousands "
            "of levels. Fit fewer terms, or parts of the data apart."
        )
