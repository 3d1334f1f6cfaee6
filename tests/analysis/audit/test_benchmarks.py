import numpy as np
import pandas as pd
import pytest
from scipy import stats

from shotstats import ShotstatsError
from shotstats.analysis.audit.benchmarks import check_benchmarks


def board(n=40, seed=0):
    rng = np.random.default_rng(seed)
    ability = rng.normal(size=(n, 1)) + 0.25 * rng.normal(size=(n, 5))
    scores = 20 + 70 / (1 + np.exp(-ability - np.linspace(-1, 1, 5)))
    return pd.DataFrame(scores, [f"m{i}" for i in range(n)], list("abcde"))


def flagged(table):
    return {b.benchmark: {m.model for m in b.models} for b in check_benchmarks(table) if b.flagged}


def test_the_correlation_is_spearmans_with_the_mean_rank_of_the_others():
    table = board()
    expected = stats.spearmanr(table["a"], table.drop(columns="a").rank().mean(axis=1))
    # Sums of equal ranks may differ in the last bit, which breaks a tie.
    assert check_benchmarks(table)[0].correlation == pytest.approx(expected.statistic, abs=2e-3)


def test_sound_benchmarks_are_rarely_flagged():
    assert sum(bool(flagged(board(12, seed))) for seed in range(30)) <= 3


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_the_sunk_models_are_named_even_when_they_are_most(share):
    table = board()
    sunk = table.index[: int(share * len(table))]
    table.loc[sunk, "c"] = np.random.default_rng(1).uniform(2, 9, len(sunk))
    assert flagged(table) == {"c": set(sunk)}


def test_one_strong_model_at_the_floor_is_enough():
    table = board()
    best = table["a"].idxmax()
    table.loc[best, "c"] = 3.0
    assert flagged(table) == {"c": {best}}


def test_units_and_missing_scores_change_nothing():
    table = board()
    table["c"] = np.where(np.arange(40) < 20, 4.0, table["c"])
    other = table.assign(c=table["c"] / 100)
    other.iloc[25:30, 0] = np.nan
    assert flagged(other) == flagged(table) == {"c": set(table.index[:20])}


def test_a_benchmark_on_which_all_score_alike_follows_nothing():
    assert flagged(board().assign(c=0.0)) == {"c": set()}


def test_a_benchmark_that_few_models_ran_is_not_passed_as_sound():
    table = board()
    table.iloc[3:, 0] = np.nan
    assert [b.checked for b in check_benchmarks(table)] == [False, True, True, True, True]


def test_too_small_a_table_is_refused():
    with pytest.raises(ShotstatsError, match="6 models"):
        check_benchmarks(board(4))
