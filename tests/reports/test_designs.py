"""What is said of each design, in the terminal, the JSON and the report."""

import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shotstats
from shotstats.analysis.contrasts.compare import compare as compare_frame
from shotstats.analysis.question import Question
from shotstats.reports.document.terminal import to_text
from shotstats.reports.figures.effects import effect_axis
from shotstats.reports.publish.contents import contents
from shotstats.reports.topics.comparisons.answer import comparison_blocks, comparison_fields


def crossed(gain=0.15, seed=0, wordings=("plain", "terse"), **sizes):
    """Yes-or-no outcomes on every combination of the factors, of which the last wording gains."""
    levels = {"wording": wordings} | {name: range(n) for name, n in sizes.items()}
    rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    chance = 0.5 + gain * (rows.wording == wordings[-1])
    return rows.assign(correct=1.0 * (np.random.default_rng(seed).random(len(rows)) < chance))


def own(rows, name):
    """Give the second wording values of its own."""
    return rows.assign(**{name: rows[name] + 1000 * (rows.wording == "terse")})


def grouped():
    """Six groups of items, named by e-mail addresses, of which two hold the whole loss."""
    rows = crossed(gain=0, item=600)
    lost = (rows.wording == "terse") & (rows.item % 6 < 2)
    names = [f"user{item % 6}@example.org" for item in rows.item]
    return rows.assign(correct=rows.correct * ~lost, demos=names)


def blanks():
    """A wording that looks better only because its failures are blank."""
    rows = crossed(gain=0, item=400)
    failed = (rows.wording == "terse") & (rows.correct == 0) & (rows.item % 5 < 3)
    return rows.assign(correct=rows.correct.mask(failed))


def counts():
    return pd.DataFrame({"wording": ["plain", "terse"], "correct": [0.5, 0.7], "n": 200})


def tasks(n=3, **sizes):
    rows = crossed(task=n, **sizes | {"item": 40})
    return rows.assign(task=[f"topic_{task}" for task in rows.task])


def judges(n):
    rows = crossed(item=80, judge=n)
    return rows.assign(judge=[f"rater_{judge}" for judge in rows.judge])


DESIGNS = {
    "clusters": lambda: crossed(cluster=20, item=5),
    "clusters and sets": lambda: crossed(set=4, cluster=12, item=4),
    "fixed judges": lambda: judges(2),
    "sampled judges": lambda: judges(5),
    "unpaired sets": lambda: own(crossed(set=5, item=40), "set"),
    "unpaired items": lambda: own(crossed(item=100), "item"),
    "one set each": lambda: own(crossed(set=1, item=40), "set"),
    "one judge each": lambda: own(crossed(judge=1, item=40), "judge"),
    "paraphrases": lambda: crossed(phrase=3, item=100),
    "counts": counts,
    "counts of sets": lambda: (
        crossed(set=4, item=50)
        .groupby(["wording", "set"], as_index=False)
        .correct.mean()
        .assign(n=50)
    ),
    "tasks": tasks,
    "tasks and sets": lambda: tasks(set=3, wordings=("plain", "kind", "terse")),
    "grouped": grouped,
    "blanks": blanks,
}


def compare(design, **options):
    return shotstats.compare(DESIGNS[design](), baseline="plain", **options)


def first_screen(output):
    report = contents(output.result).report
    return report.title + to_text(block for block in report.blocks if not hasattr(block, "blocks"))


@pytest.mark.parametrize(
    ("design", "said", "unsaid"),
    [
        ("clusters", ["· 20 clusters and 100 items", "of 20 clusters, lost"], ["example set"]),
        ("clusters and sets", ["luck of the example sets and clusters", "these items only, p"], []),
        (
            "fixed judges",
            ['judge "rater_1" alone', "these judges only."],
            ["other items and judges"],
        ),
        ("sampled judges", ["other items and judges", "test for these judges only"], ["alone"]),
        ("unpaired sets", ["at least 5 sets a side", "different example sets"], ["won", "sign"]),
        ("unpaired items", ["at least 100 items a side", "different items"], ["won", "partner"]),
        ("one set each", ["one example set a side is too few"], ["applies to"]),
        ("one judge each", ["one judge a side is too few"], ["example set", "observation"]),
        ("paraphrases", ["For these exact sentences (--fixed phrase)"], ["A rewording"]),
        ("counts", ["gives counts", "other items"], ["these items", "different items"]),
        ("counts of sets", ["won in 4 of 4 example sets and lost in 0"], []),
    ],
)
def test_each_design_is_told_in_its_own_words(design, said, unsaid):
    text = compare(design).text
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


