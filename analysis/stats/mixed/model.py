"""Mixed models from a formula and a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

from shotstats.analysis.stats.arrays import Codes, Floats, combine
from shotstats.analysis.stats.checks import check_alpha
from shotstats.analysis.stats.mixed.basis import stable_basis
from shotstats.analysis.stats.mixed.equations import Equations
from shotstats.analysis.stats.mixed.formula import ModelArrays, model_arrays
from shotstats.analysis.stats.mixed.logistic import fit_logistic
from shotstats.analysis.stats.mixed.unbalanced import Search
from shotstats.errors import ShotstatsError, count, listing, suggestion

Family = Literal["linear", "gaussian", "logistic", "binomial"]

#: In the stable basis, a coefficient's variance passes this only on its way to infinity.
_SEPARATED = 1e5


@dataclass(frozen=True, kw_only=True)
class MixedModel:
    """A fitted model with p fixed effects.

    Attributes
    ----------
    terms
        The names of the fixed effects.
    estimate, df : (p,)
        A logistic model's estimates are log-odds. Its df are infinite, which gives Wald's z.
    covariance : (p, p)
        Of the estimates.
    variances
        By random term, and for a linear model ``"residual"``. One on the boundary is exactly 0.
    loglik
        For a linear model, the restricted log-likelihood.
    """

    terms: tuple[str, ...]
    estimate: Floats
    covariance: Floats
    df: Floats
    variances: Mapping[str, float]
    loglik: float

    @property
    def se(self) -> Floats:
        """The standard errors (p,)."""
        return np.sqrt(np.diag(self.covariance))

    def to_frame(self, *, alpha: float = 0.05) -> pd.DataFrame:
        """A row for each fixed effect: term, estimate, se, df, low, high and pvalue."""
        check_alpha(alpha)
        half = -stdtrit(self.df, alpha / 2) * self.se
        frame = pd.DataFrame({"term": self.terms, "estimate": self.estimate, "se": self.se})
        return frame.assign(
            df=self.df,
            low=self.estimate - half,
            high=self.estimate + half,
            pvalue=2 * stdtr(self.df, -np.abs(self.estimate) / self.se),
        )


def mixed_model(
    formula: str, frame: pd.DataFrame | Mapping[str, Any], *, family: Family = "linear"
) -> MixedModel:
    """Fit fixed effects beside crossed or nested random intercepts.

    Assumes that the random effects are normal and independent. No row or term is ever left out.

    Parameters
    ----------
    formula
        In lme4's notation, such as ``"y ~ x + (1|a) + (1|a:b)"``. ``(1|a/b)`` is short for those
        two terms. Formulaic reads the fixed effects and runs any Python in them, so pass only a
        formula that you trust.
    frame
        A row for each observation, or a dict of columns.
    family
        ``"linear"`` (R's ``"gaussian"``) is fitted by REML with Satterthwaite's degrees of freedom,
        as in lmerTest. ``"logistic"`` (R's ``"binomial"``), for outcomes of 0 and 1, is fitted by
        Laplace's approximation, as in ``glmer``.

    Returns
    -------
    MixedModel

    Raises
    ------
    ShotstatsError
        For an unknown column, a missing value, a random slope, an effect or a variance that the
        data cannot determine, or a fit that does not converge.

    References
    ----------
    Bates, Mächler, Bolker and Walker (2015), "Fitting linear mixed-effects models using lme4",
    Journal of Statistical Software 67(1). Kuznetsova, Brockhoff and Christensen (2017), "lmerTest
    package: tests in linear mixed effects models", Journal of Statistical Software 82(13).

    Examples
    --------
    Four people, each measured before and after. The model gives the paired t-test.

    >>> rows = {"person": [*"abcdabcd"], "after": [0] * 4 + [1] * 4, "y": [1, 4, 6, 9, 2, 7, 8, 11]}
    >>> fit = mixed_model("y ~ after + (1|person)", rows)
    >>> fit.to_frame()[["term", "estimate", "se", "df"]].round(2)
            term  estimate    se    df
    0  Intercept       5.0  1.78  3.08
    1      after       2.0  0.41  3.00
    """
    fitters = {"linear": _linear, "gaussian": _linear, "logistic": _logistic, "binomial": _logistic}
    if not isinstance(family, str) or family not in fitters:
        raise ShotstatsError(f"There is no family {family!r}. {suggestion(str(family), fitters)}")
    arrays = model_arrays(formula, _table(frame))
    (n, p), k = arrays.x.shape, len(arrays.groups)
    if not p:
        raise ShotstatsError("The model has no fixed effect. Keep the intercept, or add a term.")
    if n <= p + k:
        raise ShotstatsError(
            f"{count(n, 'row')} cannot determine {count(p, 'fixed effect')} and the variances."
        )
    basis = stable_basis(arrays.x, arrays.names)
    x = arrays.x @ csr_array(basis)
    _check_terms(arrays.groups, x)
    return fitters[family](Equations(list(arrays.groups.values()), x), arrays, basis)


def _table(frame: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
    try:
        table = pd.DataFrame(frame)
    except (TypeError, ValueError) as error:
        raise ShotstatsError(f"Give a DataFrame, or a dict of columns ({error}).") from error
    if table.empty:
        raise ShotstatsError("The table has no rows.")
    return table


def _check_terms(groups: Mapping[str, Codes], x: "csr_array[np.float64]") -> None:
    """Refuse a random term whose variance cannot be told from something else."""
    (n, p), sizes = x.shape, {name: int(group.max()) + 1 for name, group in groups.items()}
    for name, group in groups.items():
        if name == "residual":
            raise ShotstatsError("'residual' names the last variance. Rename that column.")
        if sizes[name] in (1, n):
            levels = "only one level" if sizes[name] == 1 else "a level for each row"
            raise ShotstatsError(
                f"(1|{name}) has {levels}, so it has no variance of its own. Remove it."
            )
        if sizes[name] <= p:
            cross = (x.T @ csr_array((np.ones(n), group, np.arange(n + 1)))).toarray()
            if np.vdot(cross, np.linalg.solve((x.T @ x).toarray(), cross)) > n * (1 - 1e-9):
                raise ShotstatsError(
                    f"The fixed effects already give each level of (1|{name}) its own mean. Keep "
                    "it as fixed or as random, not both."
                )
    for a, b in combinations(groups, 2):
        if sizes[a] == sizes[b] == combine((groups[a], groups[b]), n).max() + 1:
            raise ShotstatsError(f"(1|{a}) and (1|{b}) group the rows alike. Remove one of them.")


def _linear(equations: Equations, arrays: ModelArrays, basis: Floats) -> MixedModel:
    fit = Search(equations, arrays.y).fit(dict.fromkeys([*arrays.groups, "residual"], ()))
    if not fit.variances.any():
        raise ShotstatsError(
            "The fixed effects give the outcome exactly, so nothing is left to vary."
        )
    if not fit.converged[0]:
        raise ShotstatsError("The fit did not converge. Try it with fewer random terms.")
    return MixedModel(
        terms=tuple(arrays.names),
        estimate=basis @ fit.means[0],
        covariance=basis @ np.tensordot(fit.variances[0], fit.loadings, 1) @ basis.T,
        df=np.array([fit.variance_of(row).df[0] for row in basis]),
        variances=fit.components().variances,
        loglik=float(np.linalg.slogdet(basis)[1] - fit.criterion[0] / 2),
    )


def _logistic(equations: Equations, arrays: ModelArrays, basis: Floats) -> MixedModel:
    if (seen := np.unique(arrays.y).tolist()) != [0, 1]:
        raise ShotstatsError(
            "A logistic model needs outcomes of 0 and 1, and some of each. These are "
            f"{listing(f'{value:g}' for value in seen)}."
        )
    fit = fit_logistic(equations, arrays.y, list(arrays.groups))
    if not fit.converged or not 0 < np.diag(fit.covariance).max() < _SEPARATED:
        raise ShotstatsError(
            "The odds have no finite estimate: the fixed effects, or a term's levels, all but "
            "separate the 0s from the 1s. Remove that term, or fit the linear model."
        )
    return MixedModel(
        terms=tuple(arrays.names),
        estimate=basis @ fit.means,
        covariance=basis @ fit.covariance @ basis.T,
        df=np.full(len(basis), np.inf),
        variances=fit.variances,
        loglik=fit.loglik,
    )
