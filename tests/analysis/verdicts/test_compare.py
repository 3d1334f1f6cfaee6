import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.contrasts.interaction import compare_across
from shotstats.analysis.levels import split
from shotstats.analysis.question import Question
from shotstats.design.factors import DEFAULT_DESIGN
from shotstats.errors import ShotstatsError


def one(rows, these_items=False, **question):
    design = DEFAULT_DESIGN.fix("item") if these_items else DEFAULT_DESIGN
    result = compare(rows, Question(baseline="a", design=design, **question))
    return result.comparisons[0]


def numbers(each):
    return pytest.approx([each.estimate, each.se, each.df, each.low, each.high], rel=1e-4)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_wordings_that_mirror_each_other_are_no_singular_matrix(table):
    a = np.array([0.5, 0.7] * 5)
    each = one(table("set", a=a, b=1.3 - a))
    assert [each.estimate, each.se, each.df] == pytest.approx([0.1, 0.2 / 3, 9])
    assert (each.verdict, each.scope.sampled) == ("inconclusive", ("set",))


@pytest.mark.parametrize(
    ("shift", "sets", "question", "verdict"),
    [
        (1, 10, {}, "better"),
        (-1, 10, {}, "worse"),
        (-1, 10, {"better": "lower"}, "better"),
        (0, 30, {}, "inconclusive"),
        (0, 30, {"margin": 1.0}, "equivalent"),
        (0, 29, {"margin": 1.0}, "inconclusive"),
        (0, 30, {"margin": 0.001}, "inconclusive"),
    ],
)
def test_verdicts(table, shift, sets, question, verdict):
    a = noise(sets, 20)
    assert one(
        table("set item", a=a, b=a + shift + noise(sets, 20, seed=1)), **question
    ).verdict == (verdict)


def test_lower_is_better_turns_wins_and_chances_but_not_the_estimate(study):
    up, down = one(study, outcome="y"), one(study, outcome="y", better="lower")
    assert (down.estimate, down.sign_test.wins) == (up.estimate, up.sign_test.losses)
    assert down.new_set.win_chance == pytest.approx(1 - up.new_set.win_chance)


def test_holm_runs_across_models_and_all_pairs(study):
    rows = pd.concat(
        [study.assign(model="m"), study.assign(model="n", y=study.y * (study.set > 2))]
    )
    rows["y"] += 3 * (rows.wording == "b")
    result = compare(rows, Question(outcome="y"), all_pairs=True).comparisons
    assert [(each.group["model"], each.level + each.baseline) for each in result] == [
        (model, pair) for model in "mn" for pair in ("ba", "ca", "cb")
    ]
    best = min(result, key=lambda each: each.pvalue)
    assert best.pvalue_adjusted == pytest.approx(6 * best.pvalue)


def test_no_sets_is_the_paired_t_test(table):
    a, b = noise(2, 40)
    each, expected = one(table("item", a=a, b=b)), stats.ttest_rel(b, a)
    assert [each.pvalue, each.low, each.high] == pytest.approx(
        [expected.pvalue, *expected.confidence_interval()]
    )
    assert (each.sign_unit, each.new_set) == ("item", None)


def test_no_design_at_all_is_welch(table):
    a, b = noise(30), 2 * noise(12, seed=1)
    each = one(table("i", a=a, b=b).drop(columns="i"))
    assert each.pvalue == pytest.approx(stats.ttest_ind(b, a, equal_var=False).pvalue)
    assert each.scope.sampled == ("row",)


def test_these_items_equals_one_accuracy_a_prompt(study):
    prompts = study.groupby(["wording", "set", "order"], as_index=False).correct.mean()
    each = one(study, these_items=True)
    assert [each.estimate, each.se, each.df, each.low, each.high] == numbers(one(prompts))
    assert each.scope.sampled == ("set", "order")


def test_all_orders_are_averaged(study):
    rows = study.query("order < 3")
    each = one(rows.assign(shots=2), outcome="y")
    means = rows.groupby(["wording", "set", "item"], as_index=False).y.mean()
    assert [each.estimate, each.se, each.df, each.low, each.high] == numbers(
        one(means, outcome="y")
    )
    assert each.scope.all_orders
    assert not one(rows.assign(shots=3), outcome="y").scope.all_orders


def test_terms_that_cannot_be_separated_are_merged(study):
    assert one(study.query("order == 1")).components.merged == {"set": ("set:order",)}
    own = study.assign(item=study.item + 100 * study.set)
    assert one(own).components.merged == {"item": ("set:item",)}


