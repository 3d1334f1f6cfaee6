"""The test of `compare` on thousands of complete studies at once, which its tests tie to it."""

import math

import numpy as np

from shotstats.analysis.inference import infer
from shotstats.analysis.stats.mixed.balanced import fit_balanced
from shotstats.analysis.stats.mixed.terms import separable
from shotstats.design.factors import DEFAULT_DESIGN

AXES = ("set", "order", "item")


def infer_balanced(differences, *, own_items=False, has_sets=True):
    """Test each study in ``differences`` (studies, sets, orders, items), on a range of 1.

    One order stands for the mean of all orders, and one item for one accuracy a prompt. With
    ``own_items`` no two sets share an item. A study with no sets has the shape (1, 1, items).
    """
    sizes = dict(zip(AXES, differences.shape[1:], strict=True))
    names = [f"set:{term}" if own_items else term for term in DEFAULT_DESIGN.terms(AXES)]
    terms = separable(names, AXES, lambda factors: math.prod(sizes[name] for name in factors))
    fit, cells = fit_balanced(differences, AXES, terms), differences.mean(axis=2)
    return infer(
        fit.means[:, 0],
        fit.variance_of(np.ones(1)),
        set_means=cells.mean(axis=2) if has_sets else None,
        item_means=cells.reshape(len(cells), -1) if own_items else cells.mean(axis=1),
        span=1.0,
    )
