"""Each input, read by the reader that its content calls for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shotstats.errors import ShotstatsError, listing
from shotstats.readers.files import read_columns
from shotstats.readers.locate import Located, TableLike, locate
from shotstats.readers.logs.alpaca_eval import from_annotations
from shotstats.readers.logs.inspect_ai import read_inspect
from shotstats.readers.logs.lm_eval import read_lm_eval
from shotstats.readers.logs.lm_eval_run import samples_of
from shotstats.readers.logs.promptfoo import read_promptfoo
from shotstats.readers.logs.promptfoo_csv import from_export
from shotstats.readers.logs.recognition import logs_in, tool_of
from shotstats.readers.parts import FILE, Part, ReadOptions, brief_titles
from shotstats.readers.tables.columns import ITEM_NAMES, OURS, asked_for
from shotstats.readers.tables.outcomes import OUTCOME_NAMES
from shotstats.readers.tables.values import constant
from shotstats.table import Source, Table

_LOG_READERS = {"lm-eval": read_lm_eval, "Inspect": read_inspect, "promptfoo": read_promptfoo}


def load(arguments: Sequence[TableLike], request: ReadOptions) -> list[Part]:
    """Read every input once, however many arguments lead to it."""
    located, notes = list(locate(arguments)), list[str]()
    found: dict[object, tuple[Located, str | None]] = {}
    for one in located:
        for source in _sources(one.source, notes):
            key = source.resolve() if isinstance(source, Path) else id(source)
            # Among several arguments, all the logs of one folder make one level.
            inside = isinstance(one.source, Path) and one.source.is_dir() and source != one.source
            run = str(one.source) if inside and len(located) > 1 else None
            found.setdefault((key, one.name), (Located(source, one.name), run))
    if not found:
        raise ShotstatsError(" ".join(notes))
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


def _sources(source: Path | pd.DataFrame, notes: list[str]) -> Iterator[Path | pd.DataFrame]:
    """Yield the logs that a folder or an lm-eval results file stands for, else the source."""
    if isinstance(source, pd.DataFrame):
        yield source
    elif source.is_dir():
        from shotstats.runs.folder import is_run_folder

        if is_run_folder(source):
            yield source
        else:
            yield from (found for log in logs_in(source) for found in _sources(log, notes))
    elif tool_of(source) == "lm-eval results":
        samples, lacking = samples_of(source)
        if not samples:
            notes.append(
                f"{source.name} holds only lm-eval's totals. Run lm-eval with --log_samples, and "
                "keep the samples files beside it."
            )
        elif lacking:
            notes.append(f"{source.name} lists tasks with no samples file: {listing(lacking)}.")
        yield from samples
    else:
        yield source


def _read(source: Path | pd.DataFrame, request: ReadOptions, title: str) -> Part:
    if isinstance(source, pd.DataFrame):
        frame = _own_columns(source)
        plain = Part(Table(frame, (Source("data frame", None, len(frame)),)), title)
        return from_annotations(plain) or plain
    if source.is_dir():
        from shotstats.runs.folder import RunFolder

        return Part(RunFolder(source).table(), str(source))
    tool = tool_of(source)
    if tool is not None and tool in _LOG_READERS:
        try:
            return _LOG_READERS[tool](source, request)
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            raise ShotstatsError(
                f"{source} starts like a log of {tool}, but a record in it is not laid out like "
                f"one ({error!r}). Use the file as {tool} wrote it, or export a plain table."
            ) from error
    likely = (*OURS, *ITEM_NAMES, *OUTCOME_NAMES, *asked_for(request), *request.column.values())
    frame = read_columns(source, likely=likely)
    plain = Part(Table(frame, (Source("table", source, len(frame)),)), str(source))
    if request.wide:
        return plain
    return from_annotations(plain) or from_export(frame, source, request) or plain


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
