"""What changed: its ids, its text and its sentences, for each kind of input."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shotstats
from shotstats.reports.publish import rendering
from shotstats.reports.topics import changes as topic

#: "b" breaks the items 0 and 1, and fixes 2, 3 and 4.
BEFORE, AFTER = [1, 1, 0, 0, 0, *[1] * 7], [0, 0, 1, 1, 1, *[1] * 7]
IDS = [f"T-{n + 100}" for n in range(12)]
TEXTS = [f"my secret order {n} is late" for n in range(12)]


@pytest.fixture
def report(tmp_path, no_quarto, monkeypatch):
    """Write a report; return its list of changes and its Markdown."""
    monkeypatch.setattr(rendering, "figure_files", lambda plot: {})

    def call(*tables, **options):
        changes = shotstats.report(*tables, output=tmp_path / "report", **options).result.changes
        return changes and changes.items, (tmp_path / "report/report.qmd").read_text("utf-8")

    return call


def tickets(**columns):
    rows = pd.DataFrame({"wording": ["a"] * 12 + ["b"] * 12, "correct": BEFORE + AFTER})
    return rows.assign(**{name: (list(cells) * 2)[:24] for name, cells in columns.items()})


@pytest.mark.parametrize(
    ("columns", "name", "first"),
    [
        ({"item": IDS}, "item", "T-100"),
        ({"id": IDS, "text": TEXTS}, "item", "T-100"),
        ({"text": TEXTS, "ticket_id": range(50, 62)}, "item", 50),
        ({"text": TEXTS, "request_id": range(24)}, "item_number", 1),
        ({"item": TEXTS, "expected": IDS}, "item_number", 1),
    ],
)
def test_items_go_by_the_users_ids_and_never_by_their_text(report, tmp_path, columns, name, first):
    items, page = report(tickets(**columns), baseline="a")
    assert items[name].iloc[0] == first
    assert items["change"].tolist() == ["broken"] * 2 + ["fixed"] * 3
    assert '"b" fixed 3 of the 12 items and broke 2.' in page.partition("## What changed")[0]
    assert ("numbered from 1" in page) == (name == "item_number")
    files = [path for path in (tmp_path / "report").rglob("*") if path.is_file()]
    assert not any(b"secret" in path.read_bytes() for path in files)


def test_a_wide_table_keeps_its_ids(report):
    rows = pd.DataFrame({"ticket": IDS, "a": BEFORE, "b": AFTER})
    items, page = report(rows, wide=True, baseline="a")
    assert items["item"].tolist() == IDS[:5]
    assert "scored higher on 3 of the 12 items and lower on 2" in page


def test_an_id_that_recurs_in_other_clusters_comes_with_its_own(report):
    rows = tickets(item=[0, 1] * 6, conversation_id=np.repeat(IDS[:6], 2))
    items, _ = report(rows, baseline="a")
    assert items[["cluster", "item"]].to_numpy().tolist()[1:3] == [["T-100", 1], ["T-101", 0]]


def test_unnamed_rows_of_a_cluster_are_not_taken_for_the_same_item(report):
    items, page = report(tickets(cluster=np.repeat(range(6), 2)), baseline="a")
    assert items is None
    assert "broke" not in page


def test_a_table_gives_its_text_and_both_answers_and_the_csv_is_inert(report, tmp_path):
    rows = tickets(id=IDS, ticket=[f"=1+{text}" for text in TEXTS], expected=["late"] * 12)
    rows["response"] = np.where(rows.correct, "late", "@lost " + rows.wording)
    report(rows, baseline="a", include_text=True)
    saved = pd.read_csv(tmp_path / "report/tables/changes.csv").set_index("item")
    assert saved.loc["T-100", "text":].tolist() == [f"'=1+{TEXTS[0]}", "late", "late", "'@lost b"]
    assert saved.loc["T-104", "baseline_answer":].tolist() == ["'@lost a", "late"]


def test_the_answers_are_those_that_were_scored(report):
    rows = tickets(item=IDS, label=["x"] * 12)[:12].assign(
        prediction=np.where(BEFORE, "x", "y"), prediction_calibrated=np.where(AFTER, "x", "z")
    )
    items, _ = report(rows, factor="calibration", include_text=True)
    answers = items[["baseline_answer", "level_answer"]].sum(axis=1)
    assert answers.tolist() == ["xz"] * 2 + ["yx"] * 3


def test_a_fall_may_be_the_gain_and_repeats_say_how_often(report):
    rows = pd.concat([tickets(item=IDS).assign(repeat=n) for n in range(2)], ignore_index=True)
    rows["seconds"] = 5.0 + 2 * rows.pop("correct") * (rows.repeat == 0)
    items, page = report(rows, baseline="a", outcome="seconds", lower_is_better=True)
    assert "scored better on 2 of the 12 items and worse on 3, on average over" in page
    row = items.set_index("item").loc["T-100", "change":]
    assert row.tolist() == ["better", 6, 5, -1, 4, 0.5, 0]


@pytest.mark.parametrize("ids", [IDS, TEXTS])
def test_no_change_is_said_in_one_sentence(report, ids):
    rows = tickets(item=ids, gold=TEXTS, output=TEXTS).assign(correct=BEFORE * 2)
    items, page = report(rows, baseline="a", include_text=ids == IDS)
    assert items.empty
    assert '"b" scored the same as "a" on each of the 12 items.' in page
    assert "filterable" not in page


def test_a_group_may_bear_the_name_of_a_column_of_the_list(report):
    rows = pd.concat(tickets(item=IDS).assign(level=name) for name in ("easy", "hard"))
    items, page = report(rows, baseline="a", by="level")
    assert set(items["by_level"]) == {"easy", "hard"}
    assert "| T-100 | hard | broken |" in page


def test_unpaired_items_are_said_to_have_no_list(report, tmp_path):
    items, page = report(tickets(item=range(24)), baseline="a")
    assert items is None
    assert "no item can be called changed" in page
    assert not (tmp_path / "report/tables/changes.csv").exists()


def test_a_long_list_is_cut_fairly_and_says_so(report, tmp_path, monkeypatch):
    monkeypatch.setattr(topic, "_BROWSER_ROWS", (60, 60))
    design = [["a", "b", "c", "d"], ["x", "y"], range(100)]
    rows = pd.MultiIndex.from_product(design, names=["wording", "task", "item"]).to_frame(False)
    rows["correct"] = 1 * (np.random.default_rng(0).random(800) < 0.5 + 0.3 * (rows.wording == "c"))
    items, page = report(rows, baseline="a")
    folder = tmp_path / "report/tables"
    assert len(pd.read_csv(folder / "changes.csv")) == len(items) > 200
    assert f"there are {len(items) - 40} more" in page
    assert page.count("| c | broken |") == sum((items.level == "c") & (items.change == "broken"))
    assert page.count("| c | broken |") + page.count("| c | fixed |") == 40
    assert f"{len(items) - 40} more" in (folder / "changes.tex").read_text()
    held = json.loads((folder / "changes.json").read_text())
    assert "60 largest changes, shared among the comparisons. tables/changes.csv" in held["note"]
    rows = pd.DataFrame(held["rows"], columns=held["headings"])
    assert rows.value_counts(["wording", "change"]).tolist() == [10] * 6
    assert rows[rows.change == "fixed"].value_counts(["wording", "task"]).tolist() == [5] * 6


def test_runs_give_their_text_and_label_words_even_when_stacked(
    report, write_study, keywords, tmp_path
):
    for name, design in ("few", {"items": 5}), ("all", {}):
        study = write_study(design=design, analysis={"baseline": "none"})
        shotstats.score(study, tmp_path / name, backends=[keywords])
    items, page = report(tmp_path / "few", tmp_path / "all", include_text=True)
    assert sorted(items["item"]) == [1, 3, 5, 7, 9, 11]
    assert all(text.endswith(f"fine {item}") for item, text in items[["item", "text"]].to_numpy())
    assert set(map(tuple, items.loc[:, "right_answer":].to_numpy())) == {
        ("positive", "negative", "positive")
    }
    assert "by their row in the data" in page


def test_shuffled_options_are_told_by_their_text(report, answering, tmp_path):
    options = [[f"right {n}", f"wrong {n}", f"odd {n}"] for n in range(6)]
    data = {"items": pd.DataFrame({"q": TEXTS[:6], "options": options, "label": 0})}
    study = {
        "data": data | {"choices": "options"},
        "prompt": {"template": "{q}\n{choices}\nAnswer: {label}"},
        "wordings": {"a": "wrong", "b": "right"},
        "design": {"shots": 0, "sets": 3, "shuffle_choices": True},
    }

    def named(batch, query):
        return [-2.0 + (f"{w[1]}. {batch.prefix.text[:5]}" in query.text) for w in query.labels]

    shotstats.score(study, tmp_path / "run", backends=[answering(named)])
    items, _ = report(tmp_path / "run", baseline="a", include_text=True)
    for name, word in (
        ("right_answer", "right"),
        ("baseline_answer", "wrong"),
        ("level_answer", "right"),
    ):
        assert items[name].str[3:].tolist() == [f"{word} {n}" for n in range(6)]


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        (["lm_eval/fixed"], {"factor": "task", "baseline": "reviews_plain"}),
        (["promptfoo/results.json"], {"baseline": "short"}),
        (["a=inspect/terse", "b=inspect/chatty"], {"baseline": "a"}),
    ],
    ids=["lm-eval", "promptfoo", "Inspect"],
)
def test_logs_give_their_text_and_both_answers(report, tmp_path, monkeypatch, inputs, options):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(Path(__file__).parents[1] / "readers/logs/real_logs.tar.xz") as archive:
        archive.extractall(filter="data")
    items, _ = report(*inputs, include_text=True, **options)
    assert (items["text"] != "").all()
    assert (items["baseline_answer"] != items["level_answer"]).all()
    if "task" in options.values():
        right = items["level_answer"] == items["right_answer"]
        assert right.tolist() == (items["difference"] > 0).tolist()
