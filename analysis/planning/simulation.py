"""Simulated studies of one size, each put through the test of `compare`.

In a complete design that test reads only the sets' means and a sum of squares for each other
stratum. So those are drawn, and a study costs the same whatever its orders and items. The sets,
and where possible the items, are resampled from the pilot's, which keeps their skew and their
tails; the other sums of squares are chi-square. The test moves with the effect, so one simulation
serves every effect.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy.special import ndtr, ndtri

from shotstats.analysis.estimate import item_allowances
from shotstats.analysis.inference import Inference, fewest_df, infer, rare_allowance, skewness
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.size import Size
from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.balanced import fit_strata
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.analysis.stats.mixed.terms import Factors, separable
from shotstats.analysis.unshared import own_allowances
from shotstats.design.factors import ITEM, ORDER, SET, TASK, Factor

N_STUDIES = 2000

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

    population: Population
    size: Size
    test: Inference
    errors: Floats
    sd: float
    _half_widths: dict[float, Floats] = field(default_factory=dict, repr=False, compare=False)

    def half_widths(self, alpha: float) -> Floats:
        """How far each interval reaches on either side of its estimate."""
        if alpha not in self._half_widths:
            self._half_widths[alpha] = self.test.interval(alpha)[1]
        return self._half_widths[alpha]

    def half_width(self, alpha: float) -> float:
        """Their mean."""
        return float(self.half_widths(alpha).mean())

    def above(self, bound: Floats, effect: float = 0.0) -> Floats:
        """Each study's chance of an estimate above its ``bound``."""
        chance: Floats = ndtr((effect + self.errors - bound) / self.sd)
        return chance

    def excess(self, bound: Floats, effect: float) -> Floats:
        """Each study's expected estimate, counting one below its ``bound`` as zero."""
        centre = effect + self.errors
        density = np.exp(-0.5 * ((centre - bound) / self.sd) ** 2) / math.sqrt(2 * math.pi)
        return centre * self.above(bound, effect) + self.sd * density


@dataclass(frozen=True)
class OwnSample:
    """In n studies, the mean ``square`` (n,) between ``count`` values that one level has alone.

    Of that, `compare` takes ``noise`` for the work of other factors.
    """

    factor: Factor
    count: int
    lent: bool
    square: Floats
    noise: float

    def variances(self) -> tuple[Variance, Floats]:
        """What the sample adds to each estimate's variance, and to its allowance."""
        weight, square = 1 / self.count + self.lent, np.maximum(self.square, self.noise)[:, None]
        parts, errors = (
            weight * (square - self.noise),
            2 * (weight * square) ** 2 / (self.count - 1),
        )
        added = own_allowances(parts, errors, [self.count * self.factor.skewed], [self.lent])
        return Variance(parts[:, 0], errors[:, 0]), np.sum(list(added.values()), axis=0)[:, 0]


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
        for name in self.axes.keys() & {*size.item_path[:1], *[SET.name] * population.own_sets}:
            self.axes[name] *= population.n_tasks
        self.design = size.design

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

    def test(
        self,
        n: int,
        squares: Mapping[Factors, Floats],
        own: Sequence[OwnSample] = (),
        allowance: Floats | float = 0.0,
    ) -> Inference:
        """Test n studies whose estimates are zero, given ``squares`` as `draw_squares` has them."""
        axes, variance = self.axes, Variance(np.zeros(n), np.zeros(n))
        if squares:
            terms = separable(self.terms, axes, lambda names: math.prod(axes[f] for f in names))
            totals = {key: each * float(math.prod(axes.values())) for key, each in squares.items()}
            variance = fit_strata(totals, np.zeros((n, 1)), axes, terms).variance_of(np.ones(1))
        least_df = fewest_df(variance, [each.count for each in own])
        for added, allowed in (each.variances() for each in own):
            variance, allowance = variance + added, allowance + allowed
        sampled = {self.design[name]: count for name, count in axes.items() if count > 1}
        return infer(np.zeros(n), variance, sampled, allowance, least_df)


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
        values = population.set_cells(orders).mean(axis=1)
        if (n := len(values)) < 3 or np.ptp(values) == 0:
            return cls(np.zeros(n), math.sqrt(variance))
        kept = min(values.var(), variance) * (1 - 2 / n)
        scaled = (values - values.mean()) * math.sqrt(kept / values.var())
        return cls(scaled, math.sqrt(variance - kept))


