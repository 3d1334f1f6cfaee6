"""Snapshots of the report's words for each verdict. To renew them, set SHOTSTATS_SNAPSHOTS=1."""

import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from shotstats.analysis.diagnostics.diagnosis import diagnose
from shotstats.analysis.question import Question
from shotstats.analysis.results import (
    Comparison,
    Comparisons,
    Corrections,
    Mean,
    NewSet,
    Scope,
    Summary,
)
from shotstats.analysis.scale import RATE
from shotstats.analysis.sequential.looks import Look
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.fit import Components
from shotstats.analysis.stats.sign_test import SignTest
from shotstats.reports.document.bibliography import references
from shotstats.reports.document.markdown import to_markdown
from shotstats.reports.publish.contents import contents
from shotstats.reports.results import Results
from shotstats.reports.topics.comparisons.first_screen import first_screen
from shotstats.reports.topics.costs import Prices
from shotstats.reports.topics.prose import class_name

SNAPSHOTS = Path(__file__).with_name("report_prose")
QUESTION = Question(baseline="plain", margin=0.02)
SCOPE = Scope(counts={"set": 30, "order": 2, "item": 200}, sampled=("set", "order", "item"))
VARIANCES = {"set": 1e-3, "set:order": 1e-3, "item": 0.0, "set:item": 1e-2, "residual": 0.1}


def contrast(verdict, estimate, reach, pvalue, signs, **changes):
    """A result made by hand, so that each number in a snapshot can be traced to it."""
    made = Comparison(
        group={"model": "gpt2", "shots": 4},
        level="terse",
        baseline="plain",
        estimate=estimate,
        se=reach / 2 / 1.15,
        df=29.0,
        test_se=reach / 2,
        test_df=29.0,
        corrections=Corrections(widening=1.15, most_df=29),
        low=estimate - reach,
        high=estimate + reach,
        pvalue=pvalue,
        pvalue_adjusted=pvalue,
        verdict=verdict,
        level_mean=0.612 + estimate,
        baseline_mean=0.612,
        too_few=False,
        skew=0.0,
        sign_test=SignTest(*signs),
        sign_unit="set",
        set_differences={"0": estimate - reach, "1": estimate + reach},
        per_item=Interval(estimate - reach / 3, estimate + reach / 3),
        new_set=NewSet(
            estimate - 4 * reach, estimate + 4 * reach, signs[0] / 30, signs[2] / 30, signs[1] / 30
        ),
        components=Components(variances=VARIANCES, merged={}, converged=True),
        scope=SCOPE,
        n_pairs=12_000,
        n_unpaired=0,
    )
    return replace(made, **changes)


def results(*rows, question=QUESTION):
    levels = {"plain": 0.612} | {each.level: each.level_mean for each in rows}
    shared = {"group": rows[0].group, "method": "model", "too_few": False, "set_means": {}}
    shared |= {"scope": rows[0].scope, "n_rows": 12_000, "n_missing": 0}
    means = [
        Mean(level=name, estimate=mean, low=mean - 0.05, high=mean + 0.05, **shared)
        for name, mean in levels.items()
    ]
    return Results(
        summary=Summary(question=question, means=tuple(means), scale=RATE, notes=()),
        comparisons=Comparisons(question=question, comparisons=rows, scale=RATE, notes=()),
        diagnosis=diagnose(pd.DataFrame(), question),
    )


BETTER = contrast("better", 0.031, 0.023, 0.009, (22, 8, 0, 0.016))
WORSE = contrast("worse", -0.044, 0.027, 0.002, (6, 23, 1, 0.002))
EQUIVALENT = contrast("equivalent", 0.002, 0.011, 0.71, (14, 12, 4, 0.85))
INCONCLUSIVE = contrast("inconclusive", 0.014, 0.029, 0.33, (17, 13, 0, 0.58))
CASES = {
    "better": BETTER,
    "worse": WORSE,
    "equivalent": EQUIVALENT,
    "inconclusive": INCONCLUSIVE,
    "one-set": replace(
        INCONCLUSIVE,
        **{"too_few": True, "low": -1.0, "high": 1.0, "pvalue": 1.0, "pvalue_adjusted": 1.0},
        scope=replace(SCOPE, counts=SCOPE.counts | {"set": 1}),
        sign_test=SignTest(1, 0, 0, 1.0),
        new_set=None,
    ),
    "failed-fit": replace(BETTER, components=replace(BETTER.components, converged=False)),
}


