from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.question import Question
from shotstats.analysis.scale import RATE
from shotstats.reports.document.numbers import Units
from shotstats.reports.document.terminal import to_text
from shotstats.reports.topics.comparisons.answer import comparison_blocks
from shotstats.reports.topics.comparisons.sentences import (
    design_sentences,
    effect_sentence,
    sign_sentence,
    verdict_caveats,
)

SWINGS = np.array([-2, -1, -1, 0, 0, 0, 0, 1, 1, 2]) / 100


def result(changes, name="terse", **question):
    n = len(changes)
    frame = pd.DataFrame({"wording": ["plain"] * n + [name] * n, "set": [*range(n)] * 2})
    frame["correct"] = np.concatenate([np.full(n, 0.6), 0.6 + np.asarray(changes)])
    whole = compare(frame, Question(baseline="plain", **question))
    return whole.comparisons[0], whole


@pytest.mark.parametrize(
    ("changes", "question", "sentence"),
    [
        (
            0.03 + SWINGS,
            {},
            'Against "plain", "terse" raised accuracy by 3.0 points (95% CI 1.9 to 4.1), '
            "from 60.0% to 63.0%.",
        ),
        (
            SWINGS - 0.03,
            {},
            'Against "plain", "terse" lowered accuracy by 3.0 points (95% CI 1.9 to 4.1), '
            "from 60.0% to 57.0%.",
        ),
        (
            0.004 + SWINGS,
            {},
            'Against "plain", "terse" changed accuracy by +0.4 points, which could be chance: the '
            "true change could be anywhere from −0.7 to 1.5 points (95% CI).",
        ),
        (
            np.tile(SWINGS, 3),
            {"margin": 0.02},
            'Against "plain", "terse" changed accuracy by 0.0 points (95% CI −0.5 to 0.5), which '
            "is within the margin of 2.0 points.",
        ),
        (
            [0.2],
            {},
            'Against "plain", "terse" changed accuracy by +20.0 points, but one example set is '
            "too few to tell how much of that is chance.",
        ),
    ],
)
def test_effect_sentences(changes, question, sentence):
    assert effect_sentence(*result(changes, **question)) == sentence


def test_sign_sentence_says_when_it_cannot_reach_alpha():
    assert sign_sentence(*result([0.1, 0.2, 0.1, 0, -0.1])) == (
        "It won in 3 of 5 example sets, lost in 1 and tied in 1 "
        "(sign test for these items only, p = 0.62; too few to get below 0.05)."
    )


def test_surprising_verdicts_are_explained():
    assert "takes 30 example sets" in verdict_caveats(*result(SWINGS, margin=0.05))[0]
    assert "less than the margin" in verdict_caveats(*result(SWINGS + 0.02, margin=0.05))[0]
    each, whole = result(SWINGS + 0.015)
    assert "this way by luck" in verdict_caveats(replace(each, pvalue_adjusted=0.1), whole)[0]


def test_a_failed_fit_is_said_beside_the_verdict():
    each, whole = result(SWINGS)
    failed = replace(each, components=replace(each.components, converged=False))
    assert verdict_caveats(failed, whole) == [
        "The statistical fit did not converge, so the range and verdict are rough."
    ]


def test_design_says_what_the_verdict_applies_to():
    assert design_sentences(result(SWINGS)[0]) == [
        "The result applies to other example sets like these. It covers these items only."
    ]


def test_an_unknown_direction_is_never_called_better():
    text = to_text(comparison_blocks(result(SWINGS + 0.03, better="unknown")[1]))
    assert "higher" in text
    told = [part for part in text.split("\n\n") if not part.startswith("What to do")]
    assert not any(word in "".join(told) for word in ("better", "Best", "won", "wins"))
    assert "depends on whether more or less accuracy is better" in text


def test_names_stay_text():
    text = to_text(comparison_blocks(result(SWINGS, name="[b]<i>\x1b[2J\n$5")[1]))
    assert text.count(r"[b]<i>\x1b[2J\n$5") == text.count("<i>") > 0
    assert "\x1b" not in text


def test_an_end_near_zero_keeps_its_side():
    assert Units(RATE).interval(0.0003, 0.05) == "0.03 to 5.0"
    assert Units(RATE).interval(-0.05, -0.00002) == "−5.0 to −0.002"
