"""Match two levels' outcomes cell by cell."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import Codes, combine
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
    if len(first.codes) == len(second.codes) and _alike(first, second, second.codes):
        return Pairs(first, Observations(first.codes, second.values), 0)
    index = _index(first, second, list(second.codes))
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


def overlaps(first: Observations, second: Observations, names: Sequence[str]) -> bool:
    """Whether at least half of the smaller side's values of ``names`` are the other side's too."""
    names = [name for name in names if name in first.codes and name in second.codes]
    if _alike(first, second, names):
        return True
    index = _index(first, second, names)
    a, b = (
        np.bincount(part, minlength=index.max() + 1) > 0 for part in np.split(index, [len(first)])
    )
    return bool(2 * np.sum(a & b) >= min(a.sum(), b.sum()))


def lines_up(first: Observations, second: Observations, name: str) -> bool:
    """Whether pairing on the factor ``name`` too keeps nine tenths of the cells that are paired."""
    strict, loose = pair(first, second), pair(first.mean_over(name), second.mean_over(name))
    if strict is None or loose is None:
        return loose is None
    return len(strict.first.mean_over(name)) >= 0.9 * len(loose.first)


def _alike(first: Observations, second: Observations, names: Iterable[str]) -> bool:
    """Whether both sides have the same values of ``names`` in each row, as they usually do."""
    columns = (np.array_equal(first.codes[name], second.codes[name]) for name in names)
    return len(first) == len(second) and all(columns)


def _index(first: Observations, second: Observations, names: Sequence[str]) -> Codes:
    both = (np.concatenate([first.codes[name], second.codes[name]]) for name in names)
    return combine(both, len(first) + len(second))
