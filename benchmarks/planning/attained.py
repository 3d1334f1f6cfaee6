"""Do studies of the planned size have 80% power?

    python -m benchmarks.planning.attained

The pilot is a whole real population, or 400 sets × 200 items of a synthetic one. Studies of the
planned size are drawn from the population, and given the test of `compare`.
"""

import numpy as np

import shotstats
from benchmarks.measure import table
from benchmarks.planning.populations import (
    as_table,
    effect_for,
    intervals,
    power_of,
    real,
    synthetic,
)


def row(name, population, rng):
    pilot = population[:400, :, :200]
    frame, items = as_table(pilot), pilot.shape[2]
    cells = {"population": name, "sd of sets": f"{100 * population.mean(axis=(1, 2)).std():.1f}"}
    for title, sets in (("larger", 15), ("smaller", 40)):
        size = effect_for(population, sets, items)
        cells[f"{title} effect"] = f"{100 * size:.2g}"
        for sign, effect in (("gain", size), ("loss", -size)):
            need = int(shotstats.power(frame, baseline="old", effect=effect).rows.sets[0])
            attained = power_of(intervals(population, need, 2, items, rng), effect)
            cells[f"{title} {sign}"] = f"{attained:.1%} ({need})"
    return cells


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for populations in (real(), synthetic()):
        table([row(*each, rng) for each in populations.items()])
