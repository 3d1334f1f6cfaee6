"""Excel and OpenDocument workbooks."""

import zipfile
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from shotstats.errors import ShotstatsError, listing
from shotstats.readers.files.header import HEADER_ROWS, Wanted, with_header
from shotstats.readers.files.records import as_text
from shotstats.readers.files.text import check_size


def read_workbook(path: Path, wanted: Wanted) -> pd.DataFrame:
    """Read the sheet that names the wanted columns."""
    sheets = _sheets(path)
    if not sheets:
        return pd.DataFrame()
    headers = {name: wanted.header(rows[:HEADER_ROWS]) for name, rows in sheets.items()}
    most = max(header.named for header in headers.values())
    best = [name for name, header in headers.items() if header.named == most]
    if len(best) > 1 and (most or not wanted.needed):
        raise ShotstatsError(
            f"{path} has more than one sheet that could be the table: {listing(best)}. "
            "Save each as a file of its own."
        )
    rows, at = sheets[best[0]], headers[best[0]].row
    body = pd.DataFrame(rows[at + 1 :], columns=range(len(rows[at])), dtype="str")
    return with_header(rows[at], body)


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    """Return the cells of each sheet that has any."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()), path)
        with (
            path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as book,
        ):
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ShotstatsError(
            f"{path} is not a whole workbook ({error}). Save it again without a password, "
            "or as CSV."
        ) from error
    return {
        name: [[as_text(cell) for cell in row] for row in rows]
        for name, rows in sheets.items()
        if rows
    }
