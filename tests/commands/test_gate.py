import json
import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import shotstats
from shotstats import ShotstatsError
from shotstats.commands.compare import compare_of
from shotstats.commands.gate import gated
from shotstats.commands.inputs import prepare
from shotstats.design.notes import Note


@pytest.fixture(autouse=True)
def no_job_page(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def table(lost=0, won=0, n=400, name="new"):
    """The baseline gets the first half right. The level loses and wins so many items."""
    old = 1.0 * (np.arange(n) < n / 2)
    new = old.copy()
    new[:lost], new[n - won :] = 0, 1
    names = np.repeat(["old", name], n)
    return pd.DataFrame({"wording": names, "item": [*range(n)] * 2, "correct": [*old, *new]})


def check(frame, rule="worse", **options):
    return shotstats.compare(frame, baseline="old", fail_if=rule, **options)


def reasons(answer):
    return " ".join(answer.to_dict()["gate"]["reasons"])


@pytest.mark.parametrize(
    ("lost", "won", "worse", "unproven"),
    [(60, 0, 1, 1), (50, 45, 0, 1), (5, 5, 0, 0), (0, 60, 0, 0), (10, 0, 1, 0)],
)
def test_the_exit_status_follows_the_rule(cli, tmp_path, lost, won, worse, unproven):
    table(lost, won).to_csv(tmp_path / "t.csv", index=False)
    command = "compare", tmp_path / "t.csv", "--baseline", "old", "--margin", "5%"
    assert cli(*command).status == 0
    assert cli(*command, "--fail-if", "worse").status == worse
    done = cli(*command, "--fail-if", "unproven", "--json")
    assert (done.status, json.loads(done.out)["gate"]["passed"]) == (unproven, not unproven)


@pytest.mark.parametrize("rule", ["worse", "unproven"])
def test_lower_is_better_turns_the_check_round(rule):
    assert check(table(lost=60), rule, margin=0.05, lower_is_better=True).passed is True
    assert check(table(won=60), rule, margin=0.05, lower_is_better=True).passed is False


def test_python_gets_a_plain_answer_and_no_exception():
    assert shotstats.compare(table(), baseline="old").passed is None
    assert '"new" is worse than "old": −15.0 points' in reasons(check(table(lost=60)))


def test_only_the_overall_result_counts_over_tasks():
    parts = [table(lost=40).assign(task="x"), table(won=40).assign(task="y")]
    answer = check(pd.concat(parts))
    assert answer.passed
    assert "single tasks show 1 loss" in str(answer)
    assert not check(pd.concat([*parts, table(lost=90).assign(task="z")])).passed


@pytest.mark.parametrize("rule", ["worse", "unproven"])
@pytest.mark.parametrize("how", ["blank", "error", "absent", "left out", "lacks a task"])
def test_a_level_whose_calls_mostly_failed_never_passes(rule, how):
    frame = table()
    failed = (frame["wording"] == "new") & (frame["item"] % 5 > 1)
    frame = {
        "blank": frame.assign(correct=frame["correct"].mask(failed)),
        "error": frame.assign(error=np.where(failed, "HTTP 500", "")),
        "absent": frame[~failed],
        "left out": pd.concat([frame, frame[:400].assign(wording="third", correct=np.nan)]),
        "lacks a task": pd.concat(
            [frame.assign(task="x"), frame.assign(task="y"), frame[:400].assign(task="z")]
        ),
    }[how]
    assert check(frame, rule, margin=0.5).passed is False


def test_a_level_that_one_task_lacks_fails_though_others_have_it():
    both = pd.concat([table(), table(name="third")[400:]])
    frame = pd.concat([both.assign(task="x"), both.assign(task="y"), table().assign(task="z")])
    assert "'third'" in reasons(check(frame))


def test_a_loss_that_only_missing_rows_put_in_doubt_fails():
    frame = table(lost=30)
    frame.loc[100:135, "correct"] = np.nan
    answer = check(frame)
    assert answer.result.comparisons[0].verdict == "inconclusive"
    assert "missing rows" in reasons(answer)


def test_a_loss_that_only_an_undeclared_column_puts_in_doubt_fails():
    frame = table(lost=40).assign(shop=lambda f: "p" + (f["item"] // 40).astype(str))
    answer = check(frame)
    assert answer.result.comparisons[0].verdict == "inconclusive"
    assert answer.passed is False
    assert check(frame, sampled="shop").passed
    clustered = check(frame.rename(columns={"shop": "passage"}))
    assert "'passage' count as a cluster" in clustered.to_dict()["gate"]["markdown"]


def test_missing_rows_cannot_prove_that_nothing_was_lost():
    frame = table(lost=5, won=15)
    assert check(frame, "unproven", margin=0.02).passed
    frame.loc[450:520, "correct"] = np.nan
    assert "missing rows" in reasons(check(frame, "unproven", margin=0.02))


def test_few_sets_prove_nothing_and_one_set_passes_nothing():
    frame = pd.concat([table().assign(set=n) for n in range(4)])
    assert "30 example sets" in reasons(check(frame, "unproven", margin=0.05))
    assert "too few" in reasons(check(table(lost=90).assign(set=0)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "unproven"}, "--margin"),
        ({"rule": "wrose"}, "Did you mean 'worse'"),
        ({"rule": None, "markdown": "a.md"}, "Add --fail-if"),
        ({"markdown": "t.csv"}, "ends in .md"),
        ({"all_pairs": True}, "--all-pairs"),
        ({"outcome": "cost"}, "--lower-is-better"),
    ],
)
def test_a_check_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(ShotstatsError, match=message):
        check(table().assign(cost=np.linspace(0, 3, 800)), **options)


def test_the_summary_is_written_and_appended_and_names_stay_text(cli, tmp_path, monkeypatch):
    name = "@ann #1 GH-2 <img src=x> [a](http://b.c) www.d.e f@g.hi :tada: deadbeef | `x`\n# y"
    table(lost=60, name=name).to_csv(tmp_path / "t.csv", index=False)
    page, file = tmp_path / "page", tmp_path / "new/summary.md"
    page.write_text("earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(page))
    options = "--baseline", "old", "--fail-if", "worse", "--markdown", file
    assert cli("compare", tmp_path / "t.csv", *options).status == 1
    text = file.read_text("utf-8")
    assert page.read_text("utf-8") == f"earlier\n{text}"
    html = MarkdownIt().enable("table").render(text)
    tags = {"h3", "ul", "li", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", html)) == tags
    assert html.count("<h3>Check failed") == html.count("<h3") == 1
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.|:tada:|deadbeef", html)
    assert "@ann #1 GH-2 &lt;img src=x&gt;" in html.replace("\u200b", "")


def test_an_unfinished_run_never_passes_and_caveats_reach_the_summary():
    inputs = prepare([table()], baseline="old")
    caveats = Note("unfinished", "Half is scored."), Note("other", "Mind this.")
    inputs = replace(inputs, table=replace(inputs.table, caveats=caveats))
    answer = compare_of(inputs)
    found = gated(answer, answer.result, inputs, "worse", None).to_dict()["gate"]
    assert (found["passed"], found["reasons"]) == (False, ["Half is scored."])
    assert found["markdown"].endswith("\n\n- Mind this.\n")


def test_a_report_fails_an_unfinished_run_as_compare_does(tmp_path, no_quarto, monkeypatch):
    inputs = prepare([table()], baseline="old")
    half = replace(inputs.table, caveats=(Note("unfinished", "Half is scored."),))
    module = sys.modules[shotstats.report.__module__]
    monkeypatch.setattr(module, "prepare", lambda *_, **__: replace(inputs, table=half))
    assert reasons(shotstats.report(table(), output=tmp_path, fail_if="worse")) == "Half is scored."


def test_report_and_run_are_checks_too(tmp_path, no_quarto, write_study, keywords):
    answer = shotstats.report(
        table(lost=60), baseline="old", output=tmp_path / "r", fail_if="worse"
    )
    assert answer.passed is False
    assert not json.loads((tmp_path / "r/results.json").read_text("utf-8"))["gate"]["passed"]
    study, options = write_study(design={"shots": 0, "sets": None}), {"backends": [keywords]}
    with pytest.raises(ShotstatsError, match="--fail-if"):
        shotstats.run(study, tmp_path / "run", fail_if="bad", **options)
    assert not (tmp_path / "run").exists()
    ran = shotstats.run(study, tmp_path / "run", fail_if="unproven", margin="5%", **options)
    assert '"none" may lose more than 5.0 points' in reasons(ran)
