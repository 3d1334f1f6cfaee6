import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.whole_studies import infer_balanced
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.inference import skewness
from shotstats.analysis.question import Question
from shotstats.analysis.stats.holm import holm
from shotstats.analysis.stats.sign_test import sign_test
from shotstats.errors import ShotstatsError

STUDIES = 4_000
ERROR = 0.008  # two Monte Carlo standard errors of a rate near 6%


def studies(sets, shape, seed=0):
    """Null studies whose set effects are gamma, with skewness 2 / √shape."""
    rng = np.random.default_rng(seed)
    effects = (rng.gamma(shape, size=(STUDIES, sets, 1, 1)) - shape) / np.sqrt(shape)
    return effects + rng.normal(size=(STUDIES, sets, 1, 8)) / 2


@pytest.mark.parametrize(("sets", "shape"), [(10, 1e4), (10, 4), (30, 0.64)])
def test_intervals_cover_skewed_effects(sets, shape):
    test = infer_balanced(studies(sets, shape))
    low, high = test.interval()
    assert np.mean((low < 0) & (high > 0)) > 0.935 + ERROR


@pytest.mark.parametrize("sets", [5, 7, 9])
def test_few_sets_rarely_give_a_false_verdict(sets):
    assert np.mean(infer_balanced(studies(sets, 0.64)).pvalue() < 0.05) < 0.07 - ERROR


@given(st.integers(2, 40), st.floats(0.001, 0.49), st.floats(-1, 1))
def test_interval_excludes_zero_exactly_when_p_is_below_alpha(sets, alpha, effect):
    test = infer_balanced(
        np.random.default_rng(sets).exponential(size=(50, sets, 2, 3)) - 1 + effect
    )
    low, high = test.interval(alpha)
    assert np.array_equal((low > 0) | (high < 0), test.pvalue() < alpha)


@given(st.integers(2, 60), st.floats(0, 3))
def test_the_interval_is_students_on_the_sets_widened(sets, item_sd):
    rng = np.random.default_rng(sets)
    d = rng.lognormal(size=(30, sets, 1, 1)) + item_sd * rng.normal(size=(30, 1, 1, 40))
    test = infer_balanced(d + rng.normal(size=(30, sets, 2, 40)))
    half = test.se * stats.t.isf(0.025, np.minimum(test.df, sets - 1))
    half *= 1.6 if sets < 10 else 1 + 6 / (sets + 10)
    assert np.ptp(test.interval(), axis=0) == pytest.approx(2 * half)


@pytest.mark.parametrize("own_items", [False, True])
def test_the_benchmarks_whole_studies_get_the_test_of_compare(table, own_items):
    outcomes = np.random.default_rng(1).integers(2, size=(2, 12, 2, 15))
    rows = table("set order item", a=outcomes[0], b=outcomes[1])
    rows["item"] += 15 * rows["set"] * own_items
    (each,) = compare(rows, Question(baseline="a")).comparisons
    test = infer_balanced(1.0 * (outcomes[1] - outcomes[0])[None], own_items=own_items)
    assert [each.low, each.high, each.pvalue] == pytest.approx(
        np.ravel([*test.interval(), test.pvalue()])
    )


@pytest.mark.parametrize("items", [20, 200, 2000])
def test_few_discordant_items_follow_the_exact_test(items):
    differences = (np.arange(items) < np.arange(9)[:, None]).astype(float)
    test = infer_balanced(differences[:, None, None, :], has_sets=False)
    assert list(test.pvalue() < 0.05) == [sign_test(row).pvalue < 0.05 for row in differences]
    assert test.interval()[1][0] > 3 / items


def test_scattered_disagreements_under_many_sets_need_no_allowance():
    d = np.zeros((1, 30, 1, 40))
    d[0, np.arange(8), 0, np.arange(8)] = [1, -1] * 4
    test = infer_balanced(d)
    assert test.allowance < test.se**2 / 100


def test_skewness_equals_scipy_and_is_zero_where_undefined():
    values = np.random.default_rng(0).exponential(size=(3, 9))
    assert skewness(values) == pytest.approx(stats.skew(values, axis=1, bias=False))
    assert skewness(np.full((1, 7), 0.1)) == 0
    assert skewness(values[:1, :2]) == 0


def test_holm_equals_statsmodels():
    from statsmodels.stats.multitest import multipletests

    pvalues = np.random.default_rng(0).integers(12, size=(3, 7)) ** 2 / 200
    expected = [multipletests(row, method="holm")[1] for row in pvalues]
    assert holm(pvalues) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(("wins", "losses", "pvalue"), [(5, 4, 1), (7, 2, 0.1797), (8, 1, 0.0391)])
def test_sign_test_gives_known_values(wins, losses, pvalue):
    assert sign_test([1] * wins + [-1] * losses).pvalue == pytest.approx(pvalue, abs=5e-5)


@given(st.integers(1, 300), st.integers(0, 300), st.integers(0, 5))
def test_ties_do_not_change_the_pvalue(wins, losses, ties):
    test = sign_test([1] * wins + [-1] * losses + [0] * ties)
    assert (test.wins, test.losses, test.ties) == (wins, losses, ties)
    assert test.pvalue == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_sign_test_of_nothing_but_ties_or_gaps():
    assert sign_test([0, 1e-15], tolerance=1e-12).pvalue == 1
    with pytest.raises(ShotstatsError, match="missing"):
        sign_test([1, np.nan])
