import json

import pandas as pd
import pytest

import shotstats
from shotstats.runs.label_mass import label_mass, low_mass_notes
from shotstats.tasks.generated import answer
from shotstats.tasks.query import Decoding


def test_the_table_has_a_row_for_each_cell_of_the_design(
    make_model, small_model, write_study, tmp_path
):
    rows = [f"film {n},about {n},{'abc'[n % 3]},{['None', '007'][n % 2]}" for n in range(40)]
    (tmp_path / "items.csv").write_text("\n".join(["title,text,label,order", *rows]))
    study = write_study(
        models=[str(small_model), str(make_model("gpt_neox", intermediate_size=48))],
        data={"examples": "items.csv"},
        prompt={"template": "{title}: {text}\n{label}", "labels": {"a": "x", "b": "y y", "c": "z"}},
        wordings={"plain": None, "NA": ["One.", "Two."]},
        design={"shots": [0, 3], "sets": 2, "orders": "all", "items_per_set": 4},
    )
    table = shotstats.score(study, tmp_path / "run", csv=True).result.table()
    frame = table.frame
    assert len(frame) == 2 * 3 * (8 + 2 * 6 * 4)
    assert not frame.duplicated(
        ["model", "shots", "wording", "phrase", "set", "order", "item"]
    ).any()
    assert frame["prompt_key"].is_unique
    assert frame.query("shots == 0")[["set", "order", "pattern"]].isna().all(axis=None)
    assert frame["pattern"].nunique() == 6
    assert table.item_columns == ("item_order",)
    assert set(frame["item_order"]) == {"None", "007"}
    assert (frame["label"].astype(str) == frame["item"].map(lambda n: "abc"[n % 3])).all()
    best = frame[["logprob_a", "logprob_b", "logprob_c"]].idxmax(axis=1).str[-1]
    assert (frame["prediction"].astype(str) == best).all()
    exported = pd.read_parquet(tmp_path / "run" / "predictions.parquet")
    pd.testing.assert_frame_equal(exported, frame, check_categorical=False)
    assert len(pd.read_csv(tmp_path / "run" / "predictions.csv")) == len(frame)


def test_exports_are_the_same_in_any_number_of_batches(
    small_model, write_study, tmp_path, monkeypatch
):
    study, run = write_study(small_model), tmp_path / "run"
    shotstats.score(study, run, csv=True)
    whole = (run / "predictions.csv").read_bytes(), pd.read_parquet(run / "predictions.parquet")
    monkeypatch.setattr("shotstats.runs.join._FRAME_ROWS", 20)
    shotstats.score(study, run)
    assert (run / "predictions.csv").read_bytes() == whole[0]
    pd.testing.assert_frame_equal(pd.read_parquet(run / "predictions.parquet"), whole[1])


@pytest.mark.parametrize(
    ("stop", "max_tokens", "ended", "expected"),
    [
        (".", 9, False, (" 12", "stop", False)),
        ("\n", 9, False, None),
        ("\n", 9, True, (" 12.25", "end", True)),
        ("\n", 2, False, (" 12.", "length", True)),
    ],
)
def test_stored_text_answers_only_what_it_reaches(stop, max_tokens, ended, expected):
    stored = {"text": " 12.25", "ends": [3, 4, 6], "ended": ended}
    found = answer(stored, Decoding(stop=(stop,), max_tokens=max_tokens))
    assert (found and (found.output, found.finish, found.raw_complete)) == expected


def test_a_new_stop_string_generates_only_what_stored_text_cannot_answer(
    small_model, write_study, tmp_path, cli
):
    changes = {"data": {"answer": "genre"}, "prompt": {"labels": None}, "design": {"sets": 1}}
    study = write_study(small_model, generation={"stop": "e", "max_tokens": 20}, **changes)
    before = shotstats.score(study, tmp_path / "run").result.table().frame
    lacking = ~before["raw_complete"] & ~before["raw_output"].str.contains("y")
    again = cli("score", tmp_path / "run", "-o", tmp_path / "run", "--stop", "y", "--json")
    assert 0 < json.loads(again.out)["models"][0]["texts_scored"] == lacking.sum() < len(before)
    study = write_study(small_model, generation={"stop": "y", "max_tokens": 20}, **changes)
    fresh = shotstats.score(study, tmp_path / "fresh").result.table().frame
    mended = pd.read_parquet(tmp_path / "run" / "predictions.parquet")
    assert list(mended["output"]) == list(fresh["output"])


def test_labels_that_are_unlikely_only_with_no_examples_are_pointed_out():
    rows = {"model": "m", "wording": "none", "shots": [0, 4], "label_mass": [0.004, 0.8]}
    [note] = low_mass_notes(label_mass(pd.DataFrame(rows)))
    assert "at 0 shots, m gives the label words only 0.40%" in str(note)
