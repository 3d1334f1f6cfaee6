import math
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

from shotstats.analysis.diagnostics.answers import answer_shares
from shotstats.analysis.diagnostics.label_bias import label_bias
from shotstats.analysis.question import Question

CLASSES = ("very good", "so-so", "it's bad")


def plain_slopes(frame):
    rows = []
    for (_, _, pattern), prompt in frame.groupby(["set", "order", "pattern"]):
        shown = shlex.split(pattern)
        for name in CLASSES:
            intercepts = [name == other for other in CLASSES]
            share = (prompt["prediction"] == name).mean()
            rows.append([shown[-1] == name, shown.count(name), *intercepts, share])
    rows = np.array(rows, dtype=float)
    return np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0][:2]


def test_the_slopes_are_least_squares_with_a_jackknife_over_sets(study):
    frame = study(1.0, classes=CLASSES, recency=1.0).query("wording == 'a'")
    (bias,) = label_bias(frame, Question())
    fits = [plain_slopes(frame[frame["set"] != left]) for left in range(10)]
    reach = t.ppf(0.975, 9) * np.sqrt(9 * np.var(fits, axis=0))
    slopes = bias.recency, bias.majority
    assert [slope.estimate for slope in slopes] == pytest.approx(plain_slopes(frame))
    # The widening for skew makes each side somewhat longer than plain t's.
    sides = np.array(
        [(slope.estimate - slope.low, slope.high - slope.estimate) for slope in slopes]
    )
    assert sides / reach[:, None] == pytest.approx(1.22, abs=0.16)
    assert bias.recency.low > 0


def test_no_bias_is_found_where_there_is_none(study):
    found = [
        b for seed in range(60) for b in label_bias(study(1, n_items=20, rng=seed), Question())
    ]
    claims = [slope.low * slope.high > 0 for b in found for slope in (b.recency, b.majority)]
    assert np.mean(claims) <= 0.09  # 5%, plus 3 SE


def test_few_sets_give_an_estimate_but_no_interval(study):
    bias = label_bias(study(1.0, n_sets=4, recency=1.0), Question())[0]
    assert bias.recency.estimate > 0
    assert (bias.recency.low, bias.recency.high) == (-math.inf, math.inf)


def test_with_one_example_the_two_biases_are_one(study):
    frame = study(1.0, recency=1.0)
    bias = label_bias(frame.assign(pattern=frame["pattern"].str.split().str[-1]), Question())[0]
    assert bias.majority is None
    assert bias.recency.low > 0


def test_shares_by_pattern_are_means_over_prompts(study):
    frame = study(1.0).query("wording == 'a'")
    expected = (frame["prediction"] == "yes").groupby(frame["pattern"]).mean().to_dict()
    (bias,) = label_bias(frame, Question())
    assert {" ".join(p.labels): p.mean_shares["yes"] for p in bias.patterns} == pytest.approx(
        expected
    )


@pytest.mark.parametrize("pattern", ["", "unclosed ' quote", "other things"])
def test_a_pattern_column_that_names_no_classes_gives_nothing(study, pattern):
    assert label_bias(study(1.0).assign(pattern=pattern), Question()) == ()


def one_prompt(labels, predictions):
    frame = pd.DataFrame({"wording": "a", "label": [*labels], "prediction": [*predictions]})
    return answer_shares(frame.assign(correct=1), Question())


@pytest.mark.parametrize(
    ("labels", "predictions", "collapsed"),
    [
        ("xy" * 10, "x" * 19 + "y", 1),
        ("xy" * 10, "x" * 18 + "yy", 0),
        ("x" * 19 + "y", "x" * 20, 0),
    ],
)
def test_a_prompt_collapses_at_95_percent_unless_its_items_do_too(labels, predictions, collapsed):
    assert one_prompt(labels, predictions)[0].n_collapsed == collapsed


def test_an_answer_that_is_no_class_counts_for_none():
    (shares,) = one_prompt("xxxxxxxyyy", "xxxxx???yy")
    assert shares.predicted == {"x": 0.5, "y": 0.2}
    assert shares.majority_accuracy == 0.7


def test_free_text_answers_are_not_taken_for_classes():
    assert one_prompt("abcdefghij", "abcdefghij") == ()
