"""What a table says about the next study's population."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from shotstats.analysis.contrasts.compare import plan_contrasts
from shotstats.analysis.contrasts.contrast import contrast
from shotstats.analysis.contrasts.wins import EVEN
from shotstats.analysis.levels import Level, Split
from shotstats.analysis.planning.compared import (
    fitted_variances,
    independent_variance,
    unshared_variances,
)
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.size import UNLIMITED, Size
from shotstats.analysis.planning.uncertainty import (
    PilotVariances,
    crossed_variances,
    unshared_variance,
)
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Scope
from shotstats.analysis.stats.arrays import Codes, Floats, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.design.columns import WIN
from shotstats.design.factors import ITEM, ORDER, PHRASE, ROW, SET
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
    obstacle: Literal["too few", "no variation", "unpaired"] | None = None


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


def measure(sides: Sides, table: Split, *, phrases: int | None, seed: int) -> Pilot | None:
    """Fit one contrast as `compare` does; ``None`` if its levels have no cell in common.

    For a study of fewer ``phrases`` than the pilot's, the noise is that of so many of them.
    """
    group, level, baseline = sides
    found = contrast(_first_phrases(level, phrases), _first_phrases(baseline, phrases), table)
    if found is None:
        return None
    rng, both = np.random.default_rng(seed), [level.observations, baseline.observations]
    scope, terms = found.estimate.scope, found.estimate.components.variances
    if scope.unpaired and ROW not in scope.unpaired:
        blank = Pilot(size=Size({}), population=Population(variances={}), obstacle="unpaired")
        return replace(blank, group=group, level=level.name, baseline=baseline.name)
    if ROW in scope.unpaired:
        rows = (Observations({ITEM.name: side.codes[ROW]}, side.values) for side in both)
        one, other = (_of_independent(each, table, rng) for each in rows)
        variances, size = one + other, Size({ITEM.name: min(map(len, both))}, design=table.design)
        population = Population(variances=variances.planned)
    else:
        differences = found.differences or Observations({}, np.array([found.estimate.value]))
        sample = _sampled(differences, scope)
        own = _of_unshared([differences] if table.shared_phrases else both, scope, table, rng)
        size = _size(sample, scope)
        population = replace(_shape(sample, size, own), most_orders=_most_orders(group))
        if scope.all_orders and size.orders > 1 and size.sets > 1:
            averaged = crossed_variances(sample.mean_over(ORDER.name), terms, rng)
            under_all = replace(population, variances=sum(own, averaged).planned)
            population = replace(population, all_orders=under_all)
            terms = fitted_variances(sample, table.design, table.span)
        if len(size.crossed) == 1 and not size.sets:
            variances = sum(own, _of_independent(sample, table, rng))
        else:
            variances = sum(own, crossed_variances(sample, terms, rng))
        population = replace(population, variances=variances.planned)
    pilot = Pilot(
        size=size,
        population=population,
        group=group,
        level=level.name,
        baseline=baseline.name,
        draws=variances.draws,
        merged=found.estimate.components.merged,
        paired=not scope.unpaired,
        obstacle=None if population.variance(size) else "no variation",
    )
    return replace(pilot, obstacle="too few") if found.estimate.too_few else pilot


def _first_phrases(level: Level, count: int | None) -> Level:
    seen = level.observations
    if count is None or seen.count(PHRASE.name) <= count:
        return level
    return replace(level, observations=seen.where(seen.index(PHRASE.name) < count))


def _sampled(differences: Observations, scope: Scope) -> Observations:
    """Average over what is not shared or not sampled. One set, or all of its orders, are kept."""
    design = scope.design
    of_sets = [name for name in design.path(ORDER.name) if design[name].sampled_from]
    kept = [each.name for each in design if each.shared and each.name in (*of_sets, *scope.sampled)]
    return differences.mean_over(*(name for name in differences.codes if name not in kept))


def _shape(sample: Observations, size: Size, own: Sequence[PilotVariances]) -> Population:
    """All that the differences ``sample`` say of their population but its variances."""
    sides: dict[str, list[float]] = {}
    for name, variance in (item for each in own for item in each.planned.items()):
        sides.setdefault(name, []).append(variance)
    return Population(
        variances={},
        prompt_means=_prompt_means(sample),
        cells=_cells(sample, size),
        side_shares={name: [v / sum(vs) for v in vs] for name, vs in sides.items() if any(vs)},
        binary=size.items > 0 and bool(np.isin(sample.values, (-1, 0, 1)).all()),
    )


def _of_unshared(
    sides: Sequence[Observations], scope: Scope, table: Split, rng: np.random.Generator
) -> list[PilotVariances]:
    """For each side's own factors, such as its paraphrases, that the next study will sample."""
    names = [each.name for each in scope.design if not each.shared and each.name in scope.sampled]
    return [
        unshared_variance(side, name, fitted, rng)
        for side in (sides if names else ())
        for name, fitted in unshared_variances(side, table.design, table.span).items()
        if name in names
    ]


def _of_independent(sample: Observations, table: Split, rng: np.random.Generator) -> PilotVariances:
    """For one factor's values. Those that nearly all tie do not show that new ones will."""
    variance = independent_variance(sample, table.span)
    return crossed_variances(sample, dict.fromkeys(sample.codes, variance), rng)


def _most_orders(group: Group) -> int:
    shots = str(group.get("shots"))
    counted = shots.isdecimal() and 0 < int(shots) <= _MOST_SHOTS_COUNTED
    return math.factorial(int(shots)) if counted else UNLIMITED


def _size(sample: Observations, scope: Scope) -> Size:
    """The size of ``sample``, with any holes filled, and with the factors of one level's own."""
    design, counts = scope.design, dict[str, float]()
    counts |= {f.name: scope.count(f) for f in design if not f.shared and scope.count(f)}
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


def _held(sample: Observations, outer: tuple[str, ...], *inner: str) -> Codes:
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
