"""Coverage and width of the intervals for a judge that was partly checked.

    python -m benchmarks.verdicts.checked [PREFIX] [--studies N]

The truth is 70% for "a" and 73% for "b". The judge fails 5% of right answers, and passes 15% of
the wrong ones of "a" and 45% of those of "b". Widths are medians, against the checks alone.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.measure import table
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.means.summary import summarise
from shotstats.analysis.question import Question

TRUTH = {"a": 0.70, "b": 0.73}
HEADER = ["design", "covers effect", "covers mean", "judge alone", "effect width", "mean width"]
CHECKED = Question(outcome="score", baseline="a", checked_by={"score": "human_score"})


def study(rng, *, checks=80, together=True, group=None, groups=1, whole=False, slips=1.0):
    """600 rows a level, of which ``checks`` are checked; with ``whole``, group by group.

    The rows are split into ``groups`` of the column ``group``. Sets share their items.
    """
    member, item = np.divmod(np.arange(600), 600 // groups)
    item = item if group == "set" else np.arange(600)
    difficulty, parts, order = rng.normal(size=600)[item], [], None
    for name, flattery in (("a", 0.15), ("b", 0.45)):
        own = rng.normal(size=groups)[member] * (0.2 if group in ("set", "cluster") else 0)
        noise = own + rng.normal(size=600) * np.sqrt(0.36 - 0.04 * own.any())
        right = 0.8 * difficulty + noise < ndtri(TRUTH[name])
        mood = rng.uniform(0.5, 1.5, groups)[member] if groups > 1 else 1
        slip = rng.random(600) < slips * np.where(right, 0.05, flattery * mood)
        if order is None or not together:
            order = rng.random(groups)[member] if whole else rng.random(600)
        checked = np.argsort(np.argsort(order)) < checks
        columns = {"wording": name, "item": item, **({group: member} if group else {})}
        scores = {"score": 1.0 * (right ^ slip), "human_score": np.where(checked, right, np.nan)}
        parts.append(pd.DataFrame(columns | scores))
    return pd.concat(parts, ignore_index=True)


DESIGNS = {
    "80 of 600": study,
    "other items for each level": partial(study, together=False),
    "20 of 600": partial(study, checks=20),
    "8 of 600": partial(study, checks=8),
    "a judge that seldom slips": partial(study, slips=0.1),
    "10 sets": partial(study, group="set", groups=10),
    "100 clusters, 14 checked whole": partial(
        study, group="cluster", groups=100, checks=84, whole=True
    ),
    "5 tasks": partial(study, group="task", groups=5),
}


def intervals(frame, question):
    """The interval of the difference, and that of the mean of "b"."""
    compared, summary = compare(frame, question), summarise(frame, question)
    rows = (compared.overall or compared).comparisons[0], (summary.overall or summary).means[1]
    return [(row.low, row.high) for row in rows]


def measure(draw, n_studies):
    """The coverage of the difference and of a mean, the judge's own, and the relative widths."""
    rng, truth = np.random.default_rng(0), np.array([TRUTH["b"] - TRUTH["a"], TRUTH["b"]])
    corrected, alone, judge = [], [], []
    for at in range(n_studies):
        frame = draw(rng)
        corrected.append(intervals(frame, CHECKED))
        if at < 100:
            checks = frame.dropna(subset="human_score")
            alone.append(intervals(checks, Question(outcome="human_score", baseline="a")))
            judge.append(intervals(frame, Question(outcome="score", baseline="a")))
    corrected, alone, judge = map(np.array, (corrected, alone, judge))

    def coverage(ends):
        return np.mean((ends[..., 0] <= truth) & (truth <= ends[..., 1]), axis=0)

    widths = np.median(np.diff(corrected), axis=0) / np.median(np.diff(alone), axis=0)
    return *coverage(corrected), coverage(judge)[0], *widths.ravel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="?", default="")
    parser.add_argument("--studies", type=int, default=2000)
    asked, rows = parser.parse_args(), []
    for name, draw in DESIGNS.items():
        if name.startswith(asked.prefix):
            *shares, effect, mean = measure(draw, asked.studies)
            cells = name, *(f"{each:.1%}" for each in shares), f"{effect:.2f}", f"{mean:.2f}"
            rows.append(dict(zip(HEADER, cells, strict=True)))
    table(rows)


if __name__ == "__main__":
    main()
