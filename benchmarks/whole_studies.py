"""The test of `compare` on thousands of complete studies at once, which its tests tie to it."""

import math

import numpy as np

from shotstats.analysis.inference import infer, tie_allowance
from shotstats.analysis.stats.mixed.balanced import fit_balanced
from shotstats.analysis.stats.mixed.terms import separable
from shotstats.design.factors import DEFAULT_DESIGN, ITEM, SET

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
    items = cells.reshape(len(cells), -1) if own_items else cells.mean(axis=1)
    sampled = {ITEM: items.shape[1]} | ({SET: cells.shape[1]} if has_sets else {})
    ties = tie_allowance(items, 1.0) if cells.shape[2] > 1 else 0.0
    return infer(fit.means[:, 0], fit.variance_of(np.ones(1)), sampled, ties)
