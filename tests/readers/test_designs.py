"""What the readers find of a design: clusters, counts, blanks, and items that are not the same."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shotstats import ShotstatsError, compare, report, summary
from shotstats.commands.inputs import prepare


@pytest.fixture
def verdict(cli, cases, monkeypatch):
    """Run ``compare`` on the cases; return the first row under a key of its JSON."""
    monkeypatch.chdir(cases / "designs")
    return lambda line, key="comparisons": json.loads(cli("compare", *line.split(), "--json").out)[
        key
    ][0]


def test_an_inspect_log_declares_its_clusters(verdict):
    line = "inspect_clustered/a.json inspect_clustered/b.json --baseline a"
    assert verdict(line)["pvalue"] == pytest.approx(0.34, abs=0.005)
    assert verdict(f"{line} --fixed passage") == verdict(f"{line} --fixed cluster")
    assert verdict(f"{line} --fixed passage")["verdict"] == "better"


def test_a_seed_with_its_own_items_is_asked_about(verdict, cli, write):
    text = pd.read_csv("unknown_grouping.csv").rename(columns={"demos": "seed"}).to_csv(index=False)
    path = write("seeds.csv", text)
    asked = cli("compare", path, "--baseline", "plain")
    assert (asked.status, "--column set=seed" in " ".join(asked.err.split())) == (2, True)
    assert verdict(f"{path} --baseline plain --column set=seed")["verdict"] == "inconclusive"


def test_an_unknown_grouping_is_named(verdict):
    assert verdict("unknown_grouping.csv --baseline plain")["verdict"] == "inconclusive"
    assert verdict("unknown_grouping.csv --baseline plain --fixed demos")["verdict"] == "worse"
    (row,) = compare("unknown_grouping.csv", baseline="plain").result.comparisons
    assert [each.name for each in row.alternatives] == ["demos"]


def test_blanks_on_one_side_leave_it_open(verdict):
    assert verdict("one_sided_blanks.csv --baseline plain")["verdict"] == "inconclusive"
    (row,) = compare("one_sided_blanks.csv", baseline="plain").result.comparisons
    assert row.alternatives[0].estimate == pytest.approx(0.019, abs=5e-4)


def test_a_group_has_one_overall_verdict(verdict):
    levels = "lm_eval_group/plain", "lm_eval_group/polite"
    (row,) = compare(*levels, baseline="plain").result.overall.comparisons
    assert (row.baseline_mean, row.level_mean, row.verdict) == (
        pytest.approx(0.4),
        pytest.approx(0.5),
        "better",
    )


def test_two_tasks_items_are_not_paired(verdict):
    row = verdict("two_tasks.csv --baseline colon_title --across task", "across")
    assert (row["estimate"], row["n_pairs"]) == (pytest.approx(0.05), 0)


def test_counts(verdict, write):
    row = verdict("counts.json --baseline neutral --column repeat=trial --column n=n_questions")
    assert (row["estimate"], row["verdict"]) == (pytest.approx(-0.25), "worse")
    for header, a, b in (
        ("N,accuracy", 0.7, 0.45),
        ("n,correct", 140, 90),
        ("n,n_correct", 140, 90),
    ):
        path = write("a.csv", f"wording,{header}\na,200,{a}\nb,200,{b}\n")
        row = verdict(f"{path} --baseline a")
        assert (row["estimate"], row["verdict"]) == (pytest.approx(-0.25), "worse")


def passages(name="passage_id", n=8):
    """Two wordings on ``n`` passages of five questions, whose effect is the passage's."""
    item = np.tile(np.arange(5 * n), 2)
    frame = pd.DataFrame({"wording": np.repeat(["a", "b"], 5 * n), "item": item})
    frame["correct"] = np.where(frame["wording"] == "a", item // 5 % 4 == 0, item // 5 % 4 > 0) * 1
    return frame.assign(**{name: [f"canary {each // 5}" for each in item]})


def scope(frame, **options):
    return compare(frame, baseline="a", **options).result.comparisons[0].scope


@pytest.mark.parametrize(
    "name", ["passage_id", "Context", "conversation", "document id", "story", "threadId", "doc_id"]
)
def test_clusters_are_found_by_their_name(name):
    assert scope(passages(name)).counts == {"cluster": 8, "item": 40}
    assert "cluster" not in scope(passages(name), fixed=name).sampled


def test_clusters_are_found_however_the_items_are_named():
    frame = passages()
    expected = compare(passages("x"), baseline="a", column={"cluster": "x"}).to_frame()
    within = frame.assign(item=frame["item"] % 5)
    for each in (
        frame,
        within,
        frame.drop(columns="item"),
        within.rename(columns={"item": "turn"}),
        within.rename(columns={"item": "question_id"}),
        frame.rename(columns={"item": "question_id", "passage_id": "doc_id"}),
    ):
        pd.testing.assert_frame_equal(compare(each, baseline="a").to_frame(), expected)
    unnamed = frame.drop(columns="item", index=[0, 1, 2, 3])
    assert [mean.scope.counts["cluster"] for mean in summary(unnamed).result.means] == [8, 8]


def test_a_column_that_does_not_group_the_items_is_no_cluster(read):
    frame = passages("x").drop(columns="x")
    for context in (frame["item"], frame["wording"], frame["item"] % 2, "same", range(80)):
        assert "cluster" not in read(frame.assign(context=context)).frame
    lengths = pd.concat([frame.assign(context=f"{2**n}k") for n in range(6)])
    with pytest.raises(ShotstatsError, match="--factor context"):
        read(lengths)


def test_a_blank_cluster_is_the_items_own():
    frame = passages("cluster")
    frame.loc[(frame["item"] < 5) | (frame["wording"] == "b"), "cluster"] = None
    assert scope(frame).counts == {"cluster": 7 + 5, "item": 40}


def test_each_task_has_its_own_clusters_or_none():
    tasks = [passages(name).assign(task=name) for name in ("passage", "story", "none")]
    found = compare(pd.concat(tasks), baseline="a").result.comparisons
    assert [each.scope.counts.get("cluster") for each in found] == [None, 8, 8]


def inspect_log(write, wording, field, **header):
    rows = passages().query("wording == @wording").to_dict("records")
    samples = [
        {"id": row["item"], "input": f"q{row['item']}", "metadata": {field: row["passage_id"]}}
        | {"scores": {"match": {"value": row["correct"]}}}
        for row in rows
    ]
    return write(
        f"{wording}.json", {"eval": {"task": "t", "model": "m"} | header, "samples": samples}
    )


def test_a_logs_metadata_is_checked_or_declared(write):
    logs = [inspect_log(write, wording, "seed") for wording in "ab"]
    assert prepare(logs).unused == ["seed"]
    (row,) = compare(*logs, baseline="a").result.comparisons
    assert (row.verdict, row.alternatives[0].name) == ("inconclusive", "seed")
    metrics = [{"name": "inspect_ai/stderr", "options": {"cluster": "task"}}]
    logs = [inspect_log(write, wording, "task", scorers=[{"metrics": metrics}]) for wording in "ab"]
    assert compare(*logs, baseline="a").result.comparisons[0].scope.counts["cluster"] == 8


def test_a_report_shows_no_cluster_and_no_field(write, tmp_path, no_quarto):
    logs = [inspect_log(write, wording, "topic") for wording in "ab"]
    for tables in ([passages("passage")], logs):
        report(*tables, baseline="a", output=tmp_path / "report")
        files = (path for path in (tmp_path / "report").rglob("*") if path.is_file())
        assert not [path.name for path in files if b"canary" in path.read_bytes()]


def test_an_adopted_judge_or_item_can_be_named(read):
    frame = pd.concat([passages("x").assign(rater=name) for name in "pq"]).drop(columns="x")
    frame = frame.rename(columns={"item": "question_id"})
    design = read(frame, sampled="rater", fixed="question_id").question.design
    assert (design["judge"].sampled_from, design["item"].sampled_from) == (2, None)


GOLD = np.random.default_rng(0).integers(2, size=(2, 40))
TEXTS = np.array([f"text{n} word{n}" for n in range(80)])


@pytest.mark.parametrize(
    ("columns", "n_shared"),
    [
        ({"label": GOLD}, 0),
        ({"gold": [range(40), range(1, 41)]}, 0),
        ({"question": TEXTS}, 0),
        ({"text": TEXTS}, 0),
        ({"label": [GOLD[0], [1 - GOLD[0][0], *GOLD[0][1:]]]}, 39),
        ({"gold": [np.array(["bad", "good"])[GOLD[0]], np.array(["no", "yes"])[GOLD[0]]]}, 40),
        ({"label": [[None] * 40, GOLD[0]]}, 40),
        ({"question": [TEXTS[:40], [f"Say: {text}" for text in TEXTS[:40]]]}, 40),
        ({"question": [TEXTS[:40]] * 2, "gold": GOLD}, 40),
        ({"text": TEXTS, "label": [GOLD[0]] * 2}, 40),
        ({"input": [["Be brief."] * 40, ["Be kind."] * 40]}, 40),
    ],
)
def test_one_id_is_one_item_only_if_its_content_agrees(read, columns, n_shared):
    frame = passages("x").drop(columns="x").assign(**{k: np.ravel(v) for k, v in columns.items()})
    assert read(frame).frame["item"].nunique() == 80 - n_shared
    assert scope(frame).unpaired == (() if n_shared else ("item",))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(0, 9), min_size=4, unique=True), min_size=2, max_size=3))
