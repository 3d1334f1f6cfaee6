"""What a design says of one sample: its random terms, its counts, and the means of its draws."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Floats, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import CLUSTER, ITEM, ORDER, ROW, Design

#: The factors that say which item a value belongs to.
OF_ITEMS = (CLUSTER.name, ITEM.name, ROW)


@dataclass(frozen=True)
class Draws:
    """The mean at each value of one sampled factor, by which two tasks' estimates may covary.

    Attributes
    ----------
    loading
        What the variance between ``means`` contributes to that of the estimate.
    owner
        The level whose own values these are; empty if both levels share them.
    """

    factor: str
    codes: Codes
    means: Floats
    loading: float
    owner: str = ""


def draws_of(sample: Observations, name: str, *, more: float = 0.0, owner: str = "") -> Draws:
    """Return the draws of the factor ``name``, with ``more`` loading than their mean has."""
    means = sample.mean_by(name)
    return Draws(name, means.codes[name], means.values, 1 / len(means) + more, owner)


def random_terms(sample: Observations, design: Design) -> tuple[str, ...]:
    """The terms that are fitted. A crossing of three factors or more is left as the residual."""
    terms = design.terms(sample.codes)
    return terms[:-1] if len(sample.codes) > 2 else terms


def counts_of(sample: Observations, design: Design) -> dict[str, int]:
    """How many values each factor has. Orders are counted in the set that has the most."""
    counts = {name: sample.count(name) for name in sample.codes}
    if {CLUSTER.name, ITEM.name} <= counts.keys():
        counts[ITEM.name] = int(sample.index(*OF_ITEMS).max()) + 1
    if ORDER.name in counts:
        path = design.path(ORDER.name)
        owner = lookup(sample.index(*path), sample.index(*path[:-1]))
        counts[ORDER.name] = int(np.bincount(owner).max())
    return counts


def item_means(sample: Observations) -> Floats:
    """Each item's mean; none if the sample has no items."""
    has_items = {ITEM.name, ROW} & sample.codes.keys()
    return sample.mean_by(*OF_ITEMS).values if has_items else np.zeros(0)


def fixed_factors(sample: Observations, design: Design) -> list[str]:
    """The factors of ``sample`` for which a result covers these values only."""
    present = (each for each in design if each.name in sample.codes and not each.is_sampled(2))
    return [each.name for each in present if not each.is_sampled(sample.count(each.name))]


def averaged(sample: Observations, names: Collection[str]) -> Observations:
    """Average the factors ``names`` away. Items that are numbered within clusters stay apart."""
    if CLUSTER.name in names and {CLUSTER.name, ITEM.name} <= sample.codes.keys():
        sample = Observations({**sample.codes, ITEM.name: sample.index(*OF_ITEMS)}, sample.values)
    return sample.mean_over(*names)


def shared_part(sample: Observations, design: Design) -> Observations:
    """Average away the factors that belong to one level."""
    return sample.mean_over(*(factor.name for factor in design if not factor.shared))
