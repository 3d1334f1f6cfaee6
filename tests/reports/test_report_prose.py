"""Snapshots of the report's words for each verdict. To renew them, set SHOTSTATS_SNAPSHOTS=1."""

import os
from dataclasses import replace
from pathlib import Path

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
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.fit import Components
from shotstats.analysis.stats.sign_test import SignTest
from shotstats.reports.document.bibliography import references
from shotstats.reports.document.markdown import to_markdown
from shotstats.reports.publish.contents import contents
from shotstats.reports.results import Results
from shotstats.reports.topics.opening import title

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


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ((WORSE, BETTER), '"b" raises accuracy by 3.1 points against "plain"'),
        ((INCONCLUSIVE, WORSE), '"b" lowers accuracy by 4.4 points against "plain"'),
        ((EQUIVALENT, EQUIVALENT), 'Every wording is within 2.0 points of "plain" in accuracy'),
        ((EQUIVALENT, INCONCLUSIVE), 'Whether "b" differs from "plain" in accuracy is unresolved'),
        (
            (INCONCLUSIVE, INCONCLUSIVE),
            'Whether any wording differs from "plain" in accuracy is unresolved',
        ),
    ],
)
def test_the_title_claims_no_more_than_every_verdict_allows(rows, expected):
    named = (replace(each, level=name) for each, name in zip(rows, "ab", strict=True))
    assert title(results(*named)) == expected


def test_a_fall_that_is_a_gain_is_still_called_a_fall():
    question = replace(QUESTION, outcome="errors", better="lower")
    found = results(replace(WORSE, verdict="better"), question=question)
    assert title(found) == '"terse" lowers errors by 4.4 points against "plain"'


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
