import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats.reports.document.exports import to_csv


def read(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\tx", "\r=A1"])
def test_a_formula_is_made_text_in_cells_and_headers(name):
    assert read(to_csv(pd.DataFrame({name: [name]}))) == [["'" + name], ["'" + name]]


def test_numbers_and_plain_names_are_left_alone():
    frame = pd.DataFrame({"level": ["-1", "007", "N/A"], "x": [-0.1, 1e-17, None], "n": [1, 2, 3]})
    assert read(to_csv(frame))[1:] == [["-1", "-0.1", "1"], ["007", "1e-17", "2"], ["N/A", "", "3"]]


@given(st.text(alphabet='=+-@ a1",\n\r\t', min_size=1))
def test_any_text_comes_back_in_one_cell(text):
    _, row = read(to_csv(pd.DataFrame({"level": [text], "n": [1]})))
    assert row in ([text, "1"], ["'" + text, "1"])
    assert not row[0].startswith(("=", "@"))
