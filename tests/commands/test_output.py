import json
import math
import pickle

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import shotstats
from shotstats.commands.output import Output
from shotstats.design.notes import Note
from shotstats.reports.document.blocks import Paragraph, Section

cells = st.tuples(st.floats(), st.none() | st.integers(0, 9), st.none() | st.text(), st.booleans())


@given(st.lists(cells, max_size=4))
def test_json_holds_every_cell_and_null_for_what_is_undefined(rows):
    types = {"estimate": float, "sets": "Int64", "level": "str", "rough": bool}
    frame = pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
    frame["ends"] = pd.Series([(1.0, math.inf)] * len(rows), dtype=object)
    output = Output(result=None, key="rows", rows=frame, extra={"alpha": 0.05})
    expected = [
        dict(zip(frame, [x if math.isfinite(x) else None, *rest, [1.0, None]], strict=True))
        for x, *rest in rows
    ]
    assert json.loads(output.to_json()) == {"rows": expected, "alpha": 0.05, "notes": []}


def test_only_the_text_asks_for_the_blocks():
    asked = []

    def blocks():
        asked.append(1)
        return [Section("Title", [Paragraph("One.", "", "Two."), Paragraph("")]), Section("No", [])]

    output = Output(result=None, key="rows", rows=pd.DataFrame({"a": [1]}), blocks=blocks)
    output.to_json(), output.to_frame()
    assert not asked
    assert str(output) == output.text == "Title\n\nOne.\nTwo."
    assert asked == [1]


def test_notes_are_strings_for_users_and_values_for_the_report():
    note = Note("unscored", "{n} rows have no score.", n=3)
    output = Output(result=None, key="rows", rows=pd.DataFrame(), notes=[note])
    longer = output.adding(Paragraph("Wrote it."), notes=[note], path="a")
    assert longer.notes == ("3 rows have no score.",) * 2
    assert longer.note_values == (note, note)
    assert (longer.text, longer.to_dict()["path"]) == ("Wrote it.", "a")


def test_an_answer_survives_pickling():
    output = shotstats.interval(255, 400)
    copy = pickle.loads(pickle.dumps(output))
    assert (copy.text, copy.to_json(), copy.result) == (
        output.text,
        output.to_json(),
        output.result,
    )
