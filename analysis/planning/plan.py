"""Plan one contrast: the size that it needs, how sure that is, and what a study then achieves."""

import math
from dataclasses import replace

import numpy as np

from shotstats.analysis.planning.design import Design
from shotstats.analysis.planning.goal import Goal, half_width, verdict_risks
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.results import RANGE_ALPHA, Curve, Performance, Plan, Plans
from shotstats.analysis.planning.signs import sign_power
from shotstats.analysis.planning.sizing import (
    MOST,
    by_need,
    enlarged,
    floors,
    least_size,
    smallest_design,
)
from shotstats.analysis.planning.studies import FEW_STUDIES, simulate
from shotstats.analysis.stats.arrays import Floats

_CURVE_STUDIES = 1000
#: Where a curve is simulated, as multiples of the planned size.
_CURVE_POINTS = np.array([0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.25, 1.5])


def plan(pilot: Pilot, design: Design, goal: Goal, *, given: bool = False, seed: int = 0) -> Plan:
    """Find the size of ``design`` that meets ``goal`` or, if it is ``given``, what it achieves.

    Assumes that the next study draws its sets, orders and items as the pilot did, and that an
    effect moves every difference alike, leaving their spread as it is.

    Examples
    --------
    >>> from shotstats.analysis.planning.pilot import assumed
    >>> pilot = assumed({"item": 1 / 9}, Design(items=1))
    >>> plan(pilot, pilot.design, Goal(size=0.03)).planned.design.items
    971
    """
    result = Plan(pilot=pilot, design=design, given=given, obstacle=pilot.lack)
    if pilot.lack:
        return result
    population = pilot.population.with_effect(goal.effect, design)
    if goal.effect and pilot.draws is not None:
        result = replace(result, as_piloted=performance(population, pilot.design, goal, seed=seed))
    if given:
        planned = performance(population, design, goal, seed=seed)
        return replace(result, planned=planned, power_range=_power_range(pilot, design, goal, seed))
    found = smallest_design(population, design, goal, seed=seed)
    low, high = _size_range(pilot, design, goal, found, seed)
    result = replace(result, low=low, high=high)
    if found is None:
        return _blocked(result, population, goal, seed)
    return replace(result, planned=performance(population, found, goal, seed=seed))


def performance(population: Population, design: Design, goal: Goal, *, seed: int) -> Performance:
    """Simulate studies of ``design``, and say what they achieve."""
    studies = simulate(population, design, seed=seed)
    signed = goal.facing(studies)
    detection = replace(signed, kind="effect", power=goal.power or Goal.power)
    if goal.kind != "effect":
        detection = replace(detection, either_sign=True).facing(studies)
    risks = verdict_risks(studies, signed) if goal.effect else (None, None)
    signs = sign_power(population, design, signed.size, goal.alpha) if goal.effect else None
    return Performance(
        design=design,
        effect=signed.size if goal.effect else None,
        power=signed.chance(studies) if goal.size else None,
        half_width=half_width(studies, goal.alpha),
        detectable=math.copysign(detection.smallest(studies), detection.size),
        sign_power=signs,
        wrong_sign=risks[0],
        exaggeration=risks[1],
    )


def with_curves(result: Plans, *, seed: int) -> Plans:
    """Add each plan's power curve, to half as far again as the largest plan reaches."""
    designs = [each.proposed.design if each.proposed else each.design for each in result.plans]
    plans = []
    for each, design in zip(result.plans, designs, strict=True):
        alike = (other.size for other in designs if other.dimension == design.dimension)
        most = max(1.5 * max(alike), 4 * least_size(design, result.goal))
        drawable = result.goal.size and not each.pilot.lack
        curve = _curve(each, design, result.goal, most, seed) if drawable else None
        plans.append(replace(each, curve=curve))
    return replace(result, plans=tuple(plans))


def _curve(result: Plan, design: Design, goal: Goal, most: float, seed: int) -> Curve:
    population = result.pilot.population.with_effect(goal.effect, design)
    sizes = np.append(design.size * _CURVE_POINTS, np.geomspace(design.size, most, 4)[1:])
    sizes = sizes.round().clip(least_size(design, goal), min(most, MOST[design.dimension]))
    powers = {
        size: goal.chance(
            simulate(population, design.sized(size), seed=seed, n_studies=_CURVE_STUDIES)
        )
        for size in set(sizes.astype(int).tolist())
    }
    if result.proposed and result.proposed.power is not None:
        powers[design.size] = result.proposed.power
    ordered = tuple(sorted(powers))
    return Curve(design, ordered, tuple(powers[size] for size in ordered))


def _allowed(population: Population, design: Design, goal: Goal, seed: int) -> float:
    """The variance at which a study like ``design`` just meets the goal."""
    studies = simulate(population, design, seed=seed, n_studies=FEW_STUDIES)
    return population.variance(design) * (goal.size / goal.smallest(studies)) ** 2


def _blocked(result: Plan, population: Population, goal: Goal, seed: int) -> Plan:
    """Name what keeps every size from the goal, and find a design that gets round it."""
    design = result.design
    left = floors(population, design)
    allowed = _allowed(population, design.sized(MOST[design.dimension]), goal, seed)
    if larger := enlarged(population, design, goal, seed=seed):
        result = replace(result, enlarged=performance(population, larger, goal, seed=seed))
    if sum(left.values()) < allowed:
        return replace(result, obstacle="size")
    if left.get("items", 0) < left.get("phrases", 0):
        return replace(result, obstacle="phrases")
    room = allowed - left.get("phrases", 0)
    least = math.ceil((design.deck or design.items) * left["items"] / room) if room > 0 else None
    return replace(result, obstacle="items", least_items=least)


def _ends(pilot: Pilot, ordered: Floats, design: Design, goal: Goal) -> list[Population]:
    """The populations at each end of the range, of draws ``ordered`` from easy to hard."""
    # A draw may have no variance at all, which no test can be run on.
    least = 1e-6 * pilot.population.variances
    ends = (ordered[int(share * len(ordered))] for share in (RANGE_ALPHA / 2, 1 - RANGE_ALPHA / 2))
    populations = (
        replace(pilot.population, variances=end + least, all_orders=None) for end in ends
    )
    return [population.with_effect(goal.effect, design) for population in populations]


def _size_range(
    pilot: Pilot, design: Design, goal: Goal, found: Design | None, seed: int
) -> tuple[int | None, int | None]:
    if pilot.draws is None:
        return (found.size, found.size) if found else (None, None)
    near = found or design
    ordered = by_need(pilot.draws, near, _allowed(pilot.population, near, goal, seed))
    easy, hard = _ends(pilot, ordered, near, goal)
    low = smallest_design(easy, design, goal, seed=seed, rough=True)
    if found is None:
        return low.size if low else None, None
    high = smallest_design(hard, design, goal, seed=seed, rough=True)
    return min((low or found).size, found.size), max(high.size, found.size) if high else None


def _power_range(pilot: Pilot, design: Design, goal: Goal, seed: int) -> tuple[float, float] | None:
    if pilot.draws is None or not goal.size:
        return None
    ends = _ends(pilot, pilot.draws[np.argsort(pilot.draws @ design.loadings)], design, goal)
    high, low = (
        goal.chance(simulate(end, design, seed=seed, n_studies=FEW_STUDIES)) for end in ends
    )
    return low, high
