"""The study that meets a goal for every contrast at the least cost, or best within a budget.

The formula for the variance ranks a grid of sizes. The best is simulated, the formula is
corrected by what that shows, and the two alternate until the choice stands.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shotstats.analysis.inference import FEW_SETS
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.plan import performance
from shotstats.analysis.planning.pricing import Pricing
from shotstats.analysis.planning.results import Plan, Priced, Search, Spending
from shotstats.analysis.planning.simulation import simulate
from shotstats.analysis.planning.size import Size
from shotstats.analysis.stats.arrays import Flags, Floats
from shotstats.design.factors import ITEM, ORDER, SET
from shotstats.errors import ShotstatsError

#: With fewer items, the differences of right-or-wrong answers are too coarse for the model.
_LEAST_SHARED_ITEMS = 20
_LEAST_OWN_ITEMS = 8
_MOST_PROMPTS = 5_000
_ORDERS = (1, 2, 3, 6)
_ROUNDS = 4
_CLOSE = 0.75  # a contrast that the formula puts below this share of the hardest is not simulated


def search(
    pilots: Sequence[Pilot], goal: Goal, pricing: Pricing, *, budget: Spending | None, seed: int
) -> Search:
    """Find the best study with shared items, and the best with each set's own.

    That is the cheapest that meets ``goal``, or the most precise within ``budget``.
    It has at least `FEW_SETS` sets, since below that the test is much wider.
    """
    counts, spent = pricing.counts, pricing.price_in(budget) if budget else None
    pools = {"shared": 0, "per set": pricing.n_items}
    if counts.items_per_set:
        del pools["shared"]
    elif counts.items or not any(pilot.size.sets for pilot in pilots):
        del pools["per set"]
    grids = {kind: _grid(pilots, goal, pricing, pool) for kind, pool in pools.items()}
    found, ranks = {}, {}
    for kind, grid in grids.items():
        if grid.items.min() > pricing.n_items:
            continue
        candidates = _Candidates(pilots, goal, pricing, grid, seed)
        affordable = spent.of(grid) <= budget.amount if budget and spent else None
        at = candidates.cheapest() if affordable is None else candidates.most_precise(affordable)
        if at is not None:
            size, hardest = candidates.size(at), candidates.tried[at][1]
            own = pricing.for_contrast(size, hardest)
            achieved = performance(hardest.population, own, goal, seed=seed)
            found[kind] = replace(pricing.priced(size), hardest=achieved)
            precision = abs(achieved.detectable) if goal.kind == "effect" else achieved.half_width
            ranks[kind] = precision if budget else pricing.cost.of(size)
    if budget and spent and not found:
        least = min(spent.of(grid).min() for grid in grids.values())
        takes = f"takes {math.ceil(least)} s at this run's pace"
        if budget.unit == "dollars":
            takes = f"costs ${math.ceil(100 * least) / 100:,.2f}"
        raise ShotstatsError(f"The smallest study worth running {takes}. Raise --budget.")
    best = min(ranks, key=ranks.__getitem__, default=None)
    return Search(options=found, best=best, budget=budget, n_items=pricing.n_items)


def with_references(found: Search, plans: Sequence[Plan], pricing: Pricing) -> Search:
    """Add the pilot's own size and the largest of the plans, to set the others against."""

    def holding(sizes: Sequence[Size]) -> Priced:
        lead = max(sizes, key=lambda size: size.sets)
        items = lead.items if lead.item_pool else max(size.items for size in sizes)
        orders = max(size.orders for size in sizes)
        return pricing.priced(lead.resized(ORDER, orders).resized(ITEM, items))

    options = {"pilot": holding([plan.pilot.size for plan in plans])}
    if all(plan.planned or plan.given for plan in plans) and not found.budget:
        options["planned"] = holding([plan.final for plan in plans])
    return replace(found, options={**options, **found.options})


