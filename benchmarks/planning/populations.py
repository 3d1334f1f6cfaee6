"""Populations of paired differences (sets, orders, items), and studies drawn from them."""

import numpy as np
import pandas as pd

from benchmarks.verdicts import populations
from benchmarks.whole_studies import infer_balanced

CELLS_AT_ONCE = 3_000_000


def real():
    """Each scored wording minus the plain one, raw and calibrated."""
    return {name: new - old for name, (old, new) in populations.real() if "− plain" in name}


def synthetic(n=2000):
    """Right-or-wrong answers of a classifier whose bias and skill move with the set.

    They are so large that a study's sets and items are as good as new.
    """
    rng = np.random.default_rng(0)
    shifts = {
        "normal": rng.normal(0, 0.25, n),
        "skewed": 0.25 * (rng.exponential(size=n) - 1),
        "rare sets": (rng.random(n) < 0.08) * rng.normal(0.7, 0.2, n) + rng.normal(0, 0.05, n),
        "quiet": rng.normal(0, 0.04, n),
    }
    label, found = rng.choice([-1, 1], n), {}
    for name, shift in shifts.items():
        plain = 0.4 + rng.normal(size=n) + rng.normal(0, 0.6, (n, 2, 1)) * label
        plain += rng.normal(0, 0.3, plain.shape)
        change = shift[:, None, None] + rng.normal(0, 0.04, (n, 2, 1)) + rng.normal(0, 0.15, n)
        change = change + rng.normal(0.1, 0.2, (n, 1, 1)) * label + rng.normal(0, 0.2, plain.shape)
        found[f"synthetic {name}"] = (plain + change > 0).astype(np.int8) - (plain > 0)
    return found


def draw(population, sets, orders, items, rng, *, n=1, own_items=False):
    """Studies (n, sets, orders, items): sets and items with replacement, orders without."""
    n_sets, n_orders, n_items = population.shape
    s = rng.integers(n_sets, size=(n, sets, 1, 1))
    o = rng.random((n, sets, n_orders, 1)).argsort(axis=2)[:, :, :orders]
    i = rng.integers(n_items, size=(n, sets if own_items else 1, 1, items))
    return population[s, o, i].astype(float)


def intervals(population, sets, orders, items, rng, *, n=4000, own_items=False):
    """The ends of the intervals that `compare` gives n studies, less the true effect."""
    batch, ends = max(CELLS_AT_ONCE // (sets * orders * items), 1), []
    for start in range(0, n, batch):
        size = min(batch, n - start)
        studies = draw(population, sets, orders, items, rng, n=size, own_items=own_items)
        ends.append(infer_balanced(studies, own_items=own_items).interval())
    return np.concatenate(ends, axis=1) - population.mean()


def power_of(ends, effect):
    """The share of studies with the right verdict, once the true effect is moved to ``effect``."""
    return np.mean(ends[0] + effect > 0 if effect > 0 else ends[1] + effect < 0)


def as_table(differences, items=None):
    """Two wordings that differ by ``differences``, on the ``items`` (sets, items) given."""
    s, o, i = np.indices(differences.shape).reshape(3, -1)
    cells = pd.DataFrame({"set": s, "order": o, "item": i if items is None else items[s, i]})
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
