import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shotstats import ShotstatsError, compare
from shotstats.readers.files import read_cells
from shotstats.readers.tables.values import as_numbers

SETS = [0.6, 0.62, 0.58, 0.65, 0.61, 0.59]
BITS = [1, 0, 1, 1, 0, 1, 1, 1]
IDS = [f"q{n}" for n in range(8)]
WORDS = ["apple", "pear", "plum", "fig", "lime", "date", "kiwi", "yam"]


@pytest.fixture
def book(tmp_path):
    def write(*, merged=(), hidden=(), **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def gain(found):
    return 100 * (found.means["polite"] - found.means["plain"])


def test_a_hidden_sheet_is_read_only_on_request(read, cases):
    found = read(cases / "hidden_sheet.xlsx")
    assert gain(found) == pytest.approx(14)
    assert "sheet 'final'" in found.notes
    assert gain(read(cases / "hidden_sheet.xlsx", sheet="Old Draft")) == pytest.approx(-25.5)


def test_rival_sheets_are_refused_until_one_is_named(read, cases, book):
    with pytest.raises(ShotstatsError, match=r"'final', 'old draft'.*--sheet"):
        read(cases / "two_sheets_uneven.xlsx")
    assert gain(read(cases / "two_sheets_uneven.xlsx", sheet="final")) == pytest.approx(14)
    with pytest.raises(ShotstatsError, match="Did you mean 'final'"):
        read(cases / "two_sheets_uneven.xlsx", sheet="finale")
    wide = book(new=[["a", "b"], [1, 0]], old=[["id", "a", "b"], [1, 0, 1]])
    with pytest.raises(ShotstatsError, match="--sheet"):
        read(wide, wide=True)


def test_a_sheet_without_an_outcome_is_no_rival(read, book):
    prompts = [["wording", "prompt", "model"], ["a", "Say", "m"]]
    results = [["wording", "correct"], ["a", 1], ["a", 0]]
    assert read(book(prompts=prompts, results=results)).means == {"a": 0.5}
    with pytest.raises(ShotstatsError, match=r"only a hidden sheet.*'results'"):
        read(book(prompts=prompts, results=results, hidden=["results"]))


def test_merged_cells_hold_their_value_in_every_row(cases, book):
    rows = compare(cases / "merged_task.xlsx", baseline="plain").to_frame()
    assert dict(zip(rows["task"], rows["estimate"], strict=True)) == pytest.approx(
        {"sst2": 0.367, "trec": -0.233}, abs=5e-4
    )
    rows = [[], [None, "My data"], [None, "text", "label"], [None, "a", 1], [None, "b", None]]
    path = book(data=rows, merged=["B2:C2", "C4:C9"])
    assert read_cells(path, needed=["text", "label"])["label"].tolist() == ["1", "1"]


@pytest.mark.parametrize(
    ("rows", "merged", "message"),
    [
        ([["item", "correct"], [1, 1], [2, None]], "B2:B3", "count once for each"),
        ([["item", "correct", None], [None, "a", "b"], [1, 1, 0]], "B1:C1", "heading 'correct'"),
    ],
)
def test_merged_outcomes_and_headings_are_refused(read, book, rows, merged, message):
    with pytest.raises(ShotstatsError, match=message):
        read(book(data=rows, merged=[merged]))


def test_merged_cells_saved_as_blanks_are_refused(read, write):
    with pytest.raises(ShotstatsError, match=r"a\.csv, data row 2.*'task' is empty"):
        read(write("a.csv", "task,item,correct\nx,1,1\n,2,0\ny,3,1\n,4,1\n"))
    zero_shot = "wording,set,item,correct\nfew,0,1,1\nzero,,1,0\nfew,0,2,1\nzero,,2,1\n"
    assert read(write("b.csv", zero_shot)).means == {"few": 1, "zero": 0.5}


def test_total_and_mean_rows_are_left_out(read, cases):
    wide = read(cases / "total_row.csv", wide=True)
    assert wide.means == pytest.approx({"plain": 45 / 60, "polite": 53 / 60})
    assert wide.frame["item"].nunique() == 60
    long = read(cases / "mean_row.csv")
    assert long.frame["set"].tolist() == [1, 2, 3, 4, 5, 6] * 2
    assert "left out 2 rows ('Average')" in long.notes


@pytest.mark.parametrize(
    ("labels", "values", "extra"),
    [
        (IDS, BITS, {"Total": 6, "Mean": 0.75, "SD": 0.46, "n": 8}),
        (IDS, BITS, {"Razem": 6}),
        (IDS, BITS, {"": 0.75}),
        (IDS, BITS, {"% right": 75}),
        (IDS, [1] * 8, {"Average": 1}),
        (range(8), BITS, {8: 6}),
        (range(8), BITS, {8: 0.75}),
        (WORDS, BITS, {"together": 6}),
        (range(6), SETS, {"Avg.": 0.61}),
        (range(6), SETS, {"Průměr": 0.608}),
        (WORDS[:6], SETS, {"Macro average": 0.61}),
    ],
)
def test_totals_are_known_by_name_or_by_arithmetic(read, labels, values, extra):
    frame = pd.DataFrame({"item": [*labels, *extra], "score": [*values, *extra.values()]})
    assert read(frame).frame["score"].tolist() == values


def test_totals_within_totals_and_above_the_rows_are_left_out(read):
    rows = pd.DataFrame(
        {"set": np.repeat([1, 2], 8), "item": IDS * 2, "correct": [*BITS, 0, *BITS[1:]]}
    )
    means = rows.groupby("set", as_index=False)["correct"].mean().assign(item="Mean")
    grand = pd.DataFrame({"set": ["Total"], "item": [""], "correct": [11]})
    assert read(pd.concat([grand, rows, means])).frame["correct"].tolist() == [*rows["correct"]]


def test_a_total_is_found_where_nothing_names_the_rows(read):
    frame = pd.DataFrame({"wording": np.repeat(["a", "b"], 9), "correct": [*BITS, 6] * 2})
    assert read(frame).means == {"a": 0.75, "b": 0.75}
    assert read(frame[:9].assign(wording=["a"] * 8 + ["Total"])).means == {"a": 0.75}
    wide = pd.DataFrame({"a": [*SETS, 0.6083], "b": [*SETS[::-1], 0.6083]})
    assert len(read(wide, wide=True).frame) == 12


def test_a_wide_table_loses_its_margins_and_its_row_numbers(read):
    frame = pd.DataFrame({"no": range(1, 7), "a": SETS, "b": SETS[::-1]})
    frame["Average"] = (frame["a"] + frame["b"]) / 2
    frame.loc[6] = [None, *frame.mean()[1:]]
    found = read(frame, wide=True)
    assert found.frame["score"].tolist() == [*SETS, *SETS[::-1]]


def test_a_total_of_counts_is_not_counted_again(read):
    frame = pd.DataFrame({"task": ["a", "b", "Total"], "wins": [3, 4, 7], "losses": [1, 2, 3]})
    assert len(read(frame).frame) == 10


@pytest.mark.parametrize(
    ("column", "labels", "values"),
    [
        ("item", [*IDS, "total"], [*BITS, 1]),
        ("item", [*WORDS, "total"], [1] * 9),
        ("item", [*IDS, "total"], [2, 3, 4, 3, 2, 4, 3, 4, 3]),
        ("item", [*IDS[:6], "total"], [*SETS, 0.64]),
        ("item", ["a", "mean", "b", "c"], [0.5, 0.6, 0.7, 0.6]),
        ("set", range(7), [*SETS, np.mean(SETS)]),
        ("set", [1, 2, "custom"], [0.6, 0.62, 0.61]),
        ("item", range(4), [1, 2, 3, 6]),
        ("item", range(7), [0, 1, 0, 1, 0, 1, 0.5]),
        ("wording", ["min", "low", "max"], [0.6, 0.7, 0.7]),
        ("wording", ["one", "two", "all"], [10, 20, 90]),
    ],
)
def test_an_honest_row_is_kept(read, column, labels, values):
    assert read(pd.DataFrame({column: labels, "score": values})).frame["score"].tolist() == values


def test_a_level_with_no_sets_is_not_the_mean_of_the_others(read):
    frame = pd.DataFrame(
        {"wording": ["few"] * 6 + ["zero"], "set": [*range(6), None], "acc": [*SETS, 0.61]}
    )
    assert read(frame).means["zero"] == 0.61


@settings(max_examples=25)
@given(st.lists(st.integers(1, 5), min_size=8, max_size=20))
def test_numbered_ratings_keep_every_row_and_lose_their_total(ratings):
    from shotstats.commands.inputs import prepare

    frame = pd.DataFrame({"item": range(len(ratings) + 1), "score": [*ratings, sum(ratings)]})
    for table in (frame[:-1], frame.assign(item=[*range(len(ratings)), "Sum"])):
        assert prepare([table]).table.frame["score"].tolist() == ratings


@pytest.mark.parametrize(
    ("labels", "values"),
    [
        ([*IDS, "Total"], [*BITS, 5]),
        ([*IDS, "Score"], [*BITS, 5]),
        ([*range(6), "Mean"], [*SETS, 0.63]),
    ],
)
def test_a_stale_total_is_refused(read, labels, values):
    with pytest.raises(ShotstatsError, match=f"row {len(labels)}.*looks like a total"):
        read(pd.DataFrame({"item": labels, "score": values}))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["987", "1,012", "1,234,567"], [987, 1012, 1234567]),
        (["1.012", "1.234,5", "7,5"], [1012, 1234.5, 7.5]),
        (["1,012.5", "3.5"], [1012.5, 3.5]),
        (["1 012", "1\u202f234,5", "1'000"], [1012, 1234.5, 1000]),
        (["1.012", "2.345", "3"], [1.012, 2.345, 3]),
        (["1.012", "0.987", "250"], [1.012, 0.987, 250]),
    ],
)
def test_a_mark_is_read_as_the_column_shows_it(cells, expected):
    assert as_numbers(pd.Series(cells), "t").tolist() == expected


