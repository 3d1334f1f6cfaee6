"""Tables as files for a spreadsheet and a browser, in which users' text stays text."""

import csv
import io
import json
import re

import numpy as np
import pandas as pd

from shotstats.reports.document.blocks import Filterable
from shotstats.reports.document.terminal import visible

# A spreadsheet runs a cell that starts with one of these, unless the cell is a number.
_FORMULA = re.compile(r"(?![-+]?[\d.]+\Z)\s*[-+=@]|[\t\r]")


def to_csv(frame: pd.DataFrame) -> str:
    """Write ``frame`` as CSV, with an apostrophe before text that a spreadsheet would run.

    Examples
    --------
    >>> to_csv(pd.DataFrame({"level": ["=1+1"], "estimate": [-0.5]})).split()
    ['level,estimate', "'=1+1,-0.5"]
    """
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, frame.columns))
    writer.writerows(zip(*(_cells(column) for _, column in frame.items()), strict=True))
    return text.getvalue()


def _cells(column: pd.Series) -> list[str]:
    """Write each distinct value once, as a long list has few."""
    if column.dtype == object:  # in which 1 and True would count as one value
        return column.map(_inert, "ignore").fillna("").tolist()
    codes, values = pd.factorize(column)
    cells: list[str] = np.array([*map(_inert, values.tolist()), ""], dtype=object)[codes].tolist()
    return cells


def _inert(cell: object) -> str:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else str(cell)


def to_browser(block: Filterable) -> str:
    """Write what ``filter.js`` reads, as JSON that cannot end the element that holds it."""
    content = {
        "headings": list(map(visible, block.table.header)),
        "details": block.table.details,
        "choices": list(block.choices),
        "note": block.rows_note,
        "rows": [list(map(visible, row)) for row in block.rows],
    }
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", text)