@pytest.mark.parametrize("case", CASES)
def test_the_prose_of_each_verdict(case):
    text = to_markdown(contents(results(CASES[case])).report).text
    text = text.partition(" The analysis used")[0] + "\n"  # Versions follow.
    if os.environ.get("SHOTSTATS_SNAPSHOTS"):
        (SNAPSHOTS / f"{case}.md").write_text(text, "utf-8")
    assert text == (SNAPSHOTS / f"{case}.md").read_text("utf-8")


def screen(*rows, costs=(), question=QUESTION, **extras):
    """The first screen of contrasts named a, b and c. The first cost is the baseline's."""
    rows = tuple(replace(each, level=name) for each, name in zip(rows, "abc", strict=False))
    calls = [
        SimpleNamespace(group=rows[0].group, level=name, cost_per_1000=cost)
        for name, cost in zip(["plain", "a", "b"], costs, strict=False)
    ]
    result = results(*rows, question=question).comparisons
    return first_screen(result, prices=Prices(calls, "$"), **extras)


def what_to_do(section):
    (paragraph,) = (b for b in section.blocks if getattr(b, "lead", "") == "What to do:")
    return paragraph.text


BEHIND = contrast("inconclusive", -0.02, 0.03, 0.2, (12, 18, 0, 0.36))
SLIGHT = contrast("better", 0.008, 0.005, 0.003, (22, 8, 0, 0.016))
WIDE = contrast("inconclusive", 0.2, 0.3, 0.2, (17, 13, 0, 0.58))
FEW_SETS = replace(BEHIND, scope=replace(SCOPE, counts=SCOPE.counts | {"set": 12}))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([WORSE, BETTER], '"b" is better than "plain" on accuracy: 64.3% against 61.2%'),
        ([WORSE], '"a" is worse than "plain" on accuracy: 56.8% against 61.2%'),
        ([WORSE, WORSE], '"plain" beats every other wording on accuracy'),
        ([BEHIND, WORSE], 'No wording is shown to beat "plain" on accuracy, and "b" is worse'),
        ([EQUIVALENT, BEHIND], 'No wording is shown to beat "plain" on accuracy'),
        (
            [EQUIVALENT, EQUIVALENT],
            'No difference that matters: every wording is within 2.0 points of "plain" on accuracy',
        ),
        ([INCONCLUSIVE], 'Too close to call: "a" scored 62.6% and "plain" 61.2% on 200 items'),
        ([WIDE], 'Too little data to call: "a" scored 81.2% and "plain" 61.2% on 200 items'),
        ([replace(BETTER, level_mean=0.6)], '"a" is better than "plain" on accuracy: +3.1 points'),
    ],
)
def test_the_title_claims_no_more_than_every_verdict_allows(rows, expected):
    assert screen(*rows).title == expected


@pytest.mark.parametrize(
    ("rows", "costs", "opening"),
    [
        ([BETTER], [1, 1.01], 'Switch to "a".'),
        ([BETTER], [1, 4], 'Switch to "a", if the gain is worth the cost. A call'),
        ([BETTER, BETTER], [], 'Switch to "a". "b" also beats "plain", and may be as good'),
        ([SLIGHT], [], "Pick on cost"),
        ([EQUIVALENT], [4, 1], 'Pick on cost: "a" and "plain" differ by too little to matter. A'),
        ([WORSE], [1, 4], 'Keep "plain". A call'),
        ([WORSE], [4, 1], 'Keep "plain", unless the saving is worth the loss.'),
        ([INCONCLUSIVE], [], 'Keep "plain" for now: "a" is not shown to be better. To settle'),
        ([BEHIND], [], 'Keep "plain": a gain of 2.0 points or more does not fit the data.'),
        ([FEW_SETS], [], 'Keep "plain" for now'),
        ([BEHIND, INCONCLUSIVE], [], 'Keep "plain" for now'),
        ([CASES["one-set"]], [], "Score more example sets before you decide."),
    ],
)
def test_what_to_do_follows_the_verdict_and_the_cost(rows, costs, opening):
    assert what_to_do(screen(*rows, costs=costs)).startswith(opening)


