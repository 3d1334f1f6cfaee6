"""How often the diagnostics' 95% intervals hold the value of a whole population of sets.

    python -m benchmarks.report_diagnostics WORK_FOLDER

WORK_FOLDER holds the run folders that ``benchmarks.scoring.populations`` scores.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.measure import table
from shotstats.analysis.diagnostics.label_bias import label_bias
from shotstats.analysis.diagnostics.ranking import ranking
from shotstats.analysis.question import Question
from shotstats.runs.folder import RunFolder

QUESTION = Question(baseline="plain")
N_STUDIES = 200


def recency(frame):
    return [bias.recency for bias in label_bias(frame, QUESTION)]


def auc(frame):
    return ranking(frame, QUESTION).auc.comparisons


def coverage(frame, diagnostic, n_sets, *, new_items):
    truths, rng, held = diagnostic(frame), np.random.default_rng(0), []
    rows = np.arange(len(frame)).reshape(frame["set"].nunique(), frame["item"].nunique(), -1)
    for _ in range(N_STUDIES):
        drawn = rows[rng.integers(len(rows), size=n_sets)]
        if new_items:
            drawn = drawn[:, rng.integers(rows.shape[1], size=rows.shape[1])]
        sets, items, _ = np.indices(drawn.shape).reshape(3, -1)
        found = diagnostic(frame.iloc[drawn.ravel()].assign(set=sets, item=items))
        held += [
            each.low < truth.estimate < each.high
            for each, truth in zip(found, truths, strict=True)
            if each and np.isfinite(each.low)
        ]
    return f"{np.mean(held):.0%}"


if __name__ == "__main__":
    lines = []
    for task in ("sst2", "trec"):
        frame = RunFolder(Path(sys.argv[1]) / task).table().frame.sort_values(["set", "item"])
        for name, diagnostic in ("recency", recency), ("change in AUC", auc):
            cells = {
                f"{n} sets": coverage(frame, diagnostic, n, new_items=diagnostic is auc)
                for n in (6, 10, 30)
            }
            lines.append({"population": task, "interval": name, **cells})
    table(lines)
