"""How often does a pilot's 90% range hold the number of sets that is truly needed?

    python -m benchmarks.planning.ranges [PILOTS]

The effect is the one that 40 sets detect with 80% power, found by drawing such studies, so the
true need is 40. Half the pilots plan for a gain and half for a loss.
"""

import sys

import numpy as np

import shotstats
from benchmarks.measure import table
from benchmarks.planning.populations import as_table, draw, intervals, real, synthetic

NEED = 40


def row(name, population, n_pilots, rng):
    items = min(population.shape[2], 150)
    low, high = intervals(population, NEED, 2, items, rng)
    effects = -np.quantile(low, 0.2), -np.quantile(high, 0.8)
    cells = {"population": name}
    for sets in (10, 30):
        ends = []
        for n in range(n_pilots):
            pilot = as_table(draw(population, sets, 2, items, rng)[0])
            (plan,) = shotstats.power(pilot, baseline="old", effect=effects[n % 2]).result.plans
            ends.append([plan.low or np.inf, plan.high or np.inf])
        least, most = np.transpose(ends)
        cells[f"{sets} sets: held"] = f"{np.mean((least <= NEED) & (most >= NEED)):.0%}"
        cells[f"{sets} sets: median range"] = f"{np.median(least):.0f} to {np.median(most):.0f}"
    return cells


def main(n_pilots=80):
    raw = {name: each for name, each in real().items() if "calibrated" not in name}
    hard = {name: each for name, each in synthetic().items() if "skewed" in name or "rare" in name}
    for populations in (raw, hard):
        table([row(*each, n_pilots, np.random.default_rng(0)) for each in populations.items()])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
