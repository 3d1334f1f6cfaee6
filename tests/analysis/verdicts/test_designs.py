"""The designs beside paired sets with independent items, each against a closed form."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import shotstats
from shotstats import ShotstatsError
from shotstats.stats import mixed_model, wilson


def one(rows, **options):
    result = shotstats.compare(rows, baseline="a", **options).result
    return (result.overall or result).comparisons[0]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def apart(rows, name):
    """Give the second level values of its own."""
    return rows.assign(**{name: rows[name] + 1000 * (rows.wording == "b")})


def mean_square(values, *axes):
    """Of the main effect or the interaction of ``axes``, in a complete array."""
    means = values.mean(axis=tuple(set(range(values.ndim)) - set(axes)), keepdims=True)
    for axis in axes:
        means = means - means.mean(axis=axis, keepdims=True)
    return np.mean(means**2) * values.size / np.prod([values.shape[axis] - 1 for axis in axes])


@pytest.mark.parametrize(
    "make",
    [
        lambda t: t("set item", a=noise(7, 30), b=noise(7, 30, seed=1) + noise(7, 1, seed=2)),
        lambda t: t("phrase item", a=noise(1, 30), b=noise(4, 30, seed=1) + noise(4, 1, seed=2)),
        lambda t: t("item", a=np.zeros(40), b=np.arange(40) < 4),
        lambda t: t("item repeat", a=np.zeros((90, 9)), b=noise(90, 9) > 2.3),
        lambda t: t("task set item", a=noise(3, 5, 9), b=noise(3, 5, 9, seed=1)),
    ],
)
def test_a_referee_can_recompute_the_interval_from_the_fields(table, make):
    each = one(make(table))
    added = each.corrections
    se = added.widening * np.sqrt(each.se**2 + sum(added.allowances.values()))
    student = stats.t(min(each.df, added.most_df), each.estimate, se)
    assert [each.test_se, each.test_df] == pytest.approx([se, student.args[0]])
    assert [each.low, each.high] == pytest.approx(student.interval(0.95))
    assert each.pvalue == pytest.approx(2 * min(student.cdf(0), student.sf(0)))


@pytest.mark.parametrize("numbered", ["within clusters", "throughout"])
def test_equal_clusters_are_a_t_test_over_their_means(table, numbered):
    d = noise(12, 1) + noise(12, 8, seed=1)
    rows = table("cluster item", a=0 * d, b=d)
    rows["item"] += 8 * rows["cluster"] * (numbered == "throughout")
    each = one(rows)
    assert each.pvalue == pytest.approx(stats.ttest_1samp(d.mean(axis=1), 0).pvalue)
    assert (each.scope.n_items, each.sign_unit) == (96, "cluster")
    assert one(rows, fixed="cluster").se == pytest.approx(stats.sem(d.ravel()))
    mean = shotstats.summary(rows).result.means[1]
    assert (mean.low, mean.high) == pytest.approx(
        stats.ttest_1samp(d.mean(axis=1), 0).confidence_interval()
    )


def test_unequal_clusters_keep_the_plain_mean_and_take_its_variance_from_the_model(table):
    cluster = np.repeat(range(15), np.arange(1, 16))
    d = noise(15)[cluster] + noise(len(cluster), seed=1)
    each = one(table("item", a=0 * d, b=d).assign(cluster=np.tile(cluster, 2)))
    fitted = mixed_model("d ~ 1 + (1 | g)", pd.DataFrame({"d": d, "g": cluster})).variances
    variance = fitted["g"] * np.sum(np.bincount(cluster) ** 2) + fitted["residual"] * len(d)
    assert [each.estimate, each.se] == pytest.approx([d.mean(), variance**0.5 / len(d)], rel=1e-4)


def test_clusters_are_crossed_with_sets(table):
    d = noise(6, 1, 1) + noise(1, 9, 1, seed=1) + noise(6, 9, 1, seed=2) + noise(6, 9, 4, seed=3)
    d += noise(1, 9, 4, seed=4)
    variance = (mean_square(d, 0) + mean_square(d, 1) - mean_square(d, 0, 1)) / d.size
    assert one(table("set cluster item", a=0 * d, b=d)).se ** 2 == pytest.approx(variance)


def test_one_accuracy_a_set_on_different_sets_is_welch(table):
    a, b = noise(4), noise(7, seed=1)
    each = one(apart(table("set", a=a, b=b), "set"))
    welch = stats.ttest_ind(b, a, equal_var=False)
    assert [each.estimate / each.se, each.df] == pytest.approx([welch.statistic, welch.df])
    assert (each.scope.unpaired, each.sign_unit) == (("set",), None)


def test_different_sets_on_shared_items_add_each_levels_set_variance(table):
    hard = 5 * noise(50, seed=5)
    a, b = (hard + noise(n, 1, seed=n) + noise(n, 50, seed=n + 1) for n in (3, 6))
    sets = sum((mean_square(y, 0) - mean_square(y, 0, 1)) / y.size for y in (a, b))
    items = stats.sem(b.mean(axis=0) - a.mean(axis=0)) ** 2
    assert one(apart(table("set item", a=a, b=b), "set")).se ** 2 == pytest.approx(sets + items)


def test_different_items_are_welch(table):
    a, b = noise(30), 2 * noise(45, seed=1)
    each = one(apart(table("item", a=a, b=b), "item"))
    assert each.pvalue == pytest.approx(stats.ttest_ind(b, a, equal_var=False).pvalue)


def test_different_items_under_shared_sets_add_each_levels_item_variance(table):
    a, b = (noise(8, 1, seed=n) + noise(n, seed=n + 1) + noise(8, n, seed=n + 2) for n in (20, 30))
    items = sum((mean_square(y, 1) - mean_square(y, 0, 1)) / y.size for y in (a, b))
    sets = stats.sem(b.mean(axis=1) - a.mean(axis=1)) ** 2
    assert one(apart(table("set item", a=a, b=b), "item")).se ** 2 == pytest.approx(sets + items)


@pytest.mark.parametrize("name", ["set", "judge"])
def test_a_level_cannot_be_told_from_its_only_set_or_judge(table, name):
    rows = apart(table(f"{name} item", a=noise(1, 200), b=noise(1, 200) + 1), name)
    assert (one(rows).too_few, one(rows).verdict) == (True, "inconclusive")
    assert one(rows, fixed=name).verdict == "better"


def test_one_sentence_is_given_the_variance_of_the_others_paraphrases(table):
    b = noise(9)
    each = one(table("phrase", a=[0.3], b=b))
    assert [each.se**2, each.df] == pytest.approx([b.var(ddof=1) * (1 + 1 / 9), 8])


def test_the_result_for_these_sentences_stays_in_view(table):
    b = noise(3, 400, seed=1) + np.array([[0.0], [0.1], [1.4]])
    rows = table("phrase item", a=noise(3, 400), b=b)
    each, these = one(rows), one(rows, fixed="phrase")
    (beside,) = each.alternatives
    assert (each.verdict, these.verdict) == ("inconclusive", "better")
    assert (beside.name, beside.low, beside.verdict) == ("phrase", these.low, "better")


def test_paraphrases_in_rotation_keep_their_degrees_of_freedom(table):
    for seed in range(20):
        d = noise(12, 1, seed=seed) + noise(12, 20, seed=seed + 50)
        rows = table("set item", a=0 * d, b=d)
        assert one(rows.assign(phrase=rows.set % 4 * (rows.wording == "b"))).df >= 3


@pytest.mark.parametrize(("judges", "sampled"), [(4, False), (5, True)])
def test_levels_are_paired_on_their_judges(table, judges, sampled):
    a = 9 * noise(judges, 1) + noise(judges, 60, seed=1)
    d = 0.5 + noise(judges, 1, seed=2) + noise(60, seed=3) + noise(judges, 60, seed=4)
    each = one(table("judge item", a=a, b=a + d))
    of_judges = (mean_square(d, 0) - mean_square(d, 0, 1)) * sampled
    assert each.se**2 == pytest.approx((mean_square(d, 1) + of_judges) / d.size)
    effects = [] if sampled else d.mean(axis=1)
    assert [judge.estimate for judge in each.alternatives] == pytest.approx(effects)


def test_unequal_workloads_give_the_regression_on_judges(table):
    import statsmodels.formula.api as smf

    rng = np.random.default_rng(0)
    judge = np.append(*(rng.choice(3, 80, p=p) for p in ([0.6, 0.3, 0.1], [0.1, 0.3, 0.6])))
    rows = table("item", a=noise(80), b=noise(80) + noise(80, seed=1)).assign(judge=judge)
    rows["correct"] += 2 * rows["judge"]
    fit = smf.ols("correct ~ wording + C(judge) + C(item)", rows).fit()
    each, name = one(rows), "wording[T.b]"
    assert [each.estimate, each.se] == pytest.approx([fit.params[name], fit.bse[name]], rel=1e-3)


@given(st.sampled_from(["set", "cluster", "judge", "scattered judge"]), st.integers(0, 500))
def test_an_offset_that_both_levels_share_changes_no_contrast(table, name, seed):
    rng, column = np.random.default_rng(seed), name.split()[-1]
    rows = table(f"{column} item", a=rng.normal(size=(6, 9)), b=rng.normal(size=(6, 9)))
    if name == "scattered judge":
        rows = rows.assign(item=rows.item + 9 * rows.judge, judge=rng.integers(6, size=len(rows)))
    rows = rows[rng.random(len(rows)) < rng.choice([1, 0.9])]
    moved = rows.assign(correct=rows.correct + 10 * rng.normal(size=6)[rows[column]])
    before, after = ([each.estimate, each.low, each.high] for each in map(one, (rows, moved)))
    assert after == pytest.approx(before, abs=1e-5)


def test_counts_are_compared_as_two_proportions():
    rows = pd.DataFrame({"wording": ["a", "b"], "correct": [0.7, 0.45], "n": [200, 100]})
    shares = np.array([141 / 202, 46 / 102])  # Agresti and Caffo's
    each = one(rows)
    assert each.se**2 == pytest.approx(np.sum(shares * (1 - shares) / [202, 102]))
    assert (each.estimate, each.verdict) == (pytest.approx(-0.25), "worse")
    mean = shotstats.summary(rows).result.means[0]
    assert (mean.low, mean.high) == pytest.approx((wilson(140, 200).low, wilson(140, 200).high))


def test_rows_of_counts_must_say_whether_they_share_their_items():
    rows = pd.DataFrame({"wording": [*"aabb"], "correct": [0.7, 0.6, 0.4, 0.5], "n": 100})
    with pytest.raises(ShotstatsError, match="same items or others"):
        one(rows)
    assert one(rows.assign(repeat=[0, 1] * 2)).scope.n_items == 100
    assert one(rows.assign(task=[*"xyxy"])).scope.n_items == 200


def test_tasks_count_equally_and_their_variances_add(table):
    ds = [0.2 + noise(n, seed=n) for n in (20, 50, 200)]
    rows = pd.concat(table("item", a=0 * d, b=d).assign(task=len(d)) for d in ds)
    each, new = one(rows), one(rows, sampled="task")
    assert each.estimate == pytest.approx(np.mean([d.mean() for d in ds]))
    assert each.se == pytest.approx(np.linalg.norm([stats.sem(d) for d in ds]) / 3)
    assert (new.test_df, new.se) == (2, pytest.approx(max(stats.sem([*map(np.mean, ds)]), each.se)))
    assert shotstats.summary(rows).result.overall.means[1].estimate == pytest.approx(each.estimate)


@pytest.mark.parametrize("name", ["set", "phrase", "judge"])
def test_a_draw_that_all_tasks_share_is_not_averaged_away(table, name):
    moves = noise(8)
    d = moves[:, None] + noise(20, 8, 10, seed=1) / 100
    each = one(table(f"task {name} item", a=0 * d, b=d))
    assert each.se == pytest.approx(stats.sem(moves), rel=0.01)


def test_tasks_with_their_own_examples_are_independent(table):
    d = noise(20, 3, 1) + noise(20, 3, 10, seed=1) / 100
    rows = table("task set item", a=0 * d, b=d)
    each = one(rows.assign(set_key=(3 * rows.task + rows.set).astype(str)))
    assert each.se == pytest.approx(
        np.linalg.norm(stats.sem(d.mean(axis=2), axis=1)) / 20, rel=0.01
    )
    assert each.test_df > 10 > one(rows).test_df


def test_one_accuracy_a_task_is_a_t_test_over_tasks(table):
    a, b = noise(2, 12)
    assert one(table("task", a=a, b=b)).pvalue == pytest.approx(stats.ttest_rel(b, a).pvalue)


def test_a_change_across_tasks_never_pairs_their_items(table):
    ds = noise(30), 1 + noise(50, seed=1)
    rows = pd.concat(table("item", a=0 * d, b=d).assign(task=len(d)) for d in ds)
    (each,) = shotstats.compare(rows, baseline="a", across="task").result.across["task"].comparisons
    assert each.pvalue == pytest.approx(stats.ttest_ind(*ds, equal_var=False).pvalue)


@pytest.mark.parametrize(("gain", "verdict"), [(0, "inconclusive"), (60, "better")])
def test_a_verdict_must_hold_with_missing_rows_at_the_worst_score(table, gain, verdict):
    a = 1.0 * (np.arange(400) < 200)
    b = np.where(np.arange(400) < 30, np.nan, np.arange(400) < 230 + gain)
    each = one(table("item", a=a, b=b))
    (worst,) = each.alternatives
    assert (each.verdict, worst.is_doubt) == (verdict, not gain)
    assert [each.estimate, worst.estimate] == pytest.approx([(30 + gain) / 370, gain / 400])


def test_the_cautious_verdict_stands_where_an_unused_column_groups_the_effect(table):
    d = 0.3 + np.array([1, -1] * 5)[:, None] + noise(10, 100)
    rows = table("demos item", a=0 * d, b=d)
    rows["item"] += 100 * rows["demos"]
    each = one(rows)
    (other,) = each.alternatives
    assert each.pvalue == pytest.approx(stats.ttest_1samp(d.mean(axis=1), 0).pvalue)
    assert (each.verdict, other.name, other.verdict) == ("inconclusive", "demos", "better")
    assert one(rows, fixed="demos").low == pytest.approx(other.low)
    assert one(rows.rename(columns={"demos": "true_class"})).verdict == "better"
    assert one(rows.assign(demos=rows.item % 7)).verdict == "better"


def test_a_column_that_the_level_decides_is_no_grouping(table):
    rows = table("item", a=noise(300) > 0, b=noise(300, seed=1) > -0.6)
    assert one(rows.assign(finish_code=rows.correct.astype(int))).verdict == "better"


def test_a_rare_rate_allows_for_an_item_that_always_fails(table):
    values = np.ones((100, 25))
    values[:8, 0] = 0
    assert shotstats.summary(table("item repeat", a=values)).result.means[0].low < 0.98


@given(st.integers(0, 500), st.sampled_from([2, 3]), st.booleans())
def test_one_changed_prediction_moves_an_interval_little(table, seed, sets, these_items):
    rng = np.random.default_rng(seed)
    a = rng.random((sets, 40)) < 0.6
    b = a ^ (rng.random(40) < 0.2) ^ (rng.random((sets, 40)) < rng.choice([0, 0.1]))
    before = one(table("set item", a=a, b=b), these_items=these_items)
    b[0, 0] ^= True
    after = one(table("set item", a=a, b=b), these_items=these_items)
    assert 1 / 1.6 < (after.high - after.low) / (before.high - before.low) < 1.6


@given(st.integers(0, 500), st.booleans())
def test_one_new_set_is_never_known_better_than_the_mean(table, seed, own_items):
    rng = np.random.default_rng(seed)
    a = rng.random((6, 12)) < 0.6
    rows = table("set item", a=a, b=a ^ (rng.random((6, 12)) < rng.choice([0.02, 0.3])))
    each = one(rows.assign(item=rows.item + 12 * rows.set * own_items))
    new, signs = each.new_set, np.sign(np.round(list(each.set_differences.values()), 9))
    assert new.low <= each.low < each.high <= new.high
    assert [new.loss_chance, new.tie_chance, new.win_chance] == [
        np.mean(signs == s) for s in (-1, 0, 1)
    ]


@pytest.mark.parametrize(("name", "message"), [("task", "no column"), ("model", "cannot be")])
def test_what_cannot_be_sampled_is_refused(table, name, message):
    with pytest.raises(ShotstatsError, match=message):
        one(table("model item", a=noise(2, 9), b=noise(2, 9, seed=1)), sampled=name)


def test_big_bench_hard_gains_21_points_overall(data):
    path = data / "bbh/replies.parquet"
    fixed, new = (
        shotstats.compare(path, all_pairs=True, sampled=s).result.overall for s in ([], "task")
    )
    (each,), (over_tasks,) = fixed.comparisons, new.comparisons
    assert (round(abs(each.estimate), 4), round(each.se, 4)) == (0.2095, 0.0069)
    assert sorted(np.round(np.abs([over_tasks.low, over_tasks.high]), 3)) == [0.120, 0.299]
