"""Text with commas, tabs, semicolons or bars between its cells."""

import csv
import io
import re
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from shotstats.errors import ShotstatsError
from shotstats.readers.files.header import HEADER_ROWS, Cells, Wanted, with_header
from shotstats.readers.files.text import unpacked_name

_SEPARATORS = "\t;,|"
_SAMPLE = 100_000  # characters searched for the header; within the csv module's field limit
_QUOTED = r'"(?:[^"]++|"")*+"'


def read_delimited(text: str, path: Path, wanted: Wanted) -> Cells:
    """Read the rows below the header. A row with too few or too many cells is refused."""
    separator, names, skipped = _find_header(text[:_SAMPLE], path, wanted)
    if not names:
        return Cells(pd.DataFrame())
    head = re.match(rf"(?:[^\r\n]*+(?:\r\n?|\n|\Z)){{{skipped}}}", text)
    assert head is not None
    body = text[head.end() :]
    if not body or body.isspace():
        return Cells(pd.DataFrame())
    if f"{separator} " in head.group() and f'{separator} "' in body:
        # Typed with a space after each separator, which would hide the opening quotes.
        body = re.sub(rf"(?<![^{separator}\r\n]) *({_QUOTED})", r"\1", body)
    quoted = _is_quoted(body, separator, len(names), path, skipped)
    frame = with_header(names, _parse(body, separator, len(names), quoted, path, skipped))
    return Cells(frame, semicolons=separator == ";")


def _find_header(sample: str, path: Path, wanted: Wanted) -> tuple[str, list[str], int]:
    """Return the separator, the header's names and the number of lines up to its end."""
    candidates = []
    for separator in _SEPARATORS:
        lines = io.StringIO(sample, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, ends = [], []
        for row in islice(reader, HEADER_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
        if rows:
            header = wanted.header(rows)
            usual = separator == ("\t" if unpacked_name(path).suffix.lower() != ".csv" else ",")
            rank = (header.named, header.fitting, -header.row, header.width, usual)
            candidates.append((rank, (separator, rows[header.row], ends[header.row])))
    return max(candidates)[1] if candidates else (",", [], 0)


def _is_quoted(body: str, separator: str, width: int, path: Path, skipped: int) -> bool:
    """Tell whether a quote that opens a cell encloses it, or is part of its text."""
    if '"' not in body:
        return False
    inside = f"[^{separator}\r\n]"
    closed = re.match(
        rf'(?:[^"]++|(?<!{inside}){_QUOTED}(?= *(?!{inside}))|(?<={inside})")*+', body
    )
    assert closed is not None
    well_formed = closed.end() == len(body)
    if well_formed and (separator != "\t" or width == 1):
        return True
    lines = (line.group() for line in re.finditer(r"[^\r\n]+", body))
    line_a_row = all(line.count(separator) == width - 1 for line in lines if line.strip())
    if well_formed and line_a_row:
        cells = re.finditer(rf"(?<!{inside}){_QUOTED}", body)
        doubt = next((cell.start() for cell in cells if re.search("[\r\n]", cell.group())), None)
        if doubt is not None:
            raise ShotstatsError(
                f"{path}, line {_line(body, doubt) + skipped}: a quote opens a cell and closes on "
                "a later line, yet each line is also a whole row. If the quotes are part of the "
                'text, double them and enclose the cell ("""like this"), or save it as a workbook.'
            )
    if not well_formed and not line_a_row:
        raise ShotstatsError(
            f"{path}, line {_line(body, closed.end()) + skipped}: a quote opens a cell but does "
            "not close it. If the file was cut short, copy it again; if the quote is part of "
            'the text, double it and enclose the cell ("""like this").'
        )
    return well_formed


def _line(text: str, position: int) -> int:
    return len(re.findall(r"\r\n?|\n", text[:position])) + 1


def _parse(
    body: str, separator: str, width: int, quoted: bool, path: Path, skipped: int
) -> pd.DataFrame:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def refuse(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(place) for place in range(width)]
    data = body.encode() + b"\n"
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            # One block, so that no row is too long.
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(len(data), 2**31 - 1)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                invalid_row_handler=refuse,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise ShotstatsError(f"{path} cannot be read as a table: {error}") from error
        row = ragged[0]
        place = re.search(rf"(?<![^\r\n]){re.escape(row.text)}(?![^\r\n])", body)
        remedy = (
            f"Enclose in quotes any cell that holds {separator!r}, such as a decimal comma."
            if row.actual_columns > width
            else "If the file was cut short, copy it again; otherwise complete or delete the row."
        )
        raise ShotstatsError(
            f"{path}, line {_line(body, place.start() if place else 0) + skipped}: the row "
            f"{row.text[:60]!r} has {row.actual_columns} cells, but the header has {width}. "
            + remedy
        ) from error
    frame: pd.DataFrame = table.to_pandas()
    return frame
