"""Plan one contrast: the size that it needs, how sure that is, and what a study then achieves."""

import math
from dataclasses import replace

import numpy as np

from shotstats.analysis.planning.goal import Goal, verdict_risks
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.results import RANGE_ALPHA, Performance, Plan, Plans
from shotstats.analysis.planning.search import (
    enlarged,
    floors,
    largest,
    least_n,
    need,
    smallest_size,
)
from shotstats.analysis.planning.signs import sign_power
from shotstats.analysis.planning.simulation import FEW_STUDIES, simulate
from shotstats.analysis.planning.size import Size
from shotstats.analysis.stats.arrays import Floats
from shotstats.design.factors import ITEM

_CURVE_STUDIES = 1000
#: Where a curve is simulated, as multiples of the planned count.
_CURVE_POINTS = np.array([0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.25, 1.5])


def plan(pilot: Pilot, size: Size, goal: Goal, *, given: bool = False, seed: int = 0) -> Plan:
    """Find the `Size.n` that meets ``goal`` or, if it is ``given``, what ``size`` achieves.

    Assumes that the next study draws its sets, orders and items as the pilot did, and that an
    effect moves every difference alike, leaving their variances as they are.

    Examples
    --------
    >>> pilot = Pilot(size=Size({"item": 1}), population=Population(variances={"item": 1 / 9}))
    >>> plan(pilot, pilot.size, Goal(size=0.03)).planned.size.items
    971
    """
    result = Plan(pilot=pilot, size=size, given=given, obstacle=pilot.obstacle)
    if pilot.obstacle:
        return result
    population = pilot.population.with_effect(goal.effect, size)
    if goal.effect and pilot.draws:
        result = replace(result, as_piloted=performance(population, pilot.size, goal, seed=seed))
    if given:
        planned = performance(population, size, goal, seed=seed)
        return replace(result, planned=planned, power_range=_power_range(pilot, size, goal, seed))
    found = smallest_size(population, size, goal, seed=seed)
    low, high = _range(pilot, size, goal, found, seed)
    result = replace(result, low=low, high=high)
    if found is None:
        return _blocked(result, population, goal, seed)
    return replace(result, planned=performance(population, found, goal, seed=seed))


def performance(population: Population, size: Size, goal: Goal, *, seed: int) -> Performance:
    """Simulate studies of ``size``, and say what they achieve."""
    studies = simulate(population, size, seed=seed)
    signed = goal.with_harder_sign(studies)
    detection = replace(signed, kind="effect", power=goal.power or Goal.power)
    if goal.kind != "effect":
        detection = replace(detection, either_sign=True).with_harder_sign(studies)
    risks = verdict_risks(studies, signed) if goal.effect else (None, None)
    return Performance(
        size=size,
        effect=signed.size if goal.effect else None,
        power=signed.chance(studies) if goal.size else None,
        half_width=studies.half_width(goal.alpha),
        detectable=math.copysign(detection.smallest(studies), detection.size),
        sign_power=sign_power(population, size, signed.size, goal.alpha) if goal.effect else None,
        wrong_sign=risks[0],
        exaggeration=risks[1],
    )


def with_curves(result: Plans, *, seed: int) -> Plans:
    """Add each plan's power curve, up to one and a half times the largest plan."""
    goal, plans = result.goal, []
    for each in result.plans:
        alike = (p.final.n for p in result.plans if p.size.solved == each.size.solved)
        most = max(1.5 * max(alike), 4 * least_n(each.size, goal))
        drawable = goal.size and not each.pilot.obstacle
        plans.append(replace(each, curve=_curve(each, goal, most, seed)) if drawable else each)
    return replace(result, plans=tuple(plans))


def _curve(result: Plan, goal: Goal, most: float, seed: int) -> dict[int, float]:
    size = result.final
    population = result.pilot.population.with_effect(goal.effect, size)
    counts = np.append(size.n * _CURVE_POINTS, np.geomspace(size.n, most, 4)[1:])
    counts = counts.round().clip(least_n(size, goal), min(most, largest(size).n))
    powers = {
        n: goal.chance(simulate(population, size.with_n(n), seed=seed, n_studies=_CURVE_STUDIES))
        for n in set(counts.astype(int).tolist())
    }
    if result.proposed and result.proposed.power is not None:
        powers[size.n] = result.proposed.power
    return dict(sorted(powers.items()))


def _allowed(population: Population, size: Size, goal: Goal, seed: int) -> float:
    """The variance at which a study like ``size`` just meets the goal."""
    studies = simulate(population, size, seed=seed, n_studies=FEW_STUDIES)
    return population.variance(size) * (goal.size / goal.smallest(studies)) ** 2


def _blocked(result: Plan, population: Population, goal: Goal, seed: int) -> Plan:
    """Name what keeps every count from the goal, and find a study that gets round it."""
    size = result.size
    left, allowed = floors(population, size), _allowed(population, largest(size), goal, seed)
    if larger := enlarged(population, size, goal, seed=seed):
        result = replace(result, enlarged=performance(population, larger, goal, seed=seed))
    if sum(left.values()) < allowed:
        return replace(result, obstacle="size")
    floor = max(left, key=left.__getitem__)
    room = allowed - (sum(left.values()) - left[floor])
    if floor.name == ITEM.name and room > 0:
        least = math.ceil((size.item_pool or size.items) * left[floor] / room)
        result = replace(result, least_items=least)
    return replace(result, obstacle=floor)


def _ends(pilot: Pilot, difficulty: Floats, size: Size, goal: Goal) -> list[Population]:
    """The populations at each end of the range, when the draws are ranked by ``difficulty``."""
    ranked, own, ends = difficulty.argsort(), pilot.population, []
    for share in (RANGE_ALPHA / 2, 1 - RANGE_ALPHA / 2):
        at = ranked[int(share * len(ranked))]
        # A draw may have no variance at all, which no test can be run on.
        drawn = {term: each[at] + 1e-6 * own.variances[term] for term, each in pilot.draws.items()}
        ends.append(replace(own, variances=drawn, all_orders=None).with_effect(goal.effect, size))
    return ends


def _range(
    pilot: Pilot, size: Size, goal: Goal, found: Size | None, seed: int
) -> tuple[int | None, int | None]:
    """The counts that those populations need, widened if need be to hold the one ``found``."""
    if not pilot.draws:
        return (found.n, found.n) if found else (None, None)
    near = found or size
    allowed = _allowed(pilot.population, near, goal, seed)
    easy, hard = _ends(pilot, need(pilot.draws, near, allowed), near, goal)
    low = smallest_size(easy, size, goal, seed=seed, rough=True)
    if found is None:
        return low.n if low else None, None
    high = smallest_size(hard, size, goal, seed=seed, rough=True)
    return min((low or found).n, found.n), max(high.n, found.n) if high else None


def _power_range(pilot: Pilot, size: Size, goal: Goal, seed: int) -> tuple[float, float] | None:
    if not pilot.draws or not goal.size:
        return None
    ends = _ends(pilot, size.variance(pilot.draws), size, goal)
    high, low = (goal.chance(simulate(end, size, seed=seed, n_studies=FEW_STUDIES)) for end in ends)
    return low, high
