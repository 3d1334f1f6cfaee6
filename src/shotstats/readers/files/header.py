"""Which of a file's tables is meant, which row is its header, and what its columns are called."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import pandas as pd

from shotstats.design.notes import Note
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
class Cells:
    """A file's rows, and what a reader of the results must know of how they were found.

    Attributes
    ----------
    semicolons
        Whether they stood between the cells, as they do where the comma is the decimal mark.
    has_nulls
        Whether the format tells an empty text from no value.
    """

    frame: pd.DataFrame
    notes: tuple[Note, ...] = ()
    semicolons: bool = False
    has_nulls: bool = False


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
    """What is known of a table before it is read.

    Attributes
    ----------
    needed
        Columns that must be there. They are matched whatever their case, and come back spelt
        as asked.
    likely
        Names that help to find the header.
    outcomes
        Names of which any one shows a table of results.
    sheet
        Which table to read, of a file that holds several: a sheet, or a key of a JSON object.
    """

    needed: tuple[str, ...] = ()
    likely: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    sheet: str | None = None

    def outcomes_among(self, names: Iterable[str]) -> set[str]:
        """Return those of a table's names that could be its outcome."""
        known = set(map(column_key, self.outcomes))
        return {name for name in names if column_key(name) in known}

    def fits(self, names: Collection[str]) -> bool:
        """Tell whether a table with these columns is of the kind that is wanted."""
        if self.needed:
            return set(map(column_key, self.needed)) <= set(map(column_key, names))
        return bool(self.outcomes_among(names))

    def choose(self, tables: Mapping[str, Collection[str]], noun: str, path: Path) -> str:
        """Return the one of a file's tables that is meant, given the columns of each."""
        if self.sheet is not None:
            alike = (name for name in tables if fold(name) == fold(self.sheet))
            if (found := self.sheet if self.sheet in tables else next(alike, None)) is None:
                raise ShotstatsError(
                    f"{path} has no {noun} {self.sheet!r} with rows in it. "
                    + suggestion(self.sheet, tables)
                )
            return found
        rivals = [name for name, columns in tables.items() if self.fits(columns)]
        if not rivals:
            keys = {name: set(map(column_key, columns)) - {""} for name, columns in tables.items()}
            named = {name: len(own & self._keys) for name, own in keys.items()}
            best = max(named, key=named.__getitem__)
            if self.needed:
                return best
            # One more known column does not make a draft of the same table the right one.
            rivals = [n for n in keys if named[n] == named[best] or len(keys[n] & keys[best]) > 1]
        if len(rivals) > 1:
            raise ShotstatsError(
                f"{path} has more than one {noun} that could be the table: {listing(rivals)}. "
                + self.remedy
            )
        return rivals[0]

    @property
    def remedy(self) -> str:
        """How the user says which of a file's tables is meant."""
        return "Save it as a file of its own." if self.needed else "Choose with --sheet NAME."

    @property
    def _keys(self) -> set[str]:
        return set(map(column_key, self.needed + self.likely + self.outcomes))

    def header(self, rows: Sequence[Sequence[str]]) -> Header:
        """Find the header among a table's first rows, passing over any title."""
        if not rows:
            return Header(0, 0.0, 0, 0)
        wanted = self._keys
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
