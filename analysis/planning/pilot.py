"""What a table says about the next study's population."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from shotstats.analysis.contrasts.compare import plan_contrasts
from shotstats.analysis.contrasts.contrast import Contrast, contrast
from shotstats.analysis.contrasts.wins import EVEN
from shotstats.analysis.levels import Level, Split
from shotstats.analysis.planning.compared import (
    fitted_variances,
    variance_of_items,
    variance_of_phrases,
)
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.size import UNLIMITED, Size
from shotstats.analysis.planning.uncertainty import (
    PilotVariances,
    crossed_variances,
    unshared_variance,
)
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.arrays import Floats, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.design.columns import WIN
from shotstats.design.factors import ITEM, ORDER, PHRASE, ROW, SET, Design
from shotstats.design.notes import Note

#: A group, one of its levels, and that level's baseline.
Sides = tuple[Group, Level, Level]

_MOST_SHOTS_COUNTED = 12
_MOST_SETS, _LEAST_ITEMS, _MOST_ITEMS = 500, 20, 400  # of the cells that are resampled


@dataclass(frozen=True, kw_only=True)
class Pilot:
    """One contrast, as far as it has been seen.

    Attributes
    ----------
    draws
        By term, other variances (draws,) that fit the pilot; empty if they are taken as known.
    merged
        As in `Components`. A merged variance counts as its coarsest term, which costs the most.
    paired
        If not, ``size.items`` counts the rows of each of two independent samples.
    obstacle
        Why the pilot measures no variance.
    """

    size: Size
    population: Population
    group: Group = field(default_factory=dict)
    level: str | None = None
    baseline: str | None = None
    draws: Mapping[str, Floats] = field(default_factory=dict)
    merged: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    paired: bool = True
    obstacle: Literal["too few", "no variation"] | None = None


def sides_of(table: Split, question: Question, skipped: list[Note]) -> Iterator[Sides]:
    """Yield what `compare` would compare: for wins with no baseline, each level and 50%."""
    if question.outcome != WIN or question.baseline is not None:
        yield from plan_contrasts(table, question, skipped, all_pairs=False)
        return
    for group, levels in table.groups:
        for level in levels.values():
            seen = level.observations
            codes = {ITEM.name if name == ROW else name: c for name, c in seen.codes.items()}
            level = replace(level, observations=Observations(codes, seen.values))
            even = Observations(codes, np.full(len(seen), EVEN))
            yield group, level, replace(level, name="50%", observations=even)


def measure(
    sides: Sides, table: Split, design: Design, *, phrases: int | None, these_items: bool, seed: int
) -> Pilot | None:
    """Fit one contrast as `compare` does; ``None`` if its levels have no cell in common.

    For a study of fewer ``phrases`` than the pilot's, the noise is that of so many of them.
    """
    group, level, baseline = sides
    first, second = (_first_phrases(side, phrases) for side in (level, baseline))
    table = replace(table, design=design.fix(ITEM.name) if these_items else design)
    found = contrast(first, second, table)
    if found is None:
        return None
    rng, both = np.random.default_rng(seed), [level.observations, baseline.observations]
    if found.differences is None:
        rows = (Observations({ITEM.name: side.codes[ROW]}, side.values) for side in both)
        one, other = (_of_independent(each, table.span, rng) for each in rows)
        variances, size = one + other, Size({ITEM.name: min(map(len, both))}, design=design)
        population = Population(variances=variances.planned)
    else:
        sample = _sampled(found.differences, found.estimate.scope.sampled, design)
        own = [found.differences] if table.shared_phrases else both
        phrased = [
            unshared_variance(side, PHRASE.name, fitted, rng)
            for side in own * (PHRASE.name in found.estimate.scope.sampled)
            if (fitted := variance_of_phrases(side, table.design, table.span)) is not None
        ]
        size = _size(sample, design).resized(PHRASE, max(found.estimate.scope.n_phrases, 1))
        population, variances = _population(sample, size, found, phrased, table.span, rng)
        population = replace(population, most_orders=_most_orders(group))
    pilot = Pilot(
        size=size,
        population=population,
        group=group,
        level=level.name,
        baseline=baseline.name,
        draws=variances.draws,
        merged=found.estimate.components.merged,
        paired=found.differences is not None,
        obstacle=None if population.variance(size) else "no variation",
    )
    return replace(pilot, obstacle="too few") if found.estimate.too_few else pilot


def _first_phrases(level: Level, count: int | None) -> Level:
    seen = level.observations
    if count is None or seen.count(PHRASE.name) <= count:
        return level
    return replace(level, observations=seen.where(seen.index(PHRASE.name) < count))


def _sampled(differences: Observations, sampled: tuple[str, ...], design: Design) -> Observations:
    """Average over what is not shared or not sampled. One set, or all of its orders, are kept."""
    for factor in design:
        of_sets = factor.name in design.path(ORDER.name) and factor.sampled_from is not None
        if not (factor.shared and (of_sets or factor.name in sampled)):
            differences = differences.mean_over(factor.name)
    return differences


def _population(
    sample: Observations,
    size: Size,
    found: Contrast,
    phrased: list[PilotVariances],
    span: float,
    rng: np.random.Generator,
) -> tuple[Population, PilotVariances]:
    """Describe the differences ``sample``, whose paraphrases are averaged, from their fit."""
    scope, fitted = found.estimate.scope, found.estimate.components.variances
    shares = np.array([each.planned[PHRASE.name] for each in phrased])
    population = Population(
        variances={},
        prompt_means=_prompt_means(sample),
        cells=_cells(sample, size),
        side_shares={PHRASE.name: (shares / shares.sum()).tolist()} if shares.any() else {},
        binary=size.items > 0 and bool(np.isin(sample.values, (-1, 0, 1)).all()),
    )
    if scope.all_orders and size.orders > 1 and size.sets > 1:
        averaged = sum(phrased, crossed_variances(sample.mean_over(ORDER.name), fitted, rng))
        under_all = replace(population, variances=averaged.planned, most_orders=size.orders)
        population = replace(population, all_orders=under_all)
        fitted = fitted_variances(sample, size.design, span)
    if len(size.crossed) == 1 and not size.sets:
        variances = sum(phrased, _of_independent(sample, span, rng))
    else:
        variances = sum(phrased, crossed_variances(sample, fitted, rng))
    return replace(population, variances=variances.planned), variances


def _of_independent(sample: Observations, span: float, rng: np.random.Generator) -> PilotVariances:
    """For one factor's values. Those that nearly all tie do not show that new ones will."""
    fitted = dict.fromkeys(sample.codes, variance_of_items(sample, span))
    return crossed_variances(sample, fitted, rng)


