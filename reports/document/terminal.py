"""Plain text for a terminal, in which users' text stays text."""

import unicodedata
from collections.abc import Sequence

from rich.cells import cell_len

# Controls move the cursor or recolour, and these marks reorder the rest of the line.
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def visible(text: object) -> str:
    r"""Return ``text`` on one line, with its control characters spelt out.

    Examples
    --------
    >>> print(visible("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    return "".join(
        repr(char)[1:-1]
        if char in _REORDERING or unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
        else char
        for char in str(text)
    )


def visible_lines(text: str) -> str:
    """Like `visible`, but keep line breaks."""
    return "\n".join(visible(line) for line in text.split("\n"))


def text_table(header: Sequence[str], rows: Sequence[Sequence[object]], align: str) -> str:
    """Lay out rows in columns; ``align`` has an ``l`` or an ``r`` for each column."""
    lines = [[visible(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def pad(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "l" else gap + cell

    return "\n".join("  ".join(map(pad, line, widths, align)).rstrip() for line in lines)
