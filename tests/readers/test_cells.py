import csv
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats import ShotstatsError
from shotstats.readers.files import read_cells

ROWS = [["café, très bon", "1"], ['a "so so" film', "0"], ["None", "1"], ["007", "0"]]
CLEAN = 'text,label\n"café, très bon",1\n"a ""so so"" film",0\nNone,1\n007,0\n'


def rows(path, needed=("text", "label")):
    return read_cells(path, needed=needed)[list(needed)].to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\nNone", "\n\n,\n  \nNone") + ",\n\n",
        "My reviews, as of May\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace("text,label", " TEXT , Label"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("None", "text,label\nNone"),
        'text;label\ncafé, très bon;1\n"a ""so so"" film";0\nNone;1\n007;0\n',
        'text\tlabel\ncafé, très bon\t1\na "so so" film\t0\nNone\t1\n007\t0\n',
        'text|label\ncafé, très bon|1\na "so so" film|0\nNone|1\n007|0\n',
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(write, content):
    assert rows(write("data.csv", content)) == ROWS


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl", "json"])
def test_words_that_look_missing_survive_a_write_and_a_read(tmp_path, suffix):
    words = ["None", "N/A", "NA", "null", "007", "nan", "1.0", " yes", 'say "hi"\nagain']
    frame, path = pd.DataFrame({"text": words, "label": range(9)}), tmp_path / f"data.{suffix}"
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "tsv": lambda: frame.to_csv(path, index=False, sep="\t"),
        "xlsx": lambda: frame.to_excel(path, index=False, startrow=2, startcol=1),
        "parquet": lambda: frame.to_parquet(path),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: frame.to_json(path, orient="records"),
    }[suffix]()
    assert rows(path) == [[word, str(n)] for n, word in enumerate(words)]


@given(
    cells=st.lists(
        st.text('ab ,;|"\né\u2028', max_size=8).map("x{}".format), min_size=1, max_size=6
    ),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, cells, separator, quoting):
    path, expected = tmp_path_factory.mktemp("csv") / "data.txt", [[cell, "1"] for cell in cells]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            [["text", "label"], *expected]
        )
    assert rows(path) == expected


def test_stray_quotes_never_swallow_rows(write):
    with pytest.raises(ShotstatsError, match=r"line 2: a quote"):
        rows(write("a.tsv", 'text\tlabel\n"great fun\t1\ndull\t0\nso so"\t0\n'))
    unclosed = write("b.tsv", 'text\tlabel\n"great fun\t1\n"dull" it is\t0\n')
    assert rows(unclosed) == [['"great fun', "1"], ['"dull" it is', "0"]]


def test_spaces_after_separators_do_not_hide_quotes(write):
    assert rows(write("a.csv", 'label, text\n1, "good, really"\n')) == [["good, really", "1"]]


def test_a_cell_may_be_very_long(write):
    assert rows(write("a.csv", f'text,label\n"{"a," * 10**6}",1\n')) == [["a," * 10**6, "1"]]


def test_nested_values_come_back_as_json(write):
    path = write("a.jsonl", [{"text": ["é", 1]}, {"text": {"a": None}, "label": True}])
    assert rows(path) == [['["é", 1]', ""], ['{"a": null}', "true"]]


def test_a_caller_can_flatten_objects(write):
    path = write("a.json", {"p1": ["a", "b"], "p2": ["c"]})
    frame = read_cells(
        path, needed=["text"], flatten=lambda o: ({"text": t} for ts in o.values() for t in ts)
    )
    assert frame["text"].tolist() == ["a", "b", "c"]


def test_the_sheet_that_names_the_columns_is_read(tmp_path):
    table = pd.DataFrame(ROWS, columns=["text", "label"])
    with pd.ExcelWriter(tmp_path / "one.xlsx") as book:
        pd.DataFrame({"About": ["Reviews"]}).to_excel(book, sheet_name="Notes", index=False)
        table.to_excel(book, sheet_name="Data", index=False)
    assert rows(tmp_path / "one.xlsx") == ROWS
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        table.to_excel(book, sheet_name="May", index=False)
        table.to_excel(book, sheet_name="June", index=False)
    with pytest.raises(ShotstatsError, match="'May', 'June'"):
        rows(tmp_path / "two.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\na,1\nb", "line 3.*1 cells.*cut short"),
        ("a.csv", "text,label\na,0,5\n", "line 2.*3 cells.*decimal comma"),
        ("a.csv", 'text,label\na,1\n"b\nc', "line 3: a quote"),
        ("a.csv", "text,lable\na,1\n", "no column 'label'. Did you mean 'lable'"),
        ("a.csv", "text,label,label\na,1,0\n", "more than one column"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "", "no rows"),
        ("a.csv", b"\x1f\x8b\x08\x00" + bytes(range(256)), "compressed"),
        ("a.jsonl", json.dumps({"text": "a"}) + '\n{"text": "b', "line 2.*truncated"),
        ("a.json", "[1, 2]", "one object a row"),
        ("a.json", "[" * 10**5, "not valid JSON"),
        ("a.parquet", b"PAR1 cut", "not a whole Parquet"),
        ("a.xlsx", b"PK\x03\x04 cut", "not a whole workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(write, name, content, message):
    with pytest.raises(ShotstatsError, match=message):
        rows(write(name, content))


def test_an_oversized_table_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(ShotstatsError, match=r"2\.0 GiB.*Parquet"):
        rows(tmp_path / "huge.csv")
