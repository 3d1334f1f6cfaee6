"""The smallest study that meets a goal, and what to enlarge when no number of sets can."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.simulation import FEW_STUDIES, N_STUDIES, simulate
from shotstats.analysis.planning.size import Size, most_planned
from shotstats.analysis.stats.arrays import Floats
from shotstats.design.factors import ITEM, SET, Factor

_LEAST_ITEMS = 10
_LEAST_OTHERS = 5
_GUIDED_STEPS = 8
_ENLARGEMENTS = 4


def least_n(size: Size, goal: Goal) -> int:
    """The smallest `Size.n` that is ever proposed. Items that come in groups count by those."""
    if size.solved.name == SET.name:
        return goal.least_sets
    if size.solved.name in size.item_path:
        return _LEAST_ITEMS
    return max(size.solved.sampled_from or 0, _LEAST_OTHERS)


def largest(size: Size) -> Size:
    """``size`` with the largest `Size.n` that is ever proposed."""
    return size.with_n(most_planned(size.solved))


def smallest_size(
    population: Population, size: Size, goal: Goal, *, seed: int, rough: bool = False
) -> Size | None:
    """Change `Size.n` to just meet ``goal``; ``None`` if not even the `largest` study does.

    Each simulation says how far the variance must fall, and the formula for the variance turns
    that into the next count to try. A ``rough`` search stops within a few percent.
    """
    most, n_studies = most_planned(size.solved), FEW_STUDIES if rough else N_STUDIES
    slack = 0.05 if rough else 0.004 if size.sets else 0.0
    fails, meets, allowed = least_n(size, goal) - 1, most + 1, goal.rough_variance
    for step in range(_GUIDED_STEPS + most.bit_length()):
        gap = max(int(slack * fails), 1)
        if meets - fails <= gap and (meets <= most or fails == most):
            break
        guess = _first_within(population, size, allowed, range(fails + 1, meets))
        n = guess if step < _GUIDED_STEPS else math.isqrt(fails * meets)
        n = min(max(n, fails + gap), max(meets - gap, fails + 1), most)
        trial = size.with_n(n)
        studies = simulate(population, trial, seed=seed, n_studies=n_studies)
        ratio = abs(goal.size) / goal.smallest(studies)
        fails, meets = (fails, n) if ratio >= 1 else (n, meets)
        allowed = population.variance(trial) * ratio**2
    return size.with_n(meets) if meets <= most else None


def _first_within(population: Population, size: Size, allowed: float, counts: range) -> int:
    """The first of ``counts`` with no more than the ``allowed`` variance, or the one after them."""
    return counts.start + bisect_left(
        counts, True, key=lambda n: population.variance(size.with_n(n)) <= allowed
    )


def floors(population: Population, size: Size) -> dict[Factor, float]:
    """The variance that stays at any `Size.n`, by the factor of which more would lower it."""
    most, left = largest(size), defaultdict[Factor, float](float)
    for term, variance in population.under(size.orders).variances.items():
        factors = size.factors_of(term)
        names = [ITEM.name] * size.varies_by_item(factors) + term.split(":")
        if variance and (term in size.lent or size.solved.name not in (*factors, *names)):
            left[size.design[names[0]]] += variance * most.weight(term)
    return dict(left)


def enlarged(population: Population, size: Size, goal: Goal, *, seed: int) -> Size | None:
    """Add to the factors that are `floors`, until they leave half the allowed variance.

    A level whose single sentence leaves more than that is given paraphrases, as the other is.
    """
    left = {factor: floor for factor, floor in floors(population, size).items() if floor}
    allowed = goal.rough_variance / 2 / max(len(left), 1)
    for _ in range(_ENLARGEMENTS if left else 0):
        kept = (name for name in size.lent if left.get(size.design[name], 0) <= allowed)
        trial = replace(size, lent=tuple(kept))
        for factor, floor in floors(population, trial).items():
            if factor.name == ITEM.name and size.item_pool:
                trial = replace(trial, item_pool=_scaled(size.item_pool, floor / allowed))
            else:
                trial = trial.resized(factor, _scaled(size.count(factor), floor / allowed))
        if any(trial.count(factor) > most_planned(factor) for factor in left):
            break
        if trial != size and (found := smallest_size(population, trial, goal, seed=seed)):
            return found
        allowed /= 2
    return None


def _scaled(count: int, times: float) -> int:
    """Multiply, if that gives more, rounding up to two digits."""
    if times <= 1:
        return count
    unit = 10 ** max(int(math.log10(count * times)) - 1, 0)
    return int(math.ceil(count * times / unit) * unit)


def need(draws: Mapping[str, Floats], size: Size, allowed: float) -> Floats:
    """A number that rises with the `Size.n` that each draw needs, which may be beyond any."""
    floor = largest(size).variance(draws)
    reducible = np.maximum(size.variance(draws) - floor, np.finfo(float).eps * allowed)
    return np.asarray((floor - allowed) / reducible)
