"""A user's file as rows: CSV and its kin, workbooks, JSON, JSON Lines and Parquet.

The format is told from the content. Cells are never reinterpreted: ``NA``, ``None`` and
``007`` stay those strings, and white space around a cell is kept.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files.delimited import read_delimited
from shotstats.readers.files.header import Cells, Wanted, spelt_as_asked
from shotstats.readers.files.records import Flatten, as_text, read_json
from shotstats.readers.files.text import decode, is_on_disk, open_bytes, read_all, unpacked_name

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_log = logging.getLogger(__name__)


def read_cells(
    path: Path, *, needed: Sequence[str], flatten: Flatten | None = None
) -> pd.DataFrame:
    """Read a file as rows of text, and log any note on how it was read.

    Parameters
    ----------
    needed
        Columns that must be there. The header is the first row that names them.
    flatten
        Turns an object of a JSON file into the rows that it stands for.

    Returns
    -------
    pandas.DataFrame
        Every cell is a string: empty where there is no value, JSON where it is nested.
    """
    cells = read_columns(path, Wanted(tuple(needed)), flatten)
    for note in cells.notes:
        _log.warning("%s", note)
    return pd.DataFrame({name: text_column(cells.frame[name]) for name in cells.frame})


def read_columns(path: Path, wanted: Wanted, flatten: Flatten | None = None) -> Cells:
    """Like `read_cells`, but Parquet keeps its types, and the notes are returned."""
    with open_bytes(path) as file:
        magic = file.read(4)
        file.seek(0)
        if magic == _PARQUET or path.suffix.lower() == ".parquet":
            source = path if is_on_disk(file) else pa.BufferReader(read_all(file, path))
            cells = Cells(_read_parquet(source, path), has_nulls=True)
        elif magic in _WORKBOOKS:
            from shotstats.readers.files.workbook import read_workbook

            cells = read_workbook(read_all(file, path), path, wanted)
        else:
            cells = _read_text(*decode(read_all(file, path), path), path, wanted, flatten)
    if cells.frame.empty:
        raise ShotstatsError(f"{path} has no rows of data. Check that it is the right file.")
    return replace(cells, frame=spelt_as_asked(cells.frame, wanted.needed, path))


def _read_text(
    text: str, encoding: str | None, path: Path, wanted: Wanted, flatten: Flatten | None
) -> Cells:
    if is_json(text, path):
        cells = replace(read_json(text, path, wanted, flatten), has_nulls=True)
    else:
        cells = read_delimited(text, path, wanted)
    if encoding is None:
        return cells
    template = "{file} is not UTF-8, and was read as {encoding}."
    note = Note("encoding", template, file=path, encoding=encoding)
    return replace(cells, notes=(note, *cells.notes))


def is_json(start: str, path: Path) -> bool:
    """Tell from a file's name and first characters whether it is JSON."""
    opening, suffix = start[:4096].lstrip()[:1], unpacked_name(path).suffix.lower()
    if suffix in (".json", ".jsonl"):
        return bool(opening)
    return opening in ("{", "[") and suffix not in (".csv", ".tsv")


def text_column(column: pd.Series) -> pd.Series:
    """Return a column of any type as strings, empty where a value is missing."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").astype("str")
    if column.dtype != object:
        codes, values = pd.factorize(column)
        words = pd.array([*map(as_text, values.tolist()), ""], dtype="str")
        return pd.Series(words.take(codes), index=column.index)
    return pd.Series([as_text(value) for value in column], index=column.index, dtype="str")


def flat_column(column: pd.Series) -> pd.Series:
    """Return a column as it is, or as JSON if it holds lists or objects, which have no hash."""
    if isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_nested(column.dtype.pyarrow_dtype):
        column = pd.Series(column.tolist(), index=column.index, dtype=object)
    mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    return text_column(column).mask(column.isna()) if mixed else column


def _read_parquet(source: Path | pa.BufferReader, path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        schema = pq.read_schema(source)
        texts = [f.name for f in schema if f.type in (pa.string(), pa.large_string())]
        with pq.ParquetFile(source, read_dictionary=texts) as file:
            # A column at a time, so that only one is ever held twice.
            columns = {
                name: flat_column(file.read([name]).column(0).to_pandas())
                for name in schema.names
                if not name.startswith("__index_level_")
            }
    except (pa.ArrowException, OSError) as error:
        raise ShotstatsError(
            f"{path} is not a whole Parquet file ({error}). Copy or export it again."
        ) from error
    return pd.DataFrame(columns, copy=False)
