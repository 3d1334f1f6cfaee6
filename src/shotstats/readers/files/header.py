"""Which row is the header, and what its columns are called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import pandas as pd

from shotstats.errors import ShotstatsError, listing, suggestion

#: How far down a file the header may be.
HEADER_ROWS = 50


def fold(name: str) -> str:
    """Return the form in which names are compared: case and stray spaces do not count."""
    return " ".join(name.split()).casefold()


def column_key(name: str) -> str:
    """Like `fold`, for a column's name, in which a space may stand for an underscore."""
    return fold(name).replace(" ", "_")


@dataclass(frozen=True)
class Header:
    """A candidate for the header.

    Attributes
    ----------
    named
        How many of the wanted columns it names.
    fitting
        The share of the rows below that have as many cells, if it has several.
    """

    named: int
    fitting: float
    width: int
    row: int


@dataclass(frozen=True)
class Wanted:
    """The columns that a table must have, and those that it is likely to have."""

    needed: tuple[str, ...]
    likely: tuple[str, ...]

    def header(self, rows: Sequence[Sequence[str]]) -> Header:
        """Find the header among a table's first rows, passing over any title."""
        if not rows:
            return Header(0, 0.0, 0, 0)
        wanted = {column_key(name) for name in self.needed + self.likely}
        named = [len(wanted.intersection(map(column_key, cells))) for cells in rows]
        row, best = _first_full_row(rows), named.index(max(named))
        # One likely name alone, well into the rows, is more probably a value.
        if named[best] > (0 if self.needed or best <= row + 1 else 1):
            row = best
        width = len(rows[row])
        below = [len(cells) == width for cells in rows[row:] if any(cells)]
        fitting = sum(below) / len(below) if width > 1 and below else 0.0
        return Header(named[row], fitting, width, row)


def _first_full_row(rows: Sequence[Sequence[str]]) -> int:
    """A title has far fewer cells than the data, while a header may leave the first one blank."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = mode(filter(None, filled)) if any(filled) else 0
    return next(at for at, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2)))


def with_header(names: Sequence[str], body: pd.DataFrame) -> pd.DataFrame:
    """Name the text columns of ``body``, without its blank rows and repeats of the header."""
    blank = pd.Series(True, index=body.index)
    again = blank & (len(names) > 1)
    columns: dict[str, pd.Series] = {}
    for place, (name, (_, cells)) in enumerate(zip(names, body.items(), strict=True), start=1):
        name = name.strip()
        if blank.any() or again.any() or not name:
            stripped = cells.str.strip()
            if not name and (stripped == "").all():
                continue
            blank &= stripped == ""
            again &= stripped == name
        name = name or f"column {place}"
        columns[f"{name} (column {place})" if name in columns else name] = cells
    frame = pd.DataFrame(columns, copy=False)
    unwanted = blank | again
    return frame[~unwanted].reset_index(drop=True) if columns and unwanted.any() else frame


def find_column(columns: Iterable[str], name: str, source: object) -> str | None:
    """Return the column called ``name``, whatever its case, unless there is none."""
    columns = list(columns)
    twins = [column for column in columns if column.startswith(f"{name} (column ")]
    matches = (
        [name] if name in columns else [c for c in columns if column_key(c) == column_key(name)]
    )
    twins += [c for c in columns for m in matches if m != name and c.startswith(f"{m} (column ")]
    if len(matches + twins) > 1:
        raise ShotstatsError(
            f"{source} has more than one column called {name!r}: {listing(matches + twins)}. "
            "Rename or delete all but one."
        )
    return matches[0] if matches else None


def spelt_as_asked(frame: pd.DataFrame, needed: Sequence[str], path: Path) -> pd.DataFrame:
    """Rename the needed columns to the caller's spelling, or say which one is missing."""
    found = {name: find_column(frame.columns, name, path) for name in needed}
    for name, column in found.items():
        if column is None:
            raise ShotstatsError(
                f"{path} has no column {name!r}. {suggestion(name, frame.columns)}"
            )
    renamed = frame.rename(columns={column: name for name, column in found.items()})
    return renamed.assign(**{n: frame[c] for n, c in found.items() if n not in renamed})
