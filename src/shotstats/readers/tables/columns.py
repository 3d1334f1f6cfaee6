"""A user's columns under our names: letter case, ``--column``, ``--split`` and ``--wide``."""

import json
import re
from collections.abc import Sequence

import pandas as pd

from shotstats.design.columns import APART, DESIGN, WIN
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key, find_column
from shotstats.readers.files.records import records_frame
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.values import as_numbers

#: Every column that means something to shotstats.
OURS = (
    *("wording", *APART, *DESIGN, "judge", "opponent"),
    *("label", "prediction", "correct", "log_odds", WIN),
    *("prediction_calibrated", "correct_calibrated", "log_odds_calibrated"),
    *("output", "raw_output", "gold", "choices", "stop", "finish", "metric", "error"),
)

#: What tables call the item, the likeliest first.
ITEM_NAMES = (
    *("item_id", "doc_id", "question_id", "example_id", "sample_id", "prompt_id", "task_id"),
    *("qid", "id"),
    *("idx", "index", "question", "instruction", "example", "input", "sentence", "text", "prompt"),
)

_ROW_NAMES = ("id", "idx", "index", "seed", "run", "qid", "#")


def our_name(name: str) -> str:
    """Return ``name`` in our spelling if it is one of our columns."""
    return column_key(name) if column_key(name) in OURS else name.strip()


def asked_for(request: ReadOptions) -> tuple[str, ...]:
    """Return the columns that a request names."""
    return (*filter(None, [request.factor]), *request.outcomes, *request.groups)


def tidy(part: Part, request: ReadOptions) -> Part:
    """Give the columns of one input the names that the analysis knows."""
    frame, title = part.frame, part.title
    for name, pattern in request.split.items():
        frame = _split(frame, name, pattern, title)
    mapped = {ours: _column(frame, theirs, title) for ours, theirs in request.column.items()}
    absent = [request.column[ours] for ours, found in mapped.items() if found is None]
    # A wide table's fields, and a run folder's names, need no mapping here.
    if absent and not request.wide and part.table.sources[0].kind != "run":
        raise _no_column(frame, absent[0], title)
    found = {ours: column for ours, column in mapped.items() if column is not None}
    replaced = [
        c for c in frame.columns if c in {s.name for s in found.values()} or our_name(c) in found
    ]
    frame = frame.drop(columns=replaced).assign(**found)
    for name in (*OURS, *asked_for(request)):
        column = _column(frame, name, title)
        if column is not None and name not in frame:
            frame = frame.drop(columns=column.name, errors="ignore").assign(**{name: column})
    return _lengthen(part.having(frame), request) if request.wide else part.having(frame)


def _no_column(frame: pd.DataFrame, name: str, title: str) -> ShotstatsError:
    return ShotstatsError(f"{title} has no column {name!r}. {suggestion(name, frame.columns)}")


def _column(frame: pd.DataFrame, name: str, title: str) -> pd.Series | None:
    """Find a column by its name, or a field of a column of objects by ``column.field``."""
    if (found := find_column(frame.columns, name, title)) is not None:
        return frame[found]
    outer, dot, field = name.rpartition(".")
    parent = _column(frame, outer, title) if dot else None
    fields = None if parent is None else _fields(parent)
    inner = None if fields is None else _column(fields, field, title)
    return None if inner is None else inner.rename(name)


def _fields(column: pd.Series) -> pd.DataFrame | None:
    """Return a column of JSON objects as columns, or ``None`` if it is anything else."""
    cells = text_column(column)
    if not (cells.str.startswith("{") | (cells == "")).all() or (cells == "").all():
        return None
    try:
        # The empty key keeps the rows that have no object.
        fields = records_frame({"": ""} | json.loads(cell or "{}") for cell in cells)
    except ValueError:
        return None
    return fields.drop(columns="").set_axis(column.index)


