"""What a plan assumes of the sets, orders and items that the next study will draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shotstats.analysis.planning.design import ENDLESS, ITEM, PHRASE, RESIDUAL, Design
from shotstats.analysis.stats.arrays import Floats

_MOST_WINDOWS = 6


@dataclass(frozen=True, kw_only=True)
class Population:
    """The spread of one contrast's paired differences.

    Attributes
    ----------
    variances
        In the order of ``design.TERMS``.
    prompt_means
        For each set of the pilot, the mean difference under each of its orders. They give the
        sets' effects their shape, which is normal if there are none.
    cells
        The pilot's differences (sets, orders, items), or some of its items, if it has no holes.
    phrase_shares
        How the variance between paraphrases is divided between the two sides.
    binary
        Every difference is −1, 0 or 1.
    most_orders
        How many orders a set has.
    all_orders
        The same population, as a pilot that ran all orders measured it with them averaged.
    """

    variances: Floats
    prompt_means: Sequence[Floats] = ()
    cells: Floats | None = None
    phrase_shares: tuple[float, ...] = (1.0,)
    binary: bool = False
    most_orders: int = ENDLESS
    all_orders: "Population | None" = None

    def under(self, orders: int) -> "Population":
        """The measurement that suits a study of this many orders."""
        return self.all_orders if self.all_orders and orders >= self.most_orders else self

    def variance(self, design: Design) -> float:
        """The variance of the effect that a study of ``design`` estimates."""
        return float(self.under(design.orders).variances @ design.loadings)

    def with_effect(self, effect: float, design: Design) -> "Population":
        """Raise the variance to the least that right-or-wrong answers can have at this effect."""
        lacking = abs(effect) * (1 - abs(effect)) - self.variances[PHRASE + 1 :].sum()
        if not self.binary or lacking <= 0:
            return self
        variances = self.variances.copy()
        variances[RESIDUAL if design.sets else ITEM] += lacking
        return replace(self, variances=variances)

    def set_effects(self, orders: int) -> Floats:
        """The pilot's sets' means over ``orders`` of their orders, or over all that they have."""
        return _over_orders(self.prompt_means, orders) if self.prompt_means else np.zeros(0)

    def set_cells(self, orders: int) -> Floats | None:
        """Those means for each item: (`set_effects`, items)."""
        return None if self.cells is None else _over_orders(list(self.cells), orders)


def _over_orders(sets: Sequence[Floats], orders: int) -> Floats:
    most = max(map(len, sets))
    if orders >= most:
        return np.array([each.mean(axis=0) for each in sets])
    # A window starts at each of the first orders in turn.
    windows = np.arange(min(most, _MOST_WINDOWS))[:, None] + np.arange(orders)
    return np.concatenate([each[windows[:, : len(each)] % len(each)].mean(axis=1) for each in sets])
