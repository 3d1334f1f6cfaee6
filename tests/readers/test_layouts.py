import gzip
import io
import json
import sys

import pandas as pd
import pyarrow as pa
import pytest

from shotstats import ShotstatsError, summary
from shotstats.design.factors import Factor
from shotstats.readers.files import read_cells
from shotstats.readers.names import short_names

TABLE = pd.DataFrame({"wording": [*"aabb"], "item": [0, 1] * 2, "correct": [1, 0, 1, 1]})
MEANS = {"a": 0.5, "b": 1}


@pytest.fixture
def pipe(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def saved(suffix):
    file = io.BytesIO()
    {
        "csv": lambda: TABLE.to_csv(file, index=False),
        "jsonl": lambda: TABLE.to_json(file, orient="records", lines=True),
        "xlsx": lambda: TABLE.to_excel(file, index=False),
        "parquet": lambda: TABLE.to_parquet(file),
    }[suffix]()
    return file.getvalue()


def test_legacy_encodings_are_read_and_named(read, cases, write):
    western = read(cases / "cp1252.csv")
    assert list(western.means) == ["it’s polite", "plain"]
    assert "read as windows-1252" in western.notes
    assert list(read(cases / "shift_jis.csv").means) == ["丁寧", "普通"]
    assert "gorąco" in read_cells(cases / "cp1250.csv", needed=["text"])["text"][0]
    windows = write("a.csv", "text\n①とても面白い映画でした\n".encode("cp932"))
    assert read_cells(windows, needed=["text"])["text"][0] == "①とても面白い映画でした"


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet"])
def test_a_table_may_be_gzipped_or_piped(read, write, pipe, suffix):
    data = saved(suffix)
    assert read(write(f"a.{suffix}.gz", gzip.compress(data))).means == MEANS
    for piped in (data, gzip.compress(data)):
        pipe(piped)
        assert read("-").means == MEANS


def test_piped_and_gzipped_files_are_levels(read, write, pipe, cli):
    pipe(b"item,correct\n0,1\n1,0\n")
    old = write("old.csv.gz", gzip.compress(b"item,correct\n0,1\n1,1\n"))
    assert read(old, "new=-").means == {"old": 1, "new": 0.5}
    assert json.loads(cli("summary", "-", "--json").out)["summary"][0]["estimate"] == 0.5


def test_a_gzipped_log_is_still_a_log(read, real, write):
    log = next(path for path in sorted(real.rglob("*.json")) if "promptfoo" in str(path))
    assert read(write("a.json.gz", gzip.compress(log.read_bytes()))).means == read(log).means


def test_gzip_is_not_unpacked_past_the_limit(read, write, monkeypatch):
    monkeypatch.setattr("shotstats.readers.files.text.MAX_BYTES", 1000)
    with pytest.raises(ShotstatsError, match=r"a\.csv\.gz.*limit"):
        read(write("a.csv.gz", gzip.compress(b"1\n" * 1000)))


def test_a_git_lfs_pointer_is_named(read, cases, write):
    (pointer,) = (cases / "lfs_pointer").iterdir()
    for path in (pointer.parent, write("a.parquet", pointer.read_bytes())):
        with pytest.raises(ShotstatsError, match=r"(jsonl|parquet) is a Git LFS pointer"):
            read(path)


def test_rows_under_a_key_are_found(read, cases, write):
    found = read(cases / "rows_under_a_key.json", column={"label": "target"})
    assert (found.frame["correct"].mean(), len(found.frame)) == (0.75, 20)
    rows = TABLE.to_dict("records")
    nested = {"accuracy": 0.75, "prompts": [{"text": "Say"}], "run": {"rows": rows}}
    assert read(write("a.json", nested)).means == MEANS
    assert read(write("columns.json", TABLE.to_dict("list"))).means == MEANS
    rivals = write("b.json", {"dev": rows[:2], "test": rows})
    with pytest.raises(ShotstatsError, match=r"'dev', 'test'.*--sheet"):
        read(rivals)
    assert read(rivals, sheet="test").means == MEANS


def test_a_path_reaches_into_lists(read, cases, write):
    path = "response.body.choices.0.message.content"
    found = read(cases / "batch_api.jsonl", column={"prediction": path})
    assert (found.frame["correct"].mean(), len(found.frame)) == (0.75, 20)
    turns = write("a.jsonl", [{"t": [{"ok": 0}, {"ok": 1}]}, {"t": None}, {"t": [{"ok": 1}]}])
    assert read(turns, outcome="t.-1.ok").frame["t.-1.ok"].fillna(9).tolist() == [1, 9, 1]
    assert read(turns, outcome="t[1].ok").frame["t[1].ok"].fillna(9).tolist() == [1, 9, 9]
    with pytest.raises(ShotstatsError, match=r"a\.jsonl has no column 't\.2\.ok'"):
        read(turns, column={"correct": "t.2.ok"})


def test_a_prompts_list_of_scores_is_its_items(cases):
    rows = summary(cases / "scores_in_a_list.csv", outcome="scores", column={"set": "seed"})
    rows = rows.to_frame()
    assert rows["estimate"].tolist() == pytest.approx([0.5, 0.7])
    assert rows["n_items"].tolist() == [3, 3]


@pytest.mark.parametrize("ids", [{"question": [*"wxyz"]}, {"item": range(4)}, {}])
def test_an_items_list_of_scores_counts_once(ids):
    frame = pd.DataFrame({**ids, "correct": [[1, 1, 1, 1], [0], [True, False], [0, 1]]})
    row = summary(frame).to_frame().iloc[0]
    assert (row["estimate"], row["n_items"]) == (0.5, 4)


def test_lists_that_belong_together_are_not_half_unpacked(read):
    with pytest.raises(ShotstatsError, match="'score' and 'set' hold lists"):
        read(pd.DataFrame({"set": [[1, 2]], "score": [[0.5, 0.6]]}))


def test_list_columns_and_arrow_tables_are_read(read, tmp_path):
    frame = TABLE.assign(tags=[["x"], [], ["x", "y"], None], meta=[{"a": [1]}] * 4)
    frame.to_parquet(tmp_path / "a.parquet")
    arrow = pa.Table.from_pandas(frame)
    for table in (
        frame,
        arrow,
        arrow.to_pandas(types_mapper=pd.ArrowDtype),
        tmp_path / "a.parquet",
    ):
        found = read(table)
        assert found.means == MEANS
        assert found.frame["tags"].fillna("").tolist() == ['["x"]', "[]", '["x", "y"]', ""]
    with pytest.raises(ShotstatsError, match="not this list"):
        read([frame])


def test_a_polars_frame_is_read(read):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(TABLE.to_dict("list") | {"tags": [["x"]] * 4})
    assert read(frame).means == read(frame.cast({"wording": polars.Categorical})).means == MEANS
    with pytest.raises(ShotstatsError, match="Collect it"):
        read(frame.lazy())


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["/home/al/a/last", "/home/al/b/last/"], ["a/last", "b/last"]),
        ([r"C:\Users\Al B\m1", r"\\host\al\m2", "~/m3", "../al/m4"], ["m1", "m2", "m3", "m4"]),
        (["gpt2", "/home/al/tuned/gpt2", "../x/gpt2"], ["gpt2", "tuned/gpt2", "x/gpt2"]),
        (["/home/al/last", "/home/bo/last", "/home/cy"], ["last", "last (2)", "home"]),
        ([r"C:\Users\Al\a\m", "/scratch/users/bo/a/m", "~cy/a/m"], ["m", "m (2)", "m (3)"]),
        (["__home__al__m", r"\\host\bo\m", "/mnt/home/cy/m"], ["m", "m (2)", "m (3)"]),
        (["hf//home/al/m", "file:///home/al/p.txt", "__home__al__n"], ["hf/m", "p.txt", "n"]),
        (["org/m", "a/b/c", "/no_think", "https://x.org/a/b", "yes/no", "Q:/A:"], None),
    ],
)
def test_a_path_is_cut_to_its_shortest_distinct_ending(names, short):
    assert [short_names(names).get(name, name) for name in names] == (short or names)


