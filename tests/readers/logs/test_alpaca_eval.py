import pandas as pd
import pytest

from shotstats import compare, summary


def annotations(preferences, model="new", opponent="old"):
    return [
        {"instruction": f"Do {n}", "generator_1": opponent, "generator_2": model, "preference": p}
        for n, p in enumerate(preferences)
    ]


def test_zero_is_a_tie_and_null_is_missing(write):
    row = summary(write("a.json", annotations([2, 1, 0, None]))).to_frame().iloc[0]
    assert row[["level", "opponent", "estimate"]].tolist() == ["new", "old", 0.5]
    assert row[["n_judgments", "n_missing", "wins", "losses", "ties"]].tolist() == [3, 1, 1, 1, 1]


def test_ties_are_not_dropped():
    row = summary(pd.DataFrame(annotations([2, 1] + [1.5] * 98))).to_frame().iloc[0]
    assert row[["estimate", "n_judgments", "pvalue"]].tolist() == [0.5, 100, 1]


def test_a_preference_out_of_range_is_missing_and_totals_are_checked(write, read):
    write("leaderboard.csv", ",win_rate,n_total\nnew,75.0,2\n")
    found = read(write("a.json", annotations([1.25, 1.75, -1])))
    assert "1 preference outside 1 to 2" in found.notes
    assert "the win rate of new is 50, not 75" in found.notes


def test_files_pair_on_the_instruction_and_opponents_stay_apart(write):
    a = write("a.json", annotations([1, 2, 1], "a"))
    b = write("b.json", annotations([1, 2, 2], "b")[::-1])
    c = write("c.json", annotations([2, 2, 2], "c", opponent="older"))
    rows = compare(a, b, c, baseline="a").to_frame()
    assert rows[["level", "wins", "ties"]].to_numpy().tolist() == [["b", 1, 2]]


@pytest.mark.parametrize(
    ("name", "percent", "counts"),
    [
        ("v1_alpaca-7b", 26.459627, {"wins": 205, "losses": 584, "ties": 16}),
        ("v1_text_davinci_001", 15.174129, {"n_judgments": 804, "n_missing": 1}),
        ("v2_alpaca-7b", 2.591451, {}),
        ("v2_alpaca-7b_concise", 1.991176, {}),
    ],
)
def test_the_published_win_rates(data, name, percent, counts):
    row = summary(data / f"pairwise/{name}.json").to_frame().iloc[0]
    assert 100 * row["estimate"] == pytest.approx(percent, abs=1e-6)
    assert row[list(counts)].to_dict() == counts
