"""A run replaces only what it wrote, and believes only what it wrote."""

import json

import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.folder import RunFolder


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def score(write_study, keywords, run):
    def call(sets=2, **options):
        study = write_study(design={"sets": sets, "items": 2})
        return shotstats.score(study, run, backends=[keywords], **options)

    return call


@pytest.mark.parametrize(
    "name", ["predictions.csv", "predictions.parquet", "manifest.json", ".lock", "scores"]
)
def test_a_file_in_a_new_folder_is_never_replaced(score, run, name):
    run.mkdir()
    (run / name).write_text("mine")
    with pytest.raises(ShotstatsError, match=name):
        score(csv=True)
    assert (run / name).read_text() == "mine"


@pytest.mark.parametrize("sets", [2, 3], ids=["same study", "changed study"])
@pytest.mark.parametrize(
    ("name", "csv"),
    [("predictions.csv", False), ("predictions.csv", True), ("predictions.parquet", False)],
)
def test_a_table_that_was_added_or_edited_is_never_replaced(score, run, name, csv, sets):
    score(csv=csv)
    (run / name).write_text("mine")
    with pytest.raises(ShotstatsError, match="will not be replaced"):
        score(sets, csv=True)
    assert (run / name).read_text() == "mine"
    (run / name).unlink()
    score(sets, csv=True)
    assert len(pd.read_csv(run / "predictions.csv")) == 2 * sets * 2


def test_a_users_csv_is_left_alone_when_none_is_asked_for(score, run):
    score()
    (run / "predictions.csv").write_text("mine")
    score(3)
    assert (run / "predictions.csv").read_text() == "mine"


def test_a_folder_with_no_ledger_keeps_only_the_tables_that_differ(score, run):
    score(csv=True)
    (run / ".shotstats-tables.json").unlink()
    (run / "predictions.csv").write_text("edited")
    assert [note.code for note in score().note_values] == ["set_aside"]
    assert [path.read_text() for path in (run / "set-aside").iterdir()] == ["edited"]


@pytest.mark.parametrize("junk", [b"null", b"[]", b"{", b"", b"\xff\xfe", b'{"a":null}', "edit"])
def test_a_changed_score_file_is_set_aside_and_scored_again(score, run, junk):
    whole = score().result.table().frame
    path = next(run.glob("scores/*.json"))
    junk = path.read_bytes().replace(b"-0.2", b"-9.2") if junk == "edit" else junk
    path.write_bytes(junk)
    table = RunFolder(run).table()
    assert [note.code for note in table.caveats] == ["damaged_scores", "unfinished"]
    assert table.frame["logprob_0"].min() >= -2
    again = score()
    assert again.to_frame()["texts_scored"].tolist() == [1]
    assert [note.code for note in again.note_values] == ["damaged_files"]
    assert (run / "set-aside" / path.name).read_bytes() == junk
    pd.testing.assert_frame_equal(again.result.table().frame, whole)


def test_a_score_file_that_is_only_laid_out_anew_still_counts(score, run):
    score()
    path = next(run.glob("scores/*.json"))
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2))
    assert score().to_frame()["texts_scored"].tolist() == [0]
