"""A failed write leaves every file as it was."""

import errno
import os
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from shotstats import ShotstatsError
from shotstats.runs.atomic import write_files


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def fail_once(patch, owner, name, *, call):
    """Make one call of ``owner.name``, counted from 0, meet a full disk."""
    works, calls = getattr(owner, name), count()

    def fails(*arguments):
        if next(calls) == call:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return works(*arguments)

    patch.setattr(owner, name, fails)


@pytest.mark.parametrize(
    ("owner", "name", "call"),
    [*((os, "fsync", n) for n in range(3)), *((Path, "replace", n) for n in range(5))],
)
def test_files_are_written_together_or_not_at_all(tmp_path, monkeypatch, owner, name, call):
    kept, gone, new, deep = (tmp_path / each for each in ("kept", "gone", "new", "a/b/deep"))
    write_files({kept: b"old", gone: b"old"})
    before, files = tree(tmp_path), {kept: b"1", gone: None, new: b"2", deep: b"3"}
    fail_once(monkeypatch, owner, name, call=call)
    with pytest.raises(ShotstatsError, match=r"No space left.*no file was changed"):
        write_files(files)
    assert tree(tmp_path) == before
    write_files(files)
    assert {k: v for k, v in tree(tmp_path).items() if v} == {kept: b"1", new: b"2", deep: b"3"}


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("compare t.csv --baseline a --r-script out/refit.R", 0),
        ("compare t.csv --baseline a --r-script out/refit.R", 1),
        ("init out", 2),
        ("power t.csv --baseline a --effect 0.2 --figure out/power.svg", 0),
    ],
)
def test_a_full_disk_leaves_nothing_of_a_commands_files(tmp_path, monkeypatch, cli, command, call):
    monkeypatch.chdir(tmp_path)
    scores = [0.5, 0.6, 0.7, 0.4, 0.55, 0.7, 0.65, 0.6]
    frame = pd.DataFrame({"wording": [*"aaaabbbb"], "set": [0, 1, 2, 3] * 2, "correct": scores})
    frame.to_csv("t.csv", index=False)
    fail_once(monkeypatch, os, "fsync", call=call)
    result = cli(*command.split())
    assert result.status == 2
    assert "No space left" in result.err
    assert list(tree(tmp_path)) == [tmp_path / "t.csv"]
