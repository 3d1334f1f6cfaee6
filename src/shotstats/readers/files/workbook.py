"""Excel and OpenDocument workbooks."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing
from shotstats.readers.files.header import HEADER_ROWS, Cells, Wanted, with_header
from shotstats.readers.files.records import as_text
from shotstats.readers.files.text import check_size


@dataclass(frozen=True)
class _Sheet:
    """A sheet's cells, and the rows and columns of each merged range, from its first cell."""

    rows: list[list[str]]
    merged: list[tuple[range, range]]
    visible: bool


def read_workbook(data: bytes, path: Path, wanted: Wanted) -> Cells:
    """Read the sheet that was named, or else the one visible sheet that could be the table."""
    sheets = _sheets(data, path)
    if not sheets:
        return Cells(pd.DataFrame())
    starts = {name: wanted.header(sheet.rows[:HEADER_ROWS]).row for name, sheet in sheets.items()}
    headers = {name: sheets[name].rows[at] for name, at in starts.items()}
    shown = {n: names for n, names in headers.items() if sheets[n].visible or wanted.sheet}
    hidden = [n for n in headers if n not in shown and (not shown or wanted.fits(headers[n]))]
    if hidden and not any(map(wanted.fits, shown.values())):
        raise ShotstatsError(
            f"In {path}, only a hidden sheet could be the table: {listing(hidden)}. {wanted.remedy}"
        )
    name = wanted.choose(shown, "sheet", path)
    rows, at = sheets[name].rows, starts[name]
    _fill_merged(sheets[name], at, wanted, f"{path}, sheet {name!r}")
    body = pd.DataFrame(rows[at + 1 :], columns=range(len(rows[at])), dtype="str")
    note = Note("sheet", "The sheet {sheet!r} of {file} was read.", sheet=name, file=path)
    return Cells(with_header(rows[at], body), (note,) * (len(sheets) > 1))


def _fill_merged(sheet: _Sheet, at: int, wanted: Wanted, where: str) -> None:
    """Give each cell of a merged range the value that it shows, from the header's row ``at``."""
    rows, names = sheet.rows, sheet.rows[at]
    outcomes = wanted.outcomes_among(names)
    for down, across in sorted(sheet.merged, key=lambda merged: merged[0].start):
        value = rows[down.start][across.start]
        if at in down:
            names[across.start] = value
            if any(row[column] for column in across[1:] for row in rows[at + 1 :]):
                raise ShotstatsError(
                    f"{where}: the heading {value!r} is merged over several columns. Give each "
                    "column its own name, in one row."
                )
        elif down.start > at:
            if value and len(down) > 1 and outcomes == {names[across.start]}:
                raise ShotstatsError(
                    f"{where}: one {names[across.start]!r} is merged over several rows, and would "
                    "count once for each. Give each row its own, or keep one row."
                )
            for column in filter(names.__getitem__, across):
                for row in down:
                    rows[row][column] = value


def _sheets(data: bytes, path: Path) -> dict[str, _Sheet]:
    """Return each sheet that has any cells."""
    try:
        if zipfile.is_zipfile(file := io.BytesIO(data)):
            with zipfile.ZipFile(file) as archive:
                check_size(sum(member.file_size for member in archive.infolist()), path)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = {
                about.name: _sheet(book, about.name, about.visible == SheetVisibleEnum.Visible)
                for about in book.sheets_metadata
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ShotstatsError(
            f"{path} is not a whole workbook ({error}). Save it again without a password, "
            "or as CSV; if it is a zip archive, unpack it."
        ) from error
    return {name: sheet for name, sheet in sheets.items() if sheet.rows}


def _sheet(book: CalamineWorkbook, name: str, visible: bool) -> _Sheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = _merged(sheet)
    except MergedCellsNotSupported:
        # OpenDocument's merged cells come out blank, as a CSV's do, and are refused as those are.
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    return _Sheet([[as_text(cell) for cell in row] for row in sheet.to_python()], merged, visible)


def _merged(sheet: CalamineSheet) -> list[tuple[range, range]]:
    """Return the merged ranges within the area that holds values, counted from its corner."""
    y, x = sheet.start or (0, 0)
    ranges = (
        (range(sheet.height)[top - y : end - y + 1], range(sheet.width)[left - x : right - x + 1])
        for (top, left), (end, right) in sheet.merged_cell_ranges
        if top >= y and left >= x
    )
    return [(down, across) for down, across in ranges if down and across]
