"""What a plan assumes of the sets, items and other factors that the next study will draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shotstats.analysis.planning.size import RESIDUAL, UNLIMITED, Size
from shotstats.analysis.stats.arrays import Floats

_MOST_WINDOWS = 6


@dataclass(frozen=True)
class Side:
    """One level's sample of a factor that the levels are not paired on, such as its paraphrases.

    Attributes
    ----------
    share
        This level's share of the factor's variance.
    noise
        By term, the variances that blur the mean of one value, which `compare` subtracts.
    scattered
        The values divide the items between them, as judges may, and that noise is not subtracted.
    """

    share: float = 1.0
    noise: Mapping[str, float] = field(default_factory=dict)
    scattered: bool = False


@dataclass(frozen=True, kw_only=True)
class Population:
    """How one contrast's paired differences vary.

    Attributes
    ----------
    variances
        By term, such as ``"set:item"``.
    prompt_means
        For each set of the pilot, the mean difference under each of its orders. They give the
        sets' effects their shape, which is normal if there are none.
    cells
        The pilot's differences (sets, orders, items), or some of its items, if it has no holes.
    sides
        For each factor that the levels are not paired on. Its variance is the sum of theirs.
    binary
        Every difference is −1, 0 or 1.
    rate
        The level's rate that is nearest to 0 or 1, if the outcome is a rate.
    n_tasks, own_sets
        For a mean over fixed tasks, whose variances these are: how many tasks of equal weight
        they are worth, and whether each draws its own sets.
    most_orders
        How many orders a set has.
    all_orders
        The same population, as a pilot that ran all orders measured it with them averaged.
    """

    variances: Mapping[str, float]
    prompt_means: Sequence[Floats] = ()
    cells: Floats | None = None
    sides: Mapping[str, Sequence[Side]] = field(default_factory=dict)
    binary: bool = False
    rate: float | None = None
    n_tasks: int = 1
    own_sets: bool = False
    most_orders: int = UNLIMITED
    all_orders: "Population | None" = None

    def under(self, orders: int) -> "Population":
        """The measurement that suits a study of this many orders."""
        return self.all_orders if self.all_orders and orders >= self.most_orders else self

    def variance(self, size: Size) -> float:
        """The variance of the effect that a study of ``size`` estimates."""
        return float(size.variance(self.under(size.orders).variances))

    def with_effect(self, effect: float, size: Size) -> "Population":
        """Raise the variance to the least that right-or-wrong answers can have at this effect."""
        shortfall = abs(effect) * (1 - abs(effect)) - self._of_one_difference(size)
        if not self.binary or shortfall <= 0:
            return self
        residual = self.variances.get(RESIDUAL, 0.0) + shortfall / self.n_tasks
        return replace(self, variances={**self.variances, RESIDUAL: residual})

    def binary_variance(self, size: Size) -> float | None:
        """The variance between right-or-wrong items, in a study that crosses them with nothing."""
        alone = self.binary and size.crossed == size.item_path
        return self._of_one_difference(size) if alone else None

    def set_effects(self, orders: int) -> Floats:
        """The pilot's sets' means over ``orders`` of their orders, or over all that they have."""
        return _over_orders(self.prompt_means, orders) if self.prompt_means else np.zeros(0)

    def set_cells(self, orders: int) -> Floats | None:
        """Those means for each item: (`set_effects`, items)."""
        return None if self.cells is None else _over_orders(list(self.cells), orders)

    def _of_one_difference(self, size: Size) -> float:
        own = [factor.name for factor in size.design if not factor.shared]
        return self.n_tasks * sum(each for term, each in self.variances.items() if term not in own)


def _over_orders(sets: Sequence[Floats], orders: int) -> Floats:
    most = max(map(len, sets))
    if orders >= most:
        return np.array([each.mean(axis=0) for each in sets])
    # A window starts at each of the first orders in turn.
    windows = np.arange(min(most, _MOST_WINDOWS))[:, None] + np.arange(orders)
    return np.concatenate([each[windows[:, : len(each)] % len(each)].mean(axis=1) for each in sets])
