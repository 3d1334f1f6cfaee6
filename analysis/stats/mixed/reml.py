"""Fit a linear mixed model by the quickest route that its design allows."""

from shotstats.analysis.stats.mixed.balanced import fit_balanced
from shotstats.analysis.stats.mixed.fit import Fit
from shotstats.analysis.stats.mixed.layout import Layout


def fit_reml(layout: Layout) -> Fit:
    """Fit a design that has more observations than means."""
    if layout.complete:
        axes = list(layout.sizes)
        return fit_balanced(layout.array()[None], axes, layout.terms, fixed=layout.fixed)
    from shotstats.analysis.stats.mixed.unbalanced import fit_unbalanced  # loads scipy.sparse

    terms = {term.name: term.merged for term in layout.terms}
    return fit_unbalanced(layout.equations, layout.cells.values, terms)