@pytest.mark.parametrize("design", [name for name in DESIGNS if not name.startswith("one ")])
def test_a_referee_can_recompute_each_interval_from_the_json(design):
    found = json.loads(compare(design).to_json())
    rows = [*found["comparisons"], *found.get("overall", ())]
    more = [*found["details"], *found.get("overall_details", ())]
    for row, details in zip(rows, more, strict=True):
        added = details["corrections"]
        se = row["widening"] * np.sqrt(row["se"] ** 2 + row["allowance"])
        df = min(row["df"], added["most_df"] or np.inf)
        assert row["allowance"] == pytest.approx(sum(added["allowances"].values()))
        assert [row["test_se"], row["test_df"]] == pytest.approx([se, df])
        ends = np.clip(stats.t.interval(0.95, df, row["estimate"], se), -1, 1)
        assert [row["low"], row["high"]] == pytest.approx(ends)


def test_bbh_gives_one_answer_on_one_screen(data):
    output = shotstats.compare(data / "bbh/replies.parquet", baseline="direct")
    (overall,) = output.to_dict()["overall"]
    assert [overall["estimate"], overall["se"]] == pytest.approx([0.2095, 0.0069], abs=5e-5)
    screen, details = output.text.split("\nDetails\n")
    assert len(screen.splitlines()) <= 20
    assert len(details.splitlines()) <= 27 + 10


@pytest.mark.parametrize("wordings", [("plain", "terse"), ("plain", "kind", "rude", "terse")])
def test_many_tasks_take_a_line_each(wordings):
    rows = tasks(57, wordings=wordings)
    for output in shotstats.compare(rows, baseline="plain"), shotstats.summary(rows):
        lines, found = output.text.splitlines(), output.to_dict()
        assert "over 57 tasks" in lines[0] or lines[0].startswith("Overall mean")
        assert sum("topic_" in line for line in lines) == 57 > len(lines) - 45
        assert "The tasks are weighted equally. To cover other tasks" in output.text
        assert found["overall"][-1].keys() - {"n_tasks"} == found[output.key][-1].keys() - {"task"}
        mean = output.to_frame().query("level == 'terse'").estimate.mean()
        assert found["overall"][-1]["estimate"] == pytest.approx(mean)
    assert "applies to other tasks" in compare("tasks", sampled="task").text


def test_unequal_weights_are_said_and_given():
    weights = {"topic_0": 3.0, "topic_1": 3.0}
    result = compare_frame(tasks(), Question(baseline="plain", task_weights=weights))
    assert "weighted as their logs weight them" in to_text(comparison_blocks(result))
    assert comparison_fields(result)["task_weights"] == weights | {"topic_2": 1.0}


def test_win_rates_over_tasks_add_up_their_judgments():
    votes = tasks().query("wording == 'terse'").rename(columns={"correct": "win"})[10:]
    (overall,) = shotstats.summary(votes).to_dict()["overall"]
    assert overall["estimate"] == pytest.approx(votes.groupby("task").win.mean().mean())
    assert (overall["wins"], overall["n_judgments"]) == (votes.win.sum(), 110)
    assert shotstats.compare(votes).to_dict()["overall"][0]["win_rate"] == overall["estimate"]


def test_an_undeclared_column_is_named_with_the_option_that_selects_it():
    output = compare("grouped")
    (row,), (other,) = (
        output.to_dict()["comparisons"],
        output.to_dict()["details"][0]["alternatives"],
    )
    assert (row["verdict"], row["doubt"], other["verdict"]) == ("inconclusive", "demos", "worse")
    assert "add --fixed demos." in output.text
    assert compare("grouped", fixed="demos").to_frame().low[0] == pytest.approx(other["low"])


def test_missing_rows_that_overturn_a_verdict_give_the_worst_case():
    output, means = compare("blanks"), blanks().fillna(0).groupby("wording").correct.mean()
    worst = means["terse"] - means["plain"]
    assert output.to_frame().worst_case_estimate[0] == pytest.approx(worst)
    assert f"worst score (0.0%), the result is inconclusive, at {100 * worst:+.1f}" in output.text


def test_withheld_verdicts_are_explained_among_many_contrasts():
    others = crossed(gain=0, item=400, wordings=list("abcdefghi"))
    text = shotstats.compare(pd.concat([blanks(), others]), baseline="plain").text
    assert "inconclusive (missing rows)" in text
    assert re.search(r"terse +missing rows at 0.0% +\+4.2", text)


def test_unreadable_replies_are_counted_for_each_level():
    rows = crossed(item=50)
    rows["unreadable"] = (rows.correct == 0) & (
        rows.item < np.where(rows.wording == "terse", 30, 9)
    )
    plain, terse = rows.groupby("wording").unreadable.sum()
    output = shotstats.compare(rows, baseline="plain")
    (row,) = output.to_dict()["comparisons"]
    assert (row["level_unreadable"], row["baseline_unreadable"]) == (terse, plain)
    assert re.search(rf"unreadable\nterse .* {terse}\nplain .* {plain}\n", output.text)
    assert shotstats.summary(rows).to_frame().n_unreadable.tolist() == [plain, terse]


