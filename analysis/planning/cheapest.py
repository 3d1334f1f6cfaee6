"""The design that meets a goal for every contrast at the least cost, or best within a budget.

The formula for the variance ranks a grid of designs. The best is simulated, the formula is
corrected by what that shows, and the two alternate until the choice stands.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shotstats.analysis.inference import FEW_SETS
from shotstats.analysis.planning.design import Design, distinct_items, loadings
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.plan import performance
from shotstats.analysis.planning.results import Priced
from shotstats.analysis.planning.studies import simulate
from shotstats.analysis.stats.arrays import Flags, Floats
from shotstats.analysis.stats.mixed.layout import MOST_PROMPTS

#: With fewer items, the differences of right-or-wrong answers are too coarse for the model.
_LEAST_SHARED_ITEMS = 20
_LEAST_OWN_ITEMS = 8
_ORDERS = (1, 2, 3, 6)
_ROUNDS = 4
_CLOSE = 0.75  # a contrast that the formula puts below this share of the hardest is not simulated


@dataclass(frozen=True)
class Price:
    """What a study pays, over all its models and wordings, in tokens or in seconds.

    Attributes
    ----------
    prompt, prediction
        For one order of one set, and for one item under it.
    zero_shot, zero_shot_item
        For the prompts with no examples, and for one item under them.

    Examples
    --------
    >>> Price(prompt=100, prediction=20).of(Design(sets=10, orders=2, items=50))
    22000.0
    """

    prompt: float = 0.0
    prediction: float = 0.0
    zero_shot: float = 0.0
    zero_shot_item: float = 0.0

    def of(self, design: Design) -> float:
        """The cost of one design."""
        return float(self.of_many(design.sets, design.orders, design.items, design.deck))

    def of_many(self, sets: ArrayLike, orders: ArrayLike, items: ArrayLike, deck: int) -> Floats:
        """The cost of many."""
        few_shot = np.multiply(sets, orders) * (self.prompt + self.prediction * np.asarray(items))
        zero_shot = self.zero_shot + self.zero_shot_item * distinct_items(sets, items, deck)
        return np.asarray(few_shot + zero_shot)


@dataclass(frozen=True, kw_only=True)
class Market:
    """What can be bought, and for how much.

    Attributes
    ----------
    n_items
        How many items there are to draw from.
    orders, items, phrases
        A count that the search must keep, if any.
    """

    tokens: Price
    seconds: Price | None
    n_items: int
    orders: int | None = None
    items: int | None = None
    phrases: int | None = None

    def priced(self, design: Design) -> Priced:
        """Put the costs on ``design``."""
        seconds = self.seconds.of(design) if self.seconds else None
        return Priced(design=design, tokens=self.tokens.of(design), seconds=seconds)

    def view(self, design: Design, pilot: Pilot) -> Design:
        """A study's ``design`` as one of its contrasts gets it."""
        phrases = self.phrases or pilot.design.phrases
        if not pilot.design.sets:
            return Design(items=design.distinct_items, phrases=phrases)
        orders = min(design.orders, pilot.population.most_orders)
        return replace(design, orders=orders, phrases=phrases)


class _Candidates:
    """A grid of designs, with the smallest goal that each is thought to meet for each contrast."""

    def __init__(self, pilots: Sequence[Pilot], goal: Goal, market: Market, deck: int) -> None:
        self.pilots = [
            replace(pilot, population=pilot.population.with_effect(goal.effect, pilot.design))
            for pilot in pilots
        ]
        self.goal, self.market, self.deck = goal, market, deck
        self.grid = _grid(pilots, goal, market, deck)
        self.reach = np.array([_rough_reach(p, goal, market, self.grid, deck) for p in self.pilots])
        #: For each design that was simulated: the smallest goal that it meets, and for which pilot.
        self.tried: dict[int, tuple[float, Pilot]] = {}

    def costs(self, price: Price) -> Floats:
        sets, orders, items = self.grid
        return price.of_many(sets, orders, items, self.deck)

    def design(self, at: int) -> Design:
        sets, orders, items = self.grid[:, at].tolist()
        return Design(sets=sets, orders=orders, items=items, deck=self.deck)

    def try_out(self, at: int, seed: int) -> None:
        """Simulate one design, and correct all the others by as much as it was misjudged."""
        for row in np.flatnonzero(self.reach[:, at] >= _CLOSE * self.reach[:, at].max()):
            pilot = self.pilots[row]
            studies = simulate(
                pilot.population, self.market.view(self.design(at), pilot), seed=seed
            )
            self.reach[row] *= self.goal.smallest(studies) / self.reach[row, at]
        hardest = int(self.reach[:, at].argmax())
        self.tried[at] = float(self.reach[hardest, at]), self.pilots[hardest]


