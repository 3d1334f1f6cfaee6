"""Studies that draw both their sets and their items from the pilot's.

A wording often shifts a bias between the labels. A set that moves the effect then moves some items
much more than others, and a study's estimate and its sums of squares rise and fall together.
Resampling keeps that. A study is a count for each set and each item, so its sums of squares are
products of matrices, whatever its size.
"""

from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Floats


@dataclass(frozen=True)
class Resampled:
    """The sets' means (n, sets), and the variances (n,) of the items' means and of the rest."""

    set_means: Floats
    of_items: Floats
    of_cells: Floats


def rescaled(cells: Floats, set_effects: Floats, item: float, noise: float) -> Floats:
    """Give ``cells`` (sets, items) these effects of sets, and these variances of the rest."""
    within = cells - cells.mean(axis=1, keepdims=True)
    items = within.mean(axis=0)
    rest = within - items
    return set_effects[:, None] + _with_variance(items, item) + _with_variance(rest, noise)


def _with_variance(values: Floats, variance: float) -> Floats:
    return values * float(np.sqrt(variance / values.var())) if values.any() else values


def resample(cells: Floats, sets: Codes, n_items: int, rng: np.random.Generator) -> Resampled:
    """Draw ``n_items`` items for each study, whose ``sets`` (n, sets) are rows of ``cells``."""
    n, (rows, columns) = len(sets), cells.shape
    w = _shares(sets, rows)
    if n_items <= 4 * columns:  # up to here, single draws are quicker than their counts
        v = _shares(rng.integers(columns, size=(n_items, n)).T, columns)
    else:
        v = rng.multinomial(n_items, np.full(columns, 1 / columns), n) / n_items
    set_means = np.take_along_axis(v @ cells.T, sets, axis=1)
    centre = set_means.mean(axis=1) ** 2
    of_items = np.vecdot(v, (w @ cells) ** 2) - centre
    of_cells = np.vecdot(v, w @ cells**2) - centre - of_items - set_means.var(axis=1)
    return Resampled(set_means, np.maximum(of_items, 0), np.maximum(of_cells, 0))


def _shares(drawn: Codes, size: int) -> Floats:
    """The share of each row of ``drawn`` that each of ``size`` values has."""
    n, count = drawn.shape
    places = drawn + size * np.arange(n)[:, None]
    shares: Floats = np.bincount(places.ravel(), minlength=n * size).reshape(n, size) / count
    return shares
