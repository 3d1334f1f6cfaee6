"""The simulation by sums of squares, against whole studies and closed forms."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.planning.populations import intervals, real
from benchmarks.whole_studies import infer_balanced
from shotstats.analysis.estimate import estimate_mean
from shotstats.analysis.planning.goal import Goal, verdict_risks
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.signs import binomial_power, sign_power
from shotstats.analysis.planning.simulation import resample, simulate
from shotstats.analysis.planning.size import UNLIMITED, Size
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.stats.sign_test import sign_test
from shotstats.analysis.unshared import measure_unshared
from shotstats.design.factors import DEFAULT_DESIGN
from shotstats.study.draws import deal

SDS = (0.04, 0.03, 0.08, 0.05, 0.2)
TERMS = ("set", "set:order", "item", "set:item", "residual")
NORMAL = Population(variances={term: sd**2 for term, sd in zip(TERMS, SDS, strict=True)})
# Three standard errors of a share of 3,000 studies, and a little for the plan's own draws.
SHARE = 0.03


def items_only(variance, **fields):
    return Population(variances={"item": variance}, **fields)


def test_the_variance_is_the_textbook_sum():
    s, o, i = 10, 2, 200
    expected = (
        0.04**2 / s + 0.03**2 / (s * o) + 0.08**2 / i + 0.05**2 / (s * i) + 0.04 / (s * o * i)
    )
    assert NORMAL.variance(Size({"set": s, "order": o, "item": i})) == pytest.approx(expected)


@given(st.integers(1, 30), st.integers(1, 20), st.integers(20, 60))
def test_own_items_weigh_as_a_study_deals_them(sets, items, pool):
    uses = np.array([*Counter(np.ravel(deal(range(pool), sets, items))).values()])
    size = Size({"set": sets, "item": items}, pool)
    assert size.weight("item") == pytest.approx(np.sum((uses / uses.sum()) ** 2))
    assert size.distinct_items == len(uses)


@pytest.mark.parametrize(
    "size",
    [
        Size({"set": 6, "order": 2, "item": 30}),
        Size({"set": 15, "order": 3, "item": 20}),
        Size({"set": 60, "order": 1, "item": 12}),
        Size({"set": 20, "order": 2, "item": 10}, UNLIMITED),
    ],
)
def test_simulated_studies_match_whole_ones(size, normal_studies):
    own = bool(size.item_pool)
    whole = normal_studies(SDS, 3000, size.sets, size.orders, size.items, own_items=own)
    low, high = infer_balanced(whole, own_items=own).interval()
    studies = simulate(NORMAL, size, seed=0)
    width, effect = np.mean(high - low) / 2, 3 * np.sqrt(NORMAL.variance(size))
    assert studies.half_width(0.05) == pytest.approx(width, rel=0.02)
    assert Goal(size=effect).chance(studies) == pytest.approx(np.mean(low + effect > 0), abs=SHARE)
    narrow = Goal(kind="half_width", size=width)
    assert narrow.chance(studies) == pytest.approx(np.mean(high - low <= 2 * width), abs=0.04)


@pytest.mark.parametrize("n_items", [4, 30])
def test_resampling_by_counts_gives_the_sums_of_squares_of_the_study_laid_out(n_items):
    rng = np.random.default_rng(0)
    cells, sets = rng.normal(size=(5, 6)), rng.integers(5, size=(1, 7))
    set_means, squares = resample(cells, sets, n_items, np.random.default_rng(1))
    # Five sets' means and a total do not hide how often each of six items was drawn.
    rows = np.vstack([cells, np.ones(6)])
    means = resample(cells, np.arange(5)[None], n_items, np.random.default_rng(1))[0][0]
    counts = np.linalg.solve(rows, np.append(means, 1) * n_items).round().astype(int)
    study = np.repeat(cells[sets[0]], counts, axis=1)
    rest = study - study.mean(axis=0) - study.mean(axis=1, keepdims=True) + study.mean()
    assert set_means[0] == pytest.approx(study.mean(axis=1))
    assert squares[frozenset(["item"])][0] == pytest.approx(study.mean(axis=0).var())
    assert squares[frozenset(["set", "item"])][0] == pytest.approx(np.mean(rest**2))


def test_sets_that_move_some_items_more_favour_one_sign(pilot_of, as_fitted):
    rng = np.random.default_rng(0)
    sets, items = rng.normal(0.1, 0.1, (300, 1, 1)), rng.exponential(size=300)
    population = sets * items + rng.normal(0, 0.05, (300, 1, 300))
    s, i = rng.integers(300, size=(3000, 20, 1, 1)), rng.integers(300, size=(3000, 1, 1, 25))
    low, high = infer_balanced(population[s, 0, i] - population.mean()).interval()
    studies = simulate(pilot_of(population).population, Size({"set": 20, "item": 25}), seed=0)
    gain, loss = np.mean(low + 0.09 > 0), np.mean(high - 0.09 < 0)
    assert gain > loss + 0.1
    planned = [Goal(size=effect).chance(studies) for effect in (0.09, -0.09)]
    assert planned == pytest.approx([gain, loss], abs=SHARE)


def test_equivalence_counts_only_that_verdict(normal_studies):
    low, high = infer_balanced(normal_studies(SDS, 3000, 30, 1, 20)).interval()
    studies = simulate(NORMAL, Size({"set": 30, "item": 20}), seed=0)
    for margin in (0.07, 1):
        shown = (-margin < low) & (low <= 0) & (high >= 0) & (high < margin)
        chance = Goal(kind="margin", size=margin).chance(studies)
        assert chance == pytest.approx(shown.mean(), abs=SHARE)
    too_few = simulate(NORMAL, Size({"set": 29, "item": 20}), seed=0)
    assert Goal(kind="margin", size=1).chance(too_few) == 0


def test_equivalence_is_lost_only_to_a_verdict_that_survives_holm():
    studies = simulate(items_only(1.0), Size({"item": 1000}), seed=0)
    chances = [Goal(kind="margin", size=1, comparisons=k).chance(studies) for k in (1, 5)]
    assert chances == pytest.approx([0.95, 0.99], abs=0.001)


@pytest.mark.parametrize("own_items", [False, True])
def test_the_benchmarks_studies_by_counts_match_whole_ones(own_items):
    rng, population = np.random.default_rng(0), real()["sst2 none − plain"]
    cells = population.reshape(-1, population.shape[2])
    s = rng.integers(len(cells), size=(3000, 25, 1, 1))
    i = rng.integers(cells.shape[1], size=(3000, 25 if own_items else 1, 1, 40))
    whole = infer_balanced(cells[s, i].astype(float), own_items=own_items).interval()
    counted = intervals(population, 25, 40, rng, n=3000, own_items=own_items) + population.mean()
    # Three standard errors of a difference of two such deciles.
    deciles = [np.quantile(each, [0.2, 0.8], axis=1) for each in (counted, whole)]
    assert deciles[0] == pytest.approx(deciles[1], abs=0.003)


def test_reused_items_match_the_general_fit():
    size, rng = Size({"set": 30, "item": 12}, 80), np.random.default_rng(0)
    item, sets = np.ravel(deal(range(80), 30, 12)), np.repeat(np.arange(30), 12)
    widths = []
    for _ in range(60):
        d = rng.normal(0, 0.05, 30)[sets] + rng.normal(0, 0.08, 80)[item]
        d += rng.normal(0, np.hypot(0.05, 0.2), len(d))
        found = estimate_mean(Observations({"set": sets, "item": item}, d), DEFAULT_DESIGN, span=1)
        widths.append(np.ptp(found.inference.interval()) / 2)
    planned = simulate(NORMAL, size, seed=0).half_width(0.05)
    assert planned == pytest.approx(np.mean(widths), rel=0.06)


def test_paraphrases_match_the_real_test():
    rng, widths = np.random.default_rng(0), []
    for _ in range(300):
        sample = Observations({"phrase": np.arange(8)}, rng.normal(0, 0.05, 8))
        phrases = [measure_unshared(sample, ["phrase"], DEFAULT_DESIGN, span=1)]
        found = estimate_mean(sample.mean_over("phrase"), DEFAULT_DESIGN, span=1, unshared=phrases)
        widths.append(np.ptp(found.inference.interval()) / 2)
    population = Population(variances={"phrase": 0.05**2})
    planned = simulate(population, Size({"phrase": 8}), seed=0).half_width(0.05)
    assert planned == pytest.approx(np.mean(widths), rel=0.07)


@pytest.mark.parametrize(("n", "effect"), [(12, 0.9), (50, -0.3), (1000, 0.1)])
def test_paired_items_have_the_power_of_noncentral_t(n, effect):
    expected = stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, abs(effect) * np.sqrt(n))
    studies = simulate(items_only(1.0), Size({"item": n}), seed=0)
    assert Goal(size=effect).chance(studies) == pytest.approx(expected, abs=0.003)


def test_right_or_wrong_items_match_whole_studies():
    n, discordance, effect = 400, 0.06, 0.035
    chances = [(discordance - effect) / 2, 1 - discordance, (discordance + effect) / 2]
    whole = np.random.default_rng(0).choice([-1.0, 0, 1], (3000, 1, 1, n), p=chances)
    population = items_only(discordance - effect**2, binary=True)
    planned = Goal(size=effect).chance(simulate(population, Size({"item": n}), seed=0))
    low, _ = infer_balanced(whole, has_sets=False).interval()
    assert planned == pytest.approx(np.mean(low > 0), abs=0.04)
    signs = np.mean([sign_test(study.ravel()).pvalue < 0.05 for study in whole])
    assert sign_power(population, Size({"item": n}), effect, 0.05) == pytest.approx(
        signs, abs=SHARE
    )


def test_risks_of_a_weak_study_match_the_normal_closed_form():
    effect, z = 0.5, stats.norm.isf(0.025)  # in standard errors
    up, down = stats.norm.sf(z - effect), stats.norm.cdf(-z - effect)
    size = effect * (up - down) + stats.norm.pdf(z - effect) + stats.norm.pdf(z + effect)
    studies = simulate(items_only(1e6), Size({"item": 10**6}), seed=0)
    for sign in (1, -1):
        expected = down / (up + down), size / (up + down) / effect
        assert verdict_risks(studies, Goal(size=sign * effect)) == pytest.approx(expected, rel=1e-3)


@given(st.integers(0, 60), st.floats(0.05, 0.95), st.sampled_from([0.01, 0.05, 0.2]))
def test_binomial_power_sums_the_splits_that_the_sign_test_rejects(n, win, alpha):
    expected = sum(
        stats.binom.pmf(wins, n, win)
        for wins in range(n // 2 + 1, n + 1)
        if sign_test([1] * wins + [-1] * (n - wins)).pvalue < alpha
    )
    assert binomial_power(np.array(n), win, alpha) == pytest.approx(expected, abs=1e-9)


def test_sign_power_over_sets_matches_whole_studies(normal_studies):
    means = normal_studies(SDS, 3000, 20, 2, 15).mean(axis=(2, 3)) - 0.05
    found = [test.pvalue < 0.05 and test.losses > test.wins for test in map(sign_test, means)]
    planned = sign_power(NORMAL, Size({"set": 20, "order": 2, "item": 15}), -0.05, 0.05)
    assert planned == pytest.approx(np.mean(found), abs=SHARE)


def test_equal_seeds_agree_and_different_seeds_differ():
    size = Size({"set": 10, "item": 50})
    first, again, other = (simulate(NORMAL, size, seed=n).half_width(0.05) for n in (1, 1, 2))
    assert first == again != other
