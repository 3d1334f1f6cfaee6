"""REML for any design, by Newton's method on the sparse equations."""

from collections.abc import Mapping
from functools import cached_property
from itertools import count

import numpy as np
from threadpoolctl import ThreadpoolController

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.equations import Equations, Projection
from shotstats.analysis.stats.mixed.fit import Fit, least_variances, total_variance
from shotstats.analysis.stats.mixed.newton import Slope, covariance, derivatives, minimise
from shotstats.analysis.stats.progress import Progress

_POOLS = ThreadpoolController()


def fit_unbalanced(equations: Equations, y: Floats, terms: Mapping[str, tuple[str, ...]]) -> Fit:
    """Fit one study. ``terms`` are as in `Fit`, whose means are here the coefficients."""
    # NumPy and SciPy each bring a pool of threads, and on small blocks the two fight for cores.
    with _POOLS.limit(limits=1, user_api="blas"):
        return _fit(equations, y, terms)


def _fit(equations: Equations, y: Floats, terms: Mapping[str, tuple[str, ...]]) -> Fit:
    n, p, k = equations.n, equations.p, len(terms)
    progress, steps = Progress(f"Fitting a linear mixed model to {n:,} rows"), count(1)
    centre = equations.least_squares(y)
    fitted = np.asarray(equations.x @ centre)
    scale = float(total_variance(np.sum((y - fitted) ** 2), n - p, np.abs(fitted).max()))
    unit = scale or np.inf
    scaled = (y - fitted) / np.sqrt(unit)

    def objective(sigma: Floats, _: Codes) -> Slope:
        progress.update(f"step {next(steps)}")
        try:
            return _Deviance(equations, scaled, sigma[0]).slope()
        except np.linalg.LinAlgError:
            return Slope.out_of_range(k)

    def gradient_and_covariance(sigma: Floats) -> Floats:
        at = _Deviance(equations, scaled, sigma)
        return np.append(at.gradient, at.covariance)

    lower = least_variances(k)
    best = minimise(objective, np.full((1, k), 1 / k) if scale else lower[None], lower)
    free, at = best.x > lower, _Deviance(equations, scaled, best.x[0])
    means, of_means, sigma = centre + at.beta * np.sqrt(scale), at.covariance, best.x[0] * free[0]
    del at
    there = np.append(best.slope.gradient, of_means)
    slopes = derivatives(gradient_and_covariance, there, best, free, progress)
    # The covariance is homogeneous in the variances, so they weight its slopes to itself exactly.
    loadings = slopes[:, k:].reshape(k, p, p)
    loadings += (of_means - np.tensordot(sigma, loadings, 1)) / (sigma.sum() or 1)
    return Fit(
        terms=terms,
        means=means[None],
        variances=sigma[None] * scale,
        loadings=loadings,
        covariance=covariance(slopes[None, :, :k], best, free) * scale**2,
        information=best.slope.curvature / unit**2,
        criterion=best.slope.value + (n - p) * np.log(2 * np.pi * unit),
        converged=best.converged,
    )


class _Deviance:
    """REML's deviance at the variances ``sigma``, with the residual's last."""

    def __init__(self, equations: Equations, y: Floats, sigma: Floats) -> None:
        self._equations, self._noise = equations, float(sigma[-1])
        variances = equations.by_effect(sigma[:-1], self._noise)
        self._projection = projection = Projection(equations, 1 / self._noise, variances)
        u, a = projection.solve(y)
        effects, self.beta = u[: equations.n_effects], u[equations.n_effects :]
        # y'Py as a penalised sum of squares, which an error in u changes only to second order.
        self._quadratic = self._noise * (a @ a) + effects @ (effects / variances)
        self._totals = [*projection.totals(u), a]
        self._squares = np.array([total @ total for total in self._totals])
        self._sigma = sigma

    @property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self._projection.fixed_information))

    @property
    def gradient(self) -> Floats:
        return np.asarray(self._traces - self._squares)

    def slope(self) -> Slope:
        equations, (*totals, a) = self._equations, self._totals
        directions = [total[group] for total, group in zip(totals, equations.groups, strict=True)]
        curvature = self._projection.information([*directions, a], self._squares, self._traces)
        value = self._projection.log_det + equations.n * np.log(self._noise) + self._quadratic
        return Slope(np.array([value]), self.gradient[None], curvature[None])

    @cached_property
    def _traces(self) -> Floats:
        # The traces, weighted by the variances, add up to the residual degrees of freedom.
        traces, df = self._projection.traces(), self._equations.n - self._equations.p
        return np.append(traces, (df - traces @ self._sigma[:-1]) / self._noise)
