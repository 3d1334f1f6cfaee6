"""False verdicts and power on the designs beside paired sets with independent items.

    python -m benchmarks.verdicts.designs [PREFIX] [--studies N]

Each design is drawn with no true effect and with one, and judged as `shotstats.compare` judges it.
"""

import argparse
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.measure import table
from benchmarks.verdicts import populations
from shotstats.analysis.contrasts.alternatives import with_doubts
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.means.summary import summarise
from shotstats.analysis.question import Question

QUESTION = Question(baseline="a")


def long(axes, **levels):
    """A long table from an array for each level."""
    parts = []
    for name, values in levels.items():
        index = dict(
            zip(axes.split(), np.indices(values.shape).reshape(values.ndim, -1), strict=True)
        )
        parts.append(pd.DataFrame({"wording": name, **index, "correct": 1.0 * values.ravel()}))
    return pd.concat(parts, ignore_index=True)


def answers(chance, difficulty, rng):
    """Right with the given chance, and more often wrong on the difficult items."""
    shape = np.broadcast_shapes(np.shape(chance), difficulty.shape)
    return 0.8 * difficulty + 0.6 * rng.normal(size=shape) < ndtri(np.clip(chance, 0.001, 0.999))


def skewed(size, sd, rng):
    """Effects with mean zero and a skewness of −1: a few prompts are far worse than the rest."""
    return -sd * (rng.gamma(4, size=size) - 4) / 2


@cache
def real(name):
    return dict(populations.real())[name]


def unpaired_sets(effect, rng, items):
    """One real wording twice, on three sets each. Raising wrong answers gives the effect."""
    pool = real("sst2 none − plain")[0, :, 0]
    drawn = pool[rng.integers(len(pool), size=6)][:, rng.integers(pool.shape[1], size=items)]
    drawn[3:] |= rng.random((3, items)) < effect / (1 - pool.mean())
    rows = long("set item", a=drawn[:3], b=drawn[3:])
    return rows.assign(set=rows["set"] + 3 * (rows["wording"] == "b"))


def paraphrases(effect, rng, sides):
    difficulty = rng.normal(size=500)
    a, b = (0.65 + skewed((n, 1), 0.04, rng) for n in sides)
    return long(
        "phrase item", a=answers(a, difficulty, rng), b=answers(b + effect, difficulty, rng)
    )


def rotation(effect, rng):
    """Thirty sets, each under one of six paraphrases, against a single sentence."""
    difficulty, phrase = rng.normal(size=100), np.arange(30) % 6
    sets, phrases = 0.65 + rng.normal(0, 0.08, (30, 1)), skewed((7, 1), 0.02, rng)
    b = sets + phrases[phrase] + rng.normal(effect, 0.03, (30, 1))
    rows = long(
        "set item", a=answers(sets + phrases[6], difficulty, rng), b=answers(b, difficulty, rng)
    )
    return rows.assign(phrase=phrase[rows["set"]] * (rows["wording"] == "b"))


def grouped(effect, rng, shape, sd, name="cluster"):
    """The effect varies by ``sd`` between groups of items."""
    difficulty = rng.normal(size=shape)
    b = 0.6 + effect + rng.normal(0, sd, (shape[0], 1))
    rows = long(f"{name} item", a=answers(0.6, difficulty, rng), b=answers(b, difficulty, rng))
    return rows.assign(item=rows["item"] + shape[1] * rows[name])


def without_column(effect, rng, shape):
    return grouped(effect, rng, shape, 0, "topic").drop(columns="topic")


def panel(effect, rng, judges):
    """Each judge has a leniency, and a slight taste of their own for one level."""
    leniency, difficulty = 0.6 + rng.normal(0, 0.1, (judges, 1)), rng.normal(size=300)
    a, b = (0.8 * difficulty + 0.6 * rng.normal(size=300) for _ in range(2))
    taste = rng.normal(effect, 0.01, (judges, 1))
    return long("judge item", a=answers(leniency, a, rng), b=answers(leniency + taste, b, rng))


def workloads(effect, rng):
    """One of three judges scores each answer, and the strictest has more of one level's."""
    difficulty, leniency = rng.normal(size=300), np.array([0.45, 0.6, 0.75])
    judges = [rng.choice(3, 300, p=p) for p in ([0.6, 0.3, 0.1], [0.1, 0.3, 0.6])]
    a, b = (
        answers(leniency[j] + e, difficulty, rng) for j, e in zip(judges, (0, effect), strict=True)
    )
    return long("item", a=a, b=b).assign(judge=np.concatenate(judges))


def blanks(effect, rng):
    """One level's answer is blank on 5% of its rows, all of them wrong ones."""
    difficulty = rng.normal(size=600)
    a, b = (1.0 * answers(0.6 + e, difficulty, rng) for e in (0, effect))
    b[rng.choice(np.flatnonzero(b == 0), 30, replace=False)] = np.nan
    return long("item", a=a, b=b)


def tasks(effect, rng):
    """Each of 57 tasks has its own accuracy, and one answer in eight is drawn afresh."""
    chance, draw = rng.uniform(0.3, 0.8, (57, 1)), rng.random((57, 100))
    again = np.where(rng.random(draw.shape) < 0.125, rng.random(draw.shape), draw)
    return long("task item", a=draw < chance, b=again < chance + effect)


