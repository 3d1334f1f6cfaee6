import json

import pytest

from shotstats import ShotstatsError
from shotstats.reports import folder
from shotstats.reports.publish.folder import publish

FIRST = {"report.qmd": b"one", "figures/a.svg": b"a", "tables/old.csv": b"old"}
SECOND = {"report.qmd": b"two", "figures/a.svg": b"b"}


def contents(path):
    files = (file for file in path.rglob("*") if file.is_file() and file.name[0] != ".")
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in files}


def test_our_unedited_files_are_refreshed_and_stale_ones_removed(tmp_path):
    (tmp_path / "predictions.parquet").write_bytes(b"theirs")
    publish(tmp_path, FIRST, overwrite=False)
    publish(tmp_path, SECOND, overwrite=False)
    assert contents(tmp_path) == SECOND | {"predictions.parquet": b"theirs"}


def test_an_edit_stops_every_write_until_it_is_given_up(tmp_path):
    publish(tmp_path, FIRST, overwrite=False)
    (tmp_path / "report.qmd").write_bytes(b"mine")
    with pytest.raises(ShotstatsError, match=r"'report\.qmd'.*--overwrite"):
        publish(tmp_path, SECOND, overwrite=False)
    assert contents(tmp_path) == FIRST | {"report.qmd": b"mine"}
    publish(tmp_path, SECOND, overwrite=True)
    assert contents(tmp_path) == SECOND


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_file_that_we_did_not_write_is_never_replaced(tmp_path, overwrite):
    (tmp_path / "report.qmd").write_bytes(b"thesis")
    with pytest.raises(ShotstatsError, match="did not write"):
        publish(tmp_path, FIRST, overwrite=overwrite)
    assert contents(tmp_path) == {"report.qmd": b"thesis"}


def test_an_edited_file_that_the_new_report_lacks_stays(tmp_path):
    publish(tmp_path, FIRST, overwrite=False)
    (tmp_path / "tables/old.csv").write_bytes(b"mine")
    publish(tmp_path, SECOND, overwrite=True)
    assert (tmp_path / "tables/old.csv").read_bytes() == b"mine"


def test_a_deleted_file_comes_back(tmp_path):
    publish(tmp_path, FIRST, overwrite=False)
    (tmp_path / "report.qmd").unlink()
    publish(tmp_path, FIRST, overwrite=False)
    assert contents(tmp_path) == FIRST


def test_an_interrupted_write_is_not_taken_for_an_edit(tmp_path, monkeypatch):
    publish(tmp_path, FIRST, overwrite=False)
    replace = folder._replace

    def interrupt(path, content):
        if path.name == "a.svg":
            raise KeyboardInterrupt
        replace(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "_replace", interrupt)
        with pytest.raises(KeyboardInterrupt):
            publish(tmp_path, SECOND, overwrite=False)
    publish(tmp_path, SECOND, overwrite=False)
    assert contents(tmp_path) == SECOND


def test_a_file_in_place_of_a_folder_is_named(tmp_path):
    (tmp_path / "figures").write_text("notes")
    with pytest.raises(ShotstatsError, match="figures is a file"):
        publish(tmp_path, FIRST, overwrite=True)


def test_a_ledger_cannot_remove_a_file_outside_its_folder(tmp_path):
    (tmp_path / "keep").write_bytes(b"x")
    (tmp_path / "out").mkdir()
    ledger = {"../keep": [folder._hash(b"x")]}
    (tmp_path / "out/.shotstats-report.json").write_text(json.dumps(ledger))
    publish(tmp_path / "out", FIRST, overwrite=False)
    assert (tmp_path / "keep").exists()


def test_a_damaged_ledger_is_named(tmp_path):
    (tmp_path / ".shotstats-report.json").write_text("[1")
    with pytest.raises(ShotstatsError, match="damaged"):
        publish(tmp_path, FIRST, overwrite=False)
