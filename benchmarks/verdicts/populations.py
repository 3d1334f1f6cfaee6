"""Populations of example sets, as outcomes of shape (2 wordings, sets, orders, items)."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats

SETS, ORDERS, ITEMS = 2000, 2, 150

#: How a wording's effect varies over sets, from a uniform u, a normal z and a parameter k.
SHAPES = {
    "gamma": (lambda u, z, k: stats.gamma.ppf(u, k), (0.1, 50)),
    "lognormal": (lambda u, z, k: np.exp(k * z), (0.05, 1.5)),
    "two kinds": (lambda u, z, k: 1.0 * (u < k), (0.03, 0.5)),
    "collapsed": (lambda u, z, k: (u < k) * np.abs(z + 1), (0.05, 1)),
    "outliers": (lambda u, z, k: z + k * (u < 0.05), (0, 30)),
}


def skew(population):
    return stats.skew((population[1] - population[0]).mean(axis=(1, 2)))


def real():
    """Every pair of wordings in the scored populations, raw and calibrated."""
    for path in sorted(Path(__file__).parents[1].glob("populations/*.parquet")):
        frame = pd.read_parquet(path).sort_values(["set", "order", "item"])
        shape = [frame[name].nunique() for name in ("set", "order", "item")]
        for outcome, suffix in (("correct", ""), ("correct_calibrated", ", calibrated")):
            for a, b in combinations(["plain", "none", "polite"], 2):
                sides = [frame.loc[frame.wording == name, outcome] for name in (a, b)]
                yield f"{path.stem} {b} − {a}{suffix}", np.reshape(sides, (2, *shape)).astype("i1")


def simulated():
    """Right-or-wrong outcomes whose effect has a standard deviation of 6 points over sets."""
    rng = np.random.default_rng(0)
    u, z = rng.random(SETS), rng.normal(size=SETS)
    draw = rng.random((SETS, ORDERS, ITEMS))
    redraw = np.where(rng.random(draw.shape) < 0.15, rng.random(draw.shape), draw)
    chance = 0.45 + 0.06 * rng.normal(size=(SETS, 1, 1)) + 0.1 * rng.normal(size=ITEMS)
    rest = 0.01 * rng.normal(size=(SETS, ORDERS, 1)) + 0.03 * rng.normal(size=ITEMS)

    def population(effects, sd=0.06):
        effects = sd * stats.zscore(effects)[:, None, None]
        return np.array([draw < chance, redraw < chance + effects + rest], dtype="i1")

    yield "no set effect", population(z, sd=0)
    yield "normal", population(z)
    yield "heavy tails", population(np.concatenate([t := stats.t.ppf(u[::2], 3), -t]))
    yield from _skewed(population, u, z)


def noiseless():
    """One accuracy a set, with next to no noise to blur the shape: the hardest case."""
    rng = np.random.default_rng(0)
    u, z, blur = rng.random(50_000), *rng.normal(size=(2, 50_000))

    def population(effects):
        return np.array([0 * z, 0.06 * (stats.zscore(effects) + blur / 20)])[..., None, None]

    yield "collapsed both ways", population((u < 0.4) * (z + 0.42))
    yield from _skewed(population, u, z)


def _skewed(population, u, z):
    for target in (1.0, 2.5):
        for name, (shape, bracket) in SHAPES.items():
            k = optimize.brentq(
                lambda k, shape=shape, target=target: skew(population(shape(u, z, k))) - target,
                *bracket,
                xtol=1e-3,
            )
            yield f"{name} {target:g}", population(shape(u, z, k))


def draw_studies(population, n_studies, sets, orders, items, rng):
    """Draw sets, orders within them and items, all with replacement: (studies, 2, S, O, I)."""
    _, n_sets, n_orders, n_items = population.shape
    s = rng.integers(n_sets, size=(n_studies, sets, 1))
    o = rng.integers(n_orders, size=(n_studies, sets, orders))
    i = rng.integers(n_items, size=(n_studies, items))
    return np.array([population[:, a, b][..., c] for a, b, c in zip(s, o, i, strict=True)])
