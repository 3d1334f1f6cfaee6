"""Holm's adjustment for several tests."""

import numpy as np
from numpy.typing import ArrayLike

from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.checks import finite_numbers
from shotstats.errors import ShotstatsError


def holm(pvalues: ArrayLike) -> Floats:
    """Adjust p-values so that the chance of any false rejection is at most the level tested at.

    The tests may depend on one another in any way.

    Parameters
    ----------
    pvalues
        One family of tests, or an array with a family along its last axis.

    Returns
    -------
    numpy.ndarray
        The adjusted p-values, in the order given.

    References
    ----------
    Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian Journal
    of Statistics 6, 65-70.

    Examples
    --------
    >>> holm([0.04, 0.01, 0.3])
    array([0.08, 0.03, 0.3 ])
    """
    values = np.atleast_1d(finite_numbers(pvalues, "pvalues"))
    if (outside := values[(values < 0) | (values > 1)]).size:
        raise ShotstatsError(f"pvalues must be from 0 to 1, but one is {outside[0]:g}.")
    order = np.argsort(values, axis=-1)
    steps = np.take_along_axis(values, order, -1) * np.arange(values.shape[-1], 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(steps, axis=-1), 1.0)
    return np.take_along_axis(adjusted, np.argsort(order, axis=-1), -1)
