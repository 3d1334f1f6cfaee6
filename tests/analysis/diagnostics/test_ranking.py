from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu, norm

from shotstats.analysis.diagnostics.ranking import auc_pseudo_values, ranking
from shotstats.analysis.question import Question

QUESTION = Question(baseline="a")


def plain_auc(scores, labels):
    areas = []
    for j, k in combinations(np.unique(labels), 2):
        gap = scores[:, k] - scores[:, j]
        upper, lower = gap[labels == k], gap[labels == j]
        areas.append(
            mannwhitneyu(upper, lower, method="asymptotic").statistic / upper.size / lower.size
        )
    return np.mean(areas) if areas else np.nan


@pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(4, 60))
def test_each_prompts_mean_is_its_auc_with_ties_and_missing_classes(seed, n_classes, n):
    rng = np.random.default_rng(seed)
    scores, labels = rng.integers(4, size=(n, n_classes)) * 1.0, rng.integers(n_classes, size=n)
    prompts = np.arange(n) % 3
    values = auc_pseudo_values(scores, labels, prompts)
    for own in (prompts == prompt for prompt in range(3)):
        assert values[own].mean() == pytest.approx(plain_auc(scores[own], labels[own]), nan_ok=True)


def test_with_many_classes_each_rows_value_is_its_placements_in_every_pair():
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(5, size=(90, 7)) * 1.0, rng.integers(6, size=90)
    prompts = np.arange(90) % 4
    values = auc_pseudo_values(scores, labels, prompts)
    for own in (np.flatnonzero(prompts == prompt) for prompt in range(4)):
        pairs, plain = list(combinations(np.unique(labels[own]), 2)), np.zeros(90)
        for j, k in pairs:
            gap, lower, upper = (
                scores[:, k] - scores[:, j],
                *(own[labels[own] == c] for c in (j, k)),
            )
            wins = np.sign(gap[upper][:, None] - gap[lower]) / 2 + 0.5
            plain[own] += wins.mean()
            for rows, axis in (upper, 1), (lower, 0):
                plain[rows] += (wins.mean(axis=axis) - wins.mean()) * len(own) / len(rows)
        assert values[own] == pytest.approx(plain[own] / len(pairs))


def test_without_sets_the_standard_error_is_delongs():
    rng = np.random.default_rng(1)
    upper = np.arange(400) < 120
    first = rng.normal(upper)
    second = first + rng.normal(0.3 * upper, 0.5)
    wins = [score[upper][:, None] > score[~upper] for score in (first, second)]
    change = wins[1] * 1.0 - wins[0]
    variance = change.mean(axis=1).var(ddof=1) / 120 + change.mean(axis=0).var(ddof=1) / 280
    frame = pd.concat(
        pd.DataFrame({"wording": name, "item": range(400), "label": upper * 1, "prediction": 0})
        .assign(correct=1, log_odds=np.where(upper, score, -score))
        for name, score in (("a", first), ("b", second))
    )  # fmt: skip
    (result,) = ranking(frame, QUESTION).auc.comparisons
    assert result.estimate == pytest.approx(change.mean())
    # One pooled divisor, n - 1, stands for DeLong's two.
    assert result.se == pytest.approx(np.sqrt(variance), rel=0.005)


def test_a_moved_threshold_is_told_from_a_better_ranking(study):
    moved, better = ranking(study(1.0, lean=1.5), QUESTION), ranking(study(2.0), QUESTION)
    assert moved.auc.comparisons[0].verdict == "inconclusive"
    assert moved.lean.comparisons[0].estimate == pytest.approx(1.5, abs=0.05)
    assert better.auc.comparisons[0].verdict == "better"


def test_a_label_bias_changes_no_auc_among_many_classes(study):
    frame = study(1.5, classes="wxyz")
    biased = frame.assign(logprob_x=frame["logprob_x"] + 3 * (frame["wording"] == "b"))
    before, after = (ranking(each, QUESTION) for each in (frame, biased))
    assert after.auc.comparisons[0].estimate == pytest.approx(before.auc.comparisons[0].estimate)
    assert after.lean is None


def test_the_interval_covers_the_true_change_in_auc(study):
    truth = norm.cdf(2 * 1.5 / np.sqrt(4 * 1.09)) - norm.cdf(2 / np.sqrt(4 * 1.09))
    fits = [ranking(study(1.5, rng=seed), QUESTION).auc.comparisons[0] for seed in range(80)]
    assert np.mean([fit.low < truth < fit.high for fit in fits]) >= 0.88  # 95%, less 3 SE


def test_there_is_no_ranking_without_scores_or_from_log_odds_of_many_classes(study):
    frame = study(1.0, classes="xyz").drop(columns="logprob_x")
    assert ranking(frame, QUESTION) is None
    assert ranking(frame.assign(log_odds=1.0), QUESTION) is None
