import json
from pathlib import Path

import pandas as pd
import pytest

import shotstats
from shotstats.commands.inputs import prepare
from shotstats.tasks.generated import answer
from shotstats.tasks.query import Decoding

CASES = Path(__file__).parent / "cases"


def means(table, **options):
    rows = shotstats.summary(table, **options).to_frame()
    return dict(zip(rows["level"], rows["estimate"], strict=True))


@pytest.mark.parametrize(
    "name", ["pronoun_i", "final_answer", "think_closing_tag", "think_generation"]
)
def test_a_wording_that_reasons_first_loses_nothing(name):
    assert list(means(CASES / f"{name}.jsonl").values()) == [1, 1]


def test_a_revised_answer_counts_and_a_hedged_one_is_unreadable():
    path = CASES / "second_thoughts.jsonl"
    totals = prepare([path]).table.frame.groupby("wording")[["correct", "unreadable"]].sum()
    assert totals.T.to_dict("list") == {"plain": [12, 0], "revised": [12, 0], "hedged": [0, 12]}


def test_latex_numbers_are_read_whole():
    assert means(CASES / "latex_numbers.jsonl") == {"right": 1, "wrong": 0}


def test_gold_answers_alone_say_how_to_read_replies():
    rows = [
        ("I see. The answer is **C**.", "(C)", 1, False),
        ("So she pays $1,200.00.", "3 * 400\n#### 1200", 1, False),
        ("No, it is not.", "yes", 0, False),
        ("The answer is rome.", "Rome|Roma", 1, False),
        ("It may be one of several cities.", "Rome", 0, True),
    ]
    frame = pd.DataFrame([row[:2] for row in rows], columns=["output", "gold"])
    found = prepare([frame]).table.frame[["correct", "unreadable"]]
    assert list(found.itertuples(index=False)) == [row[2:] for row in rows]


def test_a_few_gold_answers_that_recur_are_labels():
    golds = ["sport", "politics"] * 4
    frame = pd.DataFrame({"gold": golds, "output": [f"This story is about {g}." for g in golds]})
    assert list(means(frame).values()) == [1]


def test_a_tables_own_scores_come_before_its_replies():
    frame = pd.DataFrame({"output": "7", "gold": "7", "score": [0.0, 0.5]})
    assert list(means(frame).values()) == [0.25]


def test_a_run_is_not_stopped_inside_its_reasoning():
    def cut(text, *, ended=False):
        found = answer(
            {"text": text, "ends": [len(text)], "ended": ended},
            Decoding(stop=("\n",), max_tokens=32),
        )
        return found and (found.output, found.finish)

    assert cut("<think>\nAdd.\n</think>\n\n49\nNext") == ("49", "stop")
    assert cut("<think>\nAdd.\n</think>\n\n49", ended=True) == ("49", "end")
    assert cut("<think>\nAdd.\n") is None


@pytest.mark.parametrize("columns", [["task", "item"], []])
def test_bbh_is_scored_as_its_authors_scored_it(data, cli, tmp_path, columns):
    replies = pd.read_parquet(data / "bbh/replies.parquet")
    replies[["wording", *columns, "output", "gold"]].to_parquet(tmp_path / "replies.parquet")
    rows = json.loads(cli("summary", tmp_path / "replies.parquet", "--json").out)["summary"]
    right = pd.DataFrame(rows).eval("right = estimate * n_items").groupby("level")["right"].sum()
    assert right.to_dict() == pytest.approx({"direct": 3408, "cot": 4816}, abs=0.005 * 6511)


def test_gsm8k_solutions_are_scored_as_published(data):
    column = {"output": "solution", "gold": "ground_truth"}
    found = means(data / "other/gsm8k_four_systems.jsonl", wide=True, column=column)
    assert sorted(round(1319 * mean) for mean in found.values()) == [286, 458, 515, 742]
