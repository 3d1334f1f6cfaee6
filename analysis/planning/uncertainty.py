"""How far a pilot's variances may be from the truth, and which to plan with.

Each term's mean square is its variance plus the noise that finer terms leave in its means.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.terms import Term
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import ITEM, SET

N_DRAWS = 2000

#: A few sets seldom hold the rare one that differs widely, so their own kurtosis is too low.
#: This much is added, and is halved for a pilot of `_PRIOR_SETS`. It was chosen on the populations
#: of the planning benchmark.
_PRIOR_KURTOSIS = 4.5
_PRIOR_SETS = 100


@dataclass(frozen=True)
class PilotVariances:
    """By term: the variance that was fitted to the pilot, and others (draws,) that fit it."""

    fitted: Mapping[str, float]
    draws: Mapping[str, Floats]

    @property
    def planned(self) -> dict[str, float]:
        """The draws' root mean square, or their ninth decile if that is less.

        With a log-normal error of any width, a plan for 80% power then has at least that on
        average, and under 60% for at most a tenth of pilots. It tends to the fit as a pilot grows.
        """
        return {
            term: float(min(np.sqrt(np.mean(each**2)), np.quantile(each, 0.9)))
            for term, each in self.draws.items()
        }

    def __add__(self, other: "PilotVariances") -> "PilotVariances":
        def added(a: Mapping[str, Any], b: Mapping[str, Any]) -> dict[str, Any]:
            return {term: a.get(term, 0) + b.get(term, 0) for term in {**b, **a}}

        return PilotVariances(added(self.fitted, other.fitted), added(self.draws, other.draws))

    def scaled(self, times: float, names: Mapping[str, str] | None = None) -> "PilotVariances":
        """Multiply every term or, given ``names``, keep only those terms, under those names."""
        names = {term: term for term in self.fitted} if names is None else names
        return PilotVariances(
            {new: times * self.fitted[old] for old, new in names.items()},
            {new: times * self.draws[old] for old, new in names.items()},
        )

    def less(self, term: str, noise: float) -> "PilotVariances":
        """Take ``noise`` out of one term."""
        return PilotVariances(
            {**self.fitted, term: max(self.fitted[term] - noise, 0)},
            {**self.draws, term: np.maximum(self.draws[term] - noise, 0)},
        )

    def split(self, noises: Sequence[Mapping[str, float]], name: str, n: int) -> "PilotVariances":
        """Move the ``noises`` of a mean over ``n`` of ``name`` to terms that fall with ``n``."""
        found = NO_VARIANCES
        for term, fitted in self.fitted.items():
            noise = sum(each.get(term, 0.0) for each in noises)
            share = noise / max(fitted, noise) if noise else 0.0
            found += self.scaled(1 - share, {term: term})
            if share:
                found += self.scaled(share * n, {term: f"{term}:{name}"})
        return found

    def pooled(self, n: float) -> "PilotVariances":
        """Narrow a sum over ``n`` tasks, whose errors are drawn alike but are independent."""
        draws = {t: v + (self.draws[t] - v) / np.sqrt(n) for t, v in self.fitted.items()}
        return PilotVariances(self.fitted, draws)


NO_VARIANCES = PilotVariances({}, {})


def crossed_variances(
    sample: Observations, fitted: Mapping[str, float], rng: np.random.Generator
) -> PilotVariances:
    """Draw other variances than those ``fitted`` to ``sample``, from the finest term up.

    A set that moves the effect far also changes many items, so the sets' terms err together.
    """
    if len(sample) < 2:
        return NO_VARIANCES
    layout, of_sets = Layout(sample, list(fitted)), _chances(rng)
    names = [term.name for term in layout.terms]
    estimates = np.array([fitted.get(name, 0.0) for name in names])
    draws = np.tile(estimates, (N_DRAWS, 1))
    for at, term in sorted(enumerate(layout.terms), key=lambda t: -layout.n_levels[t[1].name]):
        finer, error = _finer(term, layout), 2 / _df(term, layout) + _tail_variance(sample, term)
        square = float(estimates[at] + estimates @ finer)
        if len(term.factors) == 1:  # at a zero variance the fit pools this with larger squares
            square = min(square, float(sample.mean_by(*term.factors).values.var(ddof=1))) or square
        if SET.name in term.factors:
            draws[:, at] = _drawn(square, error, draws @ finer, of_sets)
        elif term.factors == {ITEM.name} and finer.any() and sample.count(SET.name) > 1:
            own = _drawn(square, error, estimates @ finer, _chances(rng))
            draws[:, at] = np.maximum(own + _luck_of_sets(sample, rng), 0)
        else:
            draws[:, at] = _drawn(square, error, draws @ finer, _chances(rng))
    return PilotVariances(
        dict(zip(names, estimates.tolist(), strict=True)), dict(zip(names, draws.T, strict=True))
    )


def variance_between(
    name: str, means: Floats, fitted: float, noise: float, rng: np.random.Generator
) -> PilotVariances:
    """Do the same for the variance ``fitted`` between ``means``, which also hold ``noise``."""
    square = float(np.clip(means.var(ddof=1), fitted, fitted + noise)) or noise
    error = 2 / (len(means) - 1) + _excess_kurtosis(means) / len(means)
    return PilotVariances({name: fitted}, {name: _drawn(square, error, noise, _chances(rng))})


def _chances(rng: np.random.Generator) -> Floats:
    """Evenly spread from 0 to 1, in a random order."""
    return (rng.permutation(N_DRAWS) + 0.5) / N_DRAWS


def _drawn(square: float, error: float, noise: Floats | float, chances: Floats) -> Floats:
    """What a true mean square has above ``noise``, which it cannot be below.

    Its log is normal about that of the ``square`` that was seen, with the variance ``error``.
    """
    if square <= 0:
        return np.zeros(N_DRAWS)
    sd, least = np.sqrt(error), np.maximum(noise / square, np.finfo(float).tiny)
    z = -ndtri_exp(log_ndtr(-np.log(least) / sd) + np.log(chances))
    return np.asarray(np.maximum(square * np.exp(sd * z) - noise, 0))


def _df(term: Term, layout: Layout) -> int:
    coarser = (other for other in layout.terms if other.factors < term.factors)
    return max(layout.n_levels[term.name] - 1 - sum(_df(other, layout) for other in coarser), 1)


def _finer(term: Term, layout: Layout) -> Floats:
    """The share of each variance that stays in the means of ``term`` as noise."""
    n = layout.n_levels
    return np.array([(term.factors < t.factors) * n[term.name] / n[t.name] for t in layout.terms])


def _tail_variance(sample: Observations, term: Term) -> float:
    """What heavy tails add to the relative variance of a term's mean square."""
    if SET.name not in term.factors:
        means = sample.mean_by(*term.factors).values
        return _excess_kurtosis(means) / len(means)
    n, means = sample.count(SET.name), sample.mean_by(SET.name).values
    if ITEM.name in term.factors:  # some sets are noisier than others
        index = sample.index(SET.name)
        within = np.bincount(index, (sample.values - means[index]) ** 2) / np.bincount(index)
        return float(within.var() / within.mean() ** 2 / n) if within.any() else 0.0
    return (_excess_kurtosis(means) + _PRIOR_KURTOSIS * _PRIOR_SETS / (n + _PRIOR_SETS)) / n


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
