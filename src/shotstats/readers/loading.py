"""Each input, read by the reader that its content calls for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shotstats.design.columns import WIN
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files import flat_column, read_columns
from shotstats.readers.files.header import Wanted
from shotstats.readers.locate import Located, TableLike, locate
from shotstats.readers.logs.tools import converted, logs_of, read_log, reconciled, replaced_logs
from shotstats.readers.names import distinct_endings
from shotstats.readers.parts import FILE, Part, ReadOptions
from shotstats.readers.tables.columns import ITEM_NAMES, OURS, asked_for
from shotstats.readers.tables.outcomes import OUTCOME_NAMES
from shotstats.readers.tables.values import constant
from shotstats.table import Source, Table

_Source = Path | pd.DataFrame | Table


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
    for name in dict.fromkeys(one.name for one, _ in found.values()):
        given = [one.source for one, _ in found.values() if one.name == name]
        for path, note in replaced_logs([s for s in given if isinstance(s, Path)]).items():
            del found[path.resolve(), name]
            notes.append(note)
    if not found:
        raise ShotstatsError(" ".join(map(str, notes)))
    parts = []
    for place, (one, run) in enumerate(found.values(), start=1):
        part = _read(one.source, request, f"table {place}" if len(found) > 1 else "table")
        parts.append(replace(part.having(part.frame, *notes), name=one.name, run=run or part.run))
    parts = reconciled(parts, request)
    titles = distinct_endings(part.title for part in parts)
    return [_with_file(part, titles[part.title]) for part in parts] if parts[1:] else parts


def _with_file(part: Part, name: str) -> Part:
    frame = part.frame
    frame = frame if FILE in frame else frame.assign(**{FILE: constant(name, frame)})
    sources = (replace(part.table.sources[0], name=name),)
    return replace(part, table=replace(part.table, frame=frame, sources=sources))


def _sources(source: _Source, notes: list[Note]) -> Iterable[_Source]:
    """Return the logs that a folder or a tool's file of totals stands for, else the source."""
    if not isinstance(source, Path):
        return [source]
    if source.is_dir():
        from shotstats.runs.folder import is_run_folder

        if is_run_folder(source):
            return [source]
    return logs_of(source, notes)


def _read(source: _Source, request: ReadOptions, title: str) -> Part:
    if isinstance(source, Table):
        return Part(source, title)
    if isinstance(source, pd.DataFrame):
        frame = _own_columns(source)
        plain = Part(Table(frame, (Source("data frame", None, len(frame)),)), title, has_nulls=True)
        return converted(plain, request)
    if source.is_dir():
        from shotstats.runs.folder import RunFolder

        return Part(RunFolder(source).table(), str(source))
    if log := read_log(source, request):
        return log
    cells = read_columns(source, _wanted(request))
    table = Table(cells.frame, (Source("table", source, len(cells.frame)),))
    plain = Part(table, str(source), semicolons=cells.semicolons, has_nulls=cells.has_nulls)
    part = converted(plain, request)
    return part.having(part.frame, *cells.notes)


def _wanted(request: ReadOptions) -> Wanted:
    likely = (*OURS, *request.design_columns, *ITEM_NAMES, *OUTCOME_NAMES, *asked_for(request))
    ours = request.outcomes or ("correct", WIN, *OUTCOME_NAMES)
    ours += ("prediction", "output") * ("correct" in ours)
    theirs = [request.column.get(name, name) for name in ours]
    outcomes = () if request.wide else (*theirs, *(name.partition(".")[0] for name in theirs))
    return Wanted(
        likely=(*likely, *request.column.values()), outcomes=outcomes, sheet=request.sheet
    )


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
    return pd.DataFrame({name: flat_column(frame[name]) for name in frame}, copy=False)