def test_levels_never_show_the_users_folders(read, write, tmp_path):
    frame = TABLE.assign(model="/home/al/" + TABLE["wording"] + "/last").drop(columns="wording")
    for typed in ("/home/al/a/last", "a/last"):
        found = read(frame, baseline=typed)
        assert (found.means, found.question.baseline) == ({"a/last": 0.5, "b/last": 1}, "a/last")
    files = [write(f"{n}/out/r.csv", "item,score\n0,1\n") for n in "xy"]
    found = read(*files, baseline=str(files[1]))
    assert list(found.means) == ["x/out/r.csv", "y/out/r.csv"]
    assert found.question.baseline == "y/out/r.csv"
    wide = read(write("wide.csv", "/home/al/a,/home/al/b\n1,0\n"), wide=True)
    shared = [note.shareable() for note in wide.table.notes]
    assert shared[0].startswith("The levels of wide.csv are its columns 'a', 'b'.")


def test_two_users_files_are_numbered(read, write):
    files = [write(f"home/{user}/r.csv", "item,score\n0,1\n") for user in ("alice", "bob")]
    found = read(*files)
    assert list(found.means) == found.frame["file"].tolist() == ["r.csv", "r.csv (2)"]
    found = read(TABLE.assign(wording="/home/" + TABLE["wording"] + "/last"))
    assert found.means == {"last": 0.5, "last (2)": 1}
    assert "'last (2)' stands for /home/b/last" in found.notes
    assert "/b" not in found.table.notes[0].shareable()


def test_a_declared_factor_is_a_column_of_the_design(read, write):
    path = write("a.csv", "Persona,a,b\n1,0.5,0.7\n2,0.6,0.7\n")
    found = read(path, wide=True, declare=[Factor("persona", "persona")], scored=False)
    assert (found.frame["persona"].tolist(), "item" in found.frame) == ([1, 2, 1, 2], False)
