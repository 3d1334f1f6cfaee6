"""The CSV exports of promptfoo: variables, then one or several columns for each prompt."""

import json
import re
from typing import Any

import pandas as pd

from shotstats.readers.logs.promptfoo import ResultGrid, to_part
from shotstats.readers.parts import Part, ReadOptions

_HEADING = re.compile(r"(?s)\[(?P<provider>[^\]]*)\] (?P<label>.*)")
_MARKED = (
    r"(?s)^\[(?P<status>PASS|FAIL|ERROR)\]\s*(?:\((?P<score>-?[\d.]+)[^)]*\))?\s*(?P<output>.*)"
)


def convert(plain: Part, request: ReadOptions) -> Part | None:
    """Read a table that is one of promptfoo's CSV exports; return ``None`` for any other."""
    frame, path = plain.frame, plain.path
    if path is None:
        return None
    names = [re.sub(r" \(column \d+\)$", "", str(name)) for name in frame]
    marked = [bool(re.match(_MARKED, str(cell))) for cell in frame.iloc[0]]
    starts = [
        at
        for at, name in enumerate(names)
        if _heading(name) or (marked[at] and "Status" not in names)
    ]
    if not starts:
        return None
    results = ResultGrid(request)
    variables = frame.iloc[:, : starts[0]].to_dict("records") if starts[0] else [{}] * len(frame)
    for column, (start, end) in enumerate(zip(starts, [*starts[1:], len(names)], strict=True)):
        cells = _exported_cells(frame.iloc[:, start:end].set_axis(names[start:end], axis=1))
        if cells is None:
            return None
        results.columns[column] = _heading(names[start]) or {"label": names[start]}
        for test, result in enumerate(cells):
            results.add(test, column, {"vars": variables[test]}, result)
    return to_part(results, path)


def _heading(name: str) -> dict[str, Any]:
    if named := _HEADING.fullmatch(name):
        return named.groupdict()
    try:
        prompt = json.loads(name) if name.startswith("{") else {}
    except ValueError:
        return {}
    return prompt if prompt.keys() & {"raw", "display", "label"} else {}


def _exported_cells(block: pd.DataFrame) -> list[dict[str, Any]] | None:
    """Return the results in one prompt's columns, the first of which holds the output."""
    block = block.astype("str")
    if "Status" in block:
        cells = block.set_axis(["output", *block.columns[1:].str.lower()], axis=1)
    else:
        cells = block.iloc[:, 0].str.extract(_MARKED).fillna("")
    status = cells["status"].str.strip().str.upper()
    if not status.isin(["PASS", "FAIL", "ERROR", ""]).all() or (status == "").all():
        return None
    return [
        {
            "success": {"PASS": True, "FAIL": False}.get(state),
            "score": cell.get("score"),
            "namedScores": json.loads(cell.get("named scores") or "{}"),
            "output": cell["output"],
        }
        for state, cell in zip(status, cells.to_dict("records"), strict=True)
    ]
