"""A user's file as rows: CSV and its kin, workbooks, JSON, JSON Lines and Parquet.

The format is told from the content. Cells are never reinterpreted: ``NA``, ``None`` and
``007`` stay those strings, and white space around a cell is kept.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from shotstats.errors import ShotstatsError
from shotstats.readers.files.delimited import read_delimited
from shotstats.readers.files.header import Wanted, spelt_as_asked
from shotstats.readers.files.records import as_text, json_records, records_frame
from shotstats.readers.files.text import read_text

Flatten = Callable[[dict[str, Any]], Iterable[dict[str, Any]]]

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_cells(
    path: Path, *, needed: Sequence[str], flatten: Flatten | None = None
) -> pd.DataFrame:
    """Read a file as rows of text.

    Parameters
    ----------
    needed
        Columns that must be there. They are matched whatever their case, and come back
        spelt as asked. The header is the first row that names them.
    flatten
        Turns an object of a JSON file into the rows that it stands for.

    Returns
    -------
    pandas.DataFrame
        Every cell is a string: empty where there is no value, JSON where it is nested.
    """
    frame = read_columns(path, needed=needed, flatten=flatten)
    return pd.DataFrame({name: text_column(frame[name]) for name in frame})


def read_columns(
    path: Path,
    *,
    needed: Sequence[str] = (),
    likely: Sequence[str] = (),
    flatten: Flatten | None = None,
) -> pd.DataFrame:
    """Like `read_cells`, but Parquet keeps its types. ``likely`` names help find the header."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise ShotstatsError(f"{path} {problem}. Check the path.")
    with path.open("rb") as file:
        magic = file.read(4)
    wanted = Wanted(tuple(needed), tuple(likely))
    if magic == _PARQUET or path.suffix.lower() == ".parquet":
        frame = _read_parquet(path)
    elif magic in _WORKBOOKS:
        from shotstats.readers.files.workbook import read_workbook

        frame = read_workbook(path, wanted)
    elif is_json(text := read_text(path), path):
        records = json_records(text, path)
        frame = records_frame(chain.from_iterable(map(flatten, records)) if flatten else records)
    else:
        frame = read_delimited(text, path, wanted)
    if frame.empty:
        raise ShotstatsError(f"{path} has no rows of data. Check that it is the right file.")
    return spelt_as_asked(frame, needed, path)


def is_json(start: str, path: Path) -> bool:
    """Tell from a file's name and first characters whether it is JSON."""
    opening = start[:4096].lstrip()[:1]
    if path.suffix.lower() in (".json", ".jsonl"):
        return bool(opening)
    return opening in ("{", "[") and path.suffix.lower() not in (".csv", ".tsv")


def text_column(column: pd.Series) -> pd.Series:
    """Return a column of any type as strings, empty where a value is missing."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").astype("str")
    if column.dtype != object:
        codes, values = pd.factorize(column)
        words = pd.array([*map(as_text, values.tolist()), ""], dtype="str")
        return pd.Series(words.take(codes), index=column.index)
    return pd.Series([as_text(value) for value in column], index=column.index, dtype="str")


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        schema = pq.read_schema(path)
        texts = [f.name for f in schema if f.type in (pa.string(), pa.large_string())]
        with pq.ParquetFile(path, read_dictionary=texts) as file:
            # A column at a time, so that only one is ever held twice.
            columns = {
                name: file.read([name]).column(0).to_pandas()
                for name in schema.names
                if not name.startswith("__index_level_")
            }
    except (pa.ArrowException, OSError) as error:
        raise ShotstatsError(
            f"{path} is not a whole Parquet file ({error}). Copy or export it again."
        ) from error
    return pd.DataFrame(columns, copy=False)