def rare(effect, rng):
    """Each level fails 1% of the time: one on a few items, and the other on any."""
    few = rng.beta(0.01, 0.99, (100, 1))
    return long(
        "item repeat", a=rng.random((100, 25)) >= few, b=rng.random((100, 25)) >= 0.01 - effect
    )


#: Each design, and the effect at which its power is given.
DESIGNS = {
    "unpaired sets, 3 each, 100 items": (partial(unpaired_sets, items=100), 0.3),
    "unpaired sets, 3 each, 872 items": (partial(unpaired_sets, items=872), 0.3),
    **{
        f"paraphrases, {a} against {b}": (partial(paraphrases, sides=(a, b)), 0.15)
        for a, b in ((1, 6), (1, 10), (1, 30), (2, 2), (3, 3), (4, 4))
    },
    "paraphrases in rotation, 30 sets": (rotation, 0.1),
    "clusters, 100 of 16": (partial(grouped, shape=(100, 16), sd=0.12), 0.06),
    "clusters, 20 of 80": (partial(grouped, shape=(20, 80), sd=0.08), 0.06),
    "undeclared, 10 groups of 100": (
        partial(grouped, shape=(10, 100), sd=0.12, name="demos"),
        0.12,
    ),
    "undeclared, 10 groups that differ little": (
        partial(grouped, shape=(10, 100), sd=0.04, name="demos"),
        0.06,
    ),
    "undeclared, 20 harmless groups": (partial(grouped, shape=(20, 50), sd=0, name="topic"), 0.045),
    "undeclared, the same without the column": (partial(without_column, shape=(20, 50)), 0.045),
    "judges, the same 5 for both": (partial(panel, judges=5), 0.09),
    "judges, the same 4 for both": (partial(panel, judges=4), 0.09),
    "judges, 3 with unequal workloads": (workloads, 0.12),
    "blanks on one side": (blanks, 0.08),
    "tasks, 57 of 100 items": (tasks, 0.02),
    "rare failures, 100 items × 25 repeats": (rare, -0.04),
}


def verdict(rows):
    unused = [name for name in ("demos", "topic") if name in rows]
    result = with_doubts(compare(rows, QUESTION), rows, compare, unused)
    return (result.overall or result).comparisons[0].verdict


def measure(draw, effect, studies):
    """Both passes start from one seed, so that two designs that differ in a column alone pair."""
    null, true = (np.random.default_rng(1) for _ in range(2))
    false = np.mean([verdict(draw(0.0, null)) != "inconclusive" for _ in range(studies)])
    right = "better" if effect > 0 else "worse"
    power = np.mean([verdict(draw(effect, true)) == right for _ in range(studies)])
    return {
        "false": f"{100 * false:.1f}",
        "effect": f"{100 * effect:+g}",
        "power": f"{100 * power:.1f}",
    }


def rare_coverage(studies):
    """`summary` on a rate of 1%, with a beta distribution over items."""
    rng = np.random.default_rng(1)
    for total in (1, 3, 10):
        chances = rng.beta(0.01 * total, 0.99 * total, (studies, 100, 1))
        draws = (long("item repeat", a=rng.random((100, 25)) < each) for each in chances)
        means = [summarise(rows, QUESTION).means[0] for rows in draws]
        held = np.mean([mean.low <= 0.01 <= mean.high for mean in means])
        yield {
            "interval": f"a rate of 1%, beta({total / 100:g}, {0.99 * total:g})",
            "held": f"{100 * held:.1f}",
        }


def new_set_coverage(studies):
    """Of one new set's true effect, from sets that each have their own items."""
    rng = np.random.default_rng(1)
    for name, population in populations.real():
        differences = (population[1] - population[0]).astype(float)
        truths, held = differences.mean(axis=2).ravel(), []
        for _ in range(studies):
            prompts = differences.reshape(len(truths), -1)[rng.integers(len(truths), size=10)]
            d = np.take_along_axis(prompts, rng.integers(prompts.shape[1], size=(10, 50)), 1)
            rows = long("set item", a=1.0 * (d < 0), b=1.0 * (d > 0))
            new = (
                compare(rows.assign(item=rows["item"] + 50 * rows["set"]), QUESTION)
                .comparisons[0]
                .new_set
            )
            held.append(np.mean((new.low <= truths) & (truths <= new.high)))
        yield {"interval": f"one new set, {name}", "held": f"{100 * np.mean(held):.1f}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="?", default="", help="only these designs, or 'intervals'")
    parser.add_argument("--studies", type=int, default=2_000)
    options = parser.parse_args()
    chosen = {name: each for name, each in DESIGNS.items() if name.startswith(options.prefix)}
    if chosen:
        table(
            [{"design": name, **measure(*each, options.studies)} for name, each in chosen.items()]
        )
    if options.prefix in ("", "intervals"):
        table([*rare_coverage(options.studies), *new_set_coverage(options.studies)])


if __name__ == "__main__":
    main()
