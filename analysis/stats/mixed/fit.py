"""A fitted linear mixed model, and Satterthwaite's degrees of freedom."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import Flags, Floats

#: The least residual variance, as a share of the total. At zero the likelihood is unbounded.
LEAST_RESIDUAL = 1e-6


@dataclass(frozen=True)
class Variance:
    """The estimated variance of an estimate, and that variance's own variance."""

    value: Floats
    variance_of_variance: Floats

    @classmethod
    def with_df(cls, value: Floats, df: float) -> "Variance":
        """A variance that is estimated on ``df`` degrees of freedom."""
        return cls(value, 2 * value**2 / df)

    def __add__(self, other: "Variance") -> "Variance":
        return Variance(
            self.value + other.value, self.variance_of_variance + other.variance_of_variance
        )

    @property
    def df(self) -> Floats:
        """Satterthwaite's degrees of freedom; 0 where nothing varies."""
        return (
            2
            * self.value**2
            / np.where(self.variance_of_variance > 0, self.variance_of_variance, np.inf)
        )


@dataclass(frozen=True, kw_only=True)
class Components:
    """The variances of a mixed model.

    Attributes
    ----------
    variances
        By term, such as ``"a"``, ``"a:b"`` and ``"residual"``. An estimate on the boundary is
        exactly 0.
    merged
        For a term that the design cannot tell from others, the names of those others. Its
        variance is the sum. With one ``b`` in each ``a``, ``{"a": ("a:b",)}``.
    """

    variances: Mapping[str, float]
    merged: Mapping[str, tuple[str, ...]]
    converged: bool


@dataclass(frozen=True, kw_only=True)
class Optimum:
    """REML's k variances for n studies of one design.

    Attributes
    ----------
    variances : (n, k)
    information : (n, k, k)
        The expected curvature of the deviance in the variances, boundary or not.
    """

    variances: Floats
    information: Floats


@dataclass(frozen=True, kw_only=True)
class Fit(Optimum):
    """Those variances, with p means and the errors of both.

    Attributes
    ----------
    terms
        Each variance's name, with the names of the terms that were merged into it. The last
        is the residual, under the name of the coarsest term that equals it.
    means : (n, p)
        The mean at each level of the fixed factor.
    loadings : (k, p, p)
        The covariance of the means is these matrices, weighted by the variances.
    covariance : (n, k, k)
        Of the variances, taking those on the boundary as known, as lmerTest does.
    criterion : (n,)
        Minus twice the restricted log-likelihood.
    """

    terms: Mapping[str, tuple[str, ...]]
    means: Floats
    loadings: Floats
    covariance: Floats
    criterion: Floats
    converged: Flags

    def combined(self, weights: Floats) -> Variance:
        """The sum of the variances under ``weights`` (k,)."""
        return Variance(self.variances @ weights, self.covariance @ weights @ weights)

    def variance_of(self, contrast: Floats) -> Variance:
        """The variance of the means weighted by ``contrast`` (p,)."""
        return self.combined(self.loadings @ contrast @ contrast)

    def components(self) -> Components:
        """The first study's variances by name."""
        return Components(
            variances=dict(zip(self.terms, self.variances[0].tolist(), strict=True)),
            merged={name: others for name, others in self.terms.items() if others},
            converged=bool(self.converged[0]),
        )


def least_variances(k: int) -> Floats:
    """The lower bounds of k variances, the last of which is the residual."""
    return np.append(np.zeros(k - 1), LEAST_RESIDUAL)


def total_variance(sum_of_squares: Floats, df: float, size: Floats | float) -> Floats:
    """The variance by which data are scaled; 0 if it is only rounding in values of this size."""
    variance = sum_of_squares / df
    return np.where(variance > (1e-12 * size) ** 2, variance, 0.0)
