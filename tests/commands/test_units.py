import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import shotstats
from shotstats.analysis.scale import scale_of
from shotstats.errors import ShotstatsError
from shotstats.reports.document.markdown import to_markdown
from shotstats.reports.document.numbers import Units
from shotstats.reports.figures.effects import plot_effects
from shotstats.reports.figures.means import plot_means
from shotstats.reports.publish.contents import contents

DOLLARS = Path(__file__).parent / "units" / "dollars.csv"
COST = {"baseline": "A", "outcome": "cost"}


def test_a_cost_is_not_a_percentage(cli):
    text = cli("compare", DOLLARS, "--baseline", "A", "--outcome", "cost").out
    assert "from 0.000152 to 0.000594, 3.9 times" in text
    assert "points" not in text
    assert "%" not in text.replace("95%", "")


@pytest.mark.parametrize(
    ("unit", "means"), [("$", "$0.000152 to $0.000594"), ("ms", "0.000152 ms to 0.000594 ms")]
)
def test_the_unit_reaches_sentences_tables_and_axes(unit, means):
    output = shotstats.compare(DOLLARS, **COST, unit=unit)
    assert means in output.text
    assert f"change ({unit})" in output.text
    effects = plot_effects(output.result, ax=Figure().subplots())
    assert effects.get_xlabel().endswith(f"({unit})")
    assert effects.get_xlim()[1] < 0.001
    summary = shotstats.summary(DOLLARS, outcome="cost", unit=unit).result
    assert plot_means(summary, ax=Figure().subplots()).get_xlabel() == f"cost ({unit})"


def test_a_margin_is_in_the_unit_of_a_cost():
    text = shotstats.compare(DOLLARS, **COST, unit="$", margin=1.5).text
    assert "less than the margin of $1.5" in text
    with pytest.raises(ShotstatsError, match="'cost' is not one"):
        shotstats.compare(DOLLARS, **COST, margin="2%")


@pytest.mark.parametrize(("name", "limit"), [("cost", np.inf), ("f1", 1), ("similarity", 1)])
def test_only_a_bounded_score_has_its_interval_clipped(name, limit):
    values = [0.99, 0.98, 0.6, 0.97]
    frame = pd.DataFrame({"wording": "a", "item": range(4), name: values})
    high = stats.ttest_1samp(values, 0).confidence_interval().high
    assert high > 1
    (mean,) = shotstats.summary(frame, outcome=name).result.means
    assert mean.high == pytest.approx(min(high, limit))


KINDS = {
    "rate": ["correct", "acc_norm", "token_f1", "F1 Score", "pass@1", "rougeL", "judge's score"],
    "amount": ["cost", "costUSD", "Cost ($)", "latency_s", "cost_per_win", "time to pass", "loss"],
    "plain": ["p_correct", "brier_score", "similarity", "x", "Error (%)", ""],
}


@pytest.mark.parametrize(("name", "kind"), [(n, k) for k, names in KINDS.items() for n in names])
def test_between_0_and_1_the_name_says_what_a_number_is(name, kind):
    assert scale_of([0.2, np.nan, 0.6], name).kind == kind


def test_values_and_units_outrank_the_name():
    assert scale_of([0, 1], "on_time").is_rate
    assert not scale_of([0, 0], "cost").is_rate
    assert not scale_of([0.5, 61], "accuracy").is_rate
    assert not scale_of([0.2, 0.6], "score", "ms").is_rate
    assert Units(scale_of([0.2, 0.6], "x", "%")).value(0.2) == "20.0%"
    assert Units(scale_of([20, 60], "x", "%")).difference(3) == "+3.0 points"
    assert Units(scale_of([2, 6], "x", "points")).value(2) == "2.000 points"


def test_a_source_can_vouch_for_a_score_but_not_for_a_cost():
    assert scale_of([0, 0.5], "model_graded_qa", is_score=True).is_rate
    assert not scale_of([0, 0.5], "cost", is_score=True).is_rate


@settings(derandomize=True, max_examples=50)
@given(st.floats(1e-9, 1e6))
def test_an_amount_of_any_size_is_written_to_three_digits(cost):
    text = Units(scale_of([cost / 2, cost], "cost", "$")).value(cost)
    assert float(text.removeprefix("$").replace(",", "")) == pytest.approx(cost, rel=0.005)


def test_no_part_of_a_report_shows_a_cost_as_a_rate(tmp_path, monkeypatch):
    monkeypatch.setattr("shotstats.commands.report.write_report", lambda *_, **__: None)
    rng = np.random.default_rng(0)
    design = {"wording": ["A", "B"], "set": range(6), "order": range(6), "item": range(8)}
    frame = pd.MultiIndex.from_product(design.values(), names=list(design)).to_frame(index=False)
    frame["cost"] = 1e-4 * (1 + (frame.wording == "B") + frame.set / 9 + rng.random(len(frame)))
    results = shotstats.report(frame, output=tmp_path, **COST, unit="$").result
    text = to_markdown(contents(results).report).text
    assert "raised cost by \\$0.000096" in text
    assert "points" not in text
    assert not re.search(r"\d\.\d+%|\b0\.000\b", text)


@pytest.mark.parametrize(("cells", "mean"), [(["61%", "63%"], "62%"), (["110%", "130%"], "1.2")])
def test_percent_signs_in_the_cells_declare_a_rate(cells, mean):
    frame = pd.DataFrame({"wording": "a", "item": [1, 2], "helpfulness": cells})
    result = shotstats.summary(frame, outcome="helpfulness").result
    assert Units(result.scale, 0 if "%" in mean else 1).value(result.means[0].estimate) == mean
