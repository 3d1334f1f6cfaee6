import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.question import Question
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.newton import Slope, minimise
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.mixed.unbalanced import Search
from shotstats.analysis.stats.observations import Observations

CROSSED = ("set", "set:order", "item", "set:item")
ONE = np.ones(1)
seeds = st.integers(0, 10_000)


def observations(values, keep=...):
    codes = dict(zip(("set", "order", "item"), np.indices(values.shape), strict=True))
    return Observations({k: c[keep].ravel() for k, c in codes.items()}, values[keep].ravel())


@pytest.mark.parametrize(
    "name",
    ["balanced", "holes", "unequal_orders", "one_order", "own_items", "reused_items", "per_prompt"],
)
def test_contrast_equals_lmertest(study, lme4, name):
    expected = lme4["paired"][name]
    rows = study.query(expected["filter"])
    ours = compare(rows, Question(outcome="y", baseline="a")).comparisons[0]
    assert ours.n_pairs == expected["pairs"]
    assert ours.estimate == pytest.approx(expected["estimate"], abs=1e-5)
    assert ours.se == pytest.approx(expected["se"], rel=1e-4)
    assert ours.df == pytest.approx(expected["df"], rel=1e-3)


@pytest.mark.parametrize("name", ["balanced", "unbalanced"])
def test_pilot_equals_lmertest(data, name):
    result = compare(pd.read_csv(data / f"pilot/{name}.csv"), Question(baseline="plain"))
    ours = {each.level: each for each in result.comparisons}
    for expected in json.loads((data / "pilot/lme4.json").read_text())[name]:
        each = ours[expected["level"]]
        assert each.n_pairs == expected["pairs"]
        for field in ("estimate", "se", "df"):
            assert getattr(each, field) == pytest.approx(expected[field], rel=2e-4)
        variances = {term.lower(): value for term, value in expected["variance"].items()}
        assert each.components.variances == pytest.approx(variances, abs=1e-5)


def test_per_prompt_accuracies_equal_statsmodels(study):
    from statsmodels.regression.mixed_linear_model import MixedLM

    prompts = study.query("(order < 3) | (set > 3)").groupby(["wording", "set", "order"]).y.mean()
    ours = compare(prompts.reset_index(), Question(outcome="y", baseline="a")).comparisons[0]
    d = prompts["b"] - prompts["a"]
    theirs = MixedLM(d.to_numpy(), np.ones(len(d)), d.index.get_level_values("set")).fit()
    assert ours.estimate == pytest.approx(theirs.fe_params[0], rel=1e-3)
    assert ours.components.variances["set:order"] == pytest.approx(theirs.scale, rel=1e-2)


@given(seeds, st.integers(2, 6), st.integers(1, 3), st.integers(1, 6))
def test_sums_of_squares_equal_the_general_solver(seed, sets, orders, items):
    rng = np.random.default_rng(seed)
    shapes = [(sets, 1, 1), (sets, orders, 1), (1, 1, items), (sets, 1, items)]
    values = rng.normal(size=(sets, orders, items))
    values += sum(rng.normal(size=shape) * rng.integers(2) for shape in shapes)
    design = Layout(observations(values), CROSSED)
    fast = fit_reml(design)
    plain = Search(design.equations, design.cells.values).fit(fast.terms)
    assert fast.criterion == pytest.approx(plain.criterion, abs=1e-5)
    assert fast.variance_of(ONE).value == pytest.approx(plain.variance_of(ONE).value, rel=1e-3)


@given(seeds)
def test_bounded_newton_equals_nonnegative_least_squares(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(8, 5)), rng.normal(size=(3, 8))

    def objective(x, which):
        r = x @ a.T - b[which]
        return Slope(np.sum(r * r, axis=1), 2 * r @ a, np.tile(2 * a.T @ a, (len(x), 1, 1)))

    best = minimise(objective, np.ones((3, 5)), np.zeros(5))
    assert best.converged.all()
    assert best.x == pytest.approx(np.array([nnls(a, each)[0] for each in b]), abs=1e-6)


@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize("shape", [(8, 1, 1), (1, 1, 60)])
def test_no_residual_leaves_the_plain_standard_error(shape, holes):
    rng = np.random.default_rng(0)
    effects = rng.normal(size=shape)
    keep = rng.random((8, 3, 60)) < (0.8 if holes else 1)
    fit = fit_reml(Layout(observations(np.broadcast_to(effects, keep.shape), keep), CROSSED))
    variance = fit.variance_of(ONE)
    assert fit.converged[0]
    assert fit.means[0, 0] == pytest.approx(effects.mean(), abs=1e-5)
    assert variance.value[0] == pytest.approx(effects.var(ddof=1) / effects.size, rel=1e-2)
    assert variance.df[0] == pytest.approx(effects.size - 1, rel=2e-2)


def test_thousands_of_prompt_accuracies_are_within_the_limit():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 24, 1)) + 2 * rng.normal(size=(400, 1, 1))
    fit = fit_reml(Layout(observations(values, rng.random(values.shape) < 0.9), CROSSED))
    assert fit.components().variances == pytest.approx({"set": 4, "set:order": 1}, rel=0.2)