def test_repeats_are_averaged_and_add_no_items(table):
    a, b = noise(2, 10, 5)
    each = one(table("item repeat", a=a, b=b))
    plain = one(table("item", a=a.mean(axis=1), b=b.mean(axis=1)))
    assert [each.estimate, each.se, each.df, each.low, each.high] == numbers(plain)
    assert each.scope.n_items == 10


@pytest.mark.parametrize(
    ("phrases", "verdict"), [(1, "better"), (2, "inconclusive"), (5, "inconclusive")]
)
def test_two_paraphrases_speak_of_the_kind_of_wording(table, phrases, verdict):
    lucky = np.array([4.0, 0, 0, 0, 0])[:phrases, None, None]
    each = one(
        table("phrase set item", a=noise(1, 12, 30), b=noise(phrases, 12, 30, seed=1) + lucky)
    )
    assert each.verdict == verdict
    assert ("phrase" in each.scope.sampled) == (phrases > 1)


def test_one_accuracy_a_paraphrase_is_welch_widened(table):
    a, b = noise(6), noise(9, seed=1)
    each, welch = one(table("phrase", a=a, b=b)), stats.ttest_ind(b, a, equal_var=False)
    assert [each.estimate / each.se, each.df] == pytest.approx([welch.statistic, welch.df])
    assert each.low < welch.confidence_interval().low


def test_skewed_paraphrases_rarely_give_a_false_verdict(table):
    draws = np.random.default_rng(0).exponential(size=(300, 6))
    assert np.mean([one(table("phrase", a=b[:1], b=b[1:])).pvalue < 0.05 for b in draws]) < 0.06


def test_models_are_paired_on_the_paraphrases_that_they_share(table):
    a = noise(8)
    b = a + 0.1 + noise(8, seed=1) / 50
    each = one(table("phrase", a=a, b=b).rename(columns={"wording": "model"}), factor="model")
    assert each.estimate / each.se == pytest.approx(stats.ttest_rel(b, a).statistic)


def test_wordings_are_not_pooled_when_models_are_compared(study):
    rows = pd.concat([study.assign(model="a"), study.assign(model="b", y=study.y + noise(1728))])
    result = compare(rows, Question(factor="model", outcome="y", baseline="a"))
    assert [each.group for each in result.comparisons] == [{"wording": name} for name in "abc"]


def test_zero_shot_is_paired_with_every_set(table):
    zero, few = noise(15), noise(6, 2, 15, seed=1)
    each = one(pd.concat([table("item", a=zero), table("set order item", b=few)]))
    copied = one(table("set order item", a=np.broadcast_to(zero, few.shape), b=few))
    assert [each.estimate, each.se, each.df, each.low, each.high] == numbers(copied)


def test_rows_with_no_outcome_or_partner_are_counted(table):
    rows = table("set item", a=noise(5, 6), b=noise(5, 6, seed=1))
    rows.loc[[0, 1], "correct"] = np.nan
    result = compare(rows.drop(index=59), Question(baseline="a"))
    assert (result.comparisons[0].n_pairs, result.comparisons[0].n_unpaired) == (27, 3)
    assert "2 of 59 rows" in str(result.notes[0])
    assert "3 rows with no partner" in str(result.notes[1])


def test_levels_whose_designs_cannot_be_matched_are_named(table):
    rows = pd.concat([table("item", a=noise(5), b=noise(5)), table("set", c=noise(5))])
    assert "'c' and 'a' have designs" in str(compare(rows, Question(baseline="a")).notes[0])
    with pytest.raises(ShotstatsError, match="Nothing can be compared"):
        one(rows[rows.wording != "b"])


def test_one_set_gets_no_verdict_however_many_items(table):
    a = np.zeros((1, 3, 500))
    each = one(table("set order item", a=a, b=noise(1, 3, 500) > 0), margin=0.9)
    assert (each.verdict, each.pvalue, each.low, each.high) == ("inconclusive", 1, -1, 1)
    assert each.too_few
    assert each.per_item.low > 0.4


@pytest.mark.parametrize("shape", [(20,), (40, 2, 20)])
@pytest.mark.parametrize("constant", [False, True])
def test_wordings_that_agree_on_20_items_are_not_equivalent(table, shape, constant):
    a = np.ones(shape) if constant else noise(*shape) > 0
    each = one(table("item" if len(shape) == 1 else "set order item", a=a, b=a), margin=0.05)
    assert (each.estimate, each.pvalue, each.verdict) == (0, 1, "inconclusive")
    assert each.high == -each.low > 3 / 20