def best_design(
    pilots: Sequence[Pilot],
    goal: Goal,
    market: Market,
    *,
    own_items: bool,
    budget: float | None = None,
    seed: int = 0,
) -> Priced | None:
    """Find the design of fewest tokens that meets ``goal``, or the most precise one in ``budget``.

    A design has at least `FEW_SETS` sets, since below that the test is much wider.
    """
    candidates = _Candidates(pilots, goal, market, market.n_items if own_items else 0)
    if budget and market.seconds:
        at = _most_precise(candidates, candidates.costs(market.seconds) <= budget, seed)
    else:
        at = _cheapest(candidates, candidates.costs(market.tokens), seed)
    if at is None:
        return None
    design, hardest = candidates.design(at), candidates.tried[at][1]
    achieved = performance(hardest.population, market.view(design, hardest), goal, seed=seed)
    return replace(market.priced(design), hardest=achieved)


def _cheapest(candidates: _Candidates, tokens: Floats, seed: int) -> int | None:
    size, tried = abs(candidates.goal.size), candidates.tried
    met: list[int] = []
    for attempt in range(4 * _ROUNDS):
        worst = candidates.reach.max(axis=0)
        # Should the choice keep falling just short, it is asked for a little more each time.
        score = np.where(worst <= size * (1 - 0.004 * attempt), tokens, np.inf)
        at = int(score.argmin() if np.isfinite(score).any() else worst.argmin())
        if at in tried or (met and attempt >= _ROUNDS):
            break
        candidates.try_out(at, seed)
        met += [at] if tried[at][0] <= size else []
    return min(met, key=lambda at: float(tokens[at]), default=None)


def _most_precise(candidates: _Candidates, affordable: Flags, seed: int) -> int | None:
    if not affordable.any():
        return None
    for _ in range(_ROUNDS):
        at = int(np.where(affordable, candidates.reach.max(axis=0), np.inf).argmin())
        if at in candidates.tried:
            break
        candidates.try_out(at, seed)
    return min(candidates.tried, key=lambda at: candidates.tried[at][0])


def smallest_searched(
    pilots: Sequence[Pilot], goal: Goal, market: Market, own_items: bool
) -> Priced:
    """The smallest design that a search would consider."""
    deck = market.n_items if own_items else 0
    sets, orders, items = _grid(pilots, goal, market, deck).min(axis=1).tolist()
    return market.priced(Design(sets=sets, orders=orders, items=items, deck=deck))


def _grid(pilots: Sequence[Pilot], goal: Goal, market: Market, deck: int) -> NDArray[np.int64]:
    """Sets, orders and items (3, designs)."""
    with_sets = [pilot for pilot in pilots if pilot.design.sets]
    least = min(_LEAST_OWN_ITEMS if deck else _LEAST_SHARED_ITEMS, market.n_items)
    items = (
        [market.items]
        if market.items
        else _ladder(least, market.n_items, 1.1 if with_sets else 1.005)
    )
    sets, orders = [0], [1]
    if with_sets:
        most = max(pilot.population.most_orders for pilot in with_sets)
        sets = _ladder(max(FEW_SETS, goal.least_sets), MOST_PROMPTS, 1.02)
        orders = sorted(
            {min(count, most) for count in ([market.orders] if market.orders else _ORDERS)}
        )
    grid = np.array(np.meshgrid(sets, orders, items), dtype=np.int64).reshape(3, -1)
    return grid[:, (grid[0] * grid[1] <= MOST_PROMPTS) | (grid[0] == sets[0])]


def _ladder(least: int, most: int, step: float) -> list[int]:
    count = int(np.log(most / least) / np.log(step)) + 2
    return sorted(set(np.geomspace(least, most, count).round().astype(int).tolist()))


def _rough_reach(
    pilot: Pilot, goal: Goal, market: Market, grid: NDArray[np.int64], deck: int
) -> Floats:
    """The smallest goal that each design meets, by the formula and plain t."""
    population, (sets, orders, items) = pilot.population, grid
    phrases = market.phrases or pilot.design.phrases
    if not pilot.design.sets:
        weights = loadings(0, 1, distinct_items(sets, items, deck), phrases, 0)
        return np.sqrt(weights @ population.variances) * goal.standard_errors(np.inf)
    orders = np.minimum(orders, population.most_orders)
    weights = loadings(sets, orders, items, phrases, deck)
    averaged = population.under(population.most_orders).variances
    variance = np.where(
        orders == population.most_orders, weights @ averaged, weights @ population.variances
    )
    counts, which = np.unique(sets, return_inverse=True)
    return np.sqrt(variance) * goal.standard_errors(counts - 1.0)[which]
