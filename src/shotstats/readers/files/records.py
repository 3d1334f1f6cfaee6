"""JSON Lines and JSON arrays, and any value as text."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shotstats.errors import ShotstatsError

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
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, bool | list | tuple | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=_jsonable))
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return as_text(str(value))


def _jsonable(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def json_records(text: str, path: Path) -> Iterator[dict[str, Any]]:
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
        "copy it again once it is whole; otherwise mend that place."
    )


def records_frame(records: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Return objects as rows of text, empty where an object lacks a key."""
    columns: dict[str, list[str]] = {}
    count = 0
    for record in filter(None, records):
        for key, value in record.items():
            column = columns.setdefault(key, [])
            if len(column) < count:
                column.extend([""] * (count - len(column)))
            column.append(as_text(value))
        count += 1
    return pd.DataFrame(
        {
            as_text(key): pd.array(column + [""] * (count - len(column)), dtype="str")
            for key, column in columns.items()
        }
    )
