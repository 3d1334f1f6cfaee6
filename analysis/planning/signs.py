"""The power of the exact sign test."""

import numpy as np
from scipy.special import bdtr, ndtr, ndtri

from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.simulation import CompleteStudy, SetMeans
from shotstats.analysis.planning.size import Size
from shotstats.analysis.stats.arrays import Floats
from shotstats.design.factors import SET, TASK

_NODES = ndtri((np.arange(41) + 0.5) / 41)


def sign_power(population: Population, size: Size, effect: float, alpha: float) -> float | None:
    """The chance that the sign test finds ``effect`` in its own direction.

    It is ``None`` with no sets, unless the items are right or wrong: no variance tells of ties.
    Nor does any tell of the signs of tasks or of clusters, which the test would count.
    """
    if size.count(TASK) or (size.item_path[1:] and not size.sets):
        return None
    if size.sets:
        of_sets = CompleteStudy(population, size).variance(frozenset([SET.name]))
        sets = SetMeans.of(population, size.orders, of_sets * size.sets)
        # What the sets have in common, such as the luck of their items, moves them together.
        shared = population.variance(size) - of_sets
        centres = abs(effect) + np.sqrt(max(shared, 0)) * _NODES[:, None]
        wins = ndtr((centres + np.sign(effect) * sets.values) / max(sets.sd, 1e-9 * abs(effect)))
        return float(binomial_power(np.array(size.sets), wins.mean(axis=1), alpha).mean())
    if (variance := population.binary_variance(size)) is None:
        return None
    differ = min(variance + effect**2, 1.0)
    untied = size.items * differ + np.sqrt(size.items * differ * (1 - differ)) * _NODES
    win = min((1 + abs(effect) / differ) / 2, 1.0)
    return float(binomial_power(np.clip(untied.round(), 0, size.items), win, alpha).mean())


def binomial_power(pairs: Floats, win: Floats | float, alpha: float) -> Floats:
    """The chance of enough wins among untied ``pairs`` for a two-sided p below ``alpha``.

    Examples
    --------
    Nine pairs must split 8:1 or 9:0.

    >>> round(float(binomial_power(np.array(9), 0.5, 0.05)) * 2**9)
    10
    """
    n = pairs.astype(np.int64)
    losses, too_many = np.full_like(n, -1), n // 2 + 1
    for _ in range(int(n.max()).bit_length() + 1):
        middle = np.maximum((losses + too_many) // 2, 0)
        rejects = 2 * bdtr(middle, n, 0.5) < alpha
        losses, too_many = np.where(rejects, middle, losses), np.where(rejects, too_many, middle)
    return np.where(losses < 0, 0.0, bdtr(np.maximum(losses, 0), n, 1 - np.asarray(win)))
