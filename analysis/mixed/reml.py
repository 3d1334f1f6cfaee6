"""Fit a linear mixed model by the quickest route that its design allows."""

from shotstats.analysis.mixed.balanced import fit_balanced
from shotstats.analysis.mixed.design import Design
from shotstats.analysis.mixed.fit import Fit


def fit_reml(design: Design) -> Fit:
    """Fit a design that has more observations than means."""
    if design.complete:
        axes = list(design.sizes)
        return fit_balanced(design.array()[None], axes, design.terms, fixed=design.fixed)
    from shotstats.analysis.mixed.unbalanced import fit_unbalanced  # loads scipy.sparse

    return fit_unbalanced(design)
