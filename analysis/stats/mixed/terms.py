"""The random terms that a design can tell apart."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

Factors = frozenset[str]


@dataclass(frozen=True)
class Term:
    """A random intercept for each combination of ``factors``, standing also for ``merged``."""

    name: str
    factors: Factors
    merged: tuple[str, ...] = ()


def separable(
    names: Sequence[str],
    factors: Collection[str],
    n_levels: Callable[[Factors], int],
    *,
    fixed: str | None = None,
    nested: Mapping[str, Collection[str]] | None = None,
) -> list[Term]:
    """Choose the terms to fit, with the residual last.

    A term is left out if the design lacks one of its factors or the means absorb it. Terms that
    group the rows alike are merged under the first name, which the residual takes too.

    Parameters
    ----------
    nested
        For a factor whose values are numbered within other factors, those others.
    """
    everything, means = frozenset(factors), frozenset([fixed] if fixed else [])
    candidates = [Term(name, frozenset(name.split(":"))) for name in names]
    nested = nested or {}
    terms: list[Term] = []
    for term in (*candidates, Term("residual", everything)):
        own = term.factors.union(*(nested.get(name, ()) for name in term.factors))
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