def test_a_cheaper_wording_that_is_undecided_comes_with_its_worst_case():
    assert "a loss of up to 1.5 points" in what_to_do(screen(INCONCLUSIVE, costs=[4, 1]))


def test_groups_that_disagree_are_advised_apart():
    large = replace(WORSE, group={"model": "large", "shots": 4})
    section = first_screen(results(BETTER, large).comparisons)
    assert what_to_do(section) == 'With gpt2: switch to "terse". With large: keep "plain".'


def test_many_wordings_are_ranked_around_the_baseline_and_the_text_is_the_leaders():
    section = screen(WORSE, BEHIND, INCONCLUSIVE, costs=[1, 2, 3])
    _, text, *_, table = section.blocks
    assert [row[:2] for row in table.rows] == [
        ["c", "62.6%"],
        ["plain", "61.2%"],
        ["b", "59.2%"],
        ["a", "56.8%"],
    ]
    assert [row[-1] for row in table.rows] == ["–", "$1.00", "$3.00", "$2.00"]
    assert text.text.startswith('Against "plain", "c" changed')


def test_where_less_is_better_a_fall_is_the_gain_and_is_still_called_a_fall():
    question = replace(QUESTION, outcome="errors", better="lower")
    section = screen(INCONCLUSIVE, replace(WORSE, verdict="better"), question=question)
    assert section.title == '"b" is better than "plain" on errors: 56.8% against 61.2%'
    assert "lowered errors by 4.4 points" in section.blocks[1].text
    assert [row[0] for row in section.blocks[-1].rows] == ["b", "plain", "a"]


def test_the_bibtex_holds_just_what_the_methods_cite():
    laid_out = contents(results(BETTER))
    text = to_markdown(laid_out.report).text
    cited = [citation in text for citation in references()]
    assert cited == [entry in laid_out.references for entry in references().values()]
    assert 0 < sum(cited) < len(cited)
    depth = np.cumsum([{"{": 1, "}": -1}.get(char, 0) for char in "".join(references().values())])
    assert depth[-1] == depth.min() == 0


def test_a_table_that_is_cut_keeps_the_contrast_of_the_title():
    rows = [replace(INCONCLUSIVE, level=f"w{n}") for n in range(70)]
    source = to_markdown(contents(results(*rows, WORSE)).report)
    for name in ("comparisons", "per-item"):
        table = source.tables[name]
        assert table.rows[0][0] == "terse"
        assert len(table.rows) < len(table.data) == 71
        assert f"of 71 rows; tables/{name}.csv has all" in table.caption


def test_a_leader_among_several_and_an_early_look_are_told():
    assert "The best of 2 is partly" in screen(BETTER, BEHIND).blocks[1].text
    assert "The best of" not in screen(BEHIND, WORSE).blocks[1].text
    early = screen(replace(INCONCLUSIVE, look=Look(share=0.4)))
    assert "an early look, at 40% of the planned data" in early.blocks[1].text
    assert what_to_do(early).endswith("Let the study finish, which may settle it.")


def test_every_pair_compared_leaves_those_that_nothing_beats():
    pairs = [("a", "plain", BETTER), ("b", "plain", INCONCLUSIVE), ("b", "a", BEHIND)]
    rows = (replace(each, level=level, baseline=other) for level, other, each in pairs)
    section = first_screen(results(*rows).comparisons)
    assert section.title == "There is a clear difference on accuracy in 1 of 3 pairs of wordings"
    assert what_to_do(section).startswith('Choose among "a" and "b", which nothing')


def test_a_class_that_is_only_a_code_goes_by_its_label_word():
    def run(**labels):
        part = SimpleNamespace(baseline="a", variants={"a": SimpleNamespace(labels=labels)})
        return SimpleNamespace(study=SimpleNamespace(parts={"": part}))

    one = SimpleNamespace(manifests=[run(**{"0": "bad", "good": "foo"})])
    assert [class_name(name, one) for name in ("0", "good", "7")] == ["bad", "good", "7"]
    two = SimpleNamespace(manifests=[run(**{"0": "bad"}), run(**{"0": "sport"})])
    assert class_name("0", two) == "0"
