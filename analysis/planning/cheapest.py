"""The study that meets a goal for every contrast at the least cost, or best within a budget.

A formula ranks a grid of sizes. The best is simulated, the formula is corrected by what that
shows, and the two alternate until the choice stands.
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
from shotstats.analysis.planning.results import Priced, Search, Spending
from shotstats.analysis.planning.search import WORTH_CHANGING, reach
from shotstats.analysis.planning.simulation import Simulation, simulate
from shotstats.analysis.planning.size import Size
from shotstats.analysis.stats.arrays import Floats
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
    pilots: Sequence[Pilot],
    goal: Goal,
    pricings: Sequence[Pricing],
    *,
    budget: Spending | None,
    seed: int,
) -> Search:
    """Find the best study with shared items, and the best with each set's own.

    That is the cheapest that meets ``goal``, or the most precise within ``budget``. It has at
    least `FEW_SETS` sets, since below that the test is much wider. The ``pricings`` after the
    first are for other numbers of paraphrases.
    """
    usual = pricings[0]
    pools = {"shared": 0, "per set": usual.n_items}
    if usual.counts.items_per_set:
        del pools["shared"]
    elif usual.counts.items or not any(pilot.size.sets for pilot in pilots):
        del pools["per set"]
    grids = {kind: _grid(pilots, goal, usual, pool) for kind, pool in pools.items()}
    found, ranks = {}, {}
    for kind, grid in grids.items():
        if grid.items.min() > usual.n_items:
            continue
        candidates = min(
            (_Candidates(pilots, goal, pricing, grid, budget) for pricing in pricings),
            key=lambda c: c.promise() * (1 if c.pricing is usual else WORTH_CHANGING),
        )
        if best := candidates.best(seed):
            ranks[kind], found[kind] = best
    if budget and not found:
        least = min(p.price_in(budget).of(grid).min() for p in pricings for grid in grids.values())
        takes = f"takes {math.ceil(least)} s at this run's pace"
        if budget.unit == "dollars":
            takes = f"costs ${math.ceil(100 * least) / 100:,.2f}"
        raise ShotstatsError(f"The smallest study worth running {takes}. Raise --budget.")
    chosen = min(ranks, key=ranks.__getitem__, default=None)
    return Search(options=found, best=chosen, budget=budget, n_items=usual.n_items)


def holding(sizes: Sequence[Size]) -> Size:
    """One size for a whole study that gives each contrast at least its own."""
    lead = max(sizes, key=lambda size: size.sets)
    items = lead.items if lead.item_pool else max(size.items for size in sizes)
    return lead.resized(ORDER, max(size.orders for size in sizes)).resized(ITEM, items)


class _Candidates:
    """A grid of sizes, with the smallest goal that each is thought to meet for each contrast."""

    def __init__(
        self,
        pilots: Sequence[Pilot],
        goal: Goal,
        pricing: Pricing,
        grid: Size,
        budget: Spending | None,
    ) -> None:
        self.pilots, self.goal, self.pricing, self.grid = pilots, goal, pricing, grid
        self.populations = [each.population.with_effect(goal.effect, each.size) for each in pilots]
        self.smallest = np.array([self._by_formula(row) for row in range(len(pilots))])
        self.affordable = pricing.price_in(budget).of(grid) <= budget.amount if budget else None

    def scores(self, spare: float = 0.0) -> Floats:
        """Each size's cost or, under a budget, its variance; infinite if it will not do."""
        worst = self.smallest.max(axis=0)
        if self.affordable is not None:
            return np.where(self.affordable, worst**2, np.inf)
        meets = worst <= abs(self.goal.size) * (1 - spare)
        return np.where(meets, self.pricing.cost.of(self.grid), np.inf)

    def promise(self) -> float:
        """The best score, by the formula alone."""
        return float(self.scores().min())

    def best(self, seed: int) -> tuple[float, Priced] | None:
        """The best size that simulation bears out, after its score."""
        tried: dict[int, tuple[float, Size, Simulation]] = {}
        for attempt in range(4 * _ROUNDS):
            # Should the choice keep falling just short, it is asked for a little more each time.
            scores = self.scores(0.004 * attempt)
            at = int((scores if scores.min() < np.inf else self.smallest.max(axis=0)).argmin())
            if at in tried or (attempt >= _ROUNDS and min(t[0] for t in tried.values()) < np.inf):
                break
            size = replace(self.grid, counts={k: int(n[at]) for k, n in self.grid.counts.items()})
            hardest = self._correct(at, size, seed)
            tried[at] = float(self.scores()[at]), size, hardest
        score, size, hardest = min(tried.values(), key=lambda each: each[0])
        priced = replace(self.pricing.priced(size), hardest=performance(hardest, self.goal))
        return (score, priced) if score < np.inf else None

    def _correct(self, at: int, size: Size, seed: int) -> Simulation:
        """Correct all sizes by as much as one was misjudged, and give its hardest contrast."""
        found = {}
        close = self.smallest[:, at] >= _CLOSE * self.smallest[:, at].max()
        for row in np.flatnonzero(close).tolist():
            own = self.pricing.for_contrast(size, self.pilots[row])
            found[row] = simulate(self.populations[row], own, seed=seed)
            self.smallest[row] *= self.goal.smallest(found[row]) / self.smallest[row, at]
        return found[max(found, key=lambda row: self.smallest[row, at])]

    def _by_formula(self, row: int) -> Floats:
        population = self.populations[row]
        grid = self.pricing.for_contrast(self.grid, self.pilots[row])
        smallest = reach(population.variances, grid, self.goal)
        if population.all_orders:
            averaged = reach(population.all_orders.variances, grid, self.goal)
            smallest = np.where(grid.orders == population.most_orders, averaged, smallest)
        return np.asarray(smallest)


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
