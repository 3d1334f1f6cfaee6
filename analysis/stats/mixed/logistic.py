"""The logistic mixed model, by Laplace's approximation, as lme4's glmer fits it.

The linear predictor is η = Xβ + Σ Zb, with the effects b at their mode. With weights
w = μ(1 − μ), the deviance is −2 log p(y | η) + Σ b²/σ + log |VW|.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.equations import Equations, Projection
from shotstats.analysis.stats.mixed.newton import Slope, covariance, derivatives, minimise
from shotstats.analysis.stats.progress import Progress

_MOST_STEPS = 50
_MOST_HALVINGS = 30
_AT_MODE = 1e-9  # the largest change in an effect
_LEAST_WEIGHT = 1e-12
_LEAST_NOISE = 4.0  # 1/w at even odds
#: A standard deviation of 10 log-odds. Past it, outcomes are all but fixed within a term's levels,
#: and Laplace's approximation says nothing about them.
_LARGEST_VARIANCE = 100.0


@dataclass(frozen=True, kw_only=True)
class LogisticFit:
    """The coefficients in log-odds (p,), their covariance (p, p), and the variances by term."""

    means: Floats
    covariance: Floats
    variances: Mapping[str, float]
    loglik: float
    converged: bool


def fit_logistic(equations: Equations, y: Floats, names: Sequence[str]) -> LogisticFit:
    """Fit outcomes of 0 and 1, which the fixed effects must not separate."""
    k, p = len(names), equations.p
    progress, steps = Progress(f"Fitting a logistic mixed model to {len(y):,} rows"), count(1)
    rates = np.clip(np.asarray(equations.x @ equations.least_squares(y)), 0.01, 0.99)
    start = np.concatenate([np.full(k, 0.2), equations.least_squares(logit(rates))])
    lower = np.concatenate([np.zeros(k), np.full(p, -np.inf)])
    laplace = _Laplace(equations, y)

    def objective(point: Floats, _: Codes) -> Slope:
        progress.update(f"step {next(steps)}")
        try:
            if point[0, :k].max() <= 2 * _LARGEST_VARIANCE:
                return laplace.slope(point[0])
        except np.linalg.LinAlgError:
            pass
        return Slope.out_of_range(k + p)

    best = minimise(objective, start[None], lower)
    free = best.x > lower
    hessian = derivatives(laplace.gradient, best.slope.gradient[0], best, free, progress)
    return LogisticFit(
        means=best.x[0, k:],
        covariance=covariance(hessian[None], best, free)[0, k:, k:],
        variances=dict(zip(names, best.x[0, :k].tolist(), strict=True)),
        loglik=-float(best.slope.value[0]) / 2,
        converged=bool(best.converged[0] and np.all(best.x[0, :k] < _LARGEST_VARIANCE)),
    )


@dataclass(frozen=True)
class _Point:
    """The unknowns u = (b, β), with the means μ and the penalised deviance that they give."""

    u: Floats
    mu: Floats
    value: float


class _Laplace:
    """The deviance at (σ, β). Each search for the mode starts from the last one."""

    def __init__(self, equations: Equations, y: Floats) -> None:
        self._equations, self._y = equations, y
        self._effects = np.zeros(equations.n_effects)
        self._projection: Projection | None = None

    def gradient(self, point: Floats) -> Floats:
        return self._gradient(*self._mode(point))[0]

    def slope(self, point: Floats) -> Slope:
        projection, mode = self._mode(point)
        gradient, traces = self._gradient(projection, mode)
        totals, groups = projection.totals(mode.u), self._equations.groups
        directions = [total[group] for total, group in zip(totals, groups, strict=True)]
        squares = np.array([total @ total for total in totals])
        curvature = block_diag(
            projection.information(directions, squares, traces), 2 * projection.fixed_information
        )
        return Slope(np.array([mode.value + projection.log_det]), gradient[None], curvature[None])

    def _gradient(self, projection: Projection, mode: _Point) -> tuple[Floats, Floats]:
        """The gradient, and the traces that are part of it."""
        # The log-determinant also moves with the mode; g carries that part.
        moved, g = projection.solve(projection.prediction_variances() * (1 - 2 * mode.mu))
        pairs = zip(projection.totals(moved - mode.u), projection.totals(mode.u), strict=True)
        traces = projection.traces()
        by_sigma = traces + np.array([change @ total for change, total in pairs])
        by_beta = np.asarray(self._equations.x_t @ (g - 2 * (self._y - mode.mu)))
        return np.append(by_sigma, by_beta), traces

    def _mode(self, point: Floats) -> tuple[Projection, _Point]:
        """Newton's method on the penalised deviance, which is convex.

        A factorisation costs more than a step, so each serves for two.
        """
        equations = self._equations
        sigma, beta = np.split(point, [len(equations.terms)])
        variances = equations.by_effect(sigma, _LEAST_NOISE)
        precisions = np.append(1 / variances, np.zeros_like(beta))
        at = self._evaluate(np.append(self._effects, beta), precisions)
        for _ in range(_MOST_STEPS):
            if self._projection:
                at = self._descend(at, self._step(self._projection, at, precisions), precisions, 1)
            w = np.maximum(at.mu * (1 - at.mu), _LEAST_WEIGHT)
            self._projection = projection = Projection(equations, w, variances, hold=True)
            step = self._step(projection, at, precisions)
            at = self._descend(at, step, precisions, _MOST_HALVINGS)
            if np.abs(step).max() < _AT_MODE:
                break
        self._effects = at.u[: equations.n_effects]
        return projection, at

    def _step(self, projection: Projection, at: _Point, precisions: Floats) -> Floats:
        score = self._equations.c_t @ (self._y - at.mu) - precisions * at.u
        return projection.factor.solve(score)

    def _descend(self, at: _Point, step: Floats, precisions: Floats, tries: int) -> _Point:
        """Halve ``step`` until the deviance does not rise, or stay if it always does."""
        for halvings in range(tries):
            new = self._evaluate(at.u + step / 2**halvings, precisions)
            if new.value <= at.value * (1 + 1e-12):
                return new
        return at

    def _evaluate(self, u: Floats, precisions: Floats) -> _Point:
        eta = self._equations.c @ u
        # log(1 + exp η), several times as fast as np.logaddexp.
        softplus = np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))
        value = 2 * np.sum(softplus - self._y * eta) + u @ (precisions * u)
        return _Point(u, expit(eta), float(value))
