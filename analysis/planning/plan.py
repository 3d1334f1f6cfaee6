"""Plan one contrast: the size that it needs, how sure that is, and what a study then achieves."""

import math
from dataclasses import replace

import numpy as np

from shotstats.analysis.planning import search
from shotstats.analysis.planning.goal import Goal, verdict_risks
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.results import RANGE_ALPHA, Performance, Plan, Plans
from shotstats.analysis.planning.signs import sign_power
from shotstats.analysis.planning.simulation import Simulation, simulate
from shotstats.analysis.planning.size import Size
from shotstats.design.factors import ITEM

_ENDS = RANGE_ALPHA / 2, 1 - RANGE_ALPHA / 2
_CURVE_STUDIES, _CURVE_POINTS = 500, 12


def plan(
    pilot: Pilot,
    size: Size,
    goal: Goal,
    *,
    given: bool = False,
    vary: bool = False,
    seed: int = 0,
) -> Plan:
    """Find the `Size.n` that meets ``goal`` or, if it is ``given``, what ``size`` achieves.

    Assumes that the next study draws its sets, orders and items as the pilot did, and that an
    effect moves every difference alike, leaving their variances as they are. With ``vary``,
    other numbers of items and of paraphrases are tried too.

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
    if goal.effect and pilot.is_measured:
        as_piloted = performance(simulate(population, pilot.size, seed=seed), goal)
        result = replace(result, as_piloted=as_piloted)
    if given:
        studies = simulate(population, size, seed=seed)
        powers = _power_range(studies, goal) if pilot.is_measured and goal.size else None
        return replace(result, planned=performance(studies, goal), power_range=powers)
    found = search.smallest(population, size, goal, seed=seed)
    low = high = found.size.n if found else None
    if pilot.is_measured:
        asked = size.with_n(max(size.n, search.least_n(size, goal)))
        low, high = _range(found or simulate(population, asked, seed=seed), goal)
    result = replace(result, low=low, high=high)
    near = found or search.enlarged(population, size, goal, seed=seed)
    other = search.cheaper(near, goal, seed=seed) if near and vary else None
    if found:
        cheaper = performance(other, goal) if other else None
        return replace(result, planned=performance(found, goal), cheaper=cheaper)
    enlarged = performance(other or near, goal) if near else None
    return _blocked(replace(result, enlarged=enlarged), population, goal, seed)


def performance(studies: Simulation, goal: Goal) -> Performance:
    """Say what ``studies`` achieve."""
    signed, size = goal.with_harder_sign(studies), studies.size
    detection = replace(signed, kind="effect", power=goal.power or Goal.power)
    if goal.kind != "effect":
        detection = replace(detection, either_sign=True).with_harder_sign(studies)
    risks = verdict_risks(studies, signed) if goal.effect else (None, None)
    signs = sign_power(studies.population, size, signed.size, goal.alpha) if goal.effect else None
    return Performance(
        size=size,
        effect=signed.size if goal.effect else None,
        power=signed.chance(studies) if goal.size else None,
        half_width=studies.half_width(goal.alpha),
        detectable=math.copysign(detection.smallest(studies), detection.size),
        sign_power=signs,
        wrong_sign=risks[0],
        exaggeration=risks[1],
    )


def with_curves(result: Plans, *, seed: int) -> Plans:
    """Add each plan's power curve, up to one and a half times the largest plan."""
    goal = result.goal

    def curved(each: Plan) -> Plan:
        size, least = each.final, search.least_n(each.size, goal)
        most = max(1.5 * p.final.n for p in result.plans if p.size.solved == size.solved)
        most = min(max(most, 4 * least), search.largest(size).n)
        population, powers = each.pilot.population.with_effect(goal.effect, size), {}
        for n in {round(n) for n in np.linspace(least**0.5, most**0.5, _CURVE_POINTS) ** 2}:
            studies = simulate(population, size.with_n(n), seed=seed, n_studies=_CURVE_STUDIES)
            powers[n] = goal.chance(studies)
        if each.proposed and each.proposed.power is not None:
            powers[size.n] = each.proposed.power
        return replace(each, curve=dict(sorted(powers.items())))

    plans = (curved(p) if goal.size and not p.pilot.obstacle else p for p in result.plans)
    return replace(result, plans=tuple(plans))


def _blocked(result: Plan, population: Population, goal: Goal, seed: int) -> Plan:
    """Name what keeps every count from the goal."""
    size, left = result.size, search.floors(population, result.size)
    studies = simulate(population, search.largest(size), seed=seed)
    allowed = population.variance(studies.size) * (goal.size / goal.smallest(studies)) ** 2
    if sum(left.values()) < allowed:
        return replace(result, obstacle="size")
    floor = max(left, key=left.__getitem__)
    room = allowed - (sum(left.values()) - left[floor])
    if floor.name == ITEM.name and room > 0:
        least = math.ceil((size.item_pool or size.items) * left[floor] / room)
        result = replace(result, least_items=least)
    return replace(result, obstacle=floor)


def _range(studies: Simulation, goal: Goal) -> tuple[int | None, int | None]:
    """The counts that are enough for few, and for nearly all, of the variances that fit."""
    size, limit = studies.size, search.limit_of(studies, goal)
    draws = studies.population.draws(goal.effect, size)
    ends = (search.needed(draws, size, goal, limit, share) for share in _ENDS)
    low, high = (n if n <= search.largest(size).n else None for n in ends)
    return low, high


def _power_range(studies: Simulation, goal: Goal) -> tuple[float, float]:
    """A study with twice the error is, to its test, one with half the goal."""
    population, size = studies.population, studies.size
    ratios = size.variance(population.draws(goal.effect, size)) / population.variance(size)
    sizes = goal.size / np.sqrt(np.maximum(np.quantile(ratios, _ENDS), np.finfo(float).eps))
    high, low = (replace(goal, size=float(each)).chance(studies) for each in sizes)
    return low, high
