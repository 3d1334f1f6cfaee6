"""How few tokens give the interval of 10 sets × 872 items?

    python -m benchmarks.planning.cheapest [STUDIES]

Studies of that design, with one order a set, give the half-width to match. The cheapest designs
for it are planned from the whole population, then drawn and analysed by `compare`.
"""

import sys

import numpy as np

from benchmarks.measure import table
from benchmarks.planning.populations import as_table, intervals, real, synthetic
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.levels import split
from shotstats.analysis.planning.cheapest import search
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import measure, sides_of
from shotstats.analysis.planning.pricing import Price, Pricing
from shotstats.analysis.planning.size import Size
from shotstats.analysis.question import Question
from shotstats.study.draws import deal

USUAL = Size({"set": 10, "item": 872})
QUESTION = Question(baseline="old")
#: GPT-2's mean tokens under the plain wording, from the manifests of the populations' runs.
PRICES = {"trec": Price(prompt=135, prediction=15.1), "sst2": Price(prompt=147, prediction=28.9)}


def drawn_interval(population, size, rng):
    """One study's interval, less the true effect. Its items are dealt as a study deals them."""
    n_sets, n_orders, n_items = population.shape
    pool = rng.integers(n_items, size=size.item_pool or size.items)
    hands = np.array(deal(range(len(pool)), size.sets, size.items))
    sets = rng.integers(n_sets, size=(size.sets, 1, 1))
    orders = rng.integers(n_orders, size=(size.sets, size.orders, 1))
    study = as_table(population[sets, orders, pool[hands][:, None]], hands)
    (found,) = compare(study, QUESTION).comparisons
    return np.array([found.low, found.high]) - population.mean()


def measured(ends):
    low, high = ends
    return f"±{50 * np.mean(high - low):.2f}, {np.mean((low < 0) & (high > 0)):.1%}"


def row(name, population, n_studies, rng):
    price = PRICES.get(name.split()[0], PRICES["sst2"])
    usual = intervals(population, USUAL.sets, 1, USUAL.items, rng)
    goal = Goal(kind="half_width", size=np.mean(usual[1] - usual[0]) / 2, power=None)
    levels = split(as_table(population[:400, :, :200]), QUESTION)
    (pair,) = sides_of(levels, QUESTION, [])
    pilot = measure(pair, levels, phrases=None, seed=0)
    cells = {"population": name, "sd of sets": f"{100 * population.mean(axis=(1, 2)).std():.1f}"}
    cells["10 × 872"] = measured(usual)
    pricing = Pricing(tokens=price, seconds=None, n_items=USUAL.items)
    found = search([pilot], goal, pricing, budget=None, seed=0).options
    for kind, best in (("shared", found["shared"]), ("own", found["per set"])):
        ends = np.transpose([drawn_interval(population, best.size, rng) for _ in range(n_studies)])
        cells[kind] = f"{best.size.sets} × {best.size.items}"
        cells[f"{kind}: drawn"] = measured(ends)
        cells[f"{kind}: saving"] = f"{price.of(USUAL) / best.tokens:.1f}"
    return cells


def main(n_studies=600):
    rng = np.random.default_rng(0)
    raw = {name: each for name, each in real().items() if "calibrated" not in name}
    skewed = {name: each for name, each in synthetic().items() if "skewed" in name}
    table([row(*each, n_studies, rng) for each in (raw | skewed).items()])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
