import json

import numpy as np
import pandas as pd
import pytest

from shotstats.analysis.contrasts.compare import compare_levels
from shotstats.analysis.contrasts.joint import fit_joint
from shotstats.analysis.levels import split
from shotstats.analysis.question import Question
from shotstats.design.factors import DEFAULT_DESIGN, Factor


def joints(rows, logistic=True, **question):
    question = Question(**{"baseline": "a", **question})
    levels = split(rows, question)
    return fit_joint(levels, compare_levels(levels, question), logistic=logistic)


def variances(model):
    return {term.replace("level", "wording"): value for term, value in model.variances.items()}


@pytest.mark.parametrize(("kind", "outcome"), [("linear", "y"), ("logistic", "correct")])
def test_joint_models_equal_lme4(study, lme4, kind, outcome):
    (joint,) = joints(study[study.kept == 1], outcome=outcome).joints
    model, expected = getattr(joint, kind), lme4[kind]
    assert [each.estimate for each in model.effects] == pytest.approx(
        expected["estimate"], rel=1e-3
    )
    # glmer's errors come from a numerical Hessian, which is good to about half a percent.
    tolerance = 1e-3 if kind == "linear" else 1e-2
    assert [each.se for each in model.effects] == pytest.approx(expected["se"], rel=tolerance)
    assert variances(model) == pytest.approx(expected["variances"], rel=1e-3)
    assert model.loglik == pytest.approx(expected["loglik"], abs=1e-4)
    if kind == "linear":
        assert joint.logistic is None
        assert joint.omnibus.f == pytest.approx(expected["f"], rel=1e-3)
        assert joint.omnibus.df_denominator == pytest.approx(expected["df"], rel=1e-3)


def test_pilot_joint_models_equal_lme4(data):
    (joint,) = joints(pd.read_csv(data / "pilot/balanced.csv"), baseline="plain").joints
    known = json.loads((data / "pilot/lme4.json").read_text())
    for model, name, tolerance in (
        (joint.linear, "linear", 1e-4),
        (joint.logistic, "logistic", 3e-3),
    ):
        expected = known[f"joint_{name}"]
        ours = {f"wording{each.level}": (each.estimate, each.se) for each in model.effects}
        ours["(Intercept)"] = model.means["plain"], model.standard_errors["plain"]
        for term, pair in ours.items():
            wanted = expected["estimate"][term], expected["se"][term]
            assert pair == pytest.approx(wanted, rel=tolerance)
        assert model.loglik == pytest.approx(expected["loglik"], abs=1e-4)
    omnibus = known["joint_linear"]["omnibus"]
    assert list(vars(joint.omnibus).values()) == pytest.approx(
        [omnibus[name] for name in ("F value", "NumDF", "DenDF", "Pr(>F)")], rel=1e-4
    )


def test_budget_intervals_hold_the_true_standard_deviations(table):
    rng, held = np.random.default_rng(0), []
    truth = {"level": 0.5, "set": 1, "item": 2, "level:set": 0.7, "level:item": 0, "residual": 1}
    for _ in range(120):
        y = np.array([-0.5, 0, 0.5])[:, None, None] + rng.normal(size=(3, 10, 15))
        y += rng.normal(size=(10, 1)) + 2 * rng.normal(size=15) + 0.7 * rng.normal(size=(3, 10, 1))
        budget = joints(table("set item", a=y[0], b=y[1], c=y[2])).joints[0].budget
        assert all(0 <= share.low <= share.estimate < share.high for share in budget)
        held.append([share.low <= truth[share.source] <= share.high for share in budget])
    assert np.mean(held, axis=0).min() > 0.9


def test_pooling_is_named_when_it_hides_a_steady_effect(table):
    rng = np.random.default_rng(0)
    a = rng.normal(size=(12, 10))
    b, c = a + 0.3 + rng.normal(size=a.shape) / 10, a + 3 * rng.normal(size=(12, 1))
    steady, wild = joints(table("set item", a=a, b=b, c=c)).joints[0].linear.effects
    assert (steady.disagreement, wild.disagreement) == ("pooling", None)


def test_one_set_is_named_when_the_joint_model_finds_an_effect(study):
    rows = study[study.set == 1].assign(y=lambda rows: rows.y + 9 * (rows.wording == "b"))
    assert joints(rows, outcome="y").joints[0].linear.effects[0].disagreement == "one_set"


def test_a_model_that_cannot_be_fitted_is_explained(study):
    assert "never vary" in str(joints(study.assign(correct=1)).notes[0])
    result = joints(study.assign(correct=study.correct * (study.wording != "c")))
    assert result.joints[0].logistic is None
    assert "odds are not finite" in str(result.notes[0])


@pytest.mark.parametrize("kept", [1, 0.9])
def test_noise_shared_by_all_wordings_does_not_hide_their_variance_over_sets(table, kept):
    rng = np.random.default_rng(0)
    y = 4 * rng.normal(size=(30, 2, 20)) + rng.normal(size=(2, 30, 2, 20)) / 4
    y += 0.5 * rng.normal(size=(2, 30, 1, 1))
    rows = table("set order item", a=y[0], b=y[1]).sample(frac=kept, random_state=0)
    budget = {share.source: share for share in joints(rows).joints[0].budget}
    share = budget["level:set"]
    assert share.estimate == pytest.approx(0.5, abs=0.1)
    assert share.low < 0.5 < share.high < 0.8
    assert ("level:item" in budget["residual"].merged) == (kept < 1)


def test_orders_of_one_wording_alone_do_not_split_the_budget(study):
    def budget(rows):
        question = Question(baseline="a", outcome="y")
        levels = split(rows, question)
        [joint] = fit_joint(levels, compare_levels(levels, question), logistic=False).joints
        return {(share.source, *share.merged): share.estimate for share in joint.budget[1:]}

    grid = study.order == study.order.min()
    joined = budget(study[grid | (study.wording == "a")])
    assert ("level:set", "level:set:order") in joined
    assert joined == pytest.approx(budget(study[grid]))


def test_a_declared_factor_enters_the_joint_model(table):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(2, 6, 8, 30)) + 3 * rng.normal(size=(2, 1, 1, 30))
    rows = table("set item persona", a=y[0], b=y[1])
    design = DEFAULT_DESIGN.declare(Factor("persona", "persona"))
    (joint,) = joints(rows, design=design).joints
    budget = {share.source: share for share in joint.budget}
    assert budget["level:persona"].low < 3 < budget["level:persona"].high < 5
    assert joint.linear.effects[0].df < 60
