"""The smallest study that meets a goal, and which other counts to change.

A formula says where to look, and simulation decides.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from shotstats.analysis.inference import widening
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.simulation import Simulation, simulate
from shotstats.analysis.planning.size import Amounts, Size, most_planned
from shotstats.design.factors import ITEM, PHRASE, SET, Factor

#: The numbers of paraphrases that are tried.
PHRASE_COUNTS = (5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100)
#: Other counts must save this much, since paraphrases and items take work to come by.
WORTH_CHANGING = 1.15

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


def reach(variances: Mapping[str, Amounts], size: Size, goal: Goal) -> Amounts:
    """About the smallest goal that ``size`` meets. It may be a grid, or the variances be draws.

    Paraphrases and the rest each count with their own t, as in Cochran and Cox's test.
    """

    def multiple(factor: Factor) -> Amounts:
        n, at = np.unique(np.maximum(size.count(factor), 2), return_inverse=True)
        wider = [widening(each) if factor.skewed else 1 for each in n]
        return (goal.standard_errors(n - 1.0) * wider)[at]

    own = {f.name: f for f in size.design if not f.shared}
    multiples: dict[str, Amounts] = dict.fromkeys(variances, multiple(size.solved))
    multiples |= {name: multiple(own[name]) for name in own.keys() & variances}
    return np.sqrt(size.variance({t: v * multiples[t] ** 2 for t, v in variances.items()}))


def needed(
    variances: Mapping[str, Amounts], size: Size, goal: Goal, limit: float, share: float = 1.0
) -> int:
    """The first `Size.n` that this ``share`` of the variances `reach` ``limit`` with.

    It is beyond the `largest` if there is none.
    """

    def enough(n: int) -> bool:
        return bool(np.mean(reach(variances, size.with_n(n), goal) <= limit) >= share)

    counts = range(most_planned(size.solved) + 1)
    return bisect_left(counts, True, lo=least_n(size, goal), key=enough)


def limit_of(studies: Simulation, goal: Goal) -> float:
    """The `reach` at which studies like these just meet ``goal``."""
    by_formula = float(reach(studies.population.variances, studies.size, goal))
    return by_formula * abs(goal.size) / goal.smallest(studies)


def smallest(population: Population, size: Size, goal: Goal, *, seed: int) -> Simulation | None:
    """Change `Size.n` to just meet ``goal``; ``None`` if not even the `largest` study does."""
    most, variances = most_planned(size.solved), population.under(size.orders).variances
    fails, meets, limit, found = least_n(size, goal) - 1, most + 1, abs(goal.size), None
    for step in range(_GUIDED_STEPS + most.bit_length()):
        gap = max(fails // 100 * bool(size.sets), 1)  # resampled sets are no more exact than that
        if meets - fails <= gap and (found or fails == most):
            break
        guided = step < _GUIDED_STEPS
        n = needed(variances, size, goal, limit) if guided else math.isqrt(fails * meets)
        n = min(max(n, fails + gap), max(meets - gap, fails + 1), most)
        studies = simulate(population, size.with_n(n), seed=seed)
        limit = limit_of(studies, goal)
        if reach(variances, studies.size, goal) <= limit:
            meets, found = n, studies
        else:
            fails = n
    return found


def cheaper(found: Simulation, goal: Goal, *, seed: int) -> Simulation | None:
    """A study that needs clearly fewer answers, for more shared items or other paraphrases."""
    population, size, limit = found.population, found.size, limit_of(found, goal)

    def answers(each: Size) -> float:
        levels = each.phrases + (1 if each.lent else each.phrases)
        return float(levels * math.prod(each.counts[name] for name in each.crossed))

    others = []
    if size.sets and size.items and not size.item_pool:
        others += [size.resized(ITEM, times * size.items) for times in (2, 4)]
    if PHRASE.name in population.variances and size.solved.name != PHRASE.name:
        others += [size.resized(PHRASE, n) for n in PHRASE_COUNTS]
    others = [each.with_n(needed(population.variances, each, goal, limit)) for each in others]
    best = min((each for each in others if each.n <= largest(size).n), key=answers, default=size)
    other = smallest(population, best, goal, seed=seed) if answers(best) < answers(size) else None
    return other if other and WORTH_CHANGING * answers(other.size) <= answers(size) else None


def floors(population: Population, size: Size) -> dict[Factor, float]:
    """The variance that stays at any `Size.n`, by the factor of which more would lower it."""
    most, left = largest(size), defaultdict[Factor, float](float)
    for term, variance in population.under(size.orders).variances.items():
        factors = size.factors_of(term)
        names = [ITEM.name] * size.varies_by_item(factors) + term.split(":")
        if variance and (term in size.lent or size.solved.name not in (*factors, *names)):
            left[size.design[names[0]]] += variance * most.weight(term)
    return dict(left)


def enlarged(population: Population, size: Size, goal: Goal, *, seed: int) -> Simulation | None:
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
        if trial != size and (found := smallest(population, trial, goal, seed=seed)):
            return found
        allowed /= 2
    return None


def _scaled(count: int, times: float) -> int:
    """Multiply, if that gives more, rounding up to two digits."""
    if times <= 1:
        return count
    unit = 10 ** max(int(math.log10(count * times)) - 1, 0)
    return int(math.ceil(count * times / unit) * unit)
