import numpy as np
import pandas as pd
import pytest


def crossed(gain=0.15, seed=0, wordings=("plain", "terse"), **sizes):
    """Yes-or-no outcomes on every combination of the factors, of which the last wording gains."""
    levels = {"wording": wordings} | {name: range(n) for name, n in sizes.items()}
    rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    chance = 0.5 + gain * (rows.wording == wordings[-1])
    return rows.assign(correct=1.0 * (np.random.default_rng(seed).random(len(rows)) < chance))


def own(rows, name):
    """Give the second wording values of its own."""
    return rows.assign(**{name: rows[name] + 1000 * (rows.wording == "terse")})


def grouped():
    """Six groups of items, named by e-mail addresses, of which two hold the whole loss."""
    rows = crossed(gain=0, item=600)
    lost = (rows.wording == "terse") & (rows.item % 6 < 2)
    names = [f"user{item % 6}@example.org" for item in rows.item]
    return rows.assign(correct=rows.correct * ~lost, demos=names)


def blanks():
    """A wording that looks better only because its failures are blank."""
    rows = crossed(gain=0, item=400)
    failed = (rows.wording == "terse") & (rows.correct == 0) & (rows.item % 5 < 3)
    return rows.assign(correct=rows.correct.mask(failed))


def counts():
    return pd.DataFrame({"wording": ["plain", "terse"], "correct": [0.5, 0.7], "n": 200})


def tasks(n=3, **sizes):
    rows = crossed(task=n, **sizes | {"item": 40})
    return rows.assign(task=[f"topic_{task}" for task in rows.task])


def judges(n):
    rows = crossed(item=80, judge=n)
    return rows.assign(judge=[f"rater_{judge}" for judge in rows.judge])


DESIGNS = {
    "clusters": lambda: crossed(cluster=20, item=5),
    "clusters and sets": lambda: crossed(set=4, cluster=12, item=4),
    "fixed judges": lambda: judges(2),
    "sampled judges": lambda: judges(5),
    "unpaired sets": lambda: own(crossed(set=5, item=40), "set"),
    "unpaired items": lambda: own(crossed(item=100), "item"),
    "one set each": lambda: own(crossed(set=1, item=40), "set"),
    "one judge each": lambda: own(crossed(judge=1, item=40), "judge"),
    "paraphrases": lambda: crossed(phrase=3, item=100),
    "counts": counts,
    "counts of sets": lambda: (
        crossed(set=4, item=50)
        .groupby(["wording", "set"], as_index=False)
        .correct.mean()
        .assign(n=50)
    ),
    "tasks": tasks,
    "tasks and sets": lambda: tasks(set=3, wordings=("plain", "kind", "terse")),
    "grouped": grouped,
    "blanks": blanks,
}


@pytest.fixture(scope="session")
def designs():
    """For each design by name, a function that makes a table of it."""
    return DESIGNS
