import numpy as np
import pandas as pd
import pytest

import shotstats


def calls():
    frame = pd.DataFrame({"wording": np.repeat(["a", "b"], 100), "item": [*range(100)] * 2})
    return frame.assign(
        correct=1 * (frame["item"] < np.repeat([50, 70], 100)),
        cost=np.repeat([0.0002, 0.0015], 100),
        seconds=frame["item"] / 99 * np.repeat([1, 4], 100),
        input_tokens=100 + frame["item"] // 20,
        finish=np.where(frame.index >= 193, "length", "end"),
    )


def choices():
    """A model that says A half of the time when it should not, and only under "b"."""
    frame = calls()[["wording", "item"]].assign(n_options=4, label=list("ABCD") * 50)
    says_a = (frame["wording"] == "b") & (frame["item"] % 8 >= 4)
    frame["prediction"] = frame["label"].mask(says_a, "A")
    right = 1 * (frame["prediction"] == frame["label"])
    return frame.assign(correct=right, correct_norm=1 * (frame["item"] % 5 > 0))


@pytest.mark.parametrize("command", [shotstats.compare, shotstats.summary])
def test_cost_latency_and_cut_off_replies_stand_beside_the_accuracy(command):
    answer = command(calls(), baseline="a")
    names = ("level", "cost_per_1000", "median_seconds", "p95_seconds", "input_tokens", "n_cut_off")
    rows = [[row[name] for name in names] for row in answer.to_dict()["costs"]]
    assert rows[0] == pytest.approx(["a", 0.2, 0.5, 0.95, 102, 0])
    assert rows[1] == pytest.approx(["b", 1.5, 2, 3.8, 102, 7])
    assert " ".join(str(answer).split()).endswith("b 70.0% 1.50 2.00 s 3.80 s 102 7 of 100")
    assert "costs" not in command(calls()[["wording", "item", "correct"]], baseline="a").to_dict()


def test_usage_is_no_grouping_and_tasks_are_pooled():
    assert shotstats.compare(calls(), baseline="a").result.comparisons[0].verdict == "better"
    answer = shotstats.compare(calls().assign(task=list("xy") * 100), baseline="a")
    assert [row["n_calls"] for row in answer.to_dict()["costs"]] == [100, 100]
    assert "70.0%" in str(answer).splitlines()[-1]


def test_costs_as_people_type_them_are_read_or_named():
    frame = calls().drop(columns="cost").assign(Cost=["", *["$0.002"] * 199], seconds="slow")
    answer = shotstats.summary(frame)
    assert "$2.00" in str(answer)
    assert "leave out 1 call" in str(answer)
    assert any("'seconds' is not all numbers" in note for note in answer.notes)


@pytest.mark.parametrize("own", ["correct", "acc"])
def test_the_normalised_outcome_stands_beside_the_plain_one(own):
    frame = choices().rename(columns=lambda name: name.replace("correct", own))
    answer = shotstats.compare(frame, baseline="a", outcome=own)
    (found,) = answer.result.comparisons
    (direct,) = shotstats.compare(frame, baseline="a", outcome=f"{own}_norm").result.comparisons
    (other,) = found.alternatives
    assert (found.verdict, other.verdict, other.low) == ("worse", "inconclusive", direct.low)
    assert f"({own}_norm), the verdict differs" in str(answer)
    assert any("give different verdicts" in note for note in answer.notes)
    means = shotstats.summary(frame, outcome=own).to_dict()["lengths"]
    assert [row["estimate"] for row in means] == pytest.approx([0.8, 0.8])
    same = frame.assign(**{f"{own}_norm": frame[own]})
    assert not shotstats.compare(same, baseline="a", outcome=own).result.comparisons[0].alternatives


def test_the_report_shows_the_bias_towards_a_letter_and_the_costs(tmp_path, no_quarto):
    frame = choices().assign(cost=0.001, task=lambda f: np.where(f["item"] < 50, "x", "y"))
    answer = shotstats.report(frame.assign(item=frame["item"] % 50), baseline="a", output=tmp_path)
    fair, biased = answer.result.diagnosis.positions
    assert fair.low < 0 == fair.excess < fair.high
    assert (biased.favourite, biased.chosen["A"], biased.right["A"]) == ("A", 0.61, 0.25)
    assert 0 < biased.low < biased.excess == pytest.approx(0.36)
    page = (tmp_path / "report.qmd").read_text("utf-8")
    for text in ("favours a letter", "cost per 1,000 calls", "the verdict differs"):
        assert text in page