def test_a_wide_table_keeps_a_column_with_thousands_marks(read, write):
    path = write("a.csv", "a;b\n1 097,5;2\n1 002,5;#DIV/0!\n")
    assert read(path, wide=True).means == {"a": 1050, "b": 2}


def test_a_point_that_may_mark_thousands_is_refused(read, cases, write):
    for path in (
        cases / "thousands.csv",
        write("tabs.tsv", "set\ttokens\n1\t987\n2\t1.012\n"),
        write("all.csv", "set;tokens\n1;1.210\n2;1.012\n"),
    ):
        with pytest.raises(ShotstatsError, match=f"{path.name}.*thousands separator"):
            read(path, outcome="tokens")


def test_fractions_beside_percentages_are_refused(read, cases):
    with pytest.raises(ShotstatsError, match=r"two scales.*fractions\.csv.*percentages\.csv"):
        read(f"old={cases / 'fractions.csv'}", f"new={cases / 'percentages.csv'}")
    for values in ([0.6, 0.7, 60, 70], [0.6, 70, 0.6, 0.7], [60, 0.7, 60, 70], [0, 1, 100, 0]):
        with pytest.raises(ShotstatsError, match="two scales"):
            read(pd.DataFrame({"wording": [*"aabb"], "accuracy": values}))
    with pytest.raises(ShotstatsError, match=r"two scales.*'x'.*'y'"):
        read(pd.DataFrame({"task": [*"xxyy"], "accuracy": [0.6, 0.7, 60, 70]}))
    assert len(read(pd.DataFrame({"task": ["quiz", "translate"], "score": [0.6, 31]})).frame) == 2
    assert read(pd.DataFrame({"score": [0.6, 70]}), unit="s").frame["score"].tolist() == [0.6, 70]


