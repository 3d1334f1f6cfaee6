"""REML for any design, by Newton's method on the sparse equations."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.equations import Equations, Projection
from shotstats.analysis.stats.mixed.fit import Fit, Optimum, least_variances, total_variance
from shotstats.analysis.stats.mixed.newton import Slope, covariance, derivatives, minimise
from shotstats.analysis.stats.progress import Progress

_POOLS = ThreadpoolController()


class Search:
    """The search for one study's variances, on outcomes that are scaled to a variance of 1."""

    def __init__(self, equations: Equations, y: Floats) -> None:
        n, k = equations.n, len(equations.terms) + 1
        self._equations, self._centre = equations, equations.least_squares(y)
        fitted = np.asarray(equations.x @ self._centre)
        squares = np.sum((y - fitted) ** 2)
        self._scale = float(total_variance(squares, n - equations.p, np.abs(fitted).max()))
        self._unit = self._scale or np.inf
        self._y, lower = (y - fitted) / np.sqrt(self._unit), least_variances(k)
        self._progress, self._steps = Progress(f"Fitting a linear mixed model to {n:,} rows"), 0
        with _one_thread():
            start = np.full((1, k), 1 / k) if self._scale else lower[None]
            self._best = minimise(self._objective, start, lower)
        self._free = self._best.x > lower
        self.optimum = Optimum(
            variances=self._best.x * self._free * self._scale,
            information=self._best.slope.curvature / self._unit**2,
        )

    def fit(self, terms: Mapping[str, tuple[str, ...]]) -> Fit:
        """Add the errors. ``terms`` are as in `Fit`, whose means are here the coefficients."""
        best, free, scale = self._best, self._free, self._scale
        n, p, k = self._equations.n, self._equations.p, len(terms)
        with _one_thread():
            at = _Deviance(self._equations, self._y, best.x[0])
            means, of_means = self._centre + at.beta * np.sqrt(scale), at.covariance
            del at
            there = np.append(best.slope.gradient, of_means)
            slopes = derivatives(self._gradient_and_covariance, there, best, free, self._progress)
        # The covariance is homogeneous in the variances, so they weight its slopes to itself.
        loadings, sigma = slopes[:, k:].reshape(k, p, p), best.x[0] * free[0]
        loadings += (of_means - np.tensordot(sigma, loadings, 1)) / (sigma.sum() or 1)
        return Fit(
            terms=terms,
            means=means[None],
            variances=self.optimum.variances,
            loadings=loadings,
            covariance=covariance(slopes[None, :, :k], best, free) * scale**2,
            information=self.optimum.information,
            criterion=best.slope.value + (n - p) * np.log(2 * np.pi * self._unit),
            converged=best.converged,
        )

    def _objective(self, sigma: Floats, _: Codes) -> Slope:
        self._steps += 1
        self._progress.update(f"step {self._steps}")
        try:
            return _Deviance(self._equations, self._y, sigma[0]).slope()
        except np.linalg.LinAlgError:
            return Slope.out_of_range(sigma.size)

    def _gradient_and_covariance(self, sigma: Floats) -> Floats:
        at = _Deviance(self._equations, self._y, sigma)
        return np.append(at.gradient, at.covariance)


def _one_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each bring a pool of threads, and on small blocks the two fight for cores."""
    limit: AbstractContextManager[object] = _POOLS.limit(limits=1, user_api="blas")
    return limit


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
