"""A source of variation that the package has never heard of needs only its declaration."""

import json

import numpy as np
import pytest

import shotstats
from shotstats import Factor

PERSONA = Factor("persona", "persona")


@pytest.fixture
def rows(table):
    """The effect is 0.1 on average, and each of eight personas moves it by 0.5."""
    rng = np.random.default_rng(0)
    a = rng.normal(size=(8, 12, 20))
    moves = np.array([0.5, -0.5] * 4)[:, None, None]
    return table("persona set item", a=a, b=a + 0.1 + moves + rng.normal(0, 0.05, a.shape))


def test_the_verdict_speaks_of_new_values_of_a_declared_factor(rows):
    answer = shotstats.compare(rows, baseline="a", declare=[PERSONA])
    (each,) = answer.result.comparisons
    assert each.se == pytest.approx(0.5 / np.sqrt(7), rel=0.02)
    assert each.verdict == "inconclusive"
    assert "other example sets, items and personas" in answer.text


def test_a_declared_factor_may_be_fixed(rows):
    fixed = Factor("persona", "persona", sampled_from=None)
    answer = shotstats.compare(rows, baseline="a", declare=[fixed])
    assert answer.result.comparisons[0].verdict == "better"
    assert "these personas only" in answer.text


def test_a_declared_factor_reaches_the_report_and_the_r_script(rows, tmp_path, no_quarto):
    shotstats.report(rows, baseline="a", declare=[PERSONA], output=tmp_path)
    assert "random effects for example set, item, set × item, persona" in (
        tmp_path / "report.qmd"
    ).read_text("utf-8")
    results = json.loads((tmp_path / "results.json").read_text("utf-8"))
    assert "wording:persona" in results["joint"][0]["linear"]["variances"]
    shotstats.compare(rows, baseline="a", declare=[PERSONA], r_script=tmp_path / "a.R")
    assert "(1 | set:persona)" in (tmp_path / "a.R").read_text("utf-8")
