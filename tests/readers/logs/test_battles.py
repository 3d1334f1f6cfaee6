import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shotstats import ShotstatsError, compare, summary


def battles(model, opponent, wins, *, turned=(), **more):
    """One battle a question, in which ``model`` is model_b unless the question is turned."""
    rows = []
    for n, win in enumerate(wins):
        a, b, won = (model, opponent, 1 - win) if n in turned else (opponent, model, win)
        winner = {0: "model_a", 0.5: "tie", 1: "model_b"}[won]
        rows.append({"question_id": n, "model_a": a, "model_b": b, "winner": winner} | more)
    return rows


def rates(result):
    rows = result.to_frame()
    return {(row.level, row.opponent): row.estimate for row in rows.itertuples()}


def test_the_case_of_two_models(cases):
    for outcome in (None, "winner"):
        assert rates(summary(cases / "battles.jsonl", outcome=outcome)) == {("new", "old"): 0.75}
    for baseline, level, lead in (("old", "new", 0.25), ("new", "old", -0.25)):
        (row,) = compare(cases / "battles.jsonl", baseline=baseline).to_frame().to_dict("records")
        assert (row["level"], row["baseline"], row["estimate"]) == (level, baseline, lead)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.sets(st.integers(0, 7)))
def test_the_sides_change_nothing(turned):
    frame = pd.DataFrame(battles("new", "old", [1, 1, 1, 1, 1, 0.5, 0.5, 0], turned=turned))
    (row,) = compare(frame, baseline="old").to_frame().to_dict("records")
    assert [row[key] for key in ("estimate", "wins", "ties", "losses")] == [0.25, 5, 2, 1]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_every_spelling_of_the_winner(tmp_path, suffix):
    ties = ["tie", "tie (bothbad)", "tie (inconsistent)", "both_bad", "Draw"]
    winners = [*ties, "B", "new", "Model B", "model_a", "old", None]
    frame = pd.DataFrame({"Model A": "old", "Model B": "new", "Winner": winners})
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"votes.{suffix}", index=False)
    row = summary(path).to_frame().iloc[0]
    assert row[["wins", "ties", "losses", "n_missing"]].tolist() == [3, 5, 2, 1]


def test_a_column_for_each_winner():
    flags = {"winner_model_a": [1, 0, 0, 0], "winner_model_b": [0, 1, 1, 0]}
    frame = pd.DataFrame({"model_a": "old", "model_b": "new", **flags, "winner_tie": [0, 0, 0, 1]})
    assert rates(summary(frame)) == {("new", "old"): 0.625}


def test_each_pair_of_several_models_is_given_once():
    rows = battles("y", "x", [1, 1, 1, 0], turned={0}) + battles("z", "x", [1, 0, 0, 0])
    frame = pd.DataFrame(rows + battles("z", "y", [1, 0], turned={1}) + battles("z", "z", [1]))
    result = summary(frame)
    assert rates(result) == {("y", "x"): 0.75, ("z", "x"): 0.25, ("z", "y"): 0.5}
    assert "1 battle of a model with itself" in str(result.notes)
    result = compare(frame, baseline="y")
    found = result.to_frame().set_index("level")["estimate"]
    assert found.to_dict() == {"x": -0.25, "z": 0}
    assert "4 battles without the baseline" in str(result.notes)


def test_models_with_one_opponent_are_paired_by_question(write):
    first = write("out/a.jsonl", battles("a", "reference", [1, 0, 0, 0], turned={0, 1, 2}))
    write("out/b.jsonl", battles("b", "reference", [1, 1, 1, 0])[::-1])
    (row,) = compare(first.parent, baseline="a").to_frame().to_dict("records")
    assert [row[key] for key in ("level", "estimate", "wins", "ties")] == ["b", 0.5, 2, 2]


def test_judges_and_both_orders_of_a_question_are_not_more_questions(write):
    wins = [1, 1, 0, 1, 0, 1]
    files = [
        write(f"{n}.jsonl", battles("new", "old", wins, turned=turned, judge=f"judge {n % 2}"))
        for n, turned in enumerate([(), (), range(6), range(6)])
    ]
    row = compare(*files, baseline="old").to_frame().iloc[0]
    assert row[["n_items", "n_judges"]].tolist() == [6, 2]
    assert row["win_rate"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("old", "new", "other"), "row 2: the winner 'other' is neither model"),
        (("B", "A", "A"), "row 2: the winner could be a side or the name"),
        (("old", "", "tie"), "row 2: model_a or model_b is empty"),
    ],
)
def test_what_cannot_be_read_is_refused(row, cause):
    frame = pd.DataFrame([("old", "new", "tie"), row], columns=["model_a", "model_b", "winner"])
    with pytest.raises(ShotstatsError, match=cause):
        summary(frame)
