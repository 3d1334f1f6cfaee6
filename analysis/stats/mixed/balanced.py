"""REML for complete designs, from their sums of squares, for many studies at once.

A complete array splits into orthogonal strata, one for each subset of its axes. A stratum's
mean square m, on nu degrees of freedom, has expectation λ = Cσ, where σ holds the variances.
The REML deviance is then Σ nu (log λ + m/λ) plus a constant (Searle, Casella and McCulloch,
Variance Components, 1992, chapter 4).
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.fit import Fit, least_variances, total_variance
from shotstats.analysis.stats.mixed.newton import Slope, covariance, minimise
from shotstats.analysis.stats.mixed.terms import Factors, Term

_ROUNDING = 1e-13  # of the total variance: what the ANOVA solution leaves of an exact zero


def fit_balanced(
    values: Floats, axes: Sequence[str], terms: Sequence[Term], *, fixed: str | None = None
) -> Fit:
    """Fit each study in ``values`` (studies, *axes), with a mean for each level of ``fixed``."""
    sizes = dict(zip(axes, values.shape[1:], strict=True))
    means = values.mean(axis=tuple(1 + at for at, name in enumerate(axes) if name != fixed))
    strata = dict(_strata(values, axes, 0, frozenset()))
    return fit_strata(strata, means.reshape(len(values), -1), sizes, terms, fixed=fixed)


def fit_strata(
    strata: Mapping[Factors, Floats],
    means: Floats,
    sizes: Mapping[str, int],
    terms: Sequence[Term],
    *,
    fixed: str | None = None,
) -> Fit:
    """Fit n studies from their ``means`` (n, p) and each stratum's sums of squares (n,)."""
    n, p = math.prod(sizes.values()), means.shape[1]
    n_levels = [math.prod(sizes[name] for name in term.factors) for term in terms]
    strata = {key: ss for key, ss in strata.items() if key - {fixed}}
    nu = np.array([math.prod(sizes[name] - 1 for name in key) for key in strata], dtype=float)
    c = np.array([[key <= term.factors for term in terms] for key in strata]) * n / n_levels
    squares = np.stack(list(strata.values()), axis=1)
    scale = total_variance(squares.sum(axis=1), n - p, np.abs(means).max(axis=1))
    unit = np.where(scale > 0, scale, np.inf)[:, None]
    m = squares / nu / unit

    def objective(sigma: Floats, which: Codes) -> Slope:
        lam = sigma @ c.T
        ratio = m[which] / lam
        return Slope((np.log(lam) + ratio) @ nu, (nu * (1 - ratio) / lam) @ c, outer(nu / lam**2))

    def outer(weights: Floats) -> Floats:
        return np.asarray((c.T * weights[:, None, :]) @ c)

    lower = least_variances(len(terms))
    # The ANOVA solution is the minimum already, unless it has a negative variance.
    anova = (m * np.sqrt(nu)) @ np.linalg.pinv(c * np.sqrt(nu)[:, None]).T
    best = minimise(objective, np.maximum(anova, lower), lower)
    lam, free = best.x @ c.T, best.x > lower + _ROUNDING
    observed = outer(nu * (2 * m / lam - 1) / lam**2)
    loadings = [
        np.eye(p) * p / count if fixed in term.factors else np.ones((p, p)) / count
        for term, count in zip(terms, n_levels, strict=True)
    ]
    return Fit(
        terms={term.name: term.merged for term in terms},
        means=means,
        variances=best.x * free * scale[:, None],
        loadings=np.array(loadings),
        covariance=covariance(observed, best, free) * scale[:, None, None] ** 2,
        information=best.slope.curvature / unit[..., None] ** 2,
        criterion=best.slope.value + (n - p) * np.log(2 * np.pi * unit[:, 0]) + p * np.log(n / p),
        converged=best.converged,
    )


def _strata(
    x: Floats, axes: Sequence[str], at: int, varying: Factors
) -> Iterator[tuple[Factors, Floats]]:
    """Yield each stratum's axes and sums of squares, splitting ``x`` along axis ``at`` onwards."""
    if at == len(axes):
        flat = x.reshape(len(x), -1)
        yield varying, np.einsum("ij,ij->i", flat, flat)
        return
    size = x.shape[at + 1]
    mean = x.mean(axis=at + 1, keepdims=True) if size > 1 else x
    for key, squares in _strata(mean, axes, at + 1, varying):
        yield key, squares * size
    if size > 1:
        yield from _strata(x - mean, axes, at + 1, varying | {axes[at]})