@pytest.mark.parametrize(
    ("outcome", "values"),
    [
        ("accuracy", [0.5, 1.5, 40, 45]),
        ("accuracy", [0.5, 0.8, 2, 3]),
        ("score", [1, 80, 90, 70]),
        ("score", [1, 1, 4, 5]),
        ("latency", [0.4, 0.5, 40, 50]),
        ("log_odds", [-1, 0.5, 2, 3]),
        ("score", [-1, -2, 2, 1]),
        ("score", [-1, -0.3, 0.2, 1]),
        ("score", [99, 50, 20, 75]),
    ],
)
def test_honest_scales_are_read(read, outcome, values):
    found = read(pd.DataFrame({"wording": [*"aabb"], outcome: values}), outcome=outcome)
    assert (found.frame[outcome].tolist(), found.caveats) == (values, "")


def test_a_failure_code_is_refused_until_it_is_named(read, cases, cli):
    for name in ("failure_code.csv", "failed_grades.jsonl"):
        with pytest.raises(ShotstatsError, match=f"{name}.*--missing=-1"):
            read(cases / name)
    assert read(cases / "failure_code.csv", missing=-1).means["polite"] == pytest.approx(116 / 170)
    assert read(cases / "failed_grades.jsonl", missing=["-1"]).means == {"m": 8}
    assert read(cases / "failed_grades.jsonl", missing="none").means == {"m": 7.1}
    assert (
        '"estimate": 8.0'
        in cli("summary", cases / "failed_grades.jsonl", "--missing=-1", "--json").out
    )


