"""Fit a linear mixed model by the quickest route that its design allows."""

from typing import TYPE_CHECKING

from shotstats.analysis.stats.mixed.balanced import fit_balanced
from shotstats.analysis.stats.mixed.fit import Fit, Optimum
from shotstats.analysis.stats.mixed.layout import Layout

if TYPE_CHECKING:
    from shotstats.analysis.stats.mixed.unbalanced import Search


def fit_reml(layout: Layout) -> Fit:
    """Fit a design that has more observations than means."""
    if layout.complete:
        axes = list(layout.sizes)
        return fit_balanced(layout.array()[None], axes, layout.terms, fixed=layout.fixed)
    return _search(layout).fit({term.name: term.merged for term in layout.terms})


def fit_variances(layout: Layout) -> Optimum:
    """Fit the variances alone. With holes, their errors would take half as long again."""
    return fit_reml(layout) if layout.complete else _search(layout).optimum


def _search(layout: Layout) -> "Search":
    from shotstats.analysis.stats.mixed.unbalanced import Search  # loads scipy.sparse

    return Search(layout.equations, layout.cells.values)
