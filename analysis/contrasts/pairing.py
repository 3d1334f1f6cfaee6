"""Match two levels' outcomes cell by cell."""

from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import combine
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import ITEM, ORDER, ROW


@dataclass(frozen=True)
class Pairs:
    """The two sides on the same cells, and how many cells of either had no partner."""

    first: Observations
    second: Observations
    n_unpaired: int

    @property
    def differences(self) -> Observations:
        """The first side minus the second."""
        return Observations(self.first.codes, self.first.values - self.second.values)


def pair(first: Observations, second: Observations) -> Pairs | None:
    """Pair the cells that both sides have; ``None`` if there are none.

    A side with no sets, such as a zero-shot prompt, is paired with every set of the other.
    Sides that share sets but no order within them are averaged over their orders.
    """
    if first.codes.keys() < second.codes.keys():
        swapped = pair(second, first)
        return swapped and Pairs(swapped.second, swapped.first, swapped.n_unpaired)
    if not first.codes.keys() & {ITEM.name, ROW} <= second.codes.keys() <= first.codes.keys():
        return None
    both = (np.concatenate([first.codes[name], codes]) for name, codes in second.codes.items())
    index = combine(both, len(first) + len(second))
    partner_of = np.full(int(index.max()) + 1, -1)
    partner_of[index[len(first) :]] = np.arange(len(second))
    partner = partner_of[index[: len(first)]]
    found = partner >= 0
    if not found.any():
        if ORDER.name in second.codes:
            return pair(first.mean_over(ORDER.name), second.mean_over(ORDER.name))
        return None
    partner = partner[found]
    codes = {name: column[found] for name, column in first.codes.items()}
    n_used = len(partner) + int(np.count_nonzero(np.bincount(partner)))
    return Pairs(
        Observations(codes, first.values[found]),
        Observations(codes, second.values[partner]),
        len(first) + len(second) - n_used,
    )
