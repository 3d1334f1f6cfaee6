import numpy as np
import pandas as pd
import pytest
from scipy import stats

from shotstats.analysis.means.summary import summarise
from shotstats.analysis.question import Question


def one(rows, **options):
    return summarise(rows, Question(), **options).means[0]


def ends(interval):
    return [interval.low, interval.high]


@pytest.mark.parametrize("bootstrap", [False, True])
def test_no_success_in_25_has_real_width(table, bootstrap):
    mean = one(table("item", a=np.zeros(25)), bootstrap=bootstrap)
    assert ends(mean) == pytest.approx([0, 0.13319], abs=1e-5)
    assert mean.method == "wilson"


def test_no_success_under_any_set_has_real_width(table):
    assert 0.13 < one(table("set item", a=np.zeros((10, 25)))).high < 0.25


@pytest.mark.parametrize(
    ("value", "low", "high"), [(1, 0.2065, 1), (0.4, 0, 1), (7, -np.inf, np.inf)]
)
def test_one_observation_is_too_few(table, value, low, high):
    mean = one(table("item", a=[value]))
    assert mean.too_few
    assert ends(mean) == pytest.approx([low, high], abs=1e-4)


def test_continuous_items_get_the_t_interval(table):
    values = np.random.default_rng(0).normal(size=30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert ends(one(table("item", a=values))) == pytest.approx(expected)


def test_repeats_are_not_counted_as_items(table):
    once = np.array([1] * 6 + [0] * 4)
    mean = one(table("item repeat", a=np.repeat(once[:, None], 5, axis=1)))
    assert (mean.scope.n_items, ends(mean)) == (10, ends(one(table("item", a=once))))


def test_sets_weigh_equally_whatever_their_orders(table):
    values = np.random.default_rng(0).normal(size=(6, 24, 5)) + np.arange(6)[:, None, None]
    rows = table("set order item", a=values).query("set == 5 or order < 2")
    per_set = rows.groupby("set").correct.mean()
    mean = one(rows)
    assert mean.estimate == pytest.approx(per_set.mean())
    assert list(mean.set_means.values()) == pytest.approx(list(per_set))
    assert mean.high - mean.low > 2 * stats.t.isf(0.025, 5) * per_set.sem()


def test_bootstrap_of_a_count_gives_the_known_interval(table):
    mean = one(table("item", a=[1] * 255 + [0] * 145), bootstrap=True)
    assert ends(mean) == pytest.approx([0.59, 0.685], abs=0.0026)  # one step of 1/400


def test_bootstrap_resamples_sets_and_items_not_rows(study):
    rows = study[study.wording == "a"]
    cells = rows.groupby(["set", "item"]).correct.mean().unstack().to_numpy()
    rng = np.random.default_rng(0)
    plain = [
        cells[rng.integers(8, size=8)][:, rng.integers(24, size=24)].mean() for _ in range(4000)
    ]
    mean = one(rows, bootstrap=True)
    assert mean.method == "bootstrap"
    assert ends(mean) == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.012)


def test_bootstrap_depends_on_the_seed_and_not_on_names_or_row_order(study):
    rows = study[(study.wording == "a") & (study.kept == 1)]
    renamed = rows.assign(set=9 - rows.set, item=rows.item * 7 % 25).iloc[::-1]
    first = ends(one(rows, bootstrap=True, rng=1))
    assert ends(one(renamed, bootstrap=True, rng=1)) == pytest.approx(first)
    assert ends(one(rows, bootstrap=True, rng=2)) != pytest.approx(first)


def test_rows_of_a_set_with_no_item_column_are_averaged_openly(study):
    result = summarise(study.drop(columns="item"), Question())
    assert "rows of each prompt were averaged" in str(result.notes[0])
    assert result.means[0].scope.sampled == ("set", "order")


def test_orders_with_no_sets_are_still_sampled(study):
    result = summarise(study[study.set == 1].drop(columns="set"), Question())
    assert result.means[0].scope.n_sets == 3
    assert "each order counts as a set" in str(result.notes[0])


def test_a_level_with_no_outcome_is_reported(table):
    rows = pd.concat([table("item", a=[1, 0]), table("item", b=[np.nan])])
    assert "wording 'b': none of its rows" in str(summarise(rows, Question()).notes[0])
