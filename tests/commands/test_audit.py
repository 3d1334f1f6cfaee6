import json
import shlex

import numpy as np
import pandas as pd
import pytest

import shotstats
from shotstats.commands.audit import audit_for_report
from shotstats.commands.audit_inputs import _with_run_columns
from shotstats.commands.inputs import prepare
from shotstats.reports.document.blocks import Plot
from shotstats.reports.topics.audit import audit_caveat, audit_section

ANSWERS = pd.DataFrame(
    {
        "output": ["10\n\nPassage: Zanzibar had 500 people", "12", " None", "007"],
        "gold": ["10", "12.25", "None", "007"],
    }
)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_each_format_gives_each_row_its_scores(cli, tmp_path, suffix):
    path = tmp_path / f"answers.{suffix}"
    frame = ANSWERS.rename(columns=str.title)
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "parquet": lambda: frame.to_parquet(path),
    }[suffix]()
    items = json.loads(cli("audit", path, "--stop", ".", "--json").out)["items"]
    assert [(row["official"], row["repaired"], row["needs_rerun"]) for row in items] == [
        (0, 1, False),
        (0, 0, True),
        (1, 1, True),
        (1, 1, True),
    ]
    exact = json.loads(cli("audit", path, "--metric", "exact_match", "--json").out)
    assert exact["findings"][0]["details"] == {"leading space": 1}


def test_each_wording_is_told_with_its_own_stop_string():
    own = {"brief": ".", "long": "Question:"}
    rows = [ANSWERS[1:].assign(wording=name, stop=json.dumps([stop])) for name, stop in own.items()]
    text = shotstats.audit(pd.concat(rows, ignore_index=True)).text
    assert "Generation stopped at '.' (a full stop) for brief." in text
    assert "Generation stopped at 'Question:' for long." in text


def test_a_stop_typed_with_a_backslash_is_a_line_break(cli, tmp_path):
    ANSWERS.to_csv(tmp_path / "a.csv", index=False)
    result = json.loads(cli("audit", tmp_path / "a.csv", "--stop", r"\n", "--json").out)
    assert result["scorers"][0]["stops"] == ["\n"]


def test_the_prose_of_a_fault_and_of_none():
    faulty = " ".join(str(shotstats.audit(ANSWERS, stop=".")).split())
    for sentence in (
        "Answers cut by the stop string: 1 of 4.",
        "row 1: '12' for '12.25'; scored 0.00",
        "1 score can be repaired from the stored text. For 3 of 4 answers the text ends too early",
        "25.0% to 100.0%",
    ):
        assert sentence in faulty
    assert str(shotstats.audit(ANSWERS.tail(1))).startswith("No fault was found in the scoring.")


def test_labels_that_were_misread_or_cannot_be_read_are_found():
    replies = ["It starts bad.\nAnswer: good", "bad", "Hard to say.", "Good, it isn't bad."]
    frame = pd.DataFrame({"output": replies, "label": [1, 0, 1, 0], "correct": [0, 1, 1, 1]})
    result = shotstats.audit(frame.assign(choices='{"0": "bad", "1": "good"}'))
    assert result.to_frame()["repaired"].tolist() == [1, 1, 1, 0]
    kinds = {finding["kind"]: finding["count"] for finding in result.to_dict()["findings"]}
    assert kinds == {"misread_label": 2, "unreadable": 1}
    assert "'Hard to say.' for 'good'" in str(result)


def test_replies_that_were_read_here_show_no_fault_but_the_unreadable():
    replies = ["<think>\nAdd.\n</think>\n7", "3 and 4.\nThe answer is 7.", "7", "<think>\nIt is 7"]
    frame = pd.DataFrame({"output": replies, "gold": "7", "metric": "numeric_match"})
    result = shotstats.audit(frame.assign(stop='["\\n"]'))
    assert result.to_frame()["repaired"].tolist() == [1, 1, 1, 0]
    assert [finding["kind"] for finding in result.to_dict()["findings"]] == ["unreadable"]


def test_the_users_columns_do_not_collide_with_the_results():
    frame = ANSWERS.assign(row=list("aabb"), result="some text")
    items = shotstats.audit(frame, by="row").to_frame()
    assert items[["row", "by_row"]].to_numpy().tolist() == [[0, "a"], [1, "a"], [2, "b"], [3, "b"]]


def test_control_characters_never_reach_the_terminal():
    frame = pd.DataFrame({"output": ["7\n\x1b[2J", "7"], "gold": "7", "model": ["\x1b[31m", "b"]})
    assert "\x1b" not in str(shotstats.audit(frame))


def test_the_check_of_absent_words_calls_itself_crude():
    frame = pd.DataFrame({"output": ["Ann ran"], "gold": "Ann", "Passage": "Ann walked."})
    result = shotstats.audit(frame, source="passage")
    assert result.to_dict()["scores"][0]["absent_word_share"] == 0.5
    assert "crude proxy for hallucination" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (ANSWERS, {"metric": "exactmatch"}, "Did you mean 'exact_match'"),
        (ANSWERS, {"stop": ""}, "one character or more"),
        (ANSWERS, {"source": "context"}, "no column 'context'"),
        (ANSWERS, {"gold_lists": "all"}, "'answers' or 'spans'"),
        (ANSWERS.rename(columns={"gold": "target"}), {}, "--column gold=target"),
        (ANSWERS.assign(output=""), {}, "No row has both"),
    ],
)
def test_mistakes_name_their_remedy(frame, options, message):
    with pytest.raises(shotstats.ShotstatsError, match=message):
        shotstats.audit(frame, **options)


