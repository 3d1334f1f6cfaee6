"""A basis of the fixed effects in which the equations lose few digits."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from shotstats.analysis.stats.arrays import Floats
from shotstats.errors import ShotstatsError, listing

_DEPENDENT = 1e-10


def stable_basis(x: "csr_array[np.float64]", names: Sequence[str]) -> Floats:
    """T (p, p), such that the columns of XT have like sizes and are far from dependent.

    Mostly empty columns are only scaled, so they stay sparse. The others, such as a year beside the
    intercept, are made orthogonal to those and to one another.
    """
    (n, p), largest = x.shape, abs(x).max(axis=0).toarray()
    _refuse(names, 1.0 * (largest == 0))
    scaled = csr_array(x / largest)
    full = np.bincount(x.indices[x.data != 0], minlength=p) > n / 2
    sparse, dense = scaled[:, ~full], scaled[:, full].toarray()
    basis, gram = np.eye(p), (sparse.T @ sparse).toarray()
    norms = np.sqrt(np.diag(gram))
    sizes, axes = np.linalg.eigh(gram / np.outer(norms, norms))
    _refuse(names, basis[:, ~full] @ np.abs(axes) @ (sizes < _DEPENDENT))
    explained = np.linalg.solve(gram, np.asarray(sparse.T @ dense))
    _, sizes, axes = np.linalg.svd((dense - sparse @ explained) / np.sqrt(n), full_matrices=False)
    basis[np.ix_(~full, full)] = -explained
    basis[:, full] = basis[:, full] @ axes.T
    _refuse(names, np.abs(basis[:, full]) @ (sizes < _DEPENDENT))
    basis[:, full] /= sizes
    return np.asarray(basis / largest[:, None])


def _refuse(names: Sequence[str], weights: Floats) -> None:
    """Name the columns that have weight in a combination which is zero."""
    if involved := [name for name, weight in zip(names, weights, strict=True) if weight > 1e-6]:
        raise ShotstatsError(
            f"The data cannot determine the fixed effects {listing(involved)}: a column is all "
            "zeros, or follows from the others. Remove a term, or join levels that have no rows."
        )
