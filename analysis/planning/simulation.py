"""Simulated studies of one size, each put through the test of `compare`.

In a complete design that test reads only the sets' means and a sum of squares for each other
stratum. So those are drawn, and a study costs the same whatever its orders and items. The sets,
and where possible the items, are resampled from the pilot's, which keeps their skew and their
tails; the other sums of squares are chi-square. The test moves with the effect, so one simulation
serves every effect.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr, ndtri

from shotstats.analysis.planning.compared import Inference, infer_studies, skewness
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.resampling import resample, rescaled
from shotstats.analysis.planning.size import Size
from shotstats.analysis.stats.arrays import Floats
from shotstats.design.factors import ITEM, ORDER, SET

N_STUDIES = 2000
#: For the ends of a range.
FEW_STUDIES = 300

_LEAST_STUDIES = 64
_SETS_A_STUDY = 100  # larger studies are simulated fewer times, since their intervals vary less
_SETS_FOR_EXPANSION = 50  # from here on, a mean's quantiles follow from its skew
_MOST_SETS_WITH_ITEMS = 200
_MOST_ITEMS_LAID_OUT = 100_000
_LEAST_NORMAL = 1e-4  # share of the variance; chance can give the drawn part all the rest

_SETS, _ITEMS = frozenset([SET.name]), frozenset([ITEM.name])


@dataclass(frozen=True)
class Simulation:
    """Studies of a zero effect. An estimate is ``errors`` plus a normal error of ``sd``.

    The normal part is independent of the interval's width, so it is integrated, not drawn.
    """

    size: Size
    test: Inference
    errors: Floats
    sd: float

    def distances(self, alpha: float) -> tuple[Floats, Floats]:
        """How far each interval's ends lie below its estimate, and above it."""
        low, high = self.test.interval(alpha)
        return -low, high

    def half_width(self, alpha: float) -> float:
        """Half the mean width of the intervals."""
        return float(np.mean(sum(self.distances(alpha)))) / 2

    def above(self, bound: Floats, effect: float = 0.0) -> Floats:
        """Each study's chance of an estimate above its ``bound``."""
        chance: Floats = ndtr((effect + self.errors - bound) / self.sd)
        return chance

    def excess(self, bound: Floats, effect: float) -> Floats:
        """Each study's expected estimate, counting one below its ``bound`` as zero."""
        centre = effect + self.errors
        density = np.exp(-0.5 * ((centre - bound) / self.sd) ** 2) / math.sqrt(2 * math.pi)
        return centre * self.above(bound, effect) + self.sd * density


class CompleteStudy:
    """The complete array of differences that is tested as a study of ``size`` is.

    Attributes
    ----------
    axes, terms
        The array's length along each factor, and the terms that are fitted to it.
    parts
        What each combination of factors adds to the variance of the effect.
    """

    def __init__(self, population: Population, size: Size) -> None:
        own_items = size.item_pool >= size.sets * size.items > 0
        # Items that several sets get act as the whole pool would if it were shared, but noisier.
        laid = size.resized(ITEM, size.item_pool) if size.item_pool and not own_items else size
        if size.sets and size.orders >= population.most_orders:  # `compare` averages them
            laid = laid.resized(ORDER, 1)
        self.axes = {name: max(round(laid.counts[name]), 1) for name in laid.crossed}

        def nested(term: str) -> frozenset[str]:
            factors = size.factors_of(term)
            return factors | _SETS if own_items and size.varies_by_item(factors) else factors

        self.terms = [":".join(sorted(nested(term))) for term in size.design.terms(self.axes)]
        variances = population.under(size.orders).variances
        self.parts = [(nested(term), each * size.weight(term)) for term, each in variances.items()]

    def variance(self, stratum: frozenset[str]) -> float:
        """A stratum's expected mean square, over the number of cells."""
        return float(sum(part for factors, part in self.parts if stratum <= factors))

    def draw_squares(self, n: int, rng: np.random.Generator) -> dict[frozenset[str], Floats]:
        """Normal studies' sums of squares (n,) over the number of cells, for each stratum."""
        varying = [name for name, length in self.axes.items() if length > 1]
        squares = {}
        for k in range(len(varying)):
            for stratum in map(frozenset, combinations(varying, k + 1)):
                df = math.prod(self.axes[name] - 1 for name in stratum)
                squares[stratum] = self.variance(stratum) * df * _ratios(df, n, rng)
        return squares


@dataclass(frozen=True)
class SetMeans:
    """How one set's mean is distributed: one of ``values``, plus a normal error of ``sd``."""

    values: Floats
    sd: float

    @classmethod
    def of(cls, population: Population, orders: int, variance: float) -> "SetMeans":
        """The pilot's set means, shrunk or given normal noise until they have ``variance``.

        They always get a little noise, the more the fewer they are, since new sets are not copies.
        """
        values, n = population.set_effects(orders), len(population.prompt_means)
        if n < 3 or np.ptp(values) == 0:
            return cls(np.zeros(1), math.sqrt(variance))
        kept = min(values.var(), variance) * (1 - 2 / n)
        scaled = (values - values.mean()) * math.sqrt(kept / values.var())
        return cls(scaled, math.sqrt(variance - kept))


