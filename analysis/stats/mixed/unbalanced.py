"""REML for any design, by average information (Gilmour, Thompson and Cullis 1995)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.fit import Fit, least_variances, total_variance
from shotstats.analysis.stats.mixed.grid import Covariance
from shotstats.analysis.stats.mixed.layout import Grid, Layout
from shotstats.analysis.stats.mixed.newton import Slope, covariance, hessian, minimise


def fit_unbalanced(design: Layout) -> Fit:
    """Fit one study."""
    grid = design.grid(design.terms[:-1])
    n, p, k = len(design.cells), grid.x.shape[1], len(design.terms)
    centre = grid.y.sum(axis=1) @ grid.x / (grid.mask.sum(axis=1) @ grid.x)
    y = (grid.y - (grid.x @ centre)[:, None]) * grid.mask
    scale = float(total_variance(np.sum(y * y), n - p, np.abs(centre).max()))
    unit = scale or np.inf
    grid = replace(grid, y=y / np.sqrt(unit))

    def objective(sigma: Floats, _: Codes) -> Slope:
        return _slope(grid, sigma[0])

    lower = least_variances(k)
    best = minimise(objective, np.full((1, k), 1 / k) if scale else lower[None], lower)
    free = best.x > lower
    v = _covariance(grid, best.x[0])
    loadings = [
        [*(v.means(term.spread(weights)) for term in grid.groupings), v.means(weights)]
        for weights in map(v.estimator, range(p))
    ]
    return Fit(
        terms={term.name: term.merged for term in design.terms},
        means=centre + v.means(y)[None],
        variances=best.x * free * scale,
        loadings=np.swapaxes(loadings, 0, 1),
        covariance=covariance(hessian(objective, best, free), best, free) * scale**2,
        information=best.slope.curvature / unit**2,
        criterion=best.slope.value + (n - p) * np.log(2 * np.pi * unit),
        converged=best.converged,
    )


def information(v: Covariance, a: Floats, directions: Sequence[Floats], traces: Floats) -> Floats:
    """The deviance's curvature in the variances, for a = V⁻¹y and ``directions`` ZZ'a.

    Average information is scaled by each term's ratio of expected to observed sum of squares.
    That ratio is 1 at an interior optimum; far from it, it makes the step Fisher scoring's.
    """
    average = np.array([[np.sum(s * d) for d in directions] for s in map(v.solve, directions)])
    squares = np.array([np.sum(a * d) for d in directions])
    seen = squares > 1e-12 * traces
    ratio = np.sqrt(traces / np.where(seen, squares, np.inf))
    result: Floats = (average + average.T) / 2 * np.outer(ratio, ratio)
    return np.asarray(result + np.diag(np.where(seen, 0, traces**2 / a.size)))


def _covariance(grid: Grid, sigma: Floats) -> Covariance:
    return Covariance(grid.mask / sigma[-1], grid.groupings, sigma[:-1], grid.x)


def _slope(grid: Grid, sigma: Floats) -> Slope:
    v = _covariance(grid, sigma)
    n, a = grid.mask.sum(), v.solve(grid.y)
    directions = [*(term.spread(a) for term in grid.groupings), a]
    traces = np.array([v.trace(term) for term in grid.groupings])
    # The traces, weighted by the variances, add up to the residual degrees of freedom.
    traces = np.append(traces, (n - grid.x.shape[1] - traces @ sigma[:-1]) / sigma[-1])
    value = v.log_det + n * np.log(sigma[-1]) + np.vdot(a, grid.y)
    gradient = traces - [np.sum(a * d) for d in directions]
    return Slope(np.array([value]), gradient[None], information(v, a, directions, traces)[None])
