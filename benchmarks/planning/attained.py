"""Do plans for 80% power have it, and how much larger than needed are they?

    python -m benchmarks.planning.attained [PILOTS]

Pilots of three sizes are drawn from each real population, and planned from. The effect is the one
that 60 sets detect with 80% power, so 60 is the true need; half the plans are for a gain and half
for a loss. A plan's power is that of 2,000 studies of its size, drawn from the population and
given the test of `compare`. Where the plan is that more shared items are needed, the design that
it offers is taken. Its size is its number of answers over the number that was needed.
"""

import sys
from collections import defaultdict
from functools import cache

import numpy as np

from benchmarks.measure import table
from benchmarks.planning.populations import as_table, draw, intervals, real
from shotstats.analysis.levels import split
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.options import Counts
from shotstats.analysis.planning.pilot import measure, sides_of
from shotstats.analysis.planning.plan import plan
from shotstats.analysis.question import Question

NEED = 60
SMALL = 10, 50
QUESTION = Question(baseline="old")
DESIGNS = {"20 own items a set": Counts(items_per_set=20), "300 shared items": Counts(items=300)}
STEP = 1.5  # between the sizes that are drawn; power is interpolated between them


class Truth:
    """The power of any size of one design in one population, for a gain and for a loss."""

    def __init__(self, population, counts):
        self.items = counts.items_per_set or counts.items

        @cache
        def ends(*steps):
            sets, items = np.round(STEP ** np.array(steps) * (NEED, self.items)).astype(int)
            rng = np.random.default_rng(0)
            return intervals(population, sets, items, rng, own_items=not counts.items)

        self.ends, (low, high) = ends, ends(0, 0)
        self.effects = -np.quantile(low, 0.2), -np.quantile(high, 0.8)

    def power(self, size, effect):
        at = np.log([size.sets / NEED, size.items / self.items]) / np.log(STEP)
        at = np.minimum(at, 4)  # power is all but certain there, and is only understated
        total = 0.0
        for corner in np.floor(at) + np.array([(0, 0), (0, 1), (1, 0), (1, 1)]):
            if weight := np.prod(1 - np.abs(at - corner)):
                low, high = self.ends(*corner)
                total += weight * np.mean(low + effect > 0 if effect > 0 else high + effect < 0)
        return total


def outcomes(truths, pilots):
    """By design, each pilot's power, whether its range held, and its size."""
    found = {name: [] for name in DESIGNS}
    for k, differences in enumerate(pilots):
        levels = split(as_table(differences), QUESTION)
        pilot = measure(*sides_of(levels, QUESTION, []), levels, seed=k)
        for name, truth in truths.items():
            effect = truth.effects[k % 2]
            made = plan(pilot, DESIGNS[name].size(pilot), Goal(size=effect), seed=k)
            power = truth.power(made.final, effect) if made.proposed else 0.0
            held = (made.low or np.inf) <= NEED <= (made.high or np.inf)
            size = made.final.sets * made.final.items / NEED / truth.items
            found[name].append((power, held, size))
    return found


def row(pilot, name, design, found):
    power, held, size = np.transpose(found)
    return {
        "pilot": "{} sets × {} items".format(*pilot),
        "population": name,
        "planned design": design,
        "plans": len(found),
        "mean power": f"{power.mean():.0%}",
        "under 60%": f"{np.mean(power < 0.6):.0%}",
        "range held": f"{held.mean():.0%}",
        "size: median": f"{np.median(size):.1f}",
        "size: 9th decile": f"{np.quantile(size, 0.9):.1f}",
    }


def main(n_pilots=40):
    rng, found = np.random.default_rng(0), defaultdict(list)
    for name, population in real().items():
        truths = {design: Truth(population, counts) for design, counts in DESIGNS.items()}
        for pilot, n in {SMALL: n_pilots, (30, 100): 6, (200, 200): 2}.items():
            pilots = draw(population, pilot[0], 1, pilot[1], rng, n=n)
            for design, each in outcomes(truths, pilots).items():
                found[pilot, "all", design] += each
                if pilot == SMALL:
                    found[pilot, name, design] += each
    for pooled in (False, True):
        table([row(*key, each) for key, each in found.items() if (key[1] == "all") == pooled])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
