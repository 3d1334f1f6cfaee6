"""One pilot for a contrast over all tasks, for a study that gives every task the same counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shotstats.analysis.combined import covariances, estimate_over_tasks, over_tasks
from shotstats.analysis.estimate import Estimate
from shotstats.analysis.levels import Split
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.size import RESIDUAL, Size
from shotstats.analysis.planning.uncertainty import NO_VARIANCES, PilotVariances, variance_between
from shotstats.analysis.stats.arrays import Floats
from shotstats.design.factors import ORDER, SET, TASK


def overall_pilots(pilots: Sequence[Pilot], table: Split, *, seed: int) -> list[Pilot]:
    """Put one pilot in the place of those that differ in their task alone."""
    keyed = [(each.group, (each.level, each.baseline), at) for at, each in enumerate(pilots)]
    rng, found = np.random.default_rng(seed), dict(enumerate(pilots))
    for group, places, weights in over_tasks(keyed, table):
        parts = [found.pop(at) for at in places]
        found[places[0]] = replace(_overall(parts, weights, table, rng), group=group)
    return [found[at] for at in sorted(found)]


def _overall(
    parts: Sequence[Pilot], weights: Floats, table: Split, rng: np.random.Generator
) -> Pilot:
    """Add up the tasks' variances as `compare` does, with those of the draws that they share."""
    fits = [each.estimate for each in parts if each.estimate]
    estimate, n = estimate_over_tasks(fits, weights, table), len(parts)
    pilot = replace(parts[0], size=_size([each.size for each in parts]), estimate=estimate)
    design = pilot.size.design.sample(TASK.name)
    if any(each.too_few for each in fits):  # the tasks are then all that is sampled
        size, square = Size({TASK.name: n}, design=design), n * estimate.inference.test_se[0] ** 2
        pilot = replace(pilot, size=size, population=Population(), unpaired=())
        return pilot.with_variances(_between_tasks(fits, square, 0.0, rng))
    if any(each.obstacle == "unpaired" for each in parts):
        return replace(pilot, obstacle="unpaired")
    if len({_layout(each) for each in parts}) > 1:
        return replace(pilot, obstacle="unlike tasks")

    within, worth = NO_VARIANCES, 1 / float(weights @ weights)
    for each, weight in zip(parts, weights.tolist(), strict=True):
        within += each.population.measured.scaled(weight**2)
    within, common, shared = within.pooled(worth), NO_VARIANCES, 0.0
    for draws, (covariance,) in covariances(fits, weights, [SET.name] * table.tasks_have_own_sets):
        added = variance_between(draws.factor, draws.means, covariance / draws.loading, 0.0, rng)
        common += added.scaled(1 + (draws.factor in pilot.size.lent))
        shared += covariance
    population = Population(
        n_samples=parts[0].population.n_samples,
        rate=estimate.rate,
        most_orders=min(each.population.most_orders for each in parts),
    )
    if TASK.name not in estimate.scope.sampled:
        population = replace(
            population,
            binary=all(each.population.binary for each in parts),
            n_tasks=round(worth),
            own_sets=table.tasks_have_own_sets,
        )
        return replace(pilot, population=population).with_variances(within + common)

    own = {term: term for term in within.fitted if term in population.n_samples}
    nested = {t: t if t == RESIDUAL else f"{TASK.name}:{t}" for t in within.fitted if t not in own}
    noise = n * float(weights**2 @ [each.inference.se[0] ** 2 for each in fits])
    between = _between_tasks(fits, n * (estimate.inference.se[0] ** 2 - shared), noise, rng)
    pilot = replace(pilot, size=replace(pilot.size, design=design), population=population)
    return pilot.with_variances(between + within.scaled(n, nested) + within.scaled(1, own) + common)


def _between_tasks(
    fits: Sequence[Estimate], square: float, noise: float, rng: np.random.Generator
) -> PilotVariances:
    effects = np.array([each.value for each in fits])
    return variance_between(TASK.name, effects, max(float(square) - noise, 0), noise, rng)


def _layout(pilot: Pilot) -> object:
    """What tasks must have in common for one size to describe them all."""
    size, own = pilot.size, frozenset(pilot.population.n_samples.items())
    return frozenset(size.crossed) - {ORDER.name}, own, size.lent, bool(size.item_pool)


def _size(sizes: Sequence[Size]) -> Size:
    """The mean task's size."""
    first, counts = sizes[0], {TASK.name: float(len(sizes))}
    for name in first.counts:
        counts[name] = float(np.mean([each.counts.get(name, 1) for each in sizes]))
        counts[name] = counts[name] if name in first.item_path[1:] else round(counts[name])
    pool = round(float(np.mean([each.item_pool for each in sizes])))
    imbalance = float(np.mean([each.imbalance for each in sizes]))
    return replace(first, counts=counts, item_pool=pool, imbalance=imbalance)
