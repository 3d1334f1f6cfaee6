"""A table for a paper, in which users' text stays text under any LaTeX engine."""

import re
from collections.abc import Iterator, Sequence

from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.terminal import visible

_ESCAPES = {
    **{char: "\\" + char for char in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    # After the \\ that ends a row, LaTeX would read these as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "–": "--",
    "…": r"\dots{}",
    "\u00a0": "~",
    "−": "$-$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "∞": r"$\infty$",
    "α": r"$\alpha$",
    "σ": r"$\sigma$",
}
# A quotation mark opens at the start of a word, unless nothing follows it.
_OPENING = re.compile(r"""(?:^|(?<=[\s(\[“‘=]))["'](?=\S)""")
# Two of these in a row would be joined into another sign, as would a mark after ! or ?.
_LIGATURE = re.compile(r"(?<=[-–])(?=[-–])|(?<=,)(?=,)|(?<=[‘“!?])(?=[‘“])|(?<=[’”'])(?=[’”'])")
_LONG_WORD = re.compile(r"\S{24,}")
#: What any LaTeX since 2018 sets, besides ASCII.
_KNOWN = {*_ESCAPES, *"—àáâãäçèéêëìíîïñòóôõöùúûüßÀÁÂÃÄÇÈÉÊÑÓÖÚÜ"}

#: In characters: the most on one line of a cell, and of a table.
_UNWRAPPED, _PAGE = 32, 72
#: A float cannot run on to the next page.
_MOST_LINES = 40


def to_latex(table: Tabular, name: str) -> str:
    """Write ``table`` as a float, or as several if it is long, with the label ``tab:NAME``.

    It needs the booktabs package. With graphicx, a table that is too wide shrinks to fit.
    """
    floats: list[str] = []
    for rows in _pages(table):
        caption = _caption(table.caption) + rf"\label{{tab:{name}}}"
        lines = [
            r"\begin{table}",
            r"\centering\small",
            *_stand_ins("".join([table.caption, *table.header, *map("".join, rows)])),
            rf"\tablename~\ref{{tab:{name}}}, continued.\par" if floats else caption,
            r"\smallskip",
            rf"\sbox0{{\begin{{tabular}}{{{table.align[: _width(table)]}}}",
            r"\toprule",
            _line(table.header, table),
            r"\midrule",
            *(line for row in rows for line in _row(row, table)),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox"
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0",
            r"\end{table}",
        ]
        floats.append("\n".join(lines) + "\n")
    return r"% Needs \usepackage{booktabs,graphicx}." + "\n" + "\n".join(floats)


def _escape(text: str) -> str:
    r"""Write one line of text, with its quotation marks paired.

    Examples
    --------
    >>> print(_escape('''"plain" and 'terse' aren't -- 5%'''))
    ``plain'' and `terse' aren't -{}- 5\%
    """
    line = _OPENING.sub(lambda mark: "“" if mark[0] == '"' else "‘", visible(text))
    marked = _LONG_WORD.sub(_broken, _LIGATURE.sub("\t", line.replace('"', "”")))
    # `visible` has left no tabs or line breaks of the user's.
    return marked.translate(str.maketrans(_ESCAPES | {"\t": "{}", "\n": r"\allowbreak{}"}))


def _broken(word: re.Match[str]) -> str:
    return "\n".join(re.findall(".{1,4}", word[0]))


def _foreign(text: str) -> list[str]:
    """The characters that pdfLaTeX may not know."""
    return sorted({char for char in visible(text) if not char.isascii()} - _KNOWN)


def _stand_ins(text: str) -> Iterator[str]:
    """Have pdfLaTeX print a character's number where it would stop for want of the character."""
    if foreign := _foreign(text):
        yield "% pdfLaTeX prints codes for characters it lacks. XeLaTeX sets them in your font."
        yield r"\def\TextSymbolUnavailable#1{[\texttt{\string#1}]}"
    for char in foreign:
        command = rf"\csname u8:\detokenize{{{char}}}\endcsname"
        yield rf"\expandafter\providecommand{command}{{[U+{ord(char):04X}]\allowbreak}}"


def _caption(text: str) -> str:
    # The list of tables is set outside the float, where the stand-ins do not hold.
    listed = text.translate({ord(char): "?" for char in _foreign(text)})
    return rf"\caption{f'[{_escape(listed)}]' * (listed != text)}{{{_escape(text)}}}"


def _width(table: Tabular) -> int:
    return len(table.header) - table.details


def _pages(table: Tabular) -> list[list[Sequence[str]]]:
    pages: list[list[Sequence[str]]] = [[]]
    used = -(len(table.caption) // -_PAGE)
    for row in table.rows:
        cells, details = row[: _width(table)], row[_width(table) :]
        lines = 1 + max(map(len, cells)) // _UNWRAPPED + sum(1 + len(d) // _PAGE for d in details)
        if pages[-1] and used + lines > _MOST_LINES:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += lines
    return pages


def _row(row: Sequence[str], table: Tabular) -> Iterator[str]:
    width = _width(table)
    yield _line(row, table)
    for heading, text in zip(table.header[width:], row[width:], strict=True):
        detail = _wrapped(rf"\emph{{{_escape(heading)}:}} {_escape(text)}", _PAGE)
        yield rf"\multicolumn{{{width}}}{{l}}{{{detail}}} \\"


def _line(row: Sequence[str], table: Tabular) -> str:
    cells = (
        _wrapped(_escape(cell), _UNWRAPPED)
        if side == "l" and len(cell) > _UNWRAPPED
        else _escape(cell)
        for cell, side in zip(row[: _width(table)], table.align, strict=False)
    )
    return " & ".join(cells) + r" \\"


def _wrapped(latex: str, characters: int) -> str:
    return rf"\parbox[t]{{{characters // 2}em}}{{\raggedright {latex}\strut}}"
