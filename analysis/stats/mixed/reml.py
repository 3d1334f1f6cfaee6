"""Fit a linear mixed model by the quickest route that its design allows."""

from shotstats.analysis.stats.mixed.balanced import fit_balanced
from shotstats.analysis.stats.mixed.fit import Fit
from shotstats.analysis.stats.mixed.layout import Layout


def fit_reml(design: Layout) -> Fit:
    """Fit a design that has more observations than means."""
    if design.complete:
        axes = list(design.sizes)
        return fit_balanced(design.array()[None], axes, design.terms, fixed=design.fixed)
    from shotstats.analysis.stats.mixed.unbalanced import fit_unbalanced  # loads scipy.sparse

    return fit_unbalanced(design)
