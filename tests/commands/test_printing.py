"""Output in an encoding that lacks our signs, or the user's."""

import io
import json
import sys

import pandas as pd
import pytest

from shotstats.cli import main

NAME = "вежливо é 🙂"


@pytest.fixture(params=["cp1252", "latin-1", "ascii", "cp437"])
def printed(request, monkeypatch, tmp_path):
    """Run a command with both streams in one narrow encoding; return its status and text."""
    monkeypatch.chdir(tmp_path)
    scores = [0.75, 0.5, 0.75, 0.5, 0.5, 0.25, 0.25, 0.5]
    frame = pd.DataFrame({"wording": ["a"] * 4 + [NAME] * 4, "set": [0, 1, 2, 3] * 2})
    frame.assign(correct=scores).to_csv("t.csv", index=False)

    def call(*arguments):
        streams = [io.TextIOWrapper(io.BytesIO(), request.param) for _ in range(2)]
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", streams[0])
            patch.setattr(sys, "stderr", streams[1])
            status = main(arguments)
        return status, *(stream.detach().getvalue().decode(request.param) for stream in streams)

    return call


def unescaped(text):
    return text.encode("latin-1", "backslashreplace").decode("unicode_escape")


def test_our_signs_get_stand_ins_and_a_name_is_escaped(printed):
    status, out, _ = printed("compare", "t.csv", "--baseline", "a")
    assert status == 0
    assert "-25" in out
    assert NAME in unescaped(out)
    assert "\\" not in unescaped(out).replace(NAME, "")
    assert "\\u2" not in out


def test_json_holds_the_name_itself(printed):
    _, out, _ = printed("compare", "t.csv", "--baseline", "a", "--json")
    assert json.loads(out)["comparisons"][0]["level"] == NAME


def test_an_error_keeps_the_name(printed):
    status, _, err = printed("compare", "t.csv", "--baseline", "b")
    assert status == 2
    assert NAME in unescaped(err)


def test_help_is_printed(printed):
    status, out, _ = printed("power", "--help")
    assert status == 0
    assert "--effect" in out
