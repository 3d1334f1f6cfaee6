"""Henderson's mixed-model equations, for any design.

The outcomes have mean Xβ and covariance V = W⁻¹ + Σ σ ZZ', with one Z of 0s and 1s for each term
and a diagonal W. With C = [Z… X], the effects and β solve M u = C'Wy, where M is C'WC with 1/σ
added to each effect's diagonal entry. REML's projection P = V⁻¹ − V⁻¹X(X'V⁻¹X)⁻¹X'V⁻¹ is then
W − WCM⁻¹C'W. If β is held fixed, the same formula gives V⁻¹, and P stands for that.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, get_index_dtype

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.cholesky import Cholesky
from shotstats.analysis.stats.mixed.ordering import choose_stages
from shotstats.analysis.stats.mixed.pattern import SparsityPattern

#: A variance of zero has no reciprocal. It is taken as this share of the noise in its effect, which
#: balances the error of doing so against rounding in the traces.
_LEAST_SHARE = 1e-8

_Value = TypeVar("_Value", np.float64, np.bool_)


class Equations:
    """The structure of M, for each term's ``groups`` (n,) and the fixed effects ``x`` (n, p).

    Attributes
    ----------
    c : (n, unknowns)
    c_t, x_t
        The transposes.
    terms
        The columns of each Z in C.
    """

    def __init__(self, groups: Sequence[Codes], x: "csr_array[np.float64]") -> None:
        (self.n, self.p), self.x, self.groups = x.shape, x, groups
        starts = np.cumsum([0, *(int(group.max()) + 1 for group in groups)]).tolist()
        self.terms = [slice(*ends) for ends in pairwise(starts)]
        self.n_effects = starts[-1]
        # Rows are padded with zeros to one length, so that they form arrays (n, width).
        lengths = np.diff(x.indptr)
        filled = np.arange(lengths.max()) < lengths[:, None]
        shape = self.n, len(groups) + filled.shape[1]
        self._columns, self._values = np.full(shape, self.n_effects, dtype=np.int32), np.ones(shape)
        for at, group in enumerate(groups):
            self._columns[:, at] = starts[at] + group
        self._columns[:, len(groups) :][filled] += x.indices
        self._values[:, len(groups) :] = 0
        self._values[:, len(groups) :][filled] = x.data
        self.c = _by_rows(self._values, self._columns, self.n_effects + self.p)
        self.c_t, self.x_t = self.c.T, x.T  # SciPy takes longer to transpose than to multiply
        cliques = _by_rows(np.ones(shape, dtype=bool), self._columns, self.c.shape[1])
        self.pattern = SparsityPattern(choose_stages(cliques, self.terms), self.c.shape[1])
        self._counts = np.bincount(self._columns.ravel())[: self.n_effects]

    def gram(self, w: Floats | float) -> Floats:
        """The entries of C'WC."""
        return self._unweighted * w if isinstance(w, float) else np.asarray(self._products.T @ w)

    def quadratic_forms(self, entries: Floats) -> Floats:
        """c'Ac for each row c of C, and the symmetric A that has these ``entries``."""
        doubled = 2 * entries
        doubled[self.pattern.diagonal] /= 2
        return np.asarray(self._products @ doubled)

    def by_effect(self, sigma: Floats, noise: float) -> Floats:
        """The variance of each effect, where one observation's is about ``noise``."""
        each = np.repeat(sigma, [term.stop - term.start for term in self.terms])
        return np.maximum(each, _LEAST_SHARE * noise / self._counts)

    def least_squares(self, y: Floats) -> Floats:
        """The ordinary least-squares β."""
        return np.linalg.solve((self.x_t @ self.x).toarray(), np.asarray(self.x_t @ y))

    @cached_property
    def _unweighted(self) -> Floats:
        gram, rank = self.c_t.tocsr() @ self.c, self.pattern.rank
        i, j = np.repeat(rank, np.diff(gram.indptr)), rank[gram.indices]
        upper, entries = i <= j, np.zeros(self.pattern.n_entries)
        entries[self.pattern.address(i[upper], j[upper])] = gram.data[upper]
        return entries

    @cached_property
    def _products(self) -> "csr_array[np.float64]":
        """What each observation adds to each entry of C'C."""
        (i, j), ranks = np.triu_indices(self._columns.shape[1]), self.pattern.rank[self._columns]
        addresses = self.pattern.address(ranks.take(i, axis=1), ranks.take(j, axis=1))
        products = self._values.take(i, axis=1) * self._values.take(j, axis=1)
        return _by_rows(products, addresses, self.pattern.n_entries)


