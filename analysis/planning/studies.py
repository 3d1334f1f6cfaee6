"""Simulated studies of one design, each put through the test of `compare`.

In a complete design that test reads only the sets' means and a sum of squares for each other
stratum. So those are drawn, and a study costs the same whatever its orders and items. The sets,
and where possible the items, are resampled from the pilot's, which keeps their skew and their
tails; the other sums of squares are chi-square. The test moves with the effect, so one simulation
serves every effect.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import ndtr, ndtri

from shotstats.analysis.inference import Inference, infer, skewness, widening
from shotstats.analysis.planning.design import (
    ITEM,
    ORDER,
    PHRASE,
    RESIDUAL,
    SET,
    SET_ITEM,
    Design,
)
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.resampling import resample, rescaled
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.balanced import fit_strata
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.analysis.stats.mixed.terms import CROSSED, Factors, separable

N_STUDIES = 2000
#: For the ends of a range.
FEW_STUDIES = 300

_LEAST_STUDIES = 64
_SETS_A_STUDY = 100  # designs with more are given fewer studies, whose intervals vary less
_SETS_FOR_EXPANSION = 50  # from here on, a mean's quantiles follow from its skew
_MOST_SETS_WITH_ITEMS = 200
_MOST_ITEMS_LAID_OUT = 100_000
_LEAST_NORMAL = 1e-4  # share of the variance; chance can give the drawn part all the rest
_AXES = ("set", "order", "item")


@dataclass(frozen=True)
class Studies:
    """Studies of a zero effect. An estimate is ``errors`` plus a normal error of ``sd``.

    The normal part is independent of the interval's width, so it is integrated, not drawn.
    """

    test: Inference
    errors: Floats
    sd: float

    def reaches(self, alpha: float) -> tuple[Floats, Floats]:
        """How far each interval reaches below its estimate, and above it."""
        low, high = self.test.interval(alpha)
        return -low, high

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
class SetMeans:
    """How one set's mean is distributed: one of ``atoms``, plus a normal error of ``sd``."""

    atoms: Floats
    sd: float


@dataclass(frozen=True)
class _Drawn:
    """What resampling gave n studies. Their sets' means still lack a normal error of ``blur``."""

    errors: Floats
    set_means: Floats
    blur: float
    squares: dict[Factors, Floats]


