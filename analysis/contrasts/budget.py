"""How far the factor, the sets, the orders and the items each move the outcome."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, fdtrc, fdtri

from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.fit import Fit, Optimum
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.newton import inverse


@dataclass(frozen=True)
class Omnibus:
    """The F test that all levels have one mean."""

    f: float
    df_numerator: int
    df_denominator: float
    pvalue: float


@dataclass(frozen=True)
class Share:
    """One source of variation, as a standard deviation in the outcome's units.

    ``merged`` names the sources that the design cannot tell from this one.
    """

    source: str
    estimate: float
    low: float
    high: float
    merged: tuple[str, ...] = ()


def omnibus(fit: Fit) -> Omnibus:
    """Test the fixed factor, with the denominator of Fai and Cornelius (1996), as lmerTest does."""
    p = fit.means.shape[1]
    basis = np.linalg.svd(np.ones((1, p)))[2][1:]  # orthonormal, so no level is special
    variances, axes = np.linalg.eigh(
        basis @ np.tensordot(fit.variances[0], fit.loadings, 1) @ basis.T
    )
    contrasts = axes.T @ basis
    f = float(np.mean((contrasts @ fit.means[0]) ** 2 / variances))
    df = np.array([fit.variance_of(contrast).df[0] for contrast in contrasts])
    denominator = float(df.min())
    if denominator > 2:
        total = np.sum(df / (df - 2))
        denominator = float(2 * total / (total - len(df)))
    return Omnibus(f, p - 1, denominator, float(fdtrc(p - 1, denominator, f)))


def factor_share(fit: Fit, test: Omnibus, alpha: float) -> Share:
    """The standard deviation of these levels' true means, less what noise alone would give.

    Its interval is the projection of Scheffé's confidence region, and so errs on the wide side.
    """
    p = fit.means.shape[1]
    covariance = np.tensordot(fit.variances[0], fit.loadings, 1)
    noise = (np.trace(covariance) - covariance.sum() / p) / (p - 1)
    seen = float(fit.means[0].std(ddof=1))
    radius = float(np.sqrt(noise * fdtri(p - 1, max(test.df_denominator, 1), 1 - alpha)))
    estimate = float(np.sqrt(max(seen**2 - noise, 0)))
    return Share("level", estimate, min(max(seen - radius, 0.0), estimate), seen + radius)


def random_shares(fit: Optimum, layout: Layout, alpha: float) -> list[Share]:
    """Each random term's standard deviation, taking its effects as normal.

    A variance estimate is a mean square less the noise in it, and each is a scaled chi-square.
    Their limits are combined by the modified large-sample rule (Graybill and Wang 1980), so the
    interval has real width even when the estimate is zero.
    """
    fixed = layout.fixed or ""
    df = {
        frozenset[str](): 1,
        frozenset([fixed]): layout.sizes.get(fixed, 1) - 1,
    }
    for term in sorted(layout.terms, key=lambda term: layout.n_levels[term.name]):
        used = sum(n for factors, n in df.items() if factors < term.factors)
        df[term.factors] = max(layout.n_levels[term.name] - used, 1)
    errors = 2 * np.diag(inverse(fit.information, np.ones_like(fit.variances, dtype=bool))[0])
    shares = []
    for k, term in enumerate(layout.terms):
        variance, nu, curvature = fit.variances[0, k], df[term.factors], fit.information[0, k, k]
        square = np.sqrt(nu / curvature)
        noise, noise_error = max(square - variance, 0), errors[k] - 2 / curvature
        noise_nu = max(2 * noise**2 / noise_error, 1) if noise_error > 0 else 1e12
        down, up = np.hypot(
            square * _chi_square_margins(nu, alpha),
            noise * _chi_square_margins(noise_nu, alpha)[::-1],
        )
        low, estimate, high = np.sqrt([max(variance - down, 0), variance, variance + up]).tolist()
        shares.append(Share(term.name, estimate, low, high, term.merged))
    return shares


def _chi_square_margins(nu: float, alpha: float) -> Floats:
    """How far below and above a mean square its expectation may lie, as shares of it."""
    return np.abs(nu / chdtri(nu, np.array([alpha / 2, 1 - alpha / 2])) - 1)
