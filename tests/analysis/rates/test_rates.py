import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shotstats.analysis.contrasts.wins import win_rates
from shotstats.analysis.means.count import count_intervals
from shotstats.analysis.means.strata import Strata, stratified_means
from shotstats.analysis.question import Question

SHARES = {"a": 0.70, "b": 0.20, "c": 0.07, "d": 0.03}
MEANS = np.array([0.05, 0.12, 0.25, 0.45])


def win_rate(wins, **columns):
    frame = pd.DataFrame({"wording": "new", "win": wins, **columns})
    return win_rates(frame, Question(outcome="win")).comparisons[0]


def panel(wins):
    """Judgments of shape (judges, items)."""
    judge, item = np.indices(wins.shape).reshape(2, -1)
    return win_rate(wins.ravel(), item=item, judge=judge)


def reweighted(values, shares=SHARES, **columns):
    """Outcomes of shape (..., strata, items)."""
    bucket = np.broadcast_to(np.array(list(shares))[:, None], values.shape).ravel()
    frame = pd.DataFrame({"wording": "a", "bucket": bucket, "correct": values.ravel(), **columns})
    return stratified_means(frame, Question(), Strata("bucket", shares)).levels[0]


def test_the_intervals_of_255_in_400():
    result = count_intervals(255, 400)
    assert round(result.se, 4) == 0.0240
    assert (round(result.normal.low, 3), round(result.normal.high, 3)) == (0.590, 0.685)
    assert (round(result.wilson.low, 4), round(result.wilson.high, 4)) == (0.5893, 0.6831)
    ideal = stats.binom.ppf([0.025, 0.975], 400, 255 / 400) / 400
    assert [result.bootstrap.low, result.bootstrap.high] == pytest.approx(ideal, abs=1 / 400)


def test_no_successes_give_no_interval_of_zero_width():
    result = count_intervals(0, 25)
    assert (result.wilson.low, round(result.wilson.high, 5)) == (0, 0.13319)
    assert result.bootstrap is result.normal is None


def test_the_bootstrap_follows_its_seed():
    first, again, other = (count_intervals(10**8, 10**9, rng=seed).bootstrap for seed in (1, 1, 2))
    assert first == again != other


def test_graded_preferences_get_students_t():
    wins = np.random.default_rng(0).beta(2, 3, 60)
    rate, expected = win_rate(wins), stats.ttest_1samp(wins, 0.5)
    assert rate.se == pytest.approx(stats.sem(wins))
    assert rate.pvalue == pytest.approx(expected.pvalue)
    assert (0.5 + rate.low, 0.5 + rate.high) == pytest.approx(expected.confidence_interval())


@given(st.lists(st.sampled_from([0, 0.5, 1]), min_size=2, max_size=40))
def test_the_interval_and_the_test_agree_and_are_symmetric(wins):
    rate, mirrored = win_rate(wins), win_rate([1 - win for win in wins])
    assert rate.low < rate.high
    assert (rate.pvalue < 0.05) == (not rate.low <= 0 <= rate.high)
    assert (rate.low, rate.pvalue) == pytest.approx((-mirrored.high, mirrored.pvalue))


def test_one_judgment_is_too_few():
    rate = win_rate([1])
    assert (rate.too_few, rate.low, rate.high, rate.verdict) == (True, -0.5, 0.5, "inconclusive")


def test_judging_an_item_again_adds_no_evidence():
    wins = np.random.default_rng(0).choice([0, 0.5, 1], 30)
    once = win_rate(wins)
    again = win_rate(np.tile(wins, 5), item=np.tile(range(30), 5), repeat=np.repeat(range(5), 30))
    assert (again.se, again.pvalue, again.judgments.total) == pytest.approx(
        (once.se, once.pvalue, 150)
    )


def test_judges_and_items_are_crossed_as_in_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    wins = 0.5 + 0.05 * (rng.normal(size=(6, 1)) + rng.normal(size=40) + rng.normal(size=(6, 40)))
    judges, items = wins.mean(axis=1), wins.mean(axis=0)
    residual = np.sum((wins - judges[:, None] - items + wins.mean()) ** 2) / (5 * 39)
    variance = judges.var(ddof=1) / 6 + items.var(ddof=1) / 40 - residual / 240
    assert panel(wins).se == pytest.approx(np.sqrt(variance))


def test_biased_judges_do_not_make_a_false_winner():
    rng = np.random.default_rng(0)
    leanings = rng.normal(0, 0.6, (200, 8, 1)) + rng.normal(size=(200, 1, 40))
    studies = (leanings + rng.normal(size=leanings.shape) > 0).astype(float)
    assert (
        np.mean([panel(wins).pvalue < 0.05 for wins in studies]) < 0.05 + 0.03
    )  # 2 Monte Carlo se


@pytest.mark.parametrize(
    ("shares", "expected"), [(SHARES, 0.090), (dict.fromkeys("abcd", 0.25), 0.2175)]
)
def test_strata_are_reweighted_to_their_shares(shares, expected):
    level = reweighted(np.arange(100) < 100 * MEANS[:, None], shares)
    assert level.drawn.estimate == pytest.approx(0.2175)
    assert level.reweighted.estimate == pytest.approx(expected)


def test_the_reweighted_interval_is_the_textbook_one_in_large_samples():
    values = np.random.default_rng(0).normal([[0], [1], [5], [9]], [[1], [2], [3], [4]], (4, 2000))
    mean = reweighted(values).reweighted
    se = np.linalg.norm(np.array(list(SHARES.values())) * stats.sem(values, axis=1))
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * se, rel=1e-3)


def test_the_reweighted_interval_covers_rare_outcomes():
    studies = np.random.default_rng(0).random((200, 4, 25)) < MEANS[:, None]
    means = [reweighted(values).reweighted for values in studies]
    assert np.mean([mean.low <= 0.09 <= mean.high for mean in means]) > 0.95 - 0.03


def test_a_set_that_moves_every_stratum_is_not_averaged_away():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(12, 1, 1)) + rng.normal(0, 0.01, (12, 4, 10))
    one_set, item = np.indices((12, 40)).reshape(2, -1)
    level = reweighted(values, dict.fromkeys("abcd", 0.25), set=one_set, item=item)
    assert (level.reweighted.low, level.reweighted.high) == pytest.approx(
        (level.drawn.low, level.drawn.high), abs=1e-3
    )
