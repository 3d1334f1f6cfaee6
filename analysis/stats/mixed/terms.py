"""The random terms that a design can tell apart."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

#: The model of paired differences, and of one level's outcomes.
CROSSED = ("set", "set:order", "item", "set:item")

Factors = frozenset[str]


@dataclass(frozen=True)
class Term:
    """A random intercept for each combination of ``factors``, standing also for ``merged``."""

    name: str
    factors: Factors
    merged: tuple[str, ...] = ()


def crossed_with(factor: str) -> tuple[str, ...]:
    """The terms by which sets, orders and items move all levels of ``factor``, and each apart."""
    shared = ("set", "set:order", "item")
    return (*shared, *(f"{factor}:{name}" for name in shared))


def separable(
    names: Sequence[str],
    factors: Collection[str],
    n_levels: Callable[[Factors], int],
    *,
    fixed: str | None = None,
    own_items: bool = False,
) -> list[Term]:
    """Choose the terms to fit, with the residual last.

    A term is left out if the design lacks one of its factors or the means absorb it. Terms that
    group the rows alike are merged under the first name, which the residual takes too.

    Parameters
    ----------
    own_items
        No item occurs in two sets, so items are numbered within their set.
    """
    everything, means = frozenset(factors), frozenset([fixed] if fixed else [])
    candidates = [Term(name, frozenset(name.split(":"))) for name in names]
    terms: list[Term] = []
    for term in (*candidates, Term("residual", everything)):
        own = term.factors | {"set"} if own_items and "item" in term.factors else term.factors
        if not own <= everything or n_levels(own | means) == n_levels(means):
            continue
        for at, kept in enumerate(terms):
            if n_levels(kept.factors) == n_levels(own) == n_levels(kept.factors | own):
                others = () if term.name == "residual" else (term.name,)
                terms[at] = Term(kept.name, kept.factors, kept.merged + others)
                break
        else:
            terms.append(Term(term.name, own))
    return sorted(terms, key=lambda term: n_levels(term.factors) == n_levels(everything))
