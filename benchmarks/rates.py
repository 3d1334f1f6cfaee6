"""How often do win rates and reweighted means mislead?

Run: python benchmarks/rates.py [STUDIES]
"""

import sys

import numpy as np
import pandas as pd

from shotstats.analysis.contrasts.wins import win_rates
from shotstats.analysis.means.strata import Strata, stratified_means
from shotstats.analysis.question import Question
from shotstats.design.factors import DEFAULT_DESIGN

ITEMS = 100
SHARES = {"a": 0.70, "b": 0.20, "c": 0.07, "d": 0.03}
MEANS = np.array([0.05, 0.12, 0.25, 0.45])


def even_match(rng, judges, *, crowd):
    """Judges and items each lean one way, but neither side is better.

    A panel judges every item. In a crowd each item has one judge, and a few do most of the work.
    """
    judge, item = np.indices((judges, ITEMS)).reshape(2, -1)
    if crowd:
        workload = 1 / np.arange(1, judges + 1)
        judge, item = rng.choice(judges, ITEMS, p=workload / workload.sum()), np.arange(ITEMS)
    lean = rng.normal(0, 0.4, judges)[judge] + rng.normal(size=ITEMS)[item]
    lean += rng.normal(size=len(item))
    win = np.select([lean > 0.2, lean < -0.2], [1, 0], 0.5)
    return pd.DataFrame({"wording": "a", "item": item, "judge": judge, "win": win})


def has_winner(frame):
    question = Question(outcome="win", design=DEFAULT_DESIGN.sample("judge"))
    return win_rates(frame, question).comparisons[0].pvalue < 0.05


def covers(rng, size):
    """Whether our interval, and the textbook normal one, hold the population's mean."""
    values, weights = rng.random((4, size)) < MEANS[:, None], np.array(list(SHARES.values()))
    frame = pd.DataFrame({"bucket": np.repeat(list(SHARES), size), "correct": values.ravel()})
    result = stratified_means(frame.assign(wording="a"), Question(), Strata("bucket", SHARES))
    mean, truth = result.levels[0].reweighted, weights @ MEANS
    se = np.sqrt(weights**2 @ values.var(axis=1, ddof=1) / size)
    return mean.low <= truth <= mean.high, abs(mean.estimate - truth) <= 1.96 * se


def main(studies):
    rng = np.random.default_rng(0)
    print("| judges | false winners | with judgments taken as independent |\n| --- | --- | --- |")
    for judges, crowd in [(2, False), (3, False), (5, False), (10, False), (20, True)]:
        frames = [even_match(rng, judges, crowd=crowd) for _ in range(studies)]
        ours = np.mean([has_winner(frame) for frame in frames])
        pooled = np.mean([has_winner(frame[["wording", "win"]]) for frame in frames])
        print(
            f"| {'crowd' if crowd else 'panel'} of {judges} | {ours:.1%} | {pooled:.1%} |",
            flush=True,
        )
    print("\n| items a stratum | coverage | of the normal interval |\n| --- | --- | --- |")
    for size in (25, 100):
        ours, normal = np.mean([covers(rng, size) for _ in range(studies)], axis=0)
        print(f"| {size} | {ours:.1%} | {normal:.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
