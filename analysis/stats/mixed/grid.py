"""The covariance of outcomes on a grid of P prompts by I items, with holes.

V = W + T K T'. W holds the noise and the terms that involve the item. It is block-diagonal by
item, and its terms are nested, so each is undone by one Sherman-Morrison step. T copies a
prompt's value to its items, and K (P, P) holds the terms that involve only the prompt. With
A = T'W⁻¹T and K = FF', Woodbury's identity gives V⁻¹ = W⁻¹ − W⁻¹T C T'W⁻¹, where
C = F(I + F'AF)⁻¹F' = GG'. The means join F as columns that have no 1 in that I.
So the work grows as P²I + P³, and no matrix is larger than the grid or P².
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from shotstats.analysis.stats.arrays import Codes, Flags, Floats

_JITTER = 1e-11


class Grouping:
    """A random term Z: one effect for each group of prompts or, ``by_item``, each item in it."""

    def __init__(self, group: Codes, *, by_item: bool) -> None:
        self.group, self.by_item = group, by_item
        self.sizes = np.bincount(group)
        self._adder = csr_array((np.ones(len(group)), (group, np.arange(len(group)))))

    @cached_property
    def same(self) -> Flags:
        """Which pairs of prompts share a group."""
        return np.equal.outer(self.group, self.group)

    def total(self, x: Floats) -> Floats:
        """Z'x for a grid x: (groups, I), or (groups, 1)."""
        return np.asarray(self._adder @ (x if self.by_item else x.sum(axis=1, keepdims=True)))

    def spread(self, x: Floats) -> Floats:
        """ZZ'x, in a shape that broadcasts to the grid's."""
        return self.total(x)[self.group]


class Covariance:
    """V = diag(1/w) + Σ σ ZZ', factorised. A hole in the grid has w = 0.

    Given the design X (P, p) of the means, V⁻¹ stands for REML's projection
    V⁻¹ − V⁻¹X(X'V⁻¹X)⁻¹X'V⁻¹ in every method, and `log_det` includes log |X'V⁻¹X|.

    Attributes
    ----------
    log_det
        Of V diag(w).
    """

    def __init__(
        self, w: Floats, terms: Sequence[Grouping], sigma: Floats, x: Floats | None = None
    ) -> None:
        self._w, self.log_det = w, 0.0
        # W⁻¹ = diag(w) − Σ vv', block by block; u is W⁻¹1 after each step.
        self._steps: list[tuple[Grouping, Floats, Floats]] = []
        a, k, u = np.diag(w.sum(axis=1)), np.zeros((len(w), len(w))), w
        for term, variance in sorted(
            zip(terms, sigma, strict=True), key=lambda t: -len(t[0].sizes)
        ):
            if not term.by_item:
                k += variance * term.same
                continue
            growth = 1 + variance * term.total(u)
            v = u * np.sqrt(variance / growth)[term.group]
            u = u / growth[term.group]
            a -= term.same * (v @ v.T)
            self.log_det += float(np.log(growth).sum())
            self._steps.append((term, v, u))
        # K is singular when a variance is zero. A trace on its diagonal lets Cholesky pass.
        k[np.diag_indices_from(k)] += _JITTER * k.max() + np.finfo(float).tiny
        f = np.linalg.cholesky(k) if x is None else np.hstack([np.linalg.cholesky(k), x])
        root = np.linalg.cholesky(f.T @ a @ f + np.diag(np.arange(f.shape[1]) < len(w)))
        self.log_det += 2 * float(np.log(np.diag(root)).sum())
        self._root_inverse = np.linalg.inv(root)
        self._a, self._g = a, f @ self._root_inverse.T

    @cached_property
    def between_prompts(self) -> Floats:
        """T'V⁻¹T."""
        explained = self._a @ self._g
        return np.asarray(self._a - explained @ explained.T)

    def solve(self, r: Floats) -> Floats:
        """V⁻¹r for a grid r."""
        totals = self._solve_items(r).sum(axis=1, keepdims=True)
        return self._solve_items(r - self._g @ (self._g.T @ totals))

    def means(self, r: Floats) -> Floats:
        """The generalised least-squares means (p,) of a grid r."""
        totals = self._solve_items(r).sum(axis=1)
        return np.asarray(totals @ self._g @ self._root_inverse[:, len(self._w) :])

    def estimator(self, level: int) -> Floats:
        """The weights on the grid by which `means` gives that of ``level``."""
        return self._solve_items(self._g @ self._root_inverse[:, [len(self._w) + level]])

    def trace(self, term: Grouping) -> float:
        """tr(Z'V⁻¹Z)."""
        if not term.by_item:
            return float(self.between_prompts.sum(where=term.same))
        at = [step[0] for step in self._steps].index(term)
        u = self._steps[at][2]
        diagonal = self._diagonal(term, u, (self._c * term.same) @ u, at + 1)
        return float(diagonal.sum(axis=1) @ (1 / term.sizes[term.group]))

    def diagonal(self) -> Floats:
        """The diagonal of V⁻¹, as a grid."""
        cells = Grouping(np.arange(len(self._w)), by_item=True)
        return self._diagonal(cells, self._w, np.diag(self._c)[:, None] * self._w, 0)

    def _solve_items(self, r: Floats) -> Floats:
        result = self._w * r
        for term, v, _ in self._steps:
            result -= v * term.spread(v * r)
        return result

    @cached_property
    def _c(self) -> Floats:
        return self._g @ self._g.T

    @cached_property
    def _cv(self) -> list[Floats]:
        return [(self._c * term.same) @ v for term, v, _ in self._steps]

    def _diagonal(self, term: Grouping, u: Floats, cu: Floats, coarser: int) -> Floats:
        """z'V⁻¹z for the column z of Z at each cell.

        W⁻¹z is u within z's own group, less s·v within each coarser group, where s = z'v.
        """
        result = term.spread(u - u * cu)
        finer: list[tuple[Grouping, Floats, Floats | float]] = [(term, u, -1.0)]
        for (step, v, _), cv in zip(self._steps[coarser:], self._cv[coarser:], strict=True):
            s = term.spread(v)
            result -= s * s * (1 + step.spread(v * cv))
            for other, vector, weight in finer:
                result -= 2 * s * weight * other.spread(vector * cv)
            finer.append((step, v, s))
        return result