@dataclass(frozen=True)
class _Drawn:
    """What resampling gave n studies. Their sets' means still lack a normal error of ``sd``."""

    errors: Floats
    set_means: Floats
    sd: float
    squares: Mapping[frozenset[str], Floats]


def simulate(
    population: Population, size: Size, *, seed: int, n_studies: int = N_STUDIES
) -> Simulation:
    """Draw studies of ``size``. Nearby sizes share most of their draws."""
    population = population.under(size.orders)
    n = min(n_studies, max(n_studies * _SETS_A_STUDY // max(size.sets, 1), _LEAST_STUDIES))
    draws, noise, rng = np.random.default_rng(seed).spawn(3)
    study = CompleteStudy(population, size)
    squares, errors, set_means = study.draw_squares(n, rng), np.zeros(n), None
    if size.sets:
        drawn = _with_items(population, size, study, n, draws)
        drawn = drawn or _sets_alone(population, size, study, n, draws)
        errors = drawn.errors
        set_means = drawn.set_means + drawn.sd * noise.standard_normal((size.sets, n)).T
        squares |= {**drawn.squares, _SETS: set_means.var(axis=1)}
    n_cells = math.prod(study.axes.values())
    test = infer_studies(
        n,
        study.axes,
        study.terms,
        {stratum: each * float(n_cells) for stratum, each in squares.items()},
        design=size.design,
        item_means=_typical_items(population, size),
        unshared=_unshared(population, size, n, rng),
    )
    total = population.variance(size)
    sd = math.sqrt(max(total - errors.var(), _LEAST_NORMAL * total))
    return Simulation(size, test, errors, sd)


def _ratios(df: int, n: int, rng: np.random.Generator) -> Floats:
    """Mean squares over their expectation."""
    drawn = rng.chisquare(df, n)
    return drawn / float(drawn.mean())


def _sets_alone(
    population: Population, size: Size, study: CompleteStudy, n: int, rng: np.random.Generator
) -> _Drawn:
    sets = SetMeans.of(population, size.orders, study.variance(_SETS) * size.sets)
    set_means = sets.values[rng.integers(len(sets.values), size=(size.sets, n))].T
    errors = set_means.mean(axis=1)
    if size.sets >= _SETS_FOR_EXPANSION:  # put the known quantiles in place of the drawn ones
        # Many studies tie, and rounding, which varies with the threads, must not rank them.
        level = (errors / (np.ptp(errors) or 1.0)).round(9)
        z = ndtri((level.argsort(kind="stable").argsort() + 0.5) / n)
        errors = z + skewness(sets.values[None])[0] / math.sqrt(size.sets) * (z * z - 1) / 6
    return _Drawn(_standardised(errors, sets.values.var() / size.sets), set_means, sets.sd, {})


def _with_items(
    population: Population, size: Size, study: CompleteStudy, n: int, rng: np.random.Generator
) -> _Drawn | None:
    """Resample sets and items together, where they are shared and the sets' luck still counts."""
    cells = population.set_cells(size.orders)
    if cells is None or size.item_pool or size.sets > _MOST_SETS_WITH_ITEMS:
        return None
    of_cells = study.variance(_SETS | _ITEMS)
    of_sets, of_items = (max(study.variance(each) - of_cells, 0) for each in (_SETS, _ITEMS))
    sets = SetMeans.of(population, size.orders, of_sets * size.sets)
    item, noise = of_items * size.items, of_cells * size.sets * size.items
    cells = rescaled(cells, sets.values, item, noise)
    if not math.isclose(cells.var(), sets.values.var() + item + noise):
        return None  # the pilot's items, or its cells, do not vary
    set_rng, item_rng = rng.spawn(2)
    found = resample(
        cells, set_rng.integers(len(cells), size=(size.sets, n)).T, size.items, item_rng
    )
    expected = sets.values.var() / size.sets + of_items + of_cells
    squares = {_ITEMS: found.of_items, _SETS | _ITEMS: found.of_cells}
    errors = _standardised(found.set_means.mean(axis=1), expected)
    return _Drawn(errors, found.set_means, sets.sd, squares)


def _standardised(errors: Floats, variance: float) -> Floats:
    """Give drawn errors their known mean and variance."""
    return (errors - errors.mean()) * math.sqrt(variance / errors.var()) if variance else 0 * errors


def _unshared(
    population: Population, size: Size, n: int, rng: np.random.Generator
) -> Sequence[tuple[int, Floats]]:
    """For each side's own sample, such as its paraphrases: its count, and its mean's variance."""
    return [
        (size.count(factor), of_mean * share * _ratios(size.count(factor) - 1, n, rng))
        for factor in size.design
        if not factor.shared
        and (of_mean := population.variances.get(factor.name, 0) * size.weight(factor.name))
        for share in population.side_shares.get(factor.name, [1.0])
    ]


def _typical_items(population: Population, size: Size) -> Floats | None:
    """One study's differences, where so many may be ties that the test widens its interval."""
    variance = population.binary_variance(size)
    if variance is None or size.items > _MOST_ITEMS_LAID_OUT:
        return None
    items = np.arange(size.items)
    return np.where(items < variance * size.items, (-1.0) ** items, 0)[None]
