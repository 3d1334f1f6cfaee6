"""The smallest study that meets a goal, and what to enlarge when more sets cannot."""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from shotstats.analysis.estimate import PHRASES_FOR_VARIANCE
from shotstats.analysis.planning.design import ITEM, PHRASE, Design, Dimension
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.studies import FEW_STUDIES, N_STUDIES, simulate
from shotstats.analysis.stats.arrays import Floats

MOST: dict[Dimension, int] = {"sets": 10_000, "items": 100_000_000, "phrases": 1_000_000}

_LEAST_ITEMS = 10
_GUIDED_STEPS = 8
_ENLARGEMENTS = 4


def least_size(design: Design, goal: Goal) -> int:
    """The smallest size that is ever proposed."""
    least = {"sets": goal.least_sets, "items": _LEAST_ITEMS, "phrases": PHRASES_FOR_VARIANCE}
    return least[design.dimension]


def smallest_design(
    population: Population, design: Design, goal: Goal, *, seed: int, rough: bool = False
) -> Design | None:
    """Resize ``design`` to just meet ``goal``; ``None`` if no size up to `MOST` does.

    Each simulation says how far the variance must fall, and the formula for the variance turns
    that into the next size to try. A ``rough`` search stops within a few percent.
    """
    most = MOST[design.dimension]
    slack = 0.05 if rough else 0.004 if design.sets else 0.0
    fails, meets = least_size(design, goal) - 1, most + 1
    allowed = (goal.size / float(goal.standard_errors(30))) ** 2
    for step in range(_GUIDED_STEPS + most.bit_length()):
        gap = max(int(slack * fails), 1)
        if meets - fails <= gap and (meets <= most or fails == most):
            break
        guess = _size_for(population, design, allowed, range(fails + 1, meets))
        size = guess if step < _GUIDED_STEPS else math.isqrt(fails * meets)
        size = min(max(size, fails + gap), max(meets - gap, fails + 1), most)
        trial = design.sized(size)
        studies = simulate(
            population, trial, seed=seed, n_studies=FEW_STUDIES if rough else N_STUDIES
        )
        ratio = abs(goal.size) / goal.smallest(studies)
        fails, meets = (fails, size) if ratio >= 1 else (size, meets)
        allowed = population.variance(trial) * ratio**2
    return design.sized(meets) if meets <= most else None


def _size_for(population: Population, design: Design, allowed: float, sizes: range) -> int:
    """The first of ``sizes`` with no more than the ``allowed`` variance, or the one after them."""
    return sizes.start + bisect_left(
        sizes, True, key=lambda size: population.variance(design.sized(size)) <= allowed
    )


def floors(population: Population, design: Design) -> dict[Dimension, float]:
    """The variance that the items and the paraphrases leave at any size of ``design``."""
    largest = design.sized(MOST[design.dimension])
    left = population.under(design.orders).variances * largest.loadings
    terms: dict[Dimension, int] = {"items": ITEM, "phrases": PHRASE}
    return {name: float(left[at]) for name, at in terms.items() if name != design.dimension}


def enlarged(population: Population, design: Design, goal: Goal, *, seed: int) -> Design | None:
    """Add items, or paraphrases, until they leave half the allowed variance to the sets."""
    left = {name: floor for name, floor in floors(population, design).items() if floor}
    allowed = (goal.size / float(goal.standard_errors(30))) ** 2 / 2 / max(len(left), 1)
    for _ in range(_ENLARGEMENTS if left else 0):
        items, phrases = (max(left.get(name, 0) / allowed, 1) for name in ("items", "phrases"))
        trial = replace(design, phrases=_scaled(design.phrases, phrases))
        if design.deck:
            trial = replace(trial, deck=_scaled(design.deck, items))
        else:
            trial = replace(trial, items=_scaled(design.items, items))
        if trial.items > MOST["items"] or trial.phrases > MOST["phrases"]:
            break
        if trial != design and (found := smallest_design(population, trial, goal, seed=seed)):
            return found
        allowed /= 2
    return None


def _scaled(count: int, factor: float) -> int:
    """Multiply, rounding up to two digits."""
    if factor == 1:
        return count
    unit = 10 ** max(int(math.log10(count * factor)) - 1, 0)
    return int(math.ceil(count * factor / unit) * unit)


def by_need(draws: Floats, design: Design, allowed: float) -> Floats:
    """Sort variances (draws, terms) by the size that they need, which may be beyond any."""
    floor = draws @ design.sized(MOST[design.dimension]).loadings
    ease = (allowed - floor) / np.maximum(
        draws @ design.loadings - floor, np.finfo(float).eps * allowed
    )
    return draws[np.argsort(-ease)]
