"""How far a pilot's variances may be from the truth.

Each term's mean square is its variance plus the noise that finer terms leave in its means.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.planning.design import ITEM, ORDER, PHRASE, SET, TERMS
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.terms import CROSSED, Term
from shotstats.analysis.stats.observations import Observations

N_DRAWS = 2000

#: A few sets seldom hold the rare one that differs widely, so their own kurtosis is too low.
#: That of an exponential distribution is added, and is halved for a pilot of this many sets.
_PRIOR_KURTOSIS = 6.0
_PRIOR_SETS = 100

_MANY_ITEMS = 100


@dataclass(frozen=True)
class Spread:
    """The variances to plan with (terms,), and others that fit the pilot (draws, terms)."""

    variances: Floats
    draws: Floats

    def __add__(self, other: "Spread") -> "Spread":
        return Spread(self.variances + other.variances, self.draws + other.draws)


def spread_of(
    sample: Observations, fitted: Mapping[str, float], rng: np.random.Generator
) -> Spread:
    """Guard the variances ``fitted`` to ``sample`` against falsely small values, and vary them.

    No variance is planned with at less than half the standard error that it has at zero. And the
    sets' means are taken as they are, as resampling them would, with the noise of the pilot's
    items left in. That errs on the dear side, so no more is left than `_MANY_ITEMS` would make.
    """
    estimates = np.array([0.0, *(fitted.get(name, 0.0) for name in TERMS[SET:])])
    variances, draws = estimates.copy(), np.tile(estimates, (N_DRAWS, 1))
    layout = Layout(sample, CROSSED)
    terms = sorted(layout.terms, key=lambda term: -layout.n_levels[term.name])
    for term in terms if len(sample) > 1 else ():
        at, df, finer = TERMS.index(term.name), _df(term, layout), _finer(term, layout)
        noise = float(estimates @ finer)
        square = estimates[at] + noise
        ratios = _ratios(2 / df + _tail_variance(sample, term), rng)
        variances[at] = _guarded(estimates[at], noise, df)
        if at == SET:
            kept = estimates[ITEM:] @ finer[ITEM:] * min(sample.count("item") / _MANY_ITEMS, 1)
            variances[at] = max(variances[at], estimates[at] + kept)
            # At a zero variance the fit pools this mean square with larger ones.
            square = min(square, float(sample.by_set().values.var(ddof=1))) or square
            draws[:, at] = square * ratios - draws @ finer
            if finer[ORDER]:  # sets that vary little are evidence against the orders too
                shortfall = np.minimum(draws[:, at], 0) / finer[ORDER]
                draws[:, ORDER] = np.maximum(draws[:, ORDER] + shortfall, 0)
        elif at == ITEM and noise and "set" not in term.factors:
            draws[:, at] = square * ratios - noise + _luck_of_sets(sample, rng)
        else:
            draws[:, at] = square * ratios - draws @ finer
        draws[:, at] = np.maximum(draws[:, at], 0)
    return Spread(variances, draws)


def phrase_spread(sample: Observations, fitted: float, rng: np.random.Generator) -> Spread:
    """Do as `spread_of` does, for the variance ``fitted`` between the paraphrases of ``sample``."""
    means = sample.mean_by("phrase").values
    square, df = max(float(means.var(ddof=1)), fitted), len(means) - 1
    ratios = _ratios(2 / df + max(_excess_kurtosis(means), 0) / len(means), rng)
    only = np.eye(len(TERMS))[PHRASE]
    draws = np.maximum(fitted + square * (ratios - 1), 0)
    return Spread(_guarded(fitted, square - fitted, df) * only, np.outer(draws, only))


def _guarded(estimate: float, noise: float, df: int) -> float:
    return max(estimate, noise * math.sqrt(2 / df) / 2)


def _df(term: Term, layout: Layout) -> int:
    coarser = (other for other in layout.terms if other.factors < term.factors)
    return max(layout.n_levels[term.name] - 1 - sum(_df(other, layout) for other in coarser), 1)


def _finer(term: Term, layout: Layout) -> Floats:
    """The share of each variance that stays in the means of ``term`` as noise."""
    shares = np.zeros(len(TERMS))
    for other in layout.terms:
        if term.factors < other.factors:
            shares[TERMS.index(other.name)] = (
                layout.n_levels[term.name] / layout.n_levels[other.name]
            )
    return shares


def _ratios(relative_variance: float, rng: np.random.Generator) -> Floats:
    """A true variance over its unbiased estimate, taking the estimate as log-normal."""
    sd = math.sqrt(relative_variance)
    return rng.lognormal(sd**2 / 2, sd, N_DRAWS)


def _tail_variance(sample: Observations, term: Term) -> float:
    """What heavy tails add to the relative variance of a term's mean square."""
    if "set" not in term.factors:
        means = sample.mean_by(*term.factors).values
        return max(_excess_kurtosis(means), 0) / len(means)
    n = sample.count("set")
    if "item" in term.factors:  # some sets are noisier than others
        index, values = sample.index("set"), sample.values
        centred = values - sample.mean_by("set").values[index]
        within = np.bincount(index, centred**2) / np.bincount(index)
        return float(within.var() / within.mean() ** 2 / n) if within.any() else 0.0
    own = _excess_kurtosis(sample.by_set().values)
    return (max(own, 0) + _PRIOR_KURTOSIS * _PRIOR_SETS / (n + _PRIOR_SETS)) / n


def _excess_kurtosis(values: Floats) -> float:
    squares = (values - values.mean()) ** 2
    return float(np.mean((squares / squares.mean()) ** 2) - 3) if squares.any() else 0.0


def _luck_of_sets(sample: Observations, rng: np.random.Generator) -> Floats:
    """How the items' variance moves when the pilot's sets are reweighted (Rubin 1981).

    That variance is the mean covariance of two sets over their items. Where a wording shifts a
    bias between the labels, it depends greatly on which sets were drawn.
    """
    cells = sample.mean_by("set", "item")
    sets, items = cells.index("set"), cells.index("item")
    x, seen = np.zeros((2, sets.max() + 1, items.max() + 1), dtype=np.float32)
    centred = cells.values - cells.mean_by("set").values[sets]
    unit = float(np.abs(centred).max()) or 1.0
    x[sets, items], seen[sets, items] = centred / unit, 1
    weights = rng.standard_exponential((N_DRAWS // 10, len(x)), dtype=np.float32)
    products, pairs = (
        np.square(weights @ each).sum(axis=1) - weights**2 @ np.square(each).sum(axis=1)
        for each in (x, seen)
    )
    covariances = (products / pairs).astype(float) * unit**2
    return np.resize(covariances - covariances.mean(), N_DRAWS)
