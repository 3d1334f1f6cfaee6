"""What a table says about the next study's population."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from shotstats.analysis.contrasts.compare import plan_contrasts
from shotstats.analysis.contrasts.contrast import Contrast, contrast
from shotstats.analysis.contrasts.pairing import pair
from shotstats.analysis.contrasts.wins import EVEN
from shotstats.analysis.estimate import Estimate, estimate_mean
from shotstats.analysis.levels import Level, Split
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.size import RESIDUAL, UNLIMITED, Size
from shotstats.analysis.planning.uncertainty import (
    N_DRAWS,
    NO_VARIANCES,
    PilotVariances,
    crossed_variances,
    variance_between,
)
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Scope
from shotstats.analysis.sampling import OF_ITEMS, averaged
from shotstats.analysis.stats.arrays import Codes, Floats, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.unshared import Unshared, counted_items
from shotstats.design.columns import WIN
from shotstats.design.factors import DEFAULT_DESIGN, ITEM, ORDER, PHRASE, ROW, SET
from shotstats.design.notes import Note

#: Why a pilot measures no variance that a plan can use.
PilotObstacle = Literal["too few", "no variation", "unpaired", "unlike tasks"]

#: A group, one of its levels, and that level's baseline.
Sides = tuple[Group, Level, Level]

_MOST_SHOTS_COUNTED = 12
_MOST_SETS, _LEAST_ITEMS, _MOST_ITEMS = 500, 20, 400  # of the cells that are resampled


@dataclass(frozen=True, kw_only=True)
class Pilot:
    """One contrast, as far as it has been seen.

    Attributes
    ----------
    unpaired
        The factors of which each level had its own values. The plan is for a study that pairs them.
    single
        The level that is a single sentence, against the other's paraphrases.
    in_turn
        Whether a level's paraphrases took turns, so that a typical cell had half at most.
    estimate
        The fit of `compare`.
    """

    size: Size
    population: Population
    group: Group = field(default_factory=dict)
    level: str | None = None
    baseline: str | None = None
    unpaired: tuple[str, ...] = ()
    single: str | None = None
    in_turn: bool = False
    obstacle: PilotObstacle | None = None
    estimate: Estimate | None = None

    @property
    def is_measured(self) -> bool:
        """Whether the variances come from a table. If not, they are taken as known."""
        return bool(self.population.measured.draws)

    @property
    def samples_phrases(self) -> bool:
        """Whether the verdict is about new paraphrases."""
        return PHRASE.name in self.population.variances

    def with_variances(self, variances: PilotVariances) -> "Pilot":
        """Return this pilot, to be planned with ``variances``."""
        population = self.population.measuring(variances)
        obstacle: PilotObstacle | None = None if population.variance(self.size) else "no variation"
        return replace(self, population=population, obstacle=obstacle)


def sides_of(table: Split, question: Question, skipped: list[Note]) -> Iterator[Sides]:
    """Yield what `compare` would compare: for wins with no baseline, each level and 50%."""
    if question.outcome != WIN or question.baseline is not None:
        yield from plan_contrasts(table, question, skipped, all_pairs=False)
        return
    for group, levels in table.groups:
        for level in levels.values():
            seen = _rows_as_items(level.observations)
            level = replace(level, observations=seen)
            even = Observations(seen.codes, np.full(len(seen), EVEN))
            yield group, level, replace(level, name="50%", observations=even, correction=None)


def measure(sides: Sides, table: Split, *, seed: int) -> Pilot | None:
    """Fit one contrast as `compare` does; ``None`` if its levels have no cell in common."""
    group, level, baseline = sides
    found, rng = contrast(level, baseline, table), np.random.default_rng(seed)
    if found is None:
        return None
    estimate, scope = found.estimate, found.estimate.scope
    shared = _sampled(found.differences or Observations({}, np.array([estimate.value])), scope)
    pilot = Pilot(
        size=_size(shared, scope),
        population=Population(rate=estimate.rate, most_orders=_most_orders(group)),
        group=group,
        level=level.name,
        baseline=baseline.name,
        unpaired=tuple(
            name for name in scope.unpaired if name in scope.sampled or estimate.too_few
        ),
        in_turn=any(_take_turns(each.observations) for each in (level, baseline)),
        estimate=estimate,
    )
    if pilot.unpaired:
        return _unpaired(pilot, found, shared, (level, baseline), table, rng)
    pilot = _with_own(pilot, estimate.unshared, scope, rng)
    pilot = _paired(pilot, estimate, shared, (level, baseline), table, rng)
    return replace(pilot, obstacle="too few") if estimate.too_few else pilot


def _take_turns(seen: Observations) -> bool:
    return len(seen) <= len(seen.mean_over(PHRASE.name)) * seen.count(PHRASE.name) / 2


def _paired(
    pilot: Pilot,
    estimate: Estimate,
    sample: Observations,
    levels: Sequence[Level],
    table: Split,
    rng: np.random.Generator,
) -> Pilot:
    """Add to ``pilot`` the shape and the variances of the differences ``sample``."""
    size, terms, own = pilot.size, estimate.components.variances, pilot.population.measured

    def with_own(variances: PilotVariances, *averaged: str) -> PilotVariances:
        for factor in (each for each in size.design if not each.shared):
            halves = (h for each in levels for h in _halves(each, factor.name, estimate.scope))
            noises = [_fitted(each.mean_over(*averaged), table) for each in halves]
            variances = variances.split(noises, factor.name, size.count(factor))
        return own + variances

    population = replace(
        pilot.population,
        cells=_cells(sample, size),
        binary=size.items > 0 and bool(np.isin(sample.values, (-1, 0, 1)).all()),
    )
    if estimate.scope.all_orders and size.orders > 1 and size.sets > 1:
        of_sets = crossed_variances(sample.mean_over(ORDER.name), terms, rng)
        under_all = population.measuring(with_own(of_sets, ORDER.name))
        population, terms = replace(population, all_orders=under_all), _fitted(sample, table)
    variances = with_own(_variances(sample, terms, table, rng))
    return replace(pilot, population=population).with_variances(variances)


def _halves(level: Level, name: str, scope: Scope) -> Iterator[Observations]:
    """The difference between two halves of a level's paraphrases, or of another such factor.

    It is scaled to vary over sets and items as much as their luck makes the mean of all vary.
    """
    seen, n = level.observations, level.observations.count(name)
    odd = seen.index(name) % 2 == 1
    if n > 1 and (pairs := pair(*(seen.where(half).mean_over(name) for half in (odd, ~odd)))):
        found = _sampled(pairs.differences, scope)
        if len(found) > 1:
            yield replace(found, values=found.values * math.sqrt(n // 2 * (n - n // 2)) / n)


def _with_own(
    pilot: Pilot, samples: Sequence[Unshared], scope: Scope, rng: np.random.Generator
) -> Pilot:
    """Add the sampled factors that the levels are not paired on, such as their paraphrases."""
    size, total, n_samples = pilot.size, NO_VARIANCES, Counter[str]()
    for sample, draws in ((s, d) for s in samples for d in s.draws if d.factor in scope.sampled):
        name, factor, lent = draws.factor, scope.design[draws.factor], draws.loading > 1
        fitted = sum(v for term, v in sample.components.items() if term.split(":")[0] == name)
        # The offsets of judges who share out the items are fitted to both levels, which takes half
        # of the noise. The test counts the other half again.
        scattered = sample.holds_noise and factor.shared
        noise = sum(sample.noise.values()) / (1 + scattered)
        if scattered:
            again = noise / pilot.size.weight(RESIDUAL)
            total += PilotVariances({RESIDUAL: again}, {RESIDUAL: np.full(N_DRAWS, again)})
        noise *= len(draws.means)
        fitted = max(fitted - noise * sample.holds_noise, 0)
        total += variance_between(name, draws.means, fitted, noise, rng).scaled(1 + lent)
        n_samples[name] += 1 + lent
        design = size.design.declare(replace(factor, shared=False))
        size = replace(size.resized(factor, scope.count(factor)), design=design)
        if lent:
            single = pilot.baseline if draws.owner == pilot.level else pilot.level
            size, pilot = replace(size, lent=(*size.lent, name)), replace(pilot, single=single)
    population = replace(pilot.population, n_samples=n_samples)
    return replace(pilot, size=size, population=population).with_variances(total)


def _unpaired(
    pilot: Pilot,
    found: Contrast,
    shared: Observations,
    levels: Sequence[Level],
    table: Split,
    rng: np.random.Generator,
) -> Pilot:
    """Take the levels as unrelated over what they did not share, so that their variances add.

    Pairing leaves no more than that, unless what helps one level tends to hurt the other.
    """
    estimate, scope = found.estimate, found.estimate.scope
    samples = [_rows_as_items(_sampled(level.observations, scope)) for level in levels]
    sizes, counted = [_size(each, scope) for each in samples], [each.n_counted for each in levels]
    size = sizes[len(samples[1]) < len(samples[0])]
    pilot = replace(pilot, size=size.resized(ITEM, min(counted)) if all(counted) else size)
    apart = {ITEM.name if name == ROW else name for name in pilot.unpaired}
    own = apart | {each.factor for each in estimate.draws if each.owner}
    alike = samples[0].codes.keys() == samples[1].codes.keys() and 1 not in (s.sets for s in sizes)
    if estimate.too_few or not alike or not own <= apart <= {SET.name, ORDER.name, *OF_ITEMS}:
        return replace(pilot, obstacle="unpaired")
    total = _variances(shared, estimate.components.variances, table, rng)
    in_shared = {size.factors_of(term): term for term in total.fitted}
    for sample, its in zip(samples, sizes, strict=True):
        if apart & sample.codes.keys():
            variances = _variances(sample, _fitted(sample, table), table, rng)
            terms = {term: term for term in variances.fitted if its.factors_of(term) & apart}
            total += variances.scaled(1, terms)
            for term in terms:  # averaging it away left some of it in a shared term
                if other := in_shared.get(its.factors_of(term) - apart):
                    n = 1 / size.weight(other)
                    total = total.less(other, variances.fitted[term] * its.weight(term) * n)
    for rate, n in zip((found.level_mean, found.baseline_mean), counted, strict=True):
        if n:
            rates = rng.beta(rate * n + 1, (1 - rate) * n + 1, N_DRAWS)
            fitted = float(counted_items(rate, n).variance.value[0]) * (n + 2)
            total += PilotVariances({ITEM.name: fitted}, {ITEM.name: rates * (1 - rates)})
    return pilot.with_variances(total)


def _rows_as_items(sample: Observations) -> Observations:
    codes = {ITEM.name if name == ROW else name: each for name, each in sample.codes.items()}
    return Observations(codes, sample.values)


def _sampled(sample: Observations, scope: Scope) -> Observations:
    """Average over what is not shared or not sampled. One set, or all of its orders, are kept."""
    design = scope.design
    of_sets = [name for name in design.path(ORDER.name) if design[name].sampled_from]
    kept = [each.name for each in design if each.shared and each.name in (*of_sets, *scope.sampled)]
    return averaged(sample, [name for name in sample.codes if name not in (*kept, ROW)])


def _fitted(sample: Observations, table: Split) -> Mapping[str, float]:
    """The variance of each term, with the orders taken as a sample even if all were run."""
    return estimate_mean(sample, table.design, span=table.span).components.variances


def _variances(
    sample: Observations, fitted: Mapping[str, float], table: Split, rng: np.random.Generator
) -> PilotVariances:
    """Vary ``fitted``. One factor's values that nearly all tie are allowed more."""
    if len(sample.codes) == 1 and SET.name not in sample.codes:
        rows = Observations({ROW: np.arange(len(sample))}, sample.values)
        test = estimate_mean(rows, DEFAULT_DESIGN, span=table.span).inference
        fitted = dict.fromkeys(sample.codes, float(test.test_se[0] ** 2 * len(sample)))
    return crossed_variances(sample, fitted, rng)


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
    if size.item_path[1:]:
        held = _held(sample, size.item_path[:1], ITEM.name)
        size = replace(size, imbalance=float(np.mean(held**2) / held.mean() ** 2))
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


def _cells(sample: Observations, size: Size) -> list[Floats]:
    """Each set's differences by order and, in a complete design of ungrouped items, by item."""
    if SET.name not in sample.codes:
        return []
    complete = math.prod(size.counts[name] for name in size.crossed) == len(sample)
    plain = complete and not (size.item_pool or size.item_path[1:])
    if plain and 2 < size.sets <= _MOST_SETS and size.items >= _LEAST_ITEMS:
        cells = sample.mean_by(SET.name, ORDER.name, ITEM.name).values.reshape(-1, size.items)
        cells = cells[:, :: math.ceil(size.items / _MOST_ITEMS)]
    else:
        cells = sample.mean_by(SET.name, ORDER.name).values[:, None]
    return np.split(cells, np.cumsum(_held(sample, (SET.name,), ORDER.name))[:-1])
