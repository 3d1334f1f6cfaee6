"""Which row is the header, and what its columns are called."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from shotstats.errors import ShotstatsError, listing, suggestion

#: How far down a file the header may be.
HEADER_ROWS = 50


def fold(name: str) -> str:
    """Return the form in which names are compared: case and stray spaces do not count."""
    return " ".join(name.split()).casefold()


@dataclass(frozen=True, order=True)
class Header:
    """A candidate for the header. The greatest is the best.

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
        wanted = {fold(name) for name in self.needed + self.likely}
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        usual = Counter(filter(None, filled)).most_common(1)
        # A title has far fewer cells than the data; a header may leave the first one blank.
        least = min(2, usual[0][0]) if usual else 1
        full = next((at for at, count in enumerate(filled) if count >= least), 0)
        wide = [at for at, count in enumerate(filled) if usual and count >= usual[0][0] - 1]
        row = next((at for at in wide if at >= full and filled[at] >= least), full)
        named = [len(wanted.intersection(map(fold, cells))) for cells in rows]
        if max(named, default=0) > 0 and (self.needed or named.index(max(named)) <= row + 1):
            row = named.index(max(named))
        if not rows:
            return Header(0, 0.0, 0, 0)
        width = len(rows[row])
        below = [len(cells) == width for cells in rows[row:] if any(cells)]
        fitting = sum(below) / len(below) if width > 1 and below else 0.0
        return Header(named[row], fitting, width, row)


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
    matches = [name] if name in columns else [c for c in columns if fold(c) == fold(name)]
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
