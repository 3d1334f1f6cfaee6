import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats import ShotstatsError, compare, summary
from shotstats.readers.tables.values import as_numbers, n_cells


def grid(**levels):
    frame = pd.MultiIndex.from_product([*map(list, levels.values())], names=list(levels)).to_frame(
        index=False
    )
    return frame.assign(correct=np.random.default_rng(0).integers(2, size=len(frame)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "0", ""], [1, 0, np.nan]),
        (["TRUE", " false ", "NA"], [1, 0, np.nan]),
        (["Yes", "no", "null"], [1, 0, np.nan]),
        (["0,625", "1,125", "−1,5e-1"], [0.625, 1.125, -0.15]),
        (["61,5 %", "0", "100%"], [0.615, 0, 1]),
        ([True, None, "no"], [1, np.nan, 0]),
    ],
)
def test_outcomes_as_people_write_them(cells, expected):
    np.testing.assert_allclose(as_numbers(pd.Series(cells), "t"), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "maybe"], "row 2: 'maybe'"),
        (["12", "1,234"], "row 2.*thousands"),
        (["0,5", "1.234"], "row 2.*thousands"),
        (["61%", "58"], "row 2.*% sign"),
        ([1.0, np.inf], "row 2.*too large"),
    ],
)
def test_a_doubtful_outcome_is_refused(cells, message):
    with pytest.raises(ShotstatsError, match=message):
        as_numbers(pd.Series(cells), "t")


@given(st.lists(st.floats(-1e9, 1e9), min_size=1))
def test_numbers_are_read_exactly(values):
    assert as_numbers(pd.Series(map(repr, values)), "t").tolist() == values


@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.integers(0, 3)), min_size=1))
def test_cells_are_counted_as_pandas_counts_them(rows):
    frame = pd.DataFrame(rows, columns=["a", "b"]).astype({"a": "category"})
    assert n_cells(frame, ["a", "b"]) == len(frame.drop_duplicates())


def test_every_format_gives_the_same_verdict(tmp_path):
    frame = grid(wording=["NA", "007"], set=range(3), item=range(5))
    frame["correct"] = np.random.default_rng(1).integers(100, size=len(frame)) / 100
    untidy = frame.rename(columns=str.upper).assign(WORDING=" " + frame["wording"] + " ")
    untidy.to_csv(tmp_path / "a.csv", sep=";", decimal=",", encoding="utf-8-sig")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.astype({"set": float}).to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    expected, before = compare(frame, baseline="NA").to_frame(), frame.copy()
    for table in (*tmp_path.iterdir(), frame.set_index(["wording", "item"]), frame[::-1]):
        pd.testing.assert_frame_equal(compare(table, baseline="NA").to_frame(), expected)
    pd.testing.assert_frame_equal(frame, before)


def test_correct_is_derived_from_label_and_prediction(read, write):
    found = read(write("a.csv", "Label,Prediction\nNone, none\n1,1.0\n0,1\n1,\n0,eh\n"))
    np.testing.assert_array_equal(found.frame["correct"], [1, 1, 0, np.nan, 0])
    assert "1 prediction that no label matches" in found.notes
    with pytest.raises(ShotstatsError, match="Write both the same way"):
        read(pd.DataFrame({"label": [0, 1], "prediction": ["bad", "good"]}))


@pytest.mark.parametrize("name", ["seed", "Run", "fewshot_seed", "temperature"])
def test_a_column_that_repeats_the_items_is_never_pooled(read, name):
    frame = grid(wording="ab", item=range(4), **{name: [1, 2, 3]})
    with pytest.raises(ShotstatsError, match=f"--column set={name}"):
        read(frame)
    assert read(frame, column={"set": name.upper()}).frame["set"].nunique() == 3
    assert read(frame, by=name).question.by == (name,)


def test_a_seed_is_asked_about_when_no_column_is_the_item(read):
    with pytest.raises(ShotstatsError, match="--column set=seed"):
        read(grid(wording="ab", seed=range(5)))
    with pytest.raises(ShotstatsError, match=r"Items recur.*'seed'"):
        read(grid(wording="ab", seed=range(5), question_id=range(6)))


