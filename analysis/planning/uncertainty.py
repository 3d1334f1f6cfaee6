"""How far a pilot's variances may be from the truth.

Each term's mean square is its variance plus the noise that finer terms leave in its means.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.terms import Term
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.weights import by_set
from shotstats.design.factors import ITEM, ORDER, SET

N_DRAWS = 2000

#: A few sets seldom hold the rare one that differs widely, so their own kurtosis is too low.
#: That of an exponential distribution is added, and is halved for a pilot of this many sets.
_PRIOR_KURTOSIS = 6.0
_PRIOR_SETS = 100

_MANY_ITEMS = 100


@dataclass(frozen=True)
class PilotVariances:
    """By term: the variance to plan with, and others (draws,) that fit the pilot."""

    planned: Mapping[str, float]
    draws: Mapping[str, Floats]

    def __add__(self, other: "PilotVariances") -> "PilotVariances":
        def added(a: Mapping[str, Any], b: Mapping[str, Any]) -> dict[str, Any]:
            return {term: a.get(term, 0) + b.get(term, 0) for term in {**b, **a}}

        return PilotVariances(added(self.planned, other.planned), added(self.draws, other.draws))

    def scaled(self, times: float, names: Mapping[str, str] | None = None) -> "PilotVariances":
        """Multiply every term or, given ``names``, keep only those terms, under those names."""
        names = {term: term for term in self.planned} if names is None else names
        return PilotVariances(
            {new: times * self.planned[old] for old, new in names.items()},
            {new: times * self.draws[old] for old, new in names.items()},
        )

    def less(self, term: str, noise: float, df: int) -> "PilotVariances":
        """Take ``noise`` out of one term."""
        return PilotVariances(
            {**self.planned, term: _guarded(self.planned[term] - noise, noise, df)},
            {**self.draws, term: np.maximum(self.draws[term] - noise, 0)},
        )


NO_VARIANCES = PilotVariances({}, {})


def crossed_variances(
    sample: Observations, fitted: Mapping[str, float], rng: np.random.Generator
) -> PilotVariances:
    """Guard the variances ``fitted`` to ``sample`` against falsely small values, and vary them.

    No variance is planned with at less than half the standard error that it has at zero. And the
    sets' means are taken as they are, as resampling them would, with the noise of the pilot's
    items left in. That asks for more than is needed, so no more is left than `_MANY_ITEMS` make.
    """
    if len(sample) < 2:
        return NO_VARIANCES
    layout = Layout(sample, list(fitted))
    names = [term.name for term in layout.terms]
    by_item = np.array([ITEM.name in term.factors for term in layout.terms])
    estimates = np.array([fitted.get(name, 0.0) for name in names])
    planned, draws = estimates.copy(), np.tile(estimates, (N_DRAWS, 1))
    for at, term in sorted(enumerate(layout.terms), key=lambda t: -layout.n_levels[t[1].name]):
        df, finer = _df(term, layout), _finer(term, layout)
        noise = float(estimates @ finer)
        square = estimates[at] + noise
        ratios = _ratios(2 / df + _tail_variance(sample, term), rng)
        planned[at] = _guarded(estimates[at], noise, df)
        if term.factors == {SET.name}:
            kept = estimates @ (finer * by_item) * min(sample.count(ITEM.name) / _MANY_ITEMS, 1)
            planned[at] = max(planned[at], estimates[at] + kept)
            # At a zero variance the fit pools this mean square with larger ones.
            square = min(square, float(by_set(sample).values.var(ddof=1))) or square
        draws[:, at] = square * ratios - draws @ finer
        if term.factors == {ITEM.name} and noise and sample.count(SET.name) > 1:
            draws[:, at] = square * ratios - noise + _luck_of_sets(sample, rng)
        if term.factors == {SET.name} and (orders := f"{SET.name}:{ORDER.name}") in names:
            inner = names.index(orders)  # sets that vary little are evidence against them too
            shortfall = np.minimum(draws[:, at], 0) / finer[inner]
            draws[:, inner] = np.maximum(draws[:, inner] + shortfall, 0)
        draws[:, at] = np.maximum(draws[:, at], 0)
    return PilotVariances(
        dict(zip(names, planned.tolist(), strict=True)), dict(zip(names, draws.T, strict=True))
    )


def variance_between(
    name: str, means: Floats, fitted: float, noise: float, rng: np.random.Generator
) -> PilotVariances:
    """Do the same for the variance ``fitted`` between ``means``, which also hold ``noise``."""
    square, df = float(np.clip(means.var(ddof=1), fitted, fitted + noise)), len(means) - 1
    ratios = _ratios(2 / df + _excess_kurtosis(means) / len(means), rng)
    draws = np.maximum(square * ratios - noise, 0)
    return PilotVariances({name: _guarded(fitted, noise, df)}, {name: draws})


def _guarded(estimate: float, noise: float, df: int) -> float:
    return max(estimate, noise * math.sqrt(2 / df) / 2)


def _df(term: Term, layout: Layout) -> int:
    coarser = (other for other in layout.terms if other.factors < term.factors)
    return max(layout.n_levels[term.name] - 1 - sum(_df(other, layout) for other in coarser), 1)


def _finer(term: Term, layout: Layout) -> Floats:
    """The share of each variance that stays in the means of ``term`` as noise."""
    n = layout.n_levels
    return np.array([(term.factors < t.factors) * n[term.name] / n[t.name] for t in layout.terms])


def _ratios(relative_variance: float, rng: np.random.Generator) -> Floats:
    """A true variance over its unbiased estimate, taking the estimate as log-normal."""
    sd = math.sqrt(relative_variance)
    return rng.lognormal(sd**2 / 2, sd, N_DRAWS)


def _tail_variance(sample: Observations, term: Term) -> float:
    """What heavy tails add to the relative variance of a term's mean square."""
    if SET.name not in term.factors:
        means = sample.mean_by(*term.factors).values
        return _excess_kurtosis(means) / len(means)
    n = sample.count(SET.name)
    if ITEM.name in term.factors:  # some sets are noisier than others
        index = sample.index(SET.name)
        centred = sample.values - sample.mean_by(SET.name).values[index]
        within = np.bincount(index, centred**2) / np.bincount(index)
        return float(within.var() / within.mean() ** 2 / n) if within.any() else 0.0
    own = _excess_kurtosis(by_set(sample).values)
    return (own + _PRIOR_KURTOSIS * _PRIOR_SETS / (n + _PRIOR_SETS)) / n


