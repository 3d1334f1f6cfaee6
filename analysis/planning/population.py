"""What a plan assumes of the sets, items and other factors that the next study will draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shotstats.analysis.planning.size import RESIDUAL, UNLIMITED, Amounts, Size
from shotstats.analysis.planning.uncertainty import NO_VARIANCES, PilotVariances
from shotstats.analysis.stats.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Population:
    """How one contrast's paired differences vary.

    Attributes
    ----------
    variances, measured
        By term, such as ``"set:item"``: those to plan with, and what a pilot showed of them.
    cells
        For each set of the pilot, its differences (orders, items), or their means (orders, 1) if
        it has holes. They give the effects their shape, which is normal if there are none.
    n_samples
        For each factor that the levels are not paired on, such as paraphrases: over how many
        levels its variance is summed.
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

    variances: Mapping[str, float] = field(default_factory=dict)
    measured: PilotVariances = NO_VARIANCES
    cells: Sequence[Floats] = ()
    n_samples: Mapping[str, int] = field(default_factory=dict)
    binary: bool = False
    rate: float | None = None
    n_tasks: int = 1
    own_sets: bool = False
    most_orders: int = UNLIMITED
    all_orders: "Population | None" = None

    def measuring(self, measured: PilotVariances) -> "Population":
        """Return this population, with the variances that ``measured`` calls for."""
        return replace(self, variances=measured.planned, measured=measured)

    def under(self, orders: int) -> "Population":
        """The measurement that suits a study of this many orders."""
        return self.all_orders if self.all_orders and orders >= self.most_orders else self

    def variance(self, size: Size) -> float:
        """The variance of the effect that a study of ``size`` estimates."""
        return float(size.variance(self.under(size.orders).variances))

    def with_effect(self, effect: float, size: Size) -> "Population":
        """Raise the variance to the least that right-or-wrong answers can have at this effect."""
        return replace(self, variances=self._raised(self.variances, effect, size))

    def draws(self, effect: float, size: Size) -> Mapping[str, Floats]:
        """Other variances (draws,) that fit the pilot, raised likewise."""
        return self._raised(self.measured.draws, effect, size)

    def binary_variance(self, size: Size) -> float | None:
        """The variance between right-or-wrong items, in a study that crosses them with nothing."""
        alone = self.binary and size.crossed == size.item_path
        return self._of_one(self.variances, size) if alone else None

    def set_cells(self, orders: int) -> Floats:
        """The pilot's `cells` (sets, items), averaged over this many of their orders."""
        return np.array([each[:orders].mean(axis=0) for each in self.cells] or [[0.0]])

    def _raised(
        self, variances: Mapping[str, Amounts], effect: float, size: Size
    ) -> Mapping[str, Amounts]:
        shortfall = np.maximum(abs(effect) * (1 - abs(effect)) - self._of_one(variances, size), 0)
        if not (self.binary and shortfall.any()):
            return variances
        return {**variances, RESIDUAL: variances.get(RESIDUAL, 0.0) + shortfall / self.n_tasks}

    def _of_one(self, variances: Mapping[str, Amounts], size: Size) -> Amounts:
        """The variance of one difference."""
        own = [factor.name for factor in size.design if not factor.shared]
        return self.n_tasks * sum(each for term, each in variances.items() if term not in own)