def _most_orders(group: Group) -> int:
    shots = str(group.get("shots"))
    counted = shots.isdecimal() and 0 < int(shots) <= _MOST_SHOTS_COUNTED
    return math.factorial(int(shots)) if counted else UNLIMITED


def _size(sample: Observations, design: Design) -> Size:
    """The size of ``sample``, with any holes filled."""
    counts: dict[str, float] = {}
    for name in (name for name in design.names if name in sample.codes):
        held = _held(sample, design.path(name)[:-1], name)
        counts[name] = float(held.max() if name == ORDER.name else held.mean())
    size = Size(counts, design=design)
    if not (size.sets and size.items):
        return size
    most, per_set = size.items, _held(sample, (SET.name,), *size.item_path)
    if per_set.max() == most or (np.ptp(per_set) and per_set.max() > most / 2):
        return size
    size = size.resized(ITEM, int(per_set.max()))
    return replace(size, item_pool=most if per_set.sum() > most else UNLIMITED)


def _held(sample: Observations, outer: tuple[str, ...], *inner: str) -> Any:
    """How many values of ``inner`` each value of ``outer`` has."""
    return np.bincount(lookup(sample.index(*outer, *inner), sample.index(*outer)))


def _prompt_means(sample: Observations) -> list[Floats]:
    if SET.name not in sample.codes:
        return []
    means = sample.mean_by(SET.name, ORDER.name).values
    return np.split(means, np.cumsum(_held(sample, (SET.name,), ORDER.name))[:-1])


def _cells(sample: Observations, size: Size) -> Floats | None:
    """The array of a complete design of shared, ungrouped items, if it is fit to be resampled."""
    shape = size.sets, size.orders, size.items
    if not 2 < size.sets <= _MOST_SETS or size.items < _LEAST_ITEMS or size.item_path[1:]:
        return None
    if size.item_pool or math.prod(size.counts[name] for name in size.crossed) != len(sample):
        return None
    cells = sample.mean_by(SET.name, ORDER.name, ITEM.name).values.reshape(shape)
    return cells[:, :, :: math.ceil(size.items / _MOST_ITEMS)]
