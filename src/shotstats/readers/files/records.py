"""JSON Lines and JSON arrays, and any value as text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files.header import Cells, Wanted
from shotstats.readers.files.text import unpacked_name

Flatten = Callable[[dict[str, Any]], Iterable[dict[str, Any]]]

_SPACE = re.compile(r"\s*")


def as_text(value: Any) -> str:
    """Return a value as a cell would show it.

    Examples
    --------
    >>> [as_text(value) for value in ("007", 3.0, True, None, ["a", 1])]
    ['007', '3', 'true', '', '["a", 1]']
    """
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no encoding can hold.
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if type(value) is int:
        return str(value)
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if isinstance(value, (bool, list, tuple, dict)):
        return as_text(json.dumps(value, ensure_ascii=False, default=_jsonable))
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return as_text(str(value))


def _jsonable(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def read_json(text: str, path: Path, wanted: Wanted, flatten: Flatten | None) -> Cells:
    """Read objects as rows. A lone object may instead hold the rows, or the columns."""
    records = _records(text, path)
    records = chain.from_iterable(map(flatten, records)) if flatten else records
    first = list(islice(records, 2))
    lines = unpacked_name(path).suffix.lower() in (".jsonl", ".ndjson")
    if len(first) != 1 or lines or re.match(r"\s*\[", text):
        return Cells(records_frame(chain(first, records)))
    (whole,) = first
    lists = dict(_lists_of_objects(whole))
    columns = {key: {name for row in rows for name in row} for key, rows in lists.items()}
    if lists and (any(map(wanted.fits, columns.values())) or not wanted.fits(whole)):
        key = wanted.choose(columns, "list", path)
        note = Note("rows_key", "The rows of {file} are those under {key!r}.", file=path, key=key)
        return Cells(records_frame(lists[key]), (note,))
    lengths = {len(value) if isinstance(value, list) else None for value in whole.values()}
    if len(lengths) == 1 and None not in lengths:
        rows = zip(*whole.values(), strict=True)
        return Cells(records_frame(dict(zip(whole, row, strict=True)) for row in rows))
    return Cells(records_frame(first))


def _lists_of_objects(
    parent: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for key, value in parent.items():
        if isinstance(value, dict):
            yield from _lists_of_objects(value, f"{prefix}{key}.")
        elif value and isinstance(value, list) and all(isinstance(row, dict) for row in value):
            yield prefix + key, value


def _records(text: str, path: Path) -> Iterator[dict[str, Any]]:
    """Yield the objects of a JSON array, or those that follow one another as in JSON Lines."""
    decoder = json.JSONDecoder()
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            raise broken_json(path, error) from error
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise ShotstatsError(
                    f"{path} holds {as_text(record)[:40]!r} where a row was expected. Write one "
                    'object a row, such as {"wording": "plain", "correct": 1}.'
                )
            yield record


def broken_json(where: object, error: Exception) -> ShotstatsError:
    """Return the error for JSON that does not parse."""
    reason = str(error).strip().split("\n")[0]
    return ShotstatsError(
        f"{where} is not valid JSON ({reason}). If it was truncated or is still being written, "
        "copy it again once it is whole; otherwise fix that place."
    )


def records_frame(records: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Return objects as rows of text, missing where a key is null or absent."""
    columns: dict[str, list[str | None]] = {}
    count = 0
    for record in filter(None, records):
        for key, value in record.items():
            column = columns.setdefault(key, [])
            if len(column) < count:
                column.extend([None] * (count - len(column)))
            column.append(None if value is None or value != value else as_text(value))
        count += 1
    return pd.DataFrame(
        {
            as_text(key): pd.array(column + [None] * (count - len(column)), dtype="str")
            for key, column in columns.items()
        }
    )