def test_wordings_that_agree_on_many_items_are_equivalent(table):
    a = noise(1000) > 0
    assert one(table("item", a=a, b=a), margin=0.01).verdict == "equivalent"


def test_duplicate_rows_are_named(study):
    with pytest.raises(ShotstatsError, match="wording 'a', set 1, order 1, item 3 occurs 2 times"):
        one(pd.concat([study, study.iloc[[2]]]))


@pytest.mark.parametrize(
    ("change", "question", "message"),
    [
        ({}, {}, "The levels are 'a', 'b', 'c'"),
        ({}, {"baseline": "A"}, "Did you mean 'a'"),
        ({"wording": "a", "repeat": range(1728)}, {"baseline": "a"}, "needs two levels"),
        ({"correct": np.inf}, {"baseline": "a"}, "infinite"),
        ({"correct": np.nan}, {"baseline": "a"}, "No row has a value"),
        ({"set": [None, *range(1727)]}, {"baseline": "a"}, "others have none"),
    ],
)
def test_bad_input_is_refused_with_its_cause(study, change, question, message):
    with pytest.raises(ShotstatsError, match=message):
        compare(study.assign(**change), Question(**question))


@given(st.integers(0, 1000), st.booleans())
def test_row_order_and_names_change_nothing(study, seed, holes):
    rng = np.random.default_rng(seed)
    rows = study.query("wording < 'c' and item < 9 and kept >= @holes")
    renamed = rows.sample(frac=1, random_state=seed)
    for name in ("set", "order", "item"):
        renamed[name] = np.array([f"x{n}" for n in rng.permutation(30)])[renamed[name]]
    renamed["wording"] = renamed.wording.replace({"b": "0"})
    each = one(renamed)
    assert [each.estimate, each.se, each.df, each.low, each.high] == numbers(one(rows))


def test_new_set_interval_holds_new_sets(table):
    rng, held = np.random.default_rng(0), []
    for _ in range(150):
        d = 1 + rng.normal(size=(10, 1)) + rng.normal(size=(10, 5)) / 4
        new = one(table("set item", a=0 * d, b=d)).new_set
        held.append([np.diff(stats.norm.cdf([new.low, new.high], 1))[0], new.win_chance])
    assert np.mean(held, axis=0) == pytest.approx([0.95, stats.norm.cdf(1)], abs=0.035)


def test_change_across_models_is_the_difference_of_differences(table):
    y = noise(2, 2, 10, 2, 8)
    y[1, 1] += 2
    rows = pd.concat(
        table("set order item", a=a, b=b).assign(model=m) for m, (a, b) in zip("mn", y, strict=True)
    )
    question = Question(baseline="a")
    (each,) = compare_across(split(rows, question), question, "model").comparisons
    direct = one(table("set order item", a=y[0, 1] - y[0, 0], b=y[1, 1] - y[1, 0]))
    assert [each.estimate, each.se, each.df, each.low, each.high] == numbers(direct)
    assert each.group == {"model": "n", "minus_model": "m"}
    with pytest.raises(ShotstatsError, match="It can be 'model'"):
        compare_across(split(rows, question), question, "shots")


def test_rows_that_one_model_lacks_are_counted_in_the_change_across_models(table):
    rows = table("set item", a=noise(10, 8), b=noise(10, 8, seed=1))
    rows = pd.concat([rows.assign(model="m"), rows[rows.item > 0].assign(model="n")])
    question = Question(baseline="a")
    notes = compare_across(split(rows, question), question, "model").notes
    assert sum("left out 10 rows with no partner" in str(note) for note in notes) == 2


def test_a_filler_set_at_zero_shots_is_no_set(table):
    rows = table("item", a=noise(30), b=noise(30, seed=1))
    assert one(rows.assign(shots=0, set=0, order=0)).pvalue == one(rows).pvalue


@pytest.mark.parametrize("step", [1, 3])
def test_noise_that_all_paraphrases_share_does_not_hide_their_variance(table, step):
    effects = 0.1 * noise(6, 1, 1)
    b = effects + 3 * noise(1, 20, 12, seed=1) + 0.01 * noise(6, 20, 12, seed=2)
    rows = pd.concat([table("phrase set item", a=noise(1, 20, 12)), table("phrase set item", b=b)])
    each = one(rows[(rows.set + rows.item) % step == 0])
    assert each.components.variances["phrase"] == pytest.approx(effects.var(ddof=1), rel=0.05)