def _excess_kurtosis(values: Floats) -> float:
    """Never less than the normal's 0."""
    squares = (values - values.mean()) ** 2
    return max(float(np.mean((squares / squares.mean()) ** 2) - 3), 0) if squares.any() else 0.0


def _luck_of_sets(sample: Observations, rng: np.random.Generator) -> Floats:
    """How the items' variance moves when the pilot's sets are reweighted (Rubin 1981).

    That variance is the mean covariance of two sets over their items. Where a wording shifts a
    bias between the labels, it depends greatly on which sets were drawn.
    """
    cells = sample.mean_by(SET.name, ITEM.name)
    sets, items = cells.index(SET.name), cells.index(ITEM.name)
    x, seen = np.zeros((2, sets.max() + 1, items.max() + 1), dtype=np.float32)
    centred = cells.values - cells.mean_by(SET.name).values[sets]
    unit = float(np.abs(centred).max()) or 1.0
    x[sets, items], seen[sets, items] = centred / unit, 1
    weights = rng.standard_exponential((N_DRAWS // 10, len(x)), dtype=np.float32)
    products, pairs = (
        np.square(weights @ each).sum(axis=1) - weights**2 @ np.square(each).sum(axis=1)
        for each in (x, seen)
    )
    covariances = (products / pairs).astype(float) * unit**2
    return np.resize(covariances - covariances.mean(), N_DRAWS)