class Projection:
    """P, for the weights ``w`` and the ``variances`` of the effects.

    Attributes
    ----------
    fixed_information : (p, p)
        X'V⁻¹X.
    log_det
        Of VW, and of X'V⁻¹X too unless β is held fixed.
    """

    def __init__(
        self, equations: Equations, w: Floats | float, variances: Floats, *, hold: bool = False
    ) -> None:
        self._equations, self._w, self._variances = equations, w, variances
        entries, q = equations.gram(w), equations.n_effects
        entries[equations.pattern.diagonal[:q]] += 1 / variances
        self.factor = Cholesky(equations.pattern, entries)
        self.fixed_information = self.factor.last_block(equations.p)
        self.log_det = float(np.log(self.factor.pivots[:q] * variances).sum())
        if hold:
            self.factor.hold_last(equations.p)
        else:
            self.log_det += float(np.log(self.factor.pivots[q:]).sum())

    def solve(self, y: Floats) -> tuple[Floats, Floats]:
        """The unknowns u that fit ``y``, and Py."""
        u = self.factor.solve(self._equations.c_t @ (self._w * y))
        return u, self._w * (y - self._equations.c @ u)

    def totals(self, u: Floats) -> list[Floats]:
        """Z'Py for each term, from the unknowns that fit y."""
        return [u[term] / self._variances[term] for term in self._equations.terms]

    def traces(self) -> Floats:
        """tr(Z'PZ) for each term."""
        diagonal = self._inverse[self._equations.pattern.diagonal[: len(self._variances)]]
        each = (1 - diagonal / self._variances) / self._variances
        return np.array([each[term].sum() for term in self._equations.terms])

    def prediction_variances(self) -> Floats:
        """The diagonal of CM⁻¹C'."""
        return self._equations.quadratic_forms(self._inverse)

    def information(self, directions: Sequence[Floats], squares: Floats, traces: Floats) -> Floats:
        """The deviance's curvature in the variances, for ``directions`` ZZ'Py.

        Average information (Gilmour, Thompson and Cullis 1995) is scaled by each term's ratio of
        the expected sum of ``squares`` |Z'Py|² to the observed one. That ratio is 1 at an interior
        optimum; far from it, it makes the step Fisher scoring's.
        """
        stacked = np.column_stack(directions)
        weighted = stacked * np.reshape(self._w, (-1, 1))
        totals = np.asarray(self._equations.c_t @ weighted)
        average = stacked.T @ weighted - totals.T @ self.factor.solve(totals)
        seen = squares > 1e-12 * traces
        ratio = np.sqrt(np.maximum(traces, 0) / np.where(seen, squares, np.inf))
        result = (average + average.T) / 2 * np.outer(ratio, ratio)
        return np.asarray(result + np.diag(np.where(seen, 0, traces**2 / self._equations.n)))

    @cached_property
    def _inverse(self) -> Floats:
        return self.factor.inverse()


def _by_rows(values: NDArray[_Value], columns: Codes, width: int) -> "csr_array[_Value]":
    """The sparse matrix whose rows have the rows of ``values`` at those of ``columns``."""
    starts: Codes = np.arange(0, values.size + 1, values.shape[1])
    starts = starts.astype(get_index_dtype(maxval=values.size))
    return csr_array((values.ravel(), columns.ravel(), starts), shape=(len(values), width))