def simulate(
    population: Population, design: Design, *, seed: int, n_studies: int = N_STUDIES
) -> Studies:
    """Draw studies of ``design``. Designs of nearby sizes share most of their draws."""
    population = population.under(design.orders)
    n = min(n_studies, max(n_studies * _SETS_A_STUDY // max(design.sets, 1), _LEAST_STUDIES))
    draws, noise, rng = np.random.default_rng(seed).spawn(3)
    sizes, variances, own_items = _complete(population, design)
    squares = {
        stratum: _expected_square(stratum, sizes, variances, own_items) * df * _ratios(df, n, rng)
        for stratum, df in _strata(sizes).items()
    }
    errors, set_means = np.zeros(n), None
    if design.sets:
        drawn = _with_items(population, design, n, draws) or _sets_alone(
            population, design, n, draws
        )
        errors = drawn.errors
        set_means = drawn.set_means + drawn.blur * noise.standard_normal((design.sets, n)).T
        squares |= drawn.squares
        squares[frozenset(["set"])] = set_means.var(axis=1) * math.prod(sizes.values())
    variance = of_phrases = _phrase_variance(population, design, n, rng)
    if squares:
        variance += _fitted_variance(squares, sizes, own_items, n)
    item_means = _typical_items(population, design)
    test = infer(np.zeros(n), variance, set_means=set_means, item_means=item_means, span=1.0)
    if of_phrases.value.any():
        stretch = widening(np.zeros(design.phrases))
        test = replace(test, allowance=test.allowance + of_phrases.value * (stretch**2 - 1))
    total = population.variance(design)
    return Studies(test, errors, math.sqrt(max(total - errors.var(), _LEAST_NORMAL * total)))


def _fitted_variance(
    squares: dict[Factors, Floats], sizes: dict[str, int], own_items: bool, n: int
) -> Variance:
    def n_levels(factors: Factors) -> int:
        return math.prod(sizes[name] for name in factors)

    terms = separable(CROSSED, _AXES, n_levels, own_items=own_items)
    return fit_strata(squares, np.zeros((n, 1)), sizes, terms).variance_of(np.ones(1))


def set_spread(population: Population, design: Design) -> SetMeans:
    """The pilot's set means, scaled or blurred to the variance that they have under ``design``.

    They are always blurred a little, the more the fewer they are, since new sets are not copies.
    """
    population = population.under(design.orders)
    sizes, variances, own_items = _complete(population, design)
    square = _expected_square(frozenset(["set"]), sizes, variances, own_items)
    return _spread(population, design.orders, square / (sizes["order"] * sizes["item"]))


def _spread(population: Population, orders: int, total: float) -> SetMeans:
    atoms = population.set_effects(orders)
    if len(population.prompt_means) < 3 or np.ptp(atoms) == 0:
        return SetMeans(np.zeros(1), math.sqrt(total))
    kept = min(atoms.var(), total) * (1 - 2 / len(population.prompt_means))
    return SetMeans((atoms - atoms.mean()) * math.sqrt(kept / atoms.var()), math.sqrt(total - kept))


def _complete(population: Population, design: Design) -> tuple[dict[str, int], Floats, bool]:
    """The sizes and variances of a complete design that is tested as ``design`` is."""
    variances = population.variances.copy()
    if design.orders >= population.most_orders:  # `compare` averages them
        variances[[SET, SET_ITEM]] += variances[[ORDER, RESIDUAL]] / design.orders
        variances[[ORDER, RESIDUAL]] = 0
        design = replace(design, orders=1)
    own_items = design.deck >= design.sets * design.items > 0
    if design.deck and not own_items:
        # Items that are dealt more than once act as a whole deck that is shared, but noisier.
        variances[ITEM] *= design.loadings[ITEM] * design.deck
        variances[[SET_ITEM, RESIDUAL]] *= design.deck / design.items
        design = replace(design, items=design.deck)
    counts = (max(design.sets, 1), design.orders, max(design.items, 1))
    return dict(zip(_AXES, counts, strict=True)), variances, own_items


def _strata(sizes: dict[str, int]) -> dict[Factors, int]:
    """The degrees of freedom of each subset of the axes that vary."""
    axes = [name for name in _AXES if sizes[name] > 1]
    subsets = (subset for k in range(len(axes)) for subset in combinations(axes, k + 1))
    return {frozenset(subset): math.prod(sizes[name] - 1 for name in subset) for subset in subsets}


def _expected_square(
    stratum: Factors, sizes: dict[str, int], variances: Floats, own_items: bool
) -> float:
    factors = {
        SET: {"set"},
        ORDER: {"set", "order"},
        ITEM: {"set", "item"} if own_items else {"item"},
        SET_ITEM: {"set", "item"},
        RESIDUAL: set(_AXES),
    }
    return sum(
        float(variances[term]) * math.prod(sizes[name] for name in _AXES if name not in own)
        for term, own in factors.items()
        if stratum <= own
    )


def _ratios(df: int, n: int, rng: np.random.Generator) -> Floats:
    """Mean squares over their expectation."""
    drawn = rng.chisquare(df, n)
    return drawn / float(drawn.mean())


def _sets_alone(population: Population, design: Design, n: int, rng: np.random.Generator) -> _Drawn:
    spread = set_spread(population, design)
    set_means = spread.atoms[rng.integers(len(spread.atoms), size=(design.sets, n))].T
    errors = set_means.mean(axis=1)
    if design.sets >= _SETS_FOR_EXPANSION:  # put the known quantiles in place of the drawn ones
        # Many studies tie, and rounding, which varies with the threads, must not rank them.
        level = (errors / (np.ptp(errors) or 1.0)).round(9)
        z = ndtri((level.argsort(kind="stable").argsort() + 0.5) / n)
        errors = z + skewness(spread.atoms[None])[0] / math.sqrt(design.sets) * (z * z - 1) / 6
    return _Drawn(_steadied(errors, spread.atoms.var() / design.sets), set_means, spread.sd, {})


def _with_items(
    population: Population, design: Design, n: int, rng: np.random.Generator
) -> _Drawn | None:
    """Resample sets and items together, where they are shared and the sets' luck still counts."""
    cells = population.set_cells(design.orders)
    if cells is None or design.deck or design.sets > _MOST_SETS_WITH_ITEMS:
        return None
    sizes, variances, _ = _complete(population, design)
    between, noise = variances[[SET, SET_ITEM]] + variances[[ORDER, RESIDUAL]] / sizes["order"]
    spread = _spread(population, design.orders, between)
    cells = rescaled(cells, spread.atoms, variances[ITEM], noise)
    expected = (
        spread.atoms.var() / design.sets + (variances[ITEM] + noise / design.sets) / design.items
    )
    if not math.isclose(cells.var(), spread.atoms.var() + variances[ITEM] + noise):
        return None  # the pilot's items, or its cells, do not vary
    of_sets, of_items = rng.spawn(2)
    sets = of_sets.integers(len(cells), size=(design.sets, n)).T
    found = resample(cells, sets, design.items, of_items)
    squares = {("item",): found.of_items, ("set", "item"): found.of_cells}
    return _Drawn(
        _steadied(found.set_means.mean(axis=1), expected),
        found.set_means,
        spread.sd,
        {frozenset(axes): sizes["order"] * each for axes, each in squares.items()},
    )


def _steadied(errors: Floats, variance: float) -> Floats:
    """Give drawn errors their known mean and variance."""
    return (errors - errors.mean()) * math.sqrt(variance / errors.var()) if variance else 0 * errors


def _phrase_variance(
    population: Population, design: Design, n: int, rng: np.random.Generator
) -> Variance:
    """What each study adds for its paraphrases."""
    total = Variance(np.zeros(n), np.zeros(n))
    of_mean = population.variances[PHRASE] * design.loadings[PHRASE]
    for share in population.phrase_shares if of_mean else ():
        value = of_mean * share * _ratios(design.phrases - 1, n, rng)
        total += Variance(value, 2 * value**2 / (design.phrases - 1))
    return total


def _typical_items(population: Population, design: Design) -> Floats | None:
    """One study's differences, where so many may be ties that the test widens its interval."""
    if design.sets or not population.binary or design.items > _MOST_ITEMS_LAID_OUT:
        return None
    items = np.arange(design.items)
    return np.where(items < population.variances[ITEM] * design.items, (-1.0) ** items, 0)[None]