@pytest.mark.parametrize(
    ("design", "opening", "method"),
    [
        ("clusters", "20 clusters", "cluster and item within cluster"),
        ("fixed judges", "covers these judges only", "by a t test of the differences"),
        ("unpaired sets", "different example sets", "shotstats' own, not a published method"),
        ("unpaired items", "different items", "difference of their means"),
        ("counts", "gives counts", "Agresti and Caffo"),
        ("tasks", 'than "plain" on accuracy over 3 tasks', "weighted equally"),
        ("grouped", "--fixed demos", 'groups of "demos"'),
        ("blanks", "at the worst score", "with the worst score"),
    ],
)
def test_the_report_and_the_joint_model_take_each_design(
    design, opening, method, tmp_path, no_quarto
):
    output = shotstats.report(DESIGNS[design](), baseline="plain", output=tmp_path)
    source, each = (tmp_path / "report.qmd").read_text("utf-8"), output.result.comparisons
    methods = re.search("We measured.*", to_text([contents(output.result).report]))[0]
    assert opening in first_screen(output)
    assert method in methods
    assert ("a t test" in methods) == (design in ("fixed judges", "tasks", "blanks"))
    assert bool(each.joints) != any(note.code == "no_joint" for note in each.notes)
    assert not re.search("example.org|rater_", source + (tmp_path / "results.json").read_text())
    assert (tmp_path / "figures/tasks.svg").exists() == (design == "tasks")


def test_a_report_of_many_tasks_tells_no_section_for_each(tmp_path, no_quarto):
    rows = tasks(12).assign(gold="7")
    rows["output"] = np.where(rows.correct, "7", "8")
    rows.loc[(rows.task == "topic_9") & (rows.item < 20), "correct"] = 0
    shotstats.report(rows, baseline="plain", output=tmp_path)
    source = (tmp_path / "report.qmd").read_text("utf-8")
    assert "Of 12 tasks, 1 had a fault" in source
    assert len(re.findall("^#+ topic", source, re.MULTILINE)) == 1


def test_tasks_that_no_wording_can_do_are_counted_on_the_first_screen(tmp_path, no_quarto):
    rows = tasks()
    rows["label"] = np.where(rows.item % 2, "yes", "no")
    rows["prediction"] = rows.label.where(rows.task == "topic_0", "yes")
    rows["correct"] = rows.prediction == rows.label
    output = shotstats.report(rows, baseline="plain", output=tmp_path)
    assert "In 2 tasks, no wording is shown to beat" in first_screen(output)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_r_script_refits_each_design(tmp_path):
    if subprocess.run(
        ["Rscript", "-e", "find.package('lmerTest')"], capture_output=True
    ).returncode:
        pytest.skip("lmerTest is not installed")
    exact = ["clusters", "clusters and sets", "fixed judges", "sampled judges", "grouped"]
    added = ["unpaired sets", "unpaired items", "paraphrases", "counts", "counts of sets"]
    cases = [*((name, ()) for name in exact), ("clusters", "cluster"), ("clusters and sets", "set")]
    cases += [(name, ()) for name in added]
    rows, lines = [], []
    for number, (design, fixed) in enumerate(cases):
        script = tmp_path / str(number) / "refit.R"
        rows.append(compare(design, fixed=fixed, r_script=script).to_frame().iloc[0])
        assert ("# shotstats adds the variance" in script.read_text()) == (design in added)
        lines.append(f'cat("\\nCASE\\n"); source("{script}", chdir = TRUE)')
    command = ["R", "--no-echo", "--vanilla"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert "Error in" not in done.stderr
    for (design, _), row, printed in zip(cases, rows, done.stdout.split("CASE")[1:], strict=True):
        (estimate, se), *sides = re.findall(r"^\(Intercept\) +(\S+) +(\S+)", printed, re.MULTILINE)
        assert float(estimate) == pytest.approx(row.estimate, abs=1e-6)
        if design in exact:
            assert float(se) == pytest.approx(row.se, rel=1e-3)
        elif design == "unpaired items":
            assert np.hypot(*(float(se) for _, se in sides)) == pytest.approx(row.se, rel=1e-3)


def test_tiny_tasks_are_not_diagnosed_and_do_not_widen_the_first_figure(tmp_path, no_quarto):
    rows = crossed(task=12, set=3, item=5).assign(label=lambda rows: rows.item % 2)
    rows["prediction"] = np.where(rows.correct, rows.label, 1 - rows.label)
    result = shotstats.report(rows, baseline="plain", output=tmp_path).result.comparisons
    source = (tmp_path / "report.qmd").read_text("utf-8")
    assert "(12 of 12) count in the result, but are too small to diagnose" in source
    assert not re.search("tbl-budget|tbl-answers|No joint model", source)
    (whole,) = result.overall.comparisons
    axis, (dots,) = effect_axis(result, [whole])
    assert len(dots) == 12 + len(whole.set_differences)
    assert axis.high - axis.low < 100 * 2.7 * (max(whole.high, 0) - min(whole.low, 0))
