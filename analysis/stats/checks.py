"""Checks of what a caller passes to the public estimators."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from shotstats.analysis.stats.arrays import Codes, Floats
from shotstats.errors import ShotstatsError, count


def finite_numbers(values: ArrayLike, name: str) -> Floats:
    """Return ``values`` as an array of floats, of which none is missing or infinite."""
    try:
        plain = type(values) is np.ndarray  # masks are slow
        array = np.asarray(values if plain else np.ma.asarray(values, float).filled(np.nan), float)
    except (TypeError, ValueError) as error:
        raise ShotstatsError(f"{name} must be numbers, with none missing ({error}).") from error
    if n_bad := int(np.count_nonzero(~np.isfinite(array))):
        raise ShotstatsError(
            f"{name} has {count(n_bad, 'missing or infinite value')}. Drop or fill them first."
        )
    return array


def finite_vector(values: ArrayLike, name: str) -> Floats:
    """As `finite_numbers`, for a list or an array of one dimension."""
    array = finite_numbers(values, name)
    if array.ndim != 1:
        raise ShotstatsError(f"{name} must be a flat list of numbers, but has shape {array.shape}.")
    return array


def label_codes(labels: ArrayLike, n: int, name: str) -> Codes:
    """Number the distinct values among ``n`` labels from 0."""
    import pandas as pd  # slow to load, and a count's intervals do without

    array = np.asarray(labels, dtype=None if hasattr(labels, "dtype") else object)
    if array.shape != (n,):
        raise ShotstatsError(f"{name} must have one label for each of the {n:,} values.")
    codes = pd.factorize(array, sort=True)[0]
    if n_missing := int(np.count_nonzero(codes < 0)):
        raise ShotstatsError(
            f"{name} has {count(n_missing, 'missing label')}. Drop or fill them first."
        )
    return codes


def check_alpha(alpha: float) -> None:
    """Refuse an error rate that no interval has."""
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise ShotstatsError(
            f"alpha must be between 0 and 1, not {alpha!r}. For a 95% interval it is 0.05."
        )
