"""The logistic mixed model, by Laplace's approximation, as lme4's glmer fits it.

The linear predictor is η = Xβ + Σ σ ZZ'a, where a = y − μ at the mode of the random effects.
With weights w = μ(1 − μ), the deviance is −2 log p(y | η) + a'(η − Xβ) + log |V diag(w)|.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.grid import Covariance
from shotstats.analysis.stats.mixed.layout import Grid, Layout
from shotstats.analysis.stats.mixed.newton import Slope, covariance, hessian, minimise
from shotstats.analysis.stats.mixed.unbalanced import information

_MOST_STEPS = 50
_AT_MODE = 1e-9  # the largest change in η
_LEAST_WEIGHT = 1e-12
#: A standard deviation of 10 log-odds. Past it, outcomes are all but fixed within a term's levels,
#: and Laplace's approximation says nothing about them.
_LARGEST_VARIANCE = 100.0


@dataclass(frozen=True, kw_only=True)
class LogisticFit:
    """Each level's log-odds (p,), their covariance (p, p), and the variances by term."""

    means: Floats
    covariance: Floats
    variances: Mapping[str, float]
    loglik: float
    converged: bool


def fit_logistic(design: Layout) -> LogisticFit:
    """Fit outcomes of 0 and 1, of which each level of the fixed factor must have both."""
    terms = design.terms[:-1]
    grid = design.grid(terms)
    k, p = len(terms), grid.x.shape[1]
    rates = grid.y.sum(axis=1) @ grid.x / (grid.mask.sum(axis=1) @ grid.x)
    start = np.concatenate([np.full(k, 0.2), logit(rates)])
    lower = np.concatenate([np.zeros(k), np.full(p, -np.inf)])
    objective = _Laplace(grid)
    best = minimise(objective, start[None], lower)
    free = best.x > lower
    return LogisticFit(
        means=best.x[0, k:],
        covariance=covariance(hessian(objective, best, free), best, free)[0, k:, k:],
        variances={term.name: float(best.x[0, at]) for at, term in enumerate(terms)},
        loglik=-float(best.slope.value[0]) / 2,
        converged=bool(best.converged[0] and np.all(best.x[0, :k] < _LARGEST_VARIANCE)),
    )


class _Laplace:
    """The deviance at (σ, β). Each search for the mode starts from the last one."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._effects = grid, np.zeros_like(grid.y)

    def __call__(self, point: Floats, _: Codes) -> Slope:
        grid = self._grid
        sigma, beta = np.split(point[0], [len(grid.groupings)])
        if sigma.max() > 2 * _LARGEST_VARIANCE:
            return Slope(np.array([np.inf]), np.zeros_like(point), np.eye(point.size)[None])
        v, a, mu, w, value = self._mode(sigma, (grid.x @ beta)[:, None])
        # The log-determinant also moves with the mode; g carries that part of the gradient.
        safe = np.maximum(w, _LEAST_WEIGHT)
        g = v.solve((1 - v.diagonal() / safe) * (1 - 2 * mu) / safe * grid.mask)
        directions = [term.spread(a) for term in grid.groupings]
        traces = np.array([v.trace(term) for term in grid.groupings])
        by_sigma = traces + np.array([np.sum((g - a) * d) for d in directions])
        gradient = np.concatenate([by_sigma, (g - 2 * a).sum(axis=1) @ grid.x])
        curvature = block_diag(
            information(v, a, directions, traces), 2 * grid.x.T @ v.between_prompts @ grid.x
        )
        return Slope(np.array([value + v.log_det]), gradient[None], curvature[None])

    def _mode(
        self, sigma: Floats, fixed: Floats
    ) -> tuple[Covariance, Floats, Floats, Floats, float]:
        """Penalised iteratively reweighted least squares: V, a, μ, w and the penalised deviance."""
        grid = self._grid
        effects, a, value = self._effects, np.zeros_like(grid.y), np.inf
        for _ in range(_MOST_STEPS):
            mu = expit(fixed + effects)
            w = np.maximum(mu * (1 - mu), _LEAST_WEIGHT) * grid.mask
            v = Covariance(w, grid.groupings, sigma)
            new_a = v.solve(effects + (grid.y - mu) / np.maximum(w, _LEAST_WEIGHT))
            new = np.zeros_like(effects)
            for term, variance in zip(grid.groupings, sigma, strict=True):
                new += variance * term.spread(new_a)
            if value == np.inf and self._deviance(fixed, new, new_a) > self._deviance(fixed, a, a):
                effects, value = a, self._deviance(fixed, a, a)  # the last mode was a bad start
                continue
            while (new_value := self._deviance(fixed, new, new_a)) > value + 1e-9 * abs(value):
                new, new_a = (new + effects) / 2, (new_a + a) / 2
            change = np.abs(new - effects).max()
            effects, a, value = new, new_a, new_value
            if change < _AT_MODE:
                break
        self._effects = effects
        return v, a, mu, w, value

    def _deviance(self, fixed: Floats, effects: Floats, a: Floats) -> float:
        eta, grid = fixed + effects, self._grid
        return float(
            2 * np.vdot(grid.mask, np.logaddexp(0, eta) - grid.y * eta) + np.vdot(a, effects)
        )
