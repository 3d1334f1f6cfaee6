import json
import struct
import zipfile
import zlib

import pyarrow as pa
import pytest

from shotstats import ShotstatsError, compare, summary
from shotstats.readers.logs import inspect_archive

HEADER = {"version": 2, "status": "success", "eval": {"task": "quiz", "model": "mock"}}


def sample(item, value, epoch=1):
    return {"id": item, "epoch": epoch, "input": f"Q{item}", "scores": {"match": {"value": value}}}


@pytest.mark.parametrize(
    ("folder", "printed"),
    [
        ("terse", {"includes": 0.917, "exact": 0.833, "short": 0.9, "even": 0.9}),
        ("chatty", {"includes": 0.5, "exact": 0.417, "short": 0.9, "even": 0.5}),
        ("best", {"includes": 0.667, "exact": 0.5, "short": 1.0, "even": 0.6}),
    ],
)
def test_real_logs_give_the_totals_that_inspect_printed(real, folder, printed):
    for outcome, total in printed.items():
        result = summary(real / "inspect" / folder, outcome=outcome)
        (row,) = result.to_frame().to_dict("records")
        assert round(row["estimate"], 3) == total
        assert row["n_items"] == (5 if outcome in ("short", "even") else 6)
        assert "The totals were checked against Inspect's own." in result.notes


def test_logs_are_levels_and_their_metadata_can_group(real, read):
    result = compare(real / "inspect/terse", real / "inspect/chatty", baseline="terse", by="large")
    assert result.to_frame()["n_items"].tolist() == [3, 3]
    row = read(real / "inspect/chatty", answers=True).frame.iloc[0]
    assert row[["output", "gold", "finish"]].tolist() == ["4", "4", "end"]


def test_values_are_converted_as_inspect_converts_them(write, read):
    values = ["C", "P", "I", "N", "Yes", "FALSE", True, "0.25", "odd", [1], float("nan")]
    found = read(
        write("a.json", HEADER | {"samples": [sample(*pair) for pair in enumerate(values)]})
    )
    assert found.frame["match"].dropna().tolist() == [1, 0.5, 0, 0, 1, 0, 1, 0.25, 0, 0]
    assert "2 scores of 'match' that no number stands for" in found.notes
    assert "1 sample unscored" in found.notes


def test_the_single_score_of_very_old_logs(write, read):
    results = {"scorer": {"name": "choice"}, "metrics": {"accuracy": {"value": 0.5}}}
    rows = [{"id": n, "input": str(n), "score": {"value": v}} for n, v in enumerate("CC")]
    found = read(write("a.json", HEADER | {"results": results, "samples": rows}))
    assert "choice averages 1, not 0.5" in found.notes


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_unfinished_log_in_which_a_sample_was_retried(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": HEADER["eval"]}))
        for value in "IC":
            archive.writestr("samples/1_epoch_1.json", json.dumps(sample(1, value)))
    found = read(tmp_path / "a.eval")
    assert found.frame["match"].tolist() == [1]
    assert "unfinished" in found.notes


def test_a_member_of_several_zstandard_frames(tmp_path, read):
    text, path = json.dumps(sample(1, "C")).encode(), tmp_path / "a.eval"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps(HEADER))
        frames = (pa.compress(half, "zstd", asbytes=True) for half in (text[:20], text[20:]))
        archive.writestr("samples/1_epoch_1.json", b"".join(frames))
    data = bytearray(path.read_bytes())
    entry = data.rindex(b"PK\x01\x02")  # in the central directory: method, checksum and size
    struct.pack_into("<H", data, entry + 10, 93)
    struct.pack_into("<I", data, entry + 16, zlib.crc32(text))
    struct.pack_into("<I", data, entry + 24, len(text))
    path.write_bytes(data)
    assert read(path).means == {"mock": 1}


@pytest.mark.parametrize("folder", ["terse", "chatty"])
def test_a_cut_log_is_refused(real, write, read, folder):
    (path,) = (real / "inspect" / folder).iterdir()
    with pytest.raises(ShotstatsError, match="truncated"):
        read(write(path.name, path.read_bytes()[:9000]))


def test_an_oversized_sample_is_refused(real, read, monkeypatch):
    monkeypatch.setattr(inspect_archive, "MAX_MEMBER", 100)
    with pytest.raises(ShotstatsError, match="above the limit"):
        read(real / "inspect/terse")


def test_the_right_answers_of_outside_logs(data, read):
    folder = data / "inspect"
    rows = summary(folder / "three_models_5_epochs").to_frame()
    assert rows["n_items"].tolist() == [10] * 3
    assert rows["estimate"].tolist() == pytest.approx([0.66, 0.70, 0.60])
    assert list(read(folder / "log_streaming.eval").means.values()) == [0.75]
    assert list(read(folder / "data_arc_*").means.values()) == pytest.approx([1 / 3, 1])
    assert compare(folder / "data_arc_*", baseline="data_arc_qwen").to_frame()["n_pairs"][0] == 3
    cancelled = read(folder / "*popularity.json")
    assert list(cancelled.means.values()) == pytest.approx([2 / 3])
    assert "cancelled" in cancelled.notes
    with pytest.raises(ShotstatsError, match="no samples"):
        read(folder / "*no-samples.json")


def test_a_failed_log_and_its_retry_are_one_run(cases):
    result = summary(cases / "inspect_retry")
    (row,) = result.to_frame().to_dict("records")
    assert (row["estimate"], row["n_items"], row["n_rows"]) == (0.5, 30, 30)
    assert "10-00-00_trivia_t1.json is left out" in str(result.notes)


def test_only_attempts_at_one_run_replace_each_other(write, read):
    def log(name, task_id, day, status, values):
        task = HEADER["eval"] | {"task_id": task_id, "created": f"2025-01-0{day}"}
        rows = [sample(*pair) for pair in enumerate(values)]
        return write(f"{name}.json", {"status": status, "eval": task, "samples": rows})

    log("z", "one", 1, "error", "")
    failed, retry = log("y", "one", 2, "cancelled", "I"), log("x", "one", 3, "success", "IC")
    log("w", "two", 1, "error", "CC")
    assert read(retry.parent).means == {"w": 1, "x": 0.5}
    assert read(f"a={failed}", f"b={retry}").means == {"a": 0, "b": 0.5}