def test_a_seed_with_items_of_its_own_is_asked_about_until_it_is_named(read):
    frame = grid(wording="ab", item=range(6))
    seeded = frame.assign(seed=frame["item"] // 2)
    with pytest.raises(ShotstatsError, match=r"--column set=seed.*--sampled seed.*--fixed seed"):
        read(seeded)
    assert read(seeded, fixed="seed").question.design["seed"].sampled_from is None
    assert read(seeded, sampled="seed").question.design["seed"].sampled_from == 2
    design = read(seeded, column={"set": "seed"}, fixed="seed").question.design
    assert (design["set"].sampled_from, "seed" in design) == (None, False)
    assert len(read(frame.assign(seed=range(12))).frame) == 12  # each call has its own


@pytest.mark.parametrize("name", ["id", "Question", "review"])
def test_the_item_is_found_under_another_name_and_its_text_is_not_its_id(read, name):
    found = read(grid(wording="ab", **{name: [f"text {n}" for n in range(6)]}))
    assert found.frame["item"].tolist() == [*range(6)] * 2
    assert f"{name!r} is taken as the item" in found.notes


def test_several_rows_for_a_question_count_as_one_item():
    frame = pd.concat([grid(question=[f"Why {n}?" for n in range(6)])] * 3)
    assert summary(frame).to_frame()["n_items"].tolist() == [6]


def test_copied_rows_and_totals_are_refused(read, write):
    with pytest.raises(ShotstatsError, match=r"a.csv, data row 3 repeats.*item '1'"):
        read(write("a.csv", "wording,item,correct\na,1,1\na,2,0\na,1,1\n"))
    with pytest.raises(ShotstatsError, match=r"b\.csv, data row 2 has no item"):
        read(write("a.csv", "item,correct\n1,1\n2,0\n"), write("b.csv", "item,correct\n1,1\n,0\n"))
    with pytest.raises(ShotstatsError, match="row 3 has no item"):
        read(write("a.csv", "wording,item,correct\na,1,1\na,2,0\nTotal,,1\n"))
    with pytest.raises(ShotstatsError, match=r"row 2.*'wording' is empty"):
        read(write("a.csv", "wording,item,correct\na,1,1\n,2,0\n"))


def test_levels_that_differ_in_case_are_one_unless_both_were_run(read):
    slip = pd.DataFrame({"wording": ["yes", "yes", "Yes"], "item": [0, 1, 2], "correct": 1})
    assert list(read(slip).means) == ["yes"]
    assert list(read(grid(wording=["yes", "Yes"], item=range(3))).means) == ["yes", "Yes"]


def test_files_without_the_factor_are_its_levels(read, write):
    old, new = (
        write(f"{n}.csv", f"item,correct\n0,1\n1,{c}\n") for n, c in [("old", 0), ("new", 1)]
    )
    assert read(old, new).means == {"old": 0.5, "new": 1}
    assert read(old.parent / "*.csv", baseline=str(old)).question.baseline == "old"
    assert read(f"be brief={old}", f"b={new}").means == {"be brief": 0.5, "b": 1}
    twins = [write(f"{folder}/out.csv", "item,correct\n0,1\n") for folder in ("x=1", "x=2")]
    assert list(read(*twins).means) == ["x=1", "x=2"]


def test_levels_with_a_model_each_are_still_compared(read, write):
    a, b = (write(f"{m}.csv", f"model,item,correct\n{m}-7b,0,1\n{m}-7b,1,0\n") for m in "ab")
    assert read(a, b).question.factor == "model"
    named = compare(f"x={a}", f"y={b}", baseline="x")
    assert named.to_frame()["level"].tolist() == ["y"]
    assert "differ in model" in " ".join(named.notes)


def test_named_files_with_several_wordings_keep_them_apart(write):
    a, b = (write(f"{n}.csv", grid(wording="pq", item=range(4)).to_csv(index=False)) for n in "ab")
    assert compare(f"x={a}", f"y={b}", baseline="x").to_frame()["wording"].tolist() == ["p", "q"]
    by_wording = compare(f"x={a}", f"y={b}", factor="wording", baseline="p").to_frame()
    assert by_wording["model"].tolist() == ["x", "y"]


def test_a_row_in_two_tables_counts_once(read, write):
    frame = grid(wording="ab", set=range(3), item=range(4))
    first = write("a.csv", frame[frame["set"] < 2].to_csv(index=False))
    found = read(first, frame[frame["set"] > 0])
    assert len(found.frame) == len(frame)
    assert "8 rows in more than one input" in found.notes
    assert len(read(first, first).frame) == 16


def test_tables_that_disagree_on_a_cell_must_say_what_they_are(read):
    frame = grid(wording="ab", item=range(4))
    other = frame.assign(correct=1 - frame["correct"])
    with pytest.raises(ShotstatsError, match="--column set=file"):
        read(frame, other)
    assert read(frame, other, column={"set": "file"}).frame["set"].nunique() == 2


def test_calibration_is_a_factor(read):
    frame = grid(wording="a", item=range(4)).assign(correct=0, correct_calibrated=1)
    found = read(frame, factor="calibration")
    assert (found.means, found.question.baseline) == ({"raw": 0, "calibrated": 1}, "raw")


def test_a_wide_table_is_read_on_request(read, write):
    path = write("a.csv", "id,question,plain,polite\n7,Why?,yes,no\n9,How?,yes,yes\n")
    assert read(path, wide=True).means == {"plain": 1, "polite": 0.5}
    assert read(path, wide=True, column={"set": "id"}).frame["set"].tolist() == [7, 9, 7, 9]
    with pytest.raises(ShotstatsError, match="--wide"):
        read(path)
    with pytest.raises(ShotstatsError, match="'oops'"):
        read(write("b.csv", "a,b\n1,1\n0,oops\n1,0\n"), wide=True)


def test_the_seeds_of_a_wide_table_are_not_taken_for_items(read, write):
    path = write("a.csv", "seed,plain,polite\n1,0.5,0.6\n2,0.7,0.6\n")
    with pytest.raises(ShotstatsError, match="--column set=seed"):
        read(path, wide=True)


def test_fields_of_objects_can_be_named(read, write):
    path = write("a.jsonl", [{"a": {"ok": True, "text": " x"}, "b": {"ok": False, "text": "y"}}])
    found = read(path, wide=True, column={"correct": "ok", "output": "text"})
    assert (found.means, found.frame["output"].tolist()) == ({"a": 1, "b": 0}, [" x", "y"])
    assert read(path, outcome="b.ok").means == {"a": 0}


def test_a_column_can_be_split(read):
    frame = pd.DataFrame({"id": ["1__a_b", "1__c"], "correct": [1, 0]})
    assert read(frame, split={"id": "{item}__{model}"}).means == {"a_b": 1, "c": 0}
    with pytest.raises(ShotstatsError, match="does not fit"):
        read(frame, split={"id": "{item}/{model}"})


def test_typed_parquet_is_not_turned_into_text(read, tmp_path):
    grid(wording="ab", item=range(3)).assign(label="x").to_parquet(tmp_path / "a.parquet")
    assert [t.name for t in read(tmp_path / "a.parquet").frame.dtypes] == [
        *("category", "int64", "float64", "category")
    ]


def test_the_right_answers_of_outside_tables(data):
    wide = summary(data / "other/paraphrase_accuracies_navigate.csv", wide=True).to_frame()
    assert wide.set_index("level").loc["flan-t5-xxl_acc", "estimate"] == pytest.approx(
        0.5697, abs=5e-5
    )
    four = summary(data / "other/gsm8k_four_systems.jsonl", wide=True).to_frame()
    assert sorted((four["estimate"] * four["n_items"]).round()) == [286, 458, 515, 742]
