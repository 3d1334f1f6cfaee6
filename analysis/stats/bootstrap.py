"""Percentile bootstrap intervals that resample what was sampled."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.checks import check_alpha, finite_vector, label_codes
from shotstats.analysis.stats.interval import Interval
from shotstats.errors import ShotstatsError

Seed = int | np.random.Generator | None

_BATCH_CELLS = 4_000_000


def bootstrap(
    values: ArrayLike,
    *groups: ArrayLike,
    weights: ArrayLike | None = None,
    alpha: float = 0.05,
    n_resamples: int = 9_999,
    rng: Seed = 0,
) -> Interval:
    """Give the percentile bootstrap's interval for a mean.

    With few values or groups the interval is too narrow: a little at ten, and much below that.

    Parameters
    ----------
    values
        The observations.
    *groups
        With none, the values are resampled. With one list of labels, a label for each value, whole
        groups are. With two, each factor is resampled independently: the pigeonhole bootstrap.
    weights
        Each value's weight in the mean. They are equal by default.
    alpha
        One minus the interval's level.
    n_resamples
        How many resamples are drawn.
    rng
        A seed or a generator. ``None`` draws afresh each time.

    Returns
    -------
    Interval
        With ``low`` and ``high``.

    References
    ----------
    Efron and Tibshirani (1993), An Introduction to the Bootstrap, chapter 13. Owen (2007),
    "The pigeonhole bootstrap", Annals of Applied Statistics 1, 386-411.

    Examples
    --------
    >>> scores = [1] * 30 + [0] * 10
    >>> bootstrap(scores)
    Interval(low=0.6, high=0.875)
    >>> bootstrap(scores, [n // 5 for n in range(40)])  # they came in eight groups
    Interval(low=0.375, high=1.0)
    """
    check_alpha(alpha)
    y = finite_vector(values, "values")
    w = np.ones(len(y)) if weights is None else finite_vector(weights, "weights")
    if not len(y):
        raise ShotstatsError("There are no values to resample.")
    if len(w) != len(y) or w.min() < 0 or not w.any():
        raise ShotstatsError("Give one weight for each value: none below 0, and not all 0.")
    if not isinstance(n_resamples, Integral) or n_resamples < 1:
        raise ShotstatsError(f"n_resamples must be a whole number above 0, not {n_resamples!r}.")
    if len(groups) > 2:
        raise ShotstatsError("bootstrap resamples two factors at most. Use mixed_model for more.")
    codes = [label_codes(labels, len(y), "groups") for labels in groups] or [np.arange(len(y))]
    rows, columns = [np.zeros(len(y), dtype=int), *codes][-2:]
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    if shape == (1, 1):
        raise ShotstatsError("Resampling one value, or one group, shows no variation. Give more.")
    cell = rows * shape[1] + columns
    totals, masses = (
        np.bincount(cell, each, minlength=shape[0] * shape[1]).reshape(shape).astype(float)
        for each in (w * y, w)
    )
    return _percentiles(totals, masses, alpha, n_resamples, np.random.default_rng(rng))


def _percentiles(
    totals: Floats, masses: Floats, alpha: float, n_resamples: int, rng: np.random.Generator
) -> Interval:
    """Resample both axes of a table whose mean is the sum of totals over that of masses."""
    # Ordered by content, with equal columns drawn as one, so that names and order play no part.
    keys = np.round(np.sort(totals, axis=1) / np.abs(totals).max(initial=1e-300), 9)
    order = np.lexsort(keys.T) if len(totals) > 1 else np.arange(1)
    kinds, counts = np.unique(np.vstack([totals[order], masses[order]]), axis=1, return_counts=True)
    n_rows, n_columns = totals.shape
    means = []
    batch = max(1, _BATCH_CELLS // (len(counts) + n_rows))
    for start in range(0, n_resamples, batch):
        size = min(batch, n_resamples - start)
        column_draws = rng.multinomial(n_columns, counts / n_columns, size=size)
        row_draws = rng.multinomial(n_rows, np.full(n_rows, 1 / n_rows), size=size)
        sums = (column_draws @ kinds.T).reshape(size, 2, n_rows)
        total, mass = np.einsum("bkr,br->kb", sums, row_draws)
        means.append(total[mass > 0] / mass[mass > 0])
    low, high = np.quantile(np.concatenate(means), [alpha / 2, 1 - alpha / 2])
    return Interval(float(low), float(high))
