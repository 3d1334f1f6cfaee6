"""Populations of paired differences (sets, orders, items), and studies drawn from them."""

import numpy as np
import pandas as pd

from benchmarks.verdicts import populations
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.simulation import CompleteStudy
from shotstats.analysis.planning.size import UNLIMITED, Size

SETS, ITEMS = frozenset(["set"]), frozenset(["item"])


def real():
    """Each scored wording minus the plain one, raw and calibrated."""
    return {name: new - old for name, (old, new) in populations.real() if "− plain" in name}


def draw(population, sets, orders, items, rng, *, n=1):
    """Studies (n, sets, orders, items): sets and items with replacement, orders without."""
    n_sets, n_orders, n_items = population.shape
    s = rng.integers(n_sets, size=(n, sets, 1, 1))
    o = rng.random((n, sets, n_orders, 1)).argsort(axis=2)[:, :, :orders]
    return population[s, o, rng.integers(n_items, size=(n, 1, 1, items))].astype(float)


def intervals(population, sets, items, rng, *, n=2000, own_items=False):
    """The ends of the intervals of n studies with one order a set, less the true effect.

    The test reads only sums of squares, so a study is drawn as counts of each prompt and item.
    Its allowance for ties is left out, which is nothing once a few dozen items differ.
    """
    cells = population.reshape(-1, population.shape[2]).astype(float)
    if own_items:
        drawn = rng.integers(len(cells), size=(n, sets))
        differ = rng.binomial(items, np.mean(cells != 0, axis=1)[drawn])
        share = np.sum(cells > 0, axis=1) / np.maximum(np.sum(cells != 0, axis=1), 1)
        means = (2 * rng.binomial(differ, share[drawn]) - differ) / items
        mean, total = means.mean(axis=1), differ.mean(axis=1) / items
        squares = {SETS: means.var(axis=1)}
    else:
        w, v = (
            rng.multinomial(count, np.full(k, 1 / k), n) / count
            for count, k in zip((sets, items), cells.shape, strict=True)
        )
        mean, total = np.vecdot(v, w @ cells), np.vecdot(v, w @ cells**2)
        squares = {
            SETS: np.vecdot(w, (v @ cells.T) ** 2) - mean**2,
            ITEMS: np.vecdot(v, (w @ cells) ** 2) - mean**2,
        }
    squares[SETS | ITEMS] = total - mean**2 - sum(squares.values())
    size = Size({"set": sets, "item": items}, UNLIMITED * own_items)
    test = CompleteStudy(Population(), size).test(n, squares)
    return np.array(test.interval()) + mean - population.mean()


def as_table(differences):
    """Two wordings that differ by ``differences``."""
    s, o, i = np.indices(differences.shape).reshape(3, -1)
    cells = pd.DataFrame({"set": s, "order": o, "item": i})
    d = differences.ravel().astype(float)
    # Half of the ties are right, since a rate near 0 would get an allowance of its own.
    old = np.where(d == 0, i % 2, d < 0).astype(float)
    new = old + d
    return pd.concat(
        [cells.assign(wording="old", correct=old), cells.assign(wording="new", correct=new)]
    )


def effect_for(population, sets, items):
    """An effect, in two digits, that plain t would need about so many sets for."""
    variance = (
        population.mean(axis=(1, 2)).var() / sets + population.mean(axis=(0, 1)).var() / items
    )
    return float(f"{3 * np.sqrt(variance):.2g}")
