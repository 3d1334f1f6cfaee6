"""Array types, and dense codes for combinations of factors."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.integer]
Flags = NDArray[np.bool_]


def combine(columns: Iterable[Codes], n: int) -> Codes:
    """Number the distinct rows of ``n``-long columns of codes from 0, in sorted order.

    Examples
    --------
    >>> combine([np.array([5, 0, 5, 5]), np.array([1, 1, 0, 1])], 4)
    array([2, 0, 1, 2])
    """
    key = np.zeros(n, dtype=np.int64)
    size, most = 1, 4 * n + 2**18
    for column in columns:
        width = int(column.max(initial=0)) + 1
        if size * width > most:
            key = _renumber(key, size, most)
            size = int(key.max(initial=0)) + 1
        if size > 1:
            key *= width
        key += column
        size *= width
    return _renumber(key, size, most) if size > 1 else key


def _renumber(key: NDArray[np.int64], size: int, most: int) -> NDArray[np.int64]:
    if size > most:
        return np.unique(key, return_inverse=True)[1]
    present = np.zeros(size, dtype=bool)
    present[key] = True
    if np.count_nonzero(present) == size:
        return key
    values, number = present.nonzero()[0], np.empty(size, dtype=np.int64)
    number[values] = np.arange(len(values))
    return number[key]


def lookup(index: Codes, column: Codes) -> Codes:
    """Return ``column`` at each level of ``index``, within which it must be constant."""
    table = np.zeros(int(index.max(initial=-1)) + 1, dtype=column.dtype)
    table[index] = column
    return table
