"""Factorise a sparse positive-definite matrix M, solve with it, and invert it on its pattern.

A front's panel is [D B]. Eliminating it takes B'D⁻¹B from its boundary's entries, and leaves
[D⁻¹ K] in its place, where K = −D⁻¹B. Going back from the root, if S is M⁻¹ on the boundary, the
panel of M⁻¹ is [D⁻¹ + KSK', KS] (Takahashi, Fagan and Chin 1973).
"""

from copy import copy

import numpy as np
from scipy.linalg import blas, lapack

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.analysis.stats.mixed.pattern import Compressed, FrontBatch, SparsityPattern

_LARGE_FRONT = 24  # from here, one LAPACK call a front beats NumPy's general inverse
_HELD = 1e100  # a pivot's root so large that its unknown cannot move


class Cholesky:
    """The factor of the matrix whose ``entries`` lie in ``pattern``. They are overwritten.

    Attributes
    ----------
    pivots
        One for each unknown. Their product is the determinant.

    Raises
    ------
    numpy.linalg.LinAlgError
        If the matrix is not positive definite, to rounding.
    """

    def __init__(self, pattern: SparsityPattern, entries: Floats) -> None:
        self._pattern, self._entries, self._root = pattern, entries, pattern.root(entries)
        self._roots = np.empty(pattern.size + 1)
        for batch, update in zip(pattern.batches, pattern.updates, strict=True):
            self._eliminate(batch, update)
        if lapack.dpotrf(self._root, lower=1, overwrite_a=1)[1]:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        self._roots[-pattern.n_root - 1 : -1] = np.diag(self._root)
        self.pivots: Floats = self._roots[pattern.rank] ** 2
        self._stages = [
            (rows.own, _holding(rows.matrix, panels), _holding(rows.transposed, panels))
            for rows in pattern.stages
            for panels in [entries[rows.span]]
        ]

    def last_block(self, p: int) -> Floats:
        """The Schur complement of the last ``p`` unknowns: the inverse of their block of M⁻¹."""
        corner = self._root[-p:, -p:]
        return corner @ corner.T

    def hold_last(self, p: int) -> None:
        """From now on, solve and invert as if the last ``p`` unknowns were fixed at zero."""
        self._root[-p:, -p:] = _HELD * np.eye(p)

    def solve(self, right: Floats) -> Floats:
        """M⁻¹ times a vector or a matrix."""
        pattern, partial = self._pattern, []
        x = np.zeros((pattern.size + 1, *right.shape[1:]))
        x[:-1] = right.take(pattern.order, axis=0)
        for own, _, transposed in self._stages:
            change = np.asarray(transposed @ x.take(own, axis=0))
            partial.append(change.take(own, axis=0))
            x += change
        root = slice(-pattern.n_root - 1, -1)
        x[root] = lapack.dpotrs(self._root, x[root], lower=1)[0]
        x[: root.start] = 0
        for (own, panels, _), part in zip(self._stages[::-1], partial[::-1], strict=True):
            x[own] = part + panels @ x
        return x.take(pattern.rank, axis=0)

    def inverse(self) -> Floats:
        """The entries of M⁻¹ that lie in the pattern."""
        pattern, entries = self._pattern, self._entries.copy()
        root = pattern.root(entries)
        lapack.dpotri(root, lower=1, overwrite_c=1)
        for batch, update in zip(pattern.batches[::-1], pattern.updates[::-1], strict=True):
            panels, (n, e), b = batch.panels(entries), batch.own.shape, batch.boundary.shape[1]
            k = panels[..., e:]
            if update is None:
                ks = blas.dsymm(1.0, root, k.reshape(n * e, b).T, lower=1).T.reshape(n, e, b)
            else:
                pair = np.empty((b, b), dtype=np.intp)
                pair[batch.pairs] = pair.T[batch.pairs] = np.arange(update.shape[1])
                ks = _product(k, entries.take(update).take(pair, axis=1))
            panels[..., :e] += _product(ks, k.mT)
            panels[..., e:] = ks
        return entries

    def _eliminate(self, batch: FrontBatch, update: Codes | None) -> None:
        panels, (n, e) = batch.panels(self._entries), batch.own.shape
        diagonal = np.arange(e)
        panels[:, diagonal, diagonal] += batch.own == self._pattern.size
        self._roots[batch.own], r = _inverse_root(panels[..., :e])
        g = _product(r, panels[..., e:])  # B'D⁻¹B = G'G
        panels[..., :e], panels[..., e:] = _product(r.mT, r), _product(-r.mT, g)
        if update is None:
            blas.dsyrk(-1.0, g.reshape(n * e, -1).T, 1.0, self._root, lower=1, overwrite_c=1)
            return
        i, j = batch.pairs
        if e == 1:
            squares = g[:, 0].take(i, 1) * g[:, 0].take(j, 1)
        else:  # given one array twice, NumPy would mirror each triangle, which takes longer
            squares = (g.mT @ g.copy()).reshape(n, -1).take(i * g.shape[2] + j, 1)
        np.subtract.at(self._entries, update.ravel(), squares.ravel())


def _holding(structure: Compressed, data: Floats) -> Compressed:
    """The same matrix with other ``data``, without the checks that a new one would go through."""
    result = copy(structure)
    result.data = data
    return result


def _inverse_root(upper: Floats) -> tuple[Floats, Floats]:
    """The diagonal (n, e) of each Cholesky factor L, and L⁻¹ (n, e, e)."""
    if upper.shape[1] == 1:
        if not upper.min() > 0:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        return np.sqrt(upper[:, 0]), 1 / np.sqrt(upper)
    root = np.linalg.cholesky(upper.mT)
    large = upper.shape[1] >= _LARGE_FRONT
    inverse = [lapack.dtrtri(each, lower=1)[0] for each in root] if large else np.linalg.inv(root)
    return np.diagonal(root, axis1=1, axis2=2), np.asarray(inverse)


def _product(a: Floats, b: Floats) -> Floats:
    """``a @ b``, without a BLAS call for each of many single rows."""
    if a.shape[2] == 1:
        return a * b
    return np.asarray(np.einsum("nij,njk->nik", a, b) if a.shape[1] == 1 else a @ b)
