"""Percentile bootstrap intervals that resample what was sampled."""

import numpy as np

from shotstats.analysis.results import Interval
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.observations import Observations

Seed = int | np.random.Generator | None

N_RESAMPLES = 9_999
_BATCH_CELLS = 4_000_000


def bootstrap_crossed(
    sample: Observations,
    factor: str,
    *,
    alpha: float = 0.05,
    n_resamples: int = N_RESAMPLES,
    rng: Seed = 0,
) -> Interval:
    """Resample the levels of ``factor``, each with its orders, and independently the items.

    This is the pigeonhole bootstrap of Owen (2007). With ten sets it is a little too narrow.
    """
    rows, items = sample.index(factor), sample.index("item", "row")
    shape = int(rows.max()) + 1, int(items.max()) + 1
    cell, weights = rows * shape[1] + items, sample.set_weights()
    totals, masses = (
        np.bincount(cell, each, minlength=shape[0] * shape[1]).reshape(shape).astype(float)
        for each in (weights * sample.values, weights)
    )
    return _percentiles(totals, masses, alpha, n_resamples, np.random.default_rng(rng))


def _percentiles(
    totals: Floats, masses: Floats, alpha: float, n_resamples: int, rng: np.random.Generator
) -> Interval:
    """Resample both axes of (rows, items), whose mean is the sum of totals over that of masses."""
    # Ordered by content, and with equal items drawn as one, so that names and order play no part.
    keys = np.round(np.sort(totals, axis=1) / np.abs(totals).max(initial=1e-300), 9)
    order = np.lexsort(keys.T) if len(totals) > 1 else np.arange(1)
    kinds, counts = np.unique(np.vstack([totals[order], masses[order]]), axis=1, return_counts=True)
    n_rows, n_items = totals.shape
    means = []
    batch = max(1, _BATCH_CELLS // (len(counts) + n_rows))
    for start in range(0, n_resamples, batch):
        size = min(batch, n_resamples - start)
        item_draws = rng.multinomial(n_items, counts / n_items, size=size)
        row_draws = rng.multinomial(n_rows, np.full(n_rows, 1 / n_rows), size=size)
        sums = (item_draws @ kinds.T).reshape(size, 2, n_rows)
        total, mass = np.einsum("bkr,br->kb", sums, row_draws)
        means.append(total[mass > 0] / mass[mass > 0])
    low, high = np.quantile(np.concatenate(means), [alpha / 2, 1 - alpha / 2])
    return Interval(float(low), float(high))