def _split(frame: pd.DataFrame, name: str, pattern: str, title: str) -> pd.DataFrame:
    column = _column(frame, name, title)
    if column is None:
        raise _no_column(frame, name, title)
    pieces = re.split(r"\{([^{}]+)\}", pattern)
    names = [our_name(piece) for piece in pieces[1::2]]
    if not names or len(set(names)) < len(names):
        raise ShotstatsError(
            f"The pattern {pattern!r} must name each new column once, as in {{item}}__{{model}}."
        )
    cells = text_column(column).str.strip()
    fields = cells.str.extract("(?s)^" + "(.+?)".join(map(re.escape, pieces[::2])) + "$")
    if (misfit := fields[0].isna()).any():
        raise ShotstatsError(
            f"{title}, data row {misfit.argmax() + 1:,}: {cells[misfit].iloc[0][:60]!r} in column "
            f"{name!r} does not fit the pattern {pattern!r}. Mend the row or the pattern."
        )
    return frame.drop(columns=column.name).assign(
        **{new: fields[at] for at, new in enumerate(names)}
    )


def _lengthen(part: Part, request: ReadOptions) -> Part:
    """Turn a column for each level into a row for each."""
    frame = part.frame
    factor, outcome = request.factor or "wording", (*request.outcomes, "score")[0]
    candidates = [name for name in frame.columns if name not in (*OURS, *request.groups)]
    objects = {name: f for name in candidates if (f := _fields(frame[name])) is not None}
    levels = objects or {
        name: pd.DataFrame({outcome: as_numbers(frame[name], part.title)})
        for name in candidates
        if not _identifies(frame[name]) and _holds_outcomes(frame[name])
    }
    if not levels or factor in frame:
        raise ShotstatsError(
            f"{part.title} is not a wide table, with one column of outcomes for each {factor}: "
            f"its columns are {listing(frame.columns)}. Leave out --wide."
        )
    shared, unit = frame.drop(columns=list(levels)), ""
    # Rows that are seeds are left for the check of the design to ask about.
    if not any(name in DESIGN or _last_word(name) in ("seed", "run") for name in shared.columns):
        ids = [name for name in candidates if name in shared and _identifies(shared[name])]
        shared = shared.drop(columns=[name for name in ids if shared[name].is_unique])
        shared = shared.assign(item=range(len(shared)))
        unit = " Each row is one item; if it is an example set, use --column set=NAME."
    long = pd.concat(
        [
            shared.assign(**{factor: name}, **{field: own[field] for field in own.columns})
            for name, own in levels.items()
        ],
        ignore_index=True,
    )
    left = _left_out(candidates, list(levels))
    note = f"The levels of {part.title} are its columns {listing(levels)}{left}.{unit}"
    inner = {ours: theirs for ours, theirs in request.column.items() if ours not in long}
    return tidy(part.having(long, note), ReadOptions(outcomes=request.outcomes, column=inner))


def _left_out(candidates: Sequence[str], levels: Sequence[str]) -> str:
    others = [name for name in candidates if name not in levels]
    return f", and not {listing(others)}" if others else ""


def _last_word(name: str) -> str:
    return column_key(name).rpartition("_")[2]


def _identifies(column: pd.Series) -> bool:
    """Tell whether a column of a wide table numbers the rows."""
    cells = text_column(column).str.strip()
    counting = any(
        len(cells) > 3 and cells.tolist() == [str(n + first) for n in range(len(cells))]
        for first in (0, 1)
    )
    return counting or _last_word(str(column.name)) in _ROW_NAMES


def _holds_outcomes(column: pd.Series) -> bool:
    """Tell whether most cells are outcomes, so that a slip in one is refused, not skipped."""
    cells = text_column(column).str.strip()
    sample = cells[cells != ""].head(20)
    readable = 0
    for at in range(len(sample)):
        try:
            as_numbers(sample.iloc[at : at + 1], "")
        except ShotstatsError:
            continue
        readable += 1
    return 2 * readable > len(sample)
