"""Coverage beyond the balanced verdict: other designs, new sets, means, budgets and paraphrases.

SHOTSTATS_TEST_DATA=... python -m benchmarks.verdicts.other_intervals [STUDIES]

Each study goes through the analysis as a table, so there are fewer than in `coverage`.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import table
from benchmarks.verdicts import populations
from shotstats.analysis.contrasts.compare import compare, compare_levels
from shotstats.analysis.contrasts.joint import fit_joint
from shotstats.analysis.levels import split
from shotstats.analysis.means.summary import summarise
from shotstats.analysis.question import Question

QUESTION = Question(baseline="0")
SETS, ITEMS = 10, 150


def holds(interval, truth):
    return np.mean((interval.low <= truth) & (truth <= interval.high))


def one_study(population, rng):
    (study,) = populations.draw_studies(population, 1, SETS, 2, ITEMS, rng)
    names = ["wording", "set", "order", "item"]
    rows = pd.DataFrame(np.indices(study.shape).reshape(4, -1).T, columns=names)
    rows["correct"] = study.ravel()
    d = population[1] - population[0]
    designs = {
        "a fifth missing": rows[rng.random(len(rows)) < 0.8],
        "unequal orders": rows[(rows.order == 0) | (rows.set < 3)],
        "own items": rows[rows.item % SETS == rows.set],
    }
    held = {
        name: holds(compare(t, QUESTION).comparisons[0], d.mean()) for name, t in designs.items()
    }
    levels = split(rows, QUESTION)
    result = compare_levels(levels, QUESTION)
    held["new set"] = holds(result.comparisons[0].new_set, d.mean(axis=2))
    held["mean"] = holds(summarise(rows, QUESTION).means[0], population[0].mean())
    budget = {s.source: s for s in fit_joint(levels, result, logistic=False).joints[0].budget}
    held["wording × set SD"] = holds(budget["level:set"], d.mean(axis=(1, 2)).std() / np.sqrt(2))
    return held


def paraphrases(n_studies, rng):
    """Each of 11 models' accuracies on 170 paraphrases (Mizrahi et al.) as a population."""
    path = Path(os.environ["SHOTSTATS_TEST_DATA"], "other", "paraphrase_accuracies_navigate.csv")
    models, rows = pd.read_csv(path, index_col=0).to_numpy().T, []
    for n in (5, 10, 30):
        wording, phrase = np.indices((2, n)).reshape(2, -1)
        false = []
        for accuracies in models:
            draws = rng.choice(accuracies, (n_studies, 2 * n))
            frames = (
                pd.DataFrame({"wording": wording, "phrase": phrase, "correct": y}) for y in draws
            )
            false.append(
                np.mean([compare(f, QUESTION).comparisons[0].pvalue < 0.05 for f in frames])
            )
        rows.append({"paraphrases": n, "false verdicts, worst model": f"{max(false):.1%}"})
    table(rows)


def main(n_studies=600):
    rng, rows = np.random.default_rng(2), []
    for name, population in populations.real():
        if name.endswith("none − plain"):
            held = pd.DataFrame(one_study(population, rng) for _ in range(n_studies)).mean()
            rows.append({"population": name, **held.map("{:.1%}".format)})
    table(rows)
    paraphrases(n_studies // 4, rng)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