@pytest.mark.parametrize(
    ("outcome", "values"),
    [
        ("score", [0.2, 0.9, -1]),
        ("score", [3, 5, 99]),
        ("log_odds", [-2.5, 1, -999]),
        ("correct", [0, 1, -2]),
        ("correct", [1, 1, 1, -1]),
        ("score", [0, 1, 2, 2, -1]),
    ],
)
def test_other_customary_codes_are_refused(read, outcome, values):
    with pytest.raises(ShotstatsError, match=f"--missing={values[-1]}"):
        read(pd.DataFrame({outcome: values}), outcome=outcome)


@pytest.mark.parametrize("values", [[-1, 0, 1, 2], [-1, -1, 1], [-2, -1, 0, 1, 2]])
@pytest.mark.parametrize("outcome", ["correct", "score"])
def test_a_short_signed_scale_has_no_failure_code(read, outcome, values):
    assert read(pd.DataFrame({outcome: values})).frame[outcome].tolist() == values


def test_a_scale_of_three_steps_is_read_unless_one_level_has_all_the_lowest(read):
    frame = pd.DataFrame({"a": [-1, 0, 1, 1] * 15, "b": [1, -1, 1, 1] * 15})
    found = read(frame, wide=True)
    assert found.means == {"a": 0.25, "b": 0.5}
    assert "--missing=-1" in found.caveats
    with pytest.raises(ShotstatsError, match="--missing=-1"):
        read(frame.assign(b=1), wide=True)


@pytest.mark.parametrize("slip", ["poli\u0065\u0301", "polié.", "\uff50olié"])
def test_a_slip_in_one_row_makes_no_new_level(read, slip):
    frame = pd.DataFrame({"wording": [slip, "polié", "polié"], "item": range(3), "correct": 1})
    assert list(read(frame).means) == ["polié"]
    assert len(read(frame[:2].assign(item=0)).means) == 2


def test_codes_may_be_words_and_may_stand_in_any_layout(read, write):
    wide = write("a.csv", "a,b\n1,ERR\n0,err\n1,−1.0\n0,1\n")
    assert read(wide, wide=True, missing=["Err", -1]).means == {"a": 0.5, "b": 1}
    answers = pd.DataFrame({"label": [1, 0, 1], "prediction": [1, -1, 0]})
    np.testing.assert_array_equal(read(answers, missing=-1).frame["correct"], [1, np.nan, 0])
