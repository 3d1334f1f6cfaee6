"""Tables as files for a spreadsheet and for LaTeX, in which users' text stays text."""

import re

import pandas as pd

from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.terminal import visible

# A spreadsheet runs a cell that starts with one of these, unless the cell is a number.
_FORMULA = re.compile(r"(?![-+]?[\d.]+\Z)\s*[-+=@]|[\t\r]")

_LATEX = {
    **{char: "\\" + char for char in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, LaTeX would read these as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "α": r"$\alpha$",
    "σ": r"$\sigma$",
}


def to_csv(frame: pd.DataFrame) -> str:
    """Write ``frame`` as CSV, with an apostrophe before text that a spreadsheet would run.

    Examples
    --------
    >>> to_csv(pd.DataFrame({"level": ["=1+1"], "estimate": [-0.5]})).split()
    ['level,estimate', "'=1+1,-0.5"]
    """

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = frame.astype(object).map(inert).rename(columns=inert)
    return safe.to_csv(index=False, lineterminator="\r\n")


def to_latex(table: Tabular) -> str:
    """Write ``table`` as a LaTeX float that needs only the booktabs package."""
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{_latex(table.caption)}}}",
        rf"\begin{{tabular}}{{{table.align}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(char, char) for char in visible(text)))