def test_items_numbered_by_their_place_are_paired_by_their_text(levels):
    rows = [
        {"wording": at, "item": place, "question": TEXTS[n], "correct": 1}
        for at, own in enumerate(levels)
        for place, n in enumerate(own)
    ]
    frame = prepare([pd.DataFrame(rows)]).table.frame
    n_pairs = len(frame[["item", "question"]].drop_duplicates())
    assert n_pairs == frame["item"].nunique() == frame["question"].nunique()


def test_an_empty_answer_is_wrong_only_where_the_model_is_known_to_have_given_it(read, write):
    rows = [{"output": "4"}, {"output": ""}, {"output": None}, {}, {"output": "", "error": "429"}]
    rows += [{"output": None, "finish_reason": "length"}, {"output": "ERR"}]
    frame = pd.DataFrame(rows := [row | {"gold": "4"} for row in rows])
    frame.to_parquet(parquet := write("a.parquet", b""))
    for table in (write("a.jsonl", rows), parquet, frame):
        found = read(table, missing="ERR").frame["correct"]
        np.testing.assert_array_equal(found, [1, 0, np.nan, np.nan, np.nan, 0, np.nan])
    found = read(write("a.csv", frame.to_csv(index=False)), missing="ERR").frame["correct"]
    np.testing.assert_array_equal(found, [1, np.nan, np.nan, np.nan, np.nan, 0, np.nan])
    nested = [{"gold": "4", "body": {"texts": texts}} for texts in (["4"], [""], [None], [])]
    found = read(write("b.jsonl", nested), column={"output": "body.texts.0"}).frame["correct"]
    np.testing.assert_array_equal(found, [1, 0, np.nan, np.nan])
    labels = pd.DataFrame({"label": "a", "prediction": ["a", "", ""], "output": ["a", "eh", None]})
    np.testing.assert_array_equal(read(labels).frame["correct"], [1, 0, np.nan])


def test_a_helm_instance_without_statistics_is_a_row(read, write):
    stats = [{"name": {"name": "exact_match", "split": "test"}, "mean": 1}]
    rows = [{"instance_id": f"id{n}", "stats": stats * n} for n in range(2)]
    assert read(write("per_instance_stats.json", rows)).frame["exact_match"].isna().sum() == 1


def test_the_empty_replies_of_bbh_are_wrong(data, read):
    frame = pd.read_parquet(data / "bbh/replies.parquet").query("task == 'dyck_languages'")
    found = read(frame.drop(columns="correct")).frame
    assert found["correct"][found["raw_output"] == ""].tolist() == [0, 0]
