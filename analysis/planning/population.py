"""What a plan assumes of the sets, orders and items that the next study will draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shotstats.analysis.arrays import Floats
from shotstats.analysis.planning.design import ENDLESS, ITEM, PHRASE, RESIDUAL, Design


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
    item_skew
        Of the items' mean differences over the sets.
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
    item_skew: float = 0.0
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
        most = max(map(len, self.prompt_means), default=0)
        if orders >= most:
            return np.array([means.mean() for means in self.prompt_means])
        # A window starts at each order in turn, so that all orders count alike.
        windows = np.arange(most)[:, None] + np.arange(orders)
        return np.concatenate(
            [
                means[windows[:, : len(means)] % len(means)].mean(axis=1)
                for means in self.prompt_means
            ]
        )
