"""What a table, or standard deviations alone, say about the next study's population."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from shotstats.analysis.contrasts.compare import plan_contrasts, within
from shotstats.analysis.contrasts.contrast import contrast
from shotstats.analysis.estimate import (
    Estimate,
    estimate_mean,
    measure_phrases,
    total_variance,
)
from shotstats.analysis.levels import Level, Split
from shotstats.analysis.means.wins import EVEN
from shotstats.analysis.planning.design import ENDLESS, PHRASE, TERMS, Design
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.uncertainty import Spread, phrase_spread, spread_of
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.arrays import Floats, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.design.columns import WIN

#: One level and its baseline, within one group.
Pair = tuple[Group, Level, Level]

#: Why a pilot measures no spread.
Lack = Literal["too few", "no variation"]

_MOST_SHOTS_COUNTED = 12
_MOST_SETS, _LEAST_ITEMS, _MOST_ITEMS = 500, 20, 400  # of the cells that are resampled


@dataclass(frozen=True, kw_only=True)
class Pilot:
    """One contrast, as far as it has been seen.

    Attributes
    ----------
    draws
        Other variances (draws, terms) that fit the pilot; ``None`` if they are taken as known.
    merged
        As in `Components`. A merged variance counts as its coarsest term, which is the dearest.
    paired
        If not, ``items`` counts the rows of each of two independent samples.
    """

    group: Group
    level: str | None
    baseline: str | None
    design: Design
    population: Population
    draws: Floats | None = None
    merged: Mapping[str, tuple[str, ...]]
    paired: bool = True
    lack: Lack | None = None


def assumed(variances: Mapping[str, float], design: Design, *, binary: bool = False) -> Pilot:
    """Stand in for a pilot with known ``variances``, by term, and normal effects."""
    population = Population(
        variances=np.array([variances.get(name, 0.0) for name in TERMS]), binary=binary
    )
    return Pilot(
        group={}, level=None, baseline=None, design=design, population=population, merged={}
    )


def pairs_of(table: Split, question: Question, skipped: list[str]) -> Iterator[Pair]:
    """Yield what `compare` would compare: for wins with no baseline, each level and 50%."""
    if question.outcome != WIN or question.baseline is not None:
        yield from plan_contrasts(table, question, skipped, all_pairs=False)
        return
    for group, levels in table.groups:
        for level in levels.values():
            seen = level.observations
            codes = {"item" if name == "row" else name: each for name, each in seen.codes.items()}
            level = replace(level, observations=Observations(codes, seen.values))
            even = Observations(codes, np.full(len(seen), EVEN))
            yield group, level, replace(level, name="50%", observations=even)


def measure(
    pair: Pair, table: Split, *, phrases: int | None, these_items: bool, seed: int
) -> Pilot | None:
    """Fit one contrast as `compare` does; ``None`` if its levels have no cell in common.

    For a study of fewer ``phrases`` than the pilot's, the noise is that of so many of them.
    """
    group, level, baseline = pair
    first, second = (_first_phrases(side, phrases) for side in (level, baseline))
    found = contrast(first, second, table, these_items=these_items)
    if found is None:
        return None
    rng, scope = np.random.default_rng(seed), found.estimate.scope
    if found.differences is None:
        sides = [side.observations for side in (level, baseline)]
        rows = (Observations({"item": side.codes["row"]}, side.values) for side in sides)
        one, other = (_items_spread(each, table.span, rng) for each in rows)
        spread, design = one + other, Design(items=min(map(len, sides)))
        population = Population(variances=spread.variances)
    else:
        sample = found.differences.mean_over("phrase")
        sample = sample if "item" in scope.sampled else sample.mean_over("item")
        sides = [side.observations for side in (level, baseline)]
        sides = [found.differences] if table.shared_phrases else sides
        sampled = "phrase" in scope.sampled
        phrased = _phrase_spreads(sides, table.span, these_items, rng) if sampled else []
        population, spread = _population(sample, found.estimate, phrased, table.span, rng)
        population = replace(population, most_orders=_most_orders(group))
        design = _design(sample, max(scope.n_orders, 1), max(scope.n_phrases, 1))
    lack: Lack | None = None if population.variance(design) else "no variation"
    return Pilot(
        group=group,
        level=level.name,
        baseline=baseline.name,
        design=design,
        population=population,
        draws=spread.draws,
        merged=found.estimate.components.merged,
        paired=found.differences is not None,
        lack="too few" if found.estimate.too_few else lack,
    )


def unpairable(pair: Pair) -> str:
    """Say why `measure` gave nothing."""
    group, level, baseline = pair
    return f"{level.name!r} and {baseline.name!r}{within(group)} have no set and item in common."


def _first_phrases(level: Level, count: int | None) -> Level:
    seen = level.observations
    if count is None or seen.count("phrase") <= count:
        return level
    return replace(level, observations=seen.where(seen.index("phrase") < count))


def _population(
    sample: Observations,
    estimate: Estimate,
    phrased: Sequence[Spread],
    span: float,
    rng: np.random.Generator,
) -> tuple[Population, Spread]:
    """Describe the differences ``sample``, whose paraphrases are averaged, from their fit."""
    scope, fitted = estimate.scope, estimate.components.variances
    shares = np.array([each.variances[PHRASE] for each in phrased])
    population = Population(
        variances=np.zeros(len(TERMS)),
        prompt_means=_prompt_means(sample),
        cells=_cells(sample),
        phrase_shares=tuple(shares / shares.sum()) if shares.any() else (1.0,),
        binary=sample.count("item") > 1 and bool(np.isin(sample.values, (-1, 0, 1)).all()),
    )
    if scope.all_orders and scope.n_orders > 1 and scope.n_sets > 1:
        averaged = sum(phrased, spread_of(sample.mean_over("order"), fitted, rng)).variances
        under_all = replace(population, variances=averaged, most_orders=scope.n_orders)
        population = replace(population, all_orders=under_all)
        fitted = estimate_mean(sample, span=span).components.variances
    own = spread_of(sample, fitted, rng) if scope.n_sets else _items_spread(sample, span, rng)
    spread = sum(phrased, own)
    return replace(population, variances=spread.variances), spread


def _most_orders(group: Group) -> int:
    shots = str(group.get("shots"))
    counted = shots.isdecimal() and 0 < int(shots) <= _MOST_SHOTS_COUNTED
    return math.factorial(int(shots)) if counted else ENDLESS


def _design(sample: Observations, orders: int, phrases: int) -> Design:
    """The design that ``sample`` follows, with any holes filled."""
    sets, items = sample.count("set"), sample.count("item")
    design = Design(sets=sets, orders=orders, items=items if items > 1 else 0, phrases=phrases)
    if not (sets and design.items):
        return design
    hands = np.bincount(lookup(sample.index("set", "item"), sample.index("set")))
    if hands.max() == items or (np.ptp(hands) and hands.max() > items / 2):
        return design
    return replace(design, items=int(hands.max()), deck=items if hands.sum() > items else ENDLESS)


def _prompt_means(sample: Observations) -> list[Floats]:
    if "set" not in sample.codes:
        return []
    prompts = sample.mean_by("set", "order")
    return np.split(prompts.values, np.cumsum(np.bincount(prompts.index("set")))[:-1])


def _cells(sample: Observations) -> Floats | None:
    """The array of a complete design of shared items, if it is of a size to be resampled."""
    shape = sample.count("set"), max(sample.count("order"), 1), sample.count("item")
    if math.prod(shape) != len(sample) or not 2 < shape[0] <= _MOST_SETS or shape[2] < _LEAST_ITEMS:
        return None
    cells = sample.mean_by("set", "order", "item").values.reshape(shape)
    return cells[:, :, :: math.ceil(shape[2] / _MOST_ITEMS)]


def _phrase_spreads(
    sides: Sequence[Observations], span: float, these_items: bool, rng: np.random.Generator
) -> list[Spread]:
    """The spread between the paraphrases of each side that has enough of them to be a sample."""
    measured = ((side, measure_phrases(side, span=span, these_items=these_items)) for side in sides)
    return [phrase_spread(side, each.component, rng) for side, each in measured if each.of_mean]


def _items_spread(items: Observations, span: float, rng: np.random.Generator) -> Spread:
    """The spread of independent items. Those that nearly all tie do not show that new ones will."""
    variance = total_variance(estimate_mean(items, span=span).inference).value[0] * len(items)
    return spread_of(items, {"item": float(variance)}, rng)