def simulate(
    population: Population, size: Size, *, seed: int, n_studies: int = N_STUDIES
) -> Simulation:
    """Draw studies of ``size``. Nearby sizes share most of their draws."""
    population = population.under(size.orders)
    n = min(n_studies, max(n_studies * _SETS_A_STUDY // max(size.sets, 1), _LEAST_STUDIES))
    draws, rng = np.random.default_rng(seed).spawn(2)
    study = CompleteStudy(population, size)
    squares, errors = study.draw_squares(n, rng), np.zeros(n)
    if size.sets and not size.count(TASK):
        errors, resampled = _resampled(population, size, study, n, draws)
        squares |= resampled
    own = list(_own_samples(population, size, n, rng))
    test = study.test(n, squares, own, _item_allowance(population, size))
    total = population.variance(size)
    sd = math.sqrt(max(total - errors.var(), _LEAST_NORMAL * total))
    return Simulation(population, size, test, errors, sd)


def _ratios(df: int, n: int, rng: np.random.Generator) -> Floats:
    """Mean squares over their expectation."""
    drawn = rng.chisquare(df, n)
    return drawn / float(drawn.mean())


def _resampled(
    population: Population, size: Size, study: CompleteStudy, n: int, rng: np.random.Generator
) -> tuple[Floats, dict[frozenset[str], Floats]]:
    """The errors and the squares of n studies that draw the pilot's sets, and its items if shared.

    A wording often shifts a bias between the labels. A set that moves the effect then moves some
    items much more than others, and a study's estimate and its squares rise and fall together.
    """
    set_rng, item_rng, noise_rng = rng.spawn(3)
    cells = population.set_cells(size.orders)
    within = cells - cells.mean(axis=1, keepdims=True)
    items, rest = within.mean(axis=0), within - within.mean(axis=0)
    joint = items.any() and rest.any() and not size.item_pool and size.sets <= _MOST_SETS_WITH_ITEMS
    of_cells = study.variance(_SETS | _ITEMS) * joint
    of_sets, of_items = (max(study.variance(each) - of_cells, 0) for each in (_SETS, _ITEMS))
    sets = SetMeans.of(population, size.orders, of_sets * size.sets)
    drawn = set_rng.integers(len(sets.values), size=(size.sets, n)).T
    means, variance = sets.values[drawn], sets.values.var() / size.sets
    squares: dict[frozenset[str], Floats] = {}
    if joint:
        cells = sets.values[:, None] + _standardised(items, of_items * size.items)
        cells = cells + _standardised(rest, of_cells * size.sets * size.items)
        means, squares = resample(cells, drawn, size.items, item_rng)
        variance += of_items + of_cells
    errors = means.mean(axis=1)
    if size.sets >= _SETS_FOR_EXPANSION and not joint:  # known quantiles replace the drawn ones
        # Many studies tie, and rounding, which varies with the threads, must not rank them.
        level = (errors / (np.ptp(errors) or 1.0)).round(9)
        z = ndtri((level.argsort(kind="stable").argsort() + 0.5) / n)
        errors = z + skewness(sets.values[None])[0] / math.sqrt(size.sets) * (z * z - 1) / 6
    means = means + sets.sd * noise_rng.standard_normal((size.sets, n)).T
    return _standardised(errors, variance), squares | {_SETS: means.var(axis=1)}


def resample(
    cells: Floats, sets: Codes, n_items: int, rng: np.random.Generator
) -> tuple[Floats, dict[frozenset[str], Floats]]:
    """Draw ``n_items`` columns of ``cells`` for each study, whose ``sets`` (n, sets) are its rows.

    Gives the sets' means, and the other squares. A study is a share of each row and of each
    column, so these are products of matrices, whatever its size.
    """
    n, (rows, columns) = len(sets), cells.shape
    w = _shares(sets, rows)
    if n_items <= 4 * columns:  # up to here, single draws are quicker than their counts
        v = _shares(rng.integers(columns, size=(n_items, n)).T, columns)
    else:
        v = rng.multinomial(n_items, np.full(columns, 1 / columns), n) / n_items
    means = np.take_along_axis(v @ cells.T, sets, axis=1)
    centre = means.mean(axis=1) ** 2
    of_items = np.vecdot(v, (w @ cells) ** 2) - centre
    of_cells = np.vecdot(v, w @ cells**2) - centre - of_items - means.var(axis=1)
    return means, {_ITEMS: np.maximum(of_items, 0), _SETS | _ITEMS: np.maximum(of_cells, 0)}


def _shares(drawn: Codes, size: int) -> Floats:
    """The share of each row of ``drawn`` that each of ``size`` values has."""
    places = drawn + size * np.arange(len(drawn))[:, None]
    return np.bincount(places.ravel(), minlength=len(drawn) * size).reshape(-1, size) / len(drawn.T)


def _standardised(values: Floats, variance: float) -> Floats:
    """Give ``values`` a mean of zero and this variance."""
    return (values - float(values.mean())) * math.sqrt(variance / (values.var() or 1))


def _own_samples(
    population: Population, size: Size, n: int, rng: np.random.Generator
) -> Iterator[OwnSample]:
    variances = population.variances
    for factor in (each for each in size.design if not each.shared and each.name in variances):
        name, count, lent = factor.name, size.count(factor), factor.name in size.lent
        summed = population.n_samples.get(name, 1)
        drawn = (1 if lent else summed) * factor.is_sampled(count)
        noise = count * size.variance(
            {t: variances[t] for t in variances if t.endswith(f":{name}")}
        )
        for _ in range(drawn):
            square = (variances[name] / summed + noise / drawn) * _ratios(count - 1, n, rng)
            yield OwnSample(factor, count, lent, square, noise / drawn)


def _item_allowance(population: Population, size: Size) -> float:
    """What the test allows for items that were not drawn, in a typical study."""
    n, variance = size.distinct_items * population.n_tasks, population.binary_variance(size)
    if variance is None:
        return rare_allowance(n, population.rate) if n and population.rate is not None else 0.0
    items = np.arange(n if n <= _MOST_ITEMS_LAID_OUT else 0)
    differences = np.where(items < variance * n, (-1.0) ** items, 0)
    return sum(item_allowances(differences, 1.0, population.rate).values())
