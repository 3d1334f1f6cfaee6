"""Plans from pilots: their sizes, floors, ranges and cheapest designs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.whole_studies import infer_balanced
from shotstats.analysis.planning.cheapest import search
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.plan import performance, plan
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.pricing import Price, Pricing
from shotstats.analysis.planning.rates import plan_rate
from shotstats.analysis.planning.results import Spending
from shotstats.analysis.planning.search import smallest
from shotstats.analysis.planning.simulation import simulate
from shotstats.analysis.planning.size import UNLIMITED, Size
from shotstats.analysis.stats.wilson import wilson
from shotstats.design.factors import ITEM, ORDER, PHRASE
from shotstats.errors import ShotstatsError


def assumed(variances, size):
    return Pilot(size=size, population=Population(variances=variances))


SDS = (0.05, 0.03, 0.08, 0.05, 0.2)
VARIANCES = {"set": 0.0025, "set:order": 0.0009, "item": 0.0064, "residual": 0.04}
KNOWN = assumed(VARIANCES, Size({"set": 10, "item": 100}))
PRICING = Pricing(
    tokens=Price(prompt=100, prediction=25),
    seconds=Price(prompt=0.1, prediction=0.025),
    n_items=872,
)


def best_design(pilots, goal, kind, budget=None):
    return search(pilots, goal, [PRICING], budget=budget and Spending(budget), seed=0).options.get(
        kind
    )


def achieved(pilot, size, goal):
    return performance(simulate(pilot.population, size, seed=0), goal)


def sets_for(pilot, effect, **goal):
    return plan(pilot, pilot.size, Goal(size=effect, **goal)).planned.size.sets


@pytest.mark.parametrize(
    ("rate", "margin", "formula", "judgments"),
    [
        (0.85, 0.03, 544.2, 545),
        (0.71, 0.04, 494.3, 495),
        (0.66, 0.045, 425.7, 426),
        (0.5, 0.01, 9603.6, 9604),
    ],
)
def test_judgments_for_a_margin_of_error(rate, margin, formula, judgments):
    found = plan_rate(rate, Goal(kind="half_width", size=margin, power=None))
    assert (round(found.formula, 1), found.judgments) == (formula, judgments)


def test_a_rare_outcome_is_sized_for_wilsons_interval():
    found = plan_rate(0.99, Goal(kind="half_width", size=0.03, power=None))
    interval = wilson(0.99 * found.judgments, found.judgments)
    assert found.judgments > 1.5 * found.formula
    assert (interval.high - interval.low) / 2 == pytest.approx(0.03, abs=0.0004)


def test_a_win_rate_has_the_power_that_was_planned():
    n = plan_rate(0.5, Goal(size=0.05)).judgments
    wins = np.random.default_rng(0).binomial(n, 0.55, 20_000)
    assert np.mean((wins - n / 2) / np.sqrt(n / 4) > 1.96) == pytest.approx(0.8, abs=0.015)


def test_paired_items_need_the_normal_formulas_969_and_two_for_t():
    pilot = assumed({"item": 1 / 9}, Size({"item": 1}))
    assert plan(pilot, pilot.size, Goal(size=0.03)).planned.size.items == 971


@settings(max_examples=8)
@given(st.floats(0.026, 0.06), st.sampled_from([1, -1]), st.sampled_from([0.6, 0.8, 0.9]))
def test_the_plan_is_the_smallest_size_that_has_the_power(size, sign, power):
    goal = Goal(size=sign * size * (1.2 if power > 0.8 else 1), power=power)
    found = smallest(KNOWN.population, KNOWN.size, goal, seed=0).size
    fewer = found.with_n(found.sets - 1)
    at, below = (achieved(KNOWN, each, goal) for each in (found, fewer))
    assert below.power < power <= at.power + 1e-6
    assert abs(at.detectable) <= abs(goal.size) < abs(below.detectable)


def test_skew_makes_the_need_depend_on_the_sign_and_both_plans_hold(pilot_of, as_fitted):
    rng = np.random.default_rng(0)
    effects = 0.05 * (rng.exponential(size=400) - 1)
    effects -= effects.mean()
    pilot = pilot_of(effects, "set")
    needs = {effect: sets_for(pilot, effect) for effect in (0.035, -0.035)}
    assert needs[-0.035] > 1.3 * needs[0.035]
    assert sets_for(pilot, 0.035, either_sign=True) == needs[-0.035]
    for effect, sets in needs.items():
        test = infer_balanced(rng.choice(effects, (4000, sets, 1, 1)) + effect)
        right = (test.pvalue() < 0.05) & (test.estimate * effect > 0)
        assert right.mean() == pytest.approx(0.81, abs=0.035)


def test_the_pilots_own_effect_plays_no_part(pilot_of, normal_studies):
    (d,) = normal_studies(SDS, 1, 12, 2, 60)
    assert sets_for(pilot_of(d), 0.05) == sets_for(pilot_of(d + 0.3), 0.05)


def test_a_plan_is_the_same_in_any_units(pilot_of, normal_studies):
    (d,) = normal_studies(SDS, 1, 12, 2, 60)
    small, large = (plan(p := pilot_of(d * k), p.size, Goal(size=0.05 * k)) for k in (1e-6, 1e6))
    assert (small.planned.size, small.low, small.high) == (
        large.planned.size,
        large.low,
        large.high,
    )


def test_more_comparisons_cost_as_much_as_a_smaller_alpha():
    assert sets_for(KNOWN, 0.05, comparisons=5) == sets_for(KNOWN, 0.05, alpha=0.01)
    assert sets_for(KNOWN, 0.05, comparisons=5) > sets_for(KNOWN, 0.05)


def test_equivalence_is_never_planned_with_fewer_than_30_sets():
    assert sets_for(KNOWN, 0.5, kind="margin") == 30


def test_items_that_are_a_floor_are_named_with_a_design_that_would_do():
    found = plan(KNOWN, KNOWN.size, Goal(size=0.015))
    assert (found.planned, found.obstacle) == (None, ITEM)
    assert found.least_items == pytest.approx(0.0064 * (2.8 / 0.015) ** 2, rel=0.05)
    assert found.enlarged.size.items > found.least_items
    assert found.enlarged.power >= 0.8


def test_more_items_are_offered_where_too_few_make_the_sets_soar():
    found = plan(KNOWN, KNOWN.size, Goal(size=0.024), vary=True)
    asked, other = found.planned.size, found.cheaper.size
    assert other.sets * other.items < asked.sets * asked.items / 2
    assert found.cheaper.power >= 0.8
    assert plan(KNOWN, KNOWN.size, Goal(size=0.06), vary=True).cheaper is None


def test_paraphrases_can_be_the_floor():
    pilot = assumed({"set": 0.001, "phrase": 0.001}, Size({"set": 10, "phrase": 6}))
    found = plan(pilot, pilot.size, Goal(size=0.02))
    assert found.obstacle == PHRASE
    assert found.enlarged.size.phrases > 0.001 * (2.8 / 0.02) ** 2


def test_a_need_beyond_the_limit_is_not_called_a_floor():
    pilot = assumed({"set": 1.0}, Size({"set": 10}))
    assert plan(pilot, pilot.size, Goal(size=0.001)).obstacle == "size"


def test_a_variance_estimated_at_zero_does_not_make_the_plan_cheap(pilot_of, normal_studies):
    (d,) = normal_studies((0, 0, 0, 0, 0.3), 1, 10, 2, 50)
    d = d - d.mean(axis=(1, 2), keepdims=True) - d.mean(axis=(0, 1), keepdims=True)
    pilot = pilot_of(d)
    assert min(pilot.population.variances[term] for term in ("set", "item")) > 0
    found = plan(pilot, pilot.size.resized(ITEM, 100_000), Goal(size=0.01))
    assert found.planned.size.sets > 15


@pytest.mark.parametrize(
    ("differences", "obstacle"),
    [(np.zeros((10, 2, 20)), "no variation"), (np.eye(2, 20)[None], "too few")],
)
def test_a_pilot_that_measures_no_variance_gives_no_number(pilot_of, differences, obstacle):
    pilot = pilot_of(differences)
    found = plan(pilot, pilot.size, Goal(size=0.02))
    assert (found.planned, found.obstacle) == (None, obstacle)


def test_items_that_all_tie_still_need_what_the_effect_implies(pilot_of):
    pilot = pilot_of(np.zeros(1000), "item")
    items = plan(pilot, pilot.size, Goal(size=0.02)).planned.size.items
    assert items >= 2.8**2 * 0.02 * 0.98 / 0.02**2


def test_plans_from_small_skewed_pilots_have_their_power_and_their_ranges_hold(pilot_of):
    rng = np.random.default_rng(0)
    effects = 0.05 * rng.exponential(size=2000)
    effects -= effects.mean()

    def lows(sets):
        return infer_balanced(rng.choice(effects, (1000, sets, 1, 1))).interval()[0]

    effect, found = -np.quantile(lows(40), 0.2), []
    for _ in range(30):
        pilot = pilot_of(rng.choice(effects, 10), "set")
        made = plan(pilot, pilot.size, Goal(size=effect))
        found.append((np.mean(lows(made.final.n) + effect > 0), made.low <= 40 <= made.high))
    power, held = np.transpose(found)
    # A true tenth, or a true 90%, falls beyond these bounds once in forty.
    assert power.mean() > 0.77
    assert sum(power < 0.6) <= 6
    assert sum(held) >= 24


def test_the_range_is_the_pilots_own_and_does_not_follow_the_plan(pilot_of):
    pilot = pilot_of(stats.norm.ppf((np.arange(60) + 0.5) / 60), "item")
    wary = replace(pilot, population=replace(pilot.population, variances={"item": 9.0}))
    usual, larger = (plan(each, each.size, Goal(size=0.1)) for each in (pilot, wary))
    assert larger.high == pytest.approx(usual.high, rel=0.01)
    assert larger.final.n > 5 * larger.high


def test_the_range_narrows_as_the_pilot_grows(pilot_of):
    effects = np.random.default_rng(0).normal(0, 0.05, 300)
    few, many = (
        plan(p := pilot_of(effects[:n], "set"), p.size, Goal(size=0.02)) for n in (10, 300)
    )
    assert many.high / many.low < 2 < few.high / few.low
    assert not many.rough


def test_a_pilot_of_all_orders_is_planned_with_them_averaged(pilot_of):
    rng = np.random.default_rng(0)
    swing = rng.normal(0, 0.2, (40, 1)) * [1, -1]
    pilot = pilot_of(rng.normal(0, 0.02, (40, 1)) + swing, "set order", shots=2)
    one_order = plan(pilot, pilot.size.resized(ORDER, 1), Goal(size=0.02))
    assert sets_for(pilot, 0.02) < 20 < 300 < one_order.planned.size.sets


def test_a_pilot_with_own_items_keeps_them(pilot_of, normal_studies):
    (d,) = normal_studies(SDS, 1, 8, 1, 10, own_items=True)
    own = pilot_of(d, item=np.arange(80)).size
    reused = pilot_of(d, item=np.arange(80) % 25).size
    assert (own.items, own.item_pool, reused.items, reused.item_pool) == (10, UNLIMITED, 10, 25)


def test_these_items_remove_the_floor(pilot_of, normal_studies):
    (d,) = normal_studies((0.03, 0, 0.3, 0, 0.1), 1, 12, 1, 40)
    pilot = pilot_of(d)
    assert plan(pilot, pilot.size, Goal(size=0.03)).obstacle == ITEM
    assert sets_for(pilot_of(d, these_items=True), 0.03) < 40


def test_paraphrases_add_their_variance_from_two_up_and_lend_it_to_one_sentence(
    pilot_of, as_fitted
):
    rng = np.random.default_rng(0)
    effects = rng.normal(0, 0.1, (12, 1, 1))
    d = effects + rng.normal(0, 0.02, (1, 8, 1)) + rng.normal(0, 0.05, (12, 8, 20))
    pilot = pilot_of(d, "phrase set item")
    assert (pilot.size.phrases, pilot.single) == (12, "old")
    for n, times in ((12, 13 / 12), (2, 3 / 2), (1, 0)):
        added = pilot.population.variances["phrase"] * pilot.size.resized(PHRASE, n).weight(
            "phrase"
        )
        assert added == pytest.approx(effects.var(ddof=1) * times, rel=0.02)


def test_more_paraphrases_average_away_their_own_noise_and_no_other(pilot_of, as_fitted):
    rng = np.random.default_rng(0)
    d = rng.normal(0, 0.1, (1, 2000)) + rng.normal(0, 0.3, (5, 2000))
    pilot = pilot_of(d, "phrase item")
    noise = {term: each for term, each in pilot.population.variances.items() if term != "phrase"}
    for n in (1, 5, 40):
        found = 2000 * pilot.size.resized(PHRASE, n).variance(noise)
        assert found == pytest.approx(0.1**2 + 0.3**2 / n, rel=0.12)


@pytest.mark.parametrize("piloted", [6, 100])
def test_the_number_of_paraphrases_is_near_the_best_of_a_plain_search(piloted):
    variances, goal = {"set": 0.01, "phrase": 0.0005}, Goal(size=0.04)
    pilot = assumed(variances, Size({"set": 10, "phrase": piloted}))
    sizes = (pilot.size.resized(PHRASE, n) for n in (6, 7, 9, 11, 14, 18, 24))
    plain = (smallest(pilot.population, each, goal, seed=0) for each in sizes)
    fewest = min(each.size.sets * each.size.phrases for each in plain if each)
    found = plan(pilot, pilot.size, goal, vary=True)
    best = found.cheaper or found.proposed
    assert best.power >= 0.8
    assert best.size.sets * best.size.phrases < 1.15 * fewest


@pytest.mark.parametrize("own_items", [False, True])
def test_no_design_of_a_plain_search_is_much_cheaper(own_items):
    goal = Goal(size=0.03)
    best = best_design([KNOWN], goal, "per set" if own_items else "shared")
    assert best.hardest.power >= 0.8
    for items in (10, 20, 40, 80, 160, 320):
        design = Size({"set": 10, "item": items}, 872 * own_items)
        if found := smallest(KNOWN.population, design, goal, seed=0):
            assert best.tokens < 1.05 * PRICING.tokens.of(found.size)


def test_one_design_serves_every_contrast_with_and_without_sets():
    item_bound = assumed({"set": 0.0002, "item": 0.03}, Size({"set": 10, "item": 100}))
    zero_shot, goal = assumed({"item": 0.06}, Size({"item": 100})), Goal(size=0.03)
    pilots = [KNOWN, item_bound, zero_shot]
    best = best_design(pilots, goal, "per set").size
    for pilot in pilots:
        assert achieved(pilot, PRICING.for_contrast(best, pilot), goal).power >= 0.8


def test_a_budget_is_kept_and_more_buys_more():
    goal = Goal(size=0, either_sign=True)
    less, more = (best_design([KNOWN], goal, "shared", budget=n) for n in (60, 600))
    assert 55 < less.seconds <= 60 < 550 < more.seconds <= 600
    assert abs(more.hardest.detectable) < abs(less.hardest.detectable)
    with pytest.raises(ShotstatsError, match="Raise --budget"):
        best_design([KNOWN], goal, "shared", budget=1)


def test_no_design_is_offered_beyond_the_items_that_exist():
    assert best_design([KNOWN], Goal(size=0.005), "per set") is None


def test_the_range_for_normal_items_is_the_chi_square_interval_of_their_variance(pilot_of):
    values = stats.norm.ppf((np.arange(60) + 0.5) / 60)
    pilot = pilot_of(values, "item")
    found = plan(pilot, pilot.size, Goal(size=0.1))
    variances = 59 * values.var(ddof=1) / stats.chi2.ppf([0.95, 0.05], 59)
    # A log-normal error is close to chi-square at 59 degrees of freedom.
    assert [found.low, found.high] == pytest.approx(variances * (2.802 / 0.1) ** 2, rel=0.06)
