"""Plain text for a terminal, in which users' text stays text."""

import unicodedata
from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from shotstats.reports.document.blocks import (
    Aside,
    Block,
    Bullets,
    Caveat,
    Paragraph,
    Section,
    Tabular,
    Verbatim,
)

# Controls move the cursor or recolour, and these marks reorder the rest of the line.
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def visible(text: object) -> str:
    r"""Return ``text`` on one line, with its control characters spelt out.

    Examples
    --------
    >>> print(visible("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    if (line := str(text)).isprintable():
        return line
    return "".join(
        repr(char)[1:-1]
        if char in _REORDERING or unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
        else char
        for char in line
    )


def visible_lines(text: str) -> str:
    """Like `visible`, but keep line breaks."""
    return "\n".join(visible(line) for line in text.split("\n"))


def to_text(blocks: Iterable[Block]) -> str:
    """Lay out blocks for a terminal, with a blank line between them and a line for each sentence.

    Examples
    --------
    >>> table = Tabular(["level", "mean"], [["plain", "61%"]], "lr")
    >>> print(to_text([Section("Means", [table, Paragraph("One.", "", "Two.")])]))
    Means
    <BLANKLINE>
    level  mean
    plain   61%
    <BLANKLINE>
    One.
    Two.
    """
    return "\n\n".join(filter(None, ("\n".join(_lines(block)) for block in blocks)))


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Section(title, blocks):
            if body := to_text(blocks):
                yield f"{visible(title)}\n\n{body}" if title else body
        case Paragraph(sentences, lead):
            yield from map(visible, filter(None, (lead, *sentences)))
        case Aside(text) | Caveat(text):
            yield visible(text)
        case Bullets(items):
            yield from (f"  {visible(item)}" for item in items)
        case Verbatim(text, title):
            yield from [visible(title)] if title else []
            yield from (f"  {visible(line)}" if line else "" for line in text.split("\n"))
        case Tabular():
            yield from [visible(block.caption)] if block.caption else []
            yield from _table(block)


def _table(table: Tabular) -> Iterator[str]:
    lines = [[visible(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def pad(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "l" else gap + cell

    return ("  ".join(map(pad, line, widths, table.align)).rstrip() for line in lines)
