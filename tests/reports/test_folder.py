import json
import os
from unittest.mock import Mock

import pytest

from shotstats import ShotstatsError
from shotstats.reports.publish import folder
from shotstats.reports.publish.folder import mark_outdated, publish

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


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_a_write_that_fails_midway_leaves_the_earlier_report_whole(tmp_path, monkeypatch, failure):
    publish(tmp_path, FIRST, overwrite=False)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=[None, None, failure]))
        with pytest.raises((KeyboardInterrupt, ShotstatsError)):
            publish(tmp_path, SECOND, overwrite=False)
    assert contents(tmp_path) == FIRST
    publish(tmp_path, SECOND, overwrite=False)
    assert contents(tmp_path) == SECOND


def test_what_a_killed_write_left_is_not_taken_for_an_edit(tmp_path):
    publish(tmp_path, FIRST, overwrite=False)
    publish(tmp_path, SECOND, overwrite=False)
    (tmp_path / "figures/a.svg").write_bytes(FIRST["figures/a.svg"])
    publish(tmp_path, SECOND, overwrite=False)
    assert contents(tmp_path) == SECOND


def test_an_outdated_report_is_renamed_until_the_next_one_replaces_it(tmp_path):
    report = {"report.qmd": b"q", "report.html": b"h", "report.pdf": b"p", "results.json": b"r"}
    publish(tmp_path, report, overwrite=False)
    mark_outdated(tmp_path)
    mark_outdated(tmp_path)
    found = contents(tmp_path)
    assert b"shotstats report" in found.pop("REPORT-IS-OUTDATED.txt")
    assert found.pop("report.qmd") == b"q"
    assert found == {f"outdated-{name}": report[name] for name in list(report)[1:]}
    publish(tmp_path, report, overwrite=False)
    assert contents(tmp_path) == report


def test_edited_pages_outlive_any_number_of_later_reports(tmp_path):
    for edit in (b"first", b"second"):
        publish(tmp_path, {"report.html": b"ours"}, overwrite=False)
        (tmp_path / "report.html").write_bytes(edit)
        mark_outdated(tmp_path)
    publish(tmp_path, {"report.html": b"ours"}, overwrite=True)
    assert sorted(contents(tmp_path).values()) == [b"first", b"ours", b"second"]


def test_a_page_that_we_did_not_write_is_not_marked(tmp_path):
    (tmp_path / "report.html").write_bytes(b"theirs")
    mark_outdated(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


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
