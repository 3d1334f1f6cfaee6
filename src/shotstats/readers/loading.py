"""Each input, read by the reader that its content calls for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files import read_columns
from shotstats.readers.locate import Located, TableLike, locate
from shotstats.readers.logs.tools import converted, logs_of, read_log
from shotstats.readers.parts import FILE, Part, ReadOptions, brief_titles
from shotstats.readers.tables.columns import ITEM_NAMES, OURS, asked_for
from shotstats.readers.tables.outcomes import OUTCOME_NAMES
from shotstats.readers.tables.values import constant
from shotstats.table import Source, Table


def load(arguments: Sequence[TableLike], request: ReadOptions) -> list[Part]:
    """Read every input once, however many arguments lead to it."""
    located, notes = list(locate(arguments)), list[Note]()
    found: dict[object, tuple[Located, str | None]] = {}
    for one in located:
        for source in _sources(one.source, notes):
            key = source.resolve() if isinstance(source, Path) else id(source)
            # Among several arguments, all the logs of one folder make one level.
            inside = isinstance(one.source, Path) and one.source.is_dir() and source != one.source
            run = str(one.source) if inside and len(located) > 1 else None
            found.setdefault((key, one.name), (Located(source, one.name), run))
    if not found:
        raise ShotstatsError(" ".join(map(str, notes)))
    parts = []
    for place, (one, run) in enumerate(found.values(), start=1):
        part = _read(one.source, request, f"table {place}" if len(found) > 1 else "table")
        parts.append(replace(part.having(part.frame, *notes), name=one.name, run=run or part.run))
    return [
        part.having(part.frame.assign(**{FILE: constant(title, part.frame)}))
        if len(parts) > 1 and FILE not in part.frame
        else part
        for part, title in zip(parts, brief_titles(parts), strict=True)
    ]


def _sources(source: Path | pd.DataFrame, notes: list[Note]) -> Iterable[Path | pd.DataFrame]:
    """Return the logs that a folder or a tool's file of totals stands for, else the source."""
    if isinstance(source, pd.DataFrame):
        return [source]
    if source.is_dir():
        from shotstats.runs.folder import is_run_folder

        if is_run_folder(source):
            return [source]
    return logs_of(source, notes)


def _read(source: Path | pd.DataFrame, request: ReadOptions, title: str) -> Part:
    if isinstance(source, pd.DataFrame):
        frame = _own_columns(source)
        plain = Part(Table(frame, (Source("data frame", None, len(frame)),)), title)
        return converted(plain, request)
    if source.is_dir():
        from shotstats.runs.folder import RunFolder

        return Part(RunFolder(source).table(), str(source))
    if log := read_log(source, request):
        return log
    likely = (*OURS, *ITEM_NAMES, *OUTCOME_NAMES, *asked_for(request), *request.column.values())
    frame = read_columns(source, likely=likely)
    plain = Part(Table(frame, (Source("table", source, len(frame)),)), str(source))
    return converted(plain, request)


def _own_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a user's frame with plain column names, its index among them if that is named."""
    if frame.empty:
        raise ShotstatsError("The data frame has no rows. Pass one row for each prediction.")
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    frame = frame.set_axis([str(name).strip() for name in frame], axis=1)
    if frame.columns.has_duplicates:
        twin = frame.columns[frame.columns.duplicated()][0]
        raise ShotstatsError(f"The data frame has two columns called {twin!r}. Drop one.")
    return frame
