"""The difference between two levels, before any adjustment for other contrasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shotstats.analysis.checked.scores import errors_of
from shotstats.analysis.contrasts.offsets import without_offsets
from shotstats.analysis.contrasts.pairing import lines_up, overlaps, pair
from shotstats.analysis.estimate import Estimate, estimate_mean
from shotstats.analysis.levels import Level, Split, all_orders
from shotstats.analysis.sampling import OF_ITEMS, fixed_factors, shared_part
from shotstats.analysis.sequential.looks import Look, most_cautious
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.unshared import Unshared, counted_items, measure_unshared
from shotstats.analysis.weights import mean_of_sets
from shotstats.design.factors import ITEM, ORDER, ROW, SET, Design


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A level minus its baseline, or minus a constant.

    Attributes
    ----------
    differences
        ``None`` when the levels share nothing to be paired by.
    """

    estimate: Estimate
    differences: Observations | None
    level_mean: float
    baseline_mean: float
    look: Look
    n_unpaired: int = 0


def contrast(level: Level, baseline: Level, table: Split) -> Contrast | None:
    """Estimate ``level`` minus ``baseline``; ``None`` if their designs cannot be matched.

    They are paired on the factors whose values they share. Each of the others is averaged away,
    and its variance is added.
    """
    design, sides = table.design, [level.observations, baseline.observations]
    disjoint = _disjoint(sides, table)
    sides, scattered, unshared = _evened(sides, disjoint, design)
    of_prompts = [factor.name for factor in design if not factor.shared]
    own = [*disjoint, *scattered, *([] if table.shared_phrases else of_prompts)]

    means = [side.mean_over(*own) for side in sides]
    pairs = pair(*means)
    if pairs is None:
        return None
    # Few judges are fixed, but a level whose judges are all its own cannot be told from them.
    sampled = [n for n in own if n == ROW or design[n].sampled_from]
    sampled = [n for n in sampled if n not in scattered or design[n].is_sampled(sides[0].count(n))]
    unshared += _of_each_side(sides, means, own, sampled, table, (level.name, baseline.name))
    differences = pairs.differences
    shared = [name for name in of_prompts if name not in fixed_factors(differences, design)]
    unshared.append(measure_unshared(differences, shared, design, span=table.span))
    unshared += errors_of(level.correction, baseline.correction)
    rates = [mean_of_sets(shared_part(side, design)) for side in (pairs.first, pairs.second)]
    if design[ITEM.name].sampled_from or not differences.codes:
        counted = zip(rates, (level.n_counted, baseline.n_counted), strict=True)
        unshared += [counted_items(rate, n) for rate, n in counted if n]

    estimate = estimate_mean(
        shared_part(differences, design),
        design,
        span=table.span,
        unshared=unshared,
        rate=min(rates, key=lambda r: min(r, 1 - r)) if table.scale.limits == (0, 1) else None,
        all_orders=all_orders(level, baseline),
        averaged_away={name: n for name in own if (n := max(s.count(name) for s in sides))},
    )
    if _confounded(sides, [name for name in disjoint if name in sampled]):
        estimate = replace(estimate, inference=replace(estimate.inference, df=np.zeros(1)))
    unpaired = (*disjoint, *[ITEM.name] * bool(level.n_counted and baseline.n_counted))
    is_counted = bool(level.n_counted or baseline.n_counted)
    scope = replace(estimate.scope, unpaired=unpaired, counted=is_counted, evened=tuple(scattered))
    look = most_cautious([level.look, baseline.look])
    return Contrast(
        estimate=replace(estimate, scope=scope),
        differences=differences if differences.codes else None,
        level_mean=rates[0],
        baseline_mean=rates[1],
        look=look,
        # A level that is decided is dropped, while the baseline goes on.
        n_unpaired=0 if look.until_decided else pairs.n_unpaired,
    )


def _disjoint(sides: Sequence[Observations], table: Split) -> list[str]:
    """The factors that levels could share, but of which these have each their own values."""
    design, found = table.design, list[str]()
    for factor in (f for f in design if f.shared and all(f.name in s.codes for s in sides)):
        path = design.path(factor.name)
        if (
            factor.nested_in in found
            or factor.name in table.never_shared
            or (factor.name != ORDER.name and not overlaps(sides[0], sides[1], path))
        ):
            found.append(factor.name)
    return found + [ROW] * all(ROW in side.codes for side in sides)


def _evened(
    sides: Sequence[Observations], disjoint: Sequence[str], design: Design
) -> tuple[list[Observations], list[str], list[Unshared]]:
    """Remove the offsets of each shared factor, such as a judge, that cells do not pair on."""
    first, second = sides
    scattered, added = list[str](), []
    for factor in design:
        name, apart = (
            factor.name,
            [*disjoint, *scattered, *(f.name for f in design if not f.shared)],
        )
        if name in (*OF_ITEMS, SET.name, ORDER.name, *apart) or not all(
            name in s.codes for s in sides
        ):
            continue
        if not lines_up(first.mean_over(*apart), second.mean_over(*apart), name):
            evened = without_offsets(first, second, name, apart)
            first, second, value = evened.first, evened.second, np.array([evened.variance])
            added.append(Unshared(counts={}, variance=Variance.with_df(value, evened.df)))
            scattered.append(name)
    return [first, second], scattered, added


def _of_each_side(
    sides: Sequence[Observations],
    means: Sequence[Observations],
    own: Sequence[str],
    sampled: Sequence[str],
    table: Split,
    names: Sequence[str],
) -> Iterator[Unshared]:
    """Measure each side's own factors against the other's means, which cancel the shared noise."""
    for side, other, other_means, name in zip(sides, sides[::-1], means[::-1], names, strict=True):
        side = side.mean_over(*(each for each in own if each not in sampled))
        if any(side.count(each) > 1 for each in sampled) and (pairs := pair(side, other_means)):
            side = pairs.differences
        fixed = [each for each in fixed_factors(side, table.design) if each not in sampled]
        lent = [
            each
            for each in sampled
            if other.count(each) < 2 and each not in (*OF_ITEMS, ORDER.name)
        ]
        yield measure_unshared(
            side.mean_over(*fixed), sampled, table.design, span=table.span, lent=lent, owner=name
        )


def _confounded(sides: Sequence[Observations], names: Sequence[str]) -> bool:
    """Whether each level has one set or judge of its own, or either has only one item."""
    counts = {name: [side.count(name) for side in sides] for name in names if name != ORDER.name}
    return any((min if name in OF_ITEMS else max)(n) == 1 for name, n in counts.items())