class _Candidates:
    """A grid of sizes, with the smallest goal that each is thought to meet for each contrast."""

    def __init__(
        self, pilots: Sequence[Pilot], goal: Goal, pricing: Pricing, grid: Size, seed: int
    ) -> None:
        self.goal, self.pricing, self.grid, self.seed = goal, pricing, grid, seed
        self.pilots = [
            replace(pilot, population=pilot.population.with_effect(goal.effect, pilot.size))
            for pilot in pilots
        ]
        self.smallest = np.array([self._by_formula(pilot) for pilot in self.pilots])
        #: For each size that was simulated: the smallest goal that it meets, and for which pilot.
        self.tried: dict[int, tuple[float, Pilot]] = {}

    def size(self, at: int) -> Size:
        counts = {name: int(each[at]) for name, each in self.grid.counts.items()}
        return replace(self.grid, counts=counts)

    def cheapest(self) -> int | None:
        wanted, costs = abs(self.goal.size), self.pricing.cost.of(self.grid)
        met: list[int] = []
        for attempt in range(4 * _ROUNDS):
            worst = self.smallest.max(axis=0)
            # Should the choice keep falling just short, it is asked for a little more each time.
            score = np.where(worst <= wanted * (1 - 0.004 * attempt), costs, np.inf)
            at = int(score.argmin() if np.isfinite(score).any() else worst.argmin())
            if at in self.tried or (met and attempt >= _ROUNDS):
                break
            self._try(at)
            met += [at] if self.tried[at][0] <= wanted else []
        return min(met, key=lambda at: float(costs[at]), default=None)

    def most_precise(self, affordable: Flags) -> int | None:
        for _ in range(_ROUNDS if affordable.any() else 0):
            at = int(np.where(affordable, self.smallest.max(axis=0), np.inf).argmin())
            if at in self.tried:
                break
            self._try(at)
        return min(self.tried, key=lambda at: self.tried[at][0], default=None)

    def _try(self, at: int) -> None:
        """Simulate one size, and correct all the others by as much as it was misjudged."""
        for row in np.flatnonzero(self.smallest[:, at] >= _CLOSE * self.smallest[:, at].max()):
            size = self.pricing.for_contrast(self.size(at), self.pilots[row])
            studies = simulate(self.pilots[row].population, size, seed=self.seed)
            self.smallest[row] *= self.goal.smallest(studies) / self.smallest[row, at]
        hardest = int(self.smallest[:, at].argmax())
        self.tried[at] = float(self.smallest[hardest, at]), self.pilots[hardest]

    def _by_formula(self, pilot: Pilot) -> Floats:
        """The smallest goal that each size meets, by plain t."""
        population, grid = pilot.population, self.pricing.for_contrast(self.grid, pilot)
        averaged = grid.variance(population.under(population.most_orders).variances)
        is_averaged = grid.orders == population.most_orders
        sd = np.sqrt(np.where(is_averaged, averaged, grid.variance(population.variances)))
        df, which = np.unique(grid.sets - 1.0 if pilot.size.sets else np.inf, return_inverse=True)
        return np.asarray(sd * self.goal.standard_errors(df)[which])


def _grid(pilots: Sequence[Pilot], goal: Goal, pricing: Pricing, item_pool: int) -> Size:
    counts, with_sets = pricing.counts, [pilot for pilot in pilots if pilot.size.sets]
    least = min(_LEAST_OWN_ITEMS if item_pool else _LEAST_SHARED_ITEMS, pricing.n_items)
    given = counts.items_per_set or counts.items
    items = [given] if given else _geometric(least, pricing.n_items, 1.1 if with_sets else 1.005)
    if not with_sets:
        return Size({ITEM.name: np.array(items)})
    most = max(pilot.population.most_orders for pilot in with_sets)
    orders = sorted({min(count, most) for count in ([counts.orders] if counts.orders else _ORDERS)})
    sets = _geometric(max(FEW_SETS, goal.least_sets), _MOST_PROMPTS, 1.02)
    s, o, i = np.array(np.meshgrid(sets, orders, items), dtype=np.int64).reshape(3, -1)
    kept = (s * o <= _MOST_PROMPTS) | (s == sets[0])
    return Size({SET.name: s[kept], ORDER.name: o[kept], ITEM.name: i[kept]}, item_pool)


def _geometric(least: int, most: int, step: float) -> list[int]:
    count = int(np.log(most / least) / np.log(step)) + 2
    return sorted(set(np.geomspace(least, most, count).round().astype(int).tolist()))