def test_the_leading_space_is_found_in_a_real_log(data):
    result = shotstats.audit(data / "lm_eval/2023-07_boolq")
    assert result.to_frame()[["official", "repaired"]].sum().tolist() == [0, 13]
    assert [f["details"] for f in result.to_dict()["findings"]] == [{"leading space": 13}]


@pytest.mark.parametrize("logged", [{"correct": "is_correct"}, {}])
def test_soundly_scored_solutions_raise_no_alarm(data, logged):
    column = {"output": "solution", "gold": "ground_truth"} | logged
    result = shotstats.audit(data / "other/gsm8k_four_systems.jsonl", wide=True, column=column)
    assert result.to_dict()["findings"] == result.to_dict()["ranking_changes"] == []
    totals = result.to_frame().groupby("wording", sort=False)[["repaired", "needs_rerun"]].sum()
    assert totals.to_numpy().tolist() == [[286, 0], [515, 0], [458, 0], [742, 0]]


def test_the_official_cases_agree_through_the_command(data):
    column = {"output": "prediction"}
    result = shotstats.audit(
        data / "drop/metric_cases.jsonl", column=column, metric="drop_official"
    )
    expected = pd.read_json(data / "drop/metric_cases.jsonl", lines=True)["f1"]
    assert result.to_frame()["official"].tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("layout", ["wide", "long", "turned"])
def test_a_leaderboard_is_read_in_any_layout(cli, tmp_path, layout):
    rng = np.random.default_rng(0)
    scores = np.linspace(30, 80, 20)[:, None] + rng.normal(size=(20, 4))
    board = pd.DataFrame(scores, [f"m{i}" for i in range(20)], ["ARC", "MMLU", "GSM8K", "DROP"])
    board.loc[["m13", "m16", "m19"], "DROP"] = 5
    board = board.rename_axis(index="Model", columns="Benchmark")
    table = {
        "wide": board.assign(Average=board.mean(axis=1)),
        "long": board.stack().rename("value"),
        "turned": board.T,
    }[layout]
    table.to_csv(tmp_path / "board.csv")
    rows = json.loads(cli("audit", tmp_path / "board.csv", "--json").out)["benchmarks"]
    assert len(rows) == 4
    assert {r["benchmark"]: [m["model"] for m in r["models"]] for r in rows if r["flagged"]} == {
        "DROP": ["m19", "m16", "m13"]
    }
    assert "DROP does not follow" in cli("audit", tmp_path / "board.csv").out


def test_the_report_quotes_answers_only_on_request():
    frame = ANSWERS.assign(item=["Where is Zanzibar?", "b", "c", "d"])
    output = audit_for_report(prepare([frame], answers=True, scored=False))
    private, quoting = (audit_section(output.result, include_text=text) for text in (False, True))
    assert "Zanzibar" in repr(quoting)
    assert "Zanzibar" not in repr(private) + output.to_json()
    assert any(isinstance(block, Plot) for block in private.blocks)
    assert "at fault" in audit_caveat(output.result)


def test_an_outcome_that_is_not_correctness_has_no_audit_in_its_report():
    frame = ANSWERS.assign(toxicity=[0.1, 0.7, 0.3, 0.2])
    assert audit_for_report(prepare([frame], answers=True, outcome="toxicity")) is None


def test_a_table_of_labels_has_no_audit_in_its_report():
    frame = pd.DataFrame({"wording": ["a", "b"], "correct": [1, 0]})
    assert audit_for_report(prepare([frame], answers=True)) is None


STUDY = """
models = ["openai-community/gpt2"]
data = { items = "items.csv", answer = "answer" }
prompt = { template = "{start} {answer}" }
design = { shots = 0 }
generation = { stop = ["."], max_tokens = 24, metric = "drop_official" }
"""


def test_each_of_several_runs_keeps_its_stop_strings(tmp_path, keywords):
    (tmp_path / "items.csv").write_text("start,answer\nPens:,1.25\nTea:,4.75\n")
    (tmp_path / "study.toml").write_text(STUDY.replace('"openai-community/gpt2"', '"keywords"'))
    runs = [tmp_path / "a", tmp_path / "b"]
    for run, stop in zip(runs, ".\n", strict=True):
        shotstats.score(tmp_path / "study.toml", run, stop=stop, backends=[keywords])
    table = prepare([f"{run.name}={run}" for run in runs], answers=True).table
    stops = _with_run_columns(table, source=None)["stop"]
    assert stops.map(json.loads).tolist() == [["."], ["."], ["\n"], ["\n"]]


def test_the_printed_command_generates_just_the_unsettled_answers(cli, tmp_path):
    starts = {"Pens: 1.25\nMilk: 3.5\nTea: 4.75\nPens:": "1.25", "My name is": "John"}
    pd.DataFrame(starts.items(), columns=["start", "answer"]).to_csv(tmp_path / "items.csv")
    (tmp_path / "study.toml").write_text(STUDY)
    folder = tmp_path / "my run"
    shotstats.score(tmp_path / "study.toml", folder)
    audit = shotstats.audit(folder)
    items, (command,) = audit.to_frame(), audit.to_dict()["commands"]
    assert command in str(audit)
    assert 0 < items["needs_rerun"].sum() < len(items)

    again = json.loads(cli(*shlex.split(command)[1:], "--json").out)
    assert again["models"][0]["texts_scored"] == items["needs_rerun"].sum()
    real = shotstats.score(tmp_path / "study.toml", tmp_path / "fresh", stop="\n").result.table()
    truth = real.frame["drop_repaired"]
    assert (items["repaired"] == truth)[~items["needs_rerun"]].all()
    assert shotstats.audit(folder).to_frame()["repaired"].tolist() == truth.tolist()
