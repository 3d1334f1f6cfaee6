"""A user's columns under our names: letter case, ``--column``, ``--split`` and ``--wide``."""

import json
import re

import pandas as pd

from shotstats.design.columns import APART, COUNT, DESIGN, LOOKS, WIN
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key, find_column
from shotstats.readers.files.records import as_text, records_frame
from shotstats.readers.names import short_names
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.clusters import names_clusters
from shotstats.readers.tables.values import as_numbers, holds_outcomes, without_codes

#: Every column that means something to shotstats.
OURS = (
    *("wording", *APART, *DESIGN, COUNT, "opponent"),
    *("label", "prediction", "correct", "log_odds", WIN),
    *("prediction_calibrated", "correct_calibrated", "log_odds_calibrated"),
    *("prediction_norm", "correct_norm", "n_options", "option_order"),
    *("output", "raw_output", "gold", "choices", "stop", "finish", "metric", "error"),
    *LOOKS[1:],
)

#: What tables call the item, the likeliest first.
ITEM_NAMES = (
    *("item_id", "doc_id", "question_id", "example_id", "sample_id", "prompt_id", "task_id"),
    *("qid", "id"),
    *("idx", "index", "question", "instruction", "example", "input", "sentence", "text", "prompt"),
)

_SAMPLE = 10_000  # rows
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
    for name in (*OURS, *request.design_columns, *asked_for(request)):
        column = _column(frame, name, title)
        if column is not None and name not in frame:
            frame = frame.drop(columns=column.name, errors="ignore").assign(**{name: column})
    return _lengthen(part.having(frame), request) if request.wide else part.having(frame)


def check_filled(part: Part, request: ReadOptions) -> None:
    """Refuse a column that names each group only in its first row, as merged cells are saved."""
    if part.table.sources[0].kind not in ("table", "data frame"):
        return
    clusters = [name for name in part.frame.columns if names_clusters(name, surely=True)]
    for name in (*APART, *request.groups, *request.design_columns, *clusters):
        if name not in part.frame or len(part.frame) < 2:
            continue
        first, second = text_column(part.frame[name][:2]).str.strip()
        if not first or (second and name not in APART):
            continue
        cells = text_column(part.frame[name][:_SAMPLE]).str.strip()
        filled = cells[cells != ""].to_numpy()
        # A zero-shot row has no set either, but then the other rows repeat theirs.
        heads = (filled[1:] != filled[:-1]).all() and (name in APART or len(filled) > 1)
        if heads and 2 * len(filled) <= len(cells):
            raise ShotstatsError(
                f"{part.title}, data row {(cells == '').argmax() + 1:,}: the column {name!r} is "
                "empty, as merged cells are once saved. Write its value in every row."
            )


def _no_column(frame: pd.DataFrame, name: str, title: str) -> ShotstatsError:
    return ShotstatsError(f"{title} has no column {name!r}. {suggestion(name, frame.columns)}")


def _column(frame: pd.DataFrame, name: str, title: str) -> pd.Series | None:
    """Find a column by its name, or a value in its JSON by a path such as ``choices.0.text``."""
    if (found := find_column(frame.columns, name, title)) is not None:
        return frame[found]
    outer, dot, field = re.sub(r"\[(-?[0-9]+)\]$", r".\1", name).rpartition(".")
    if not dot or (parent := _column(frame, outer, title)) is None:
        return None
    fields = _fields(parent)
    inner = _elements(parent, field) if fields is None else _column(fields, field, title)
    return None if inner is None else inner.rename(name)


def _elements(column: pd.Series, place: str) -> pd.Series | None:
    """Return one element of each JSON list, empty where a list is too short, unless none has it."""
    try:
        at, lists = int(place), [json.loads(cell or "[]") for cell in text_column(column)]
    except ValueError:
        return None
    found = [own[at:][:1] if isinstance(own, list) and at >= -len(own) else [] for own in lists]
    cells = [as_text(own[0]) if own and own[0] is not None else None for own in found]
    return pd.Series(cells, index=column.index, dtype="str") if any(found) else None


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
            f"{name!r} does not fit the pattern {pattern!r}. Fix the row or the pattern."
        )
    return frame.drop(columns=column.name).assign(
        **{new: fields[at] for at, new in enumerate(names)}
    )


def _lengthen(part: Part, request: ReadOptions) -> Part:
    """Turn a column for each level into a row for each."""
    frame = part.frame
    factor, outcome = request.factor or "wording", (*request.outcomes, "score")[0]
    design = request.design_columns
    candidates = [n for n in frame.columns if n not in (*OURS, *design, *request.groups)]
    objects = {name: f for name in candidates if (f := _fields(frame[name])) is not None}
    levels = objects or {
        name: pd.DataFrame({outcome: outcome_numbers(part, name, request)})
        for name in candidates
        if not _identifies(frame[name])
        and holds_outcomes(without_codes(frame[name], request.missing))
    }
    if not levels or factor in frame:
        raise ShotstatsError(
            f"{part.title} is not a wide table, with one column of outcomes for each {factor}: "
            f"its columns are {listing(frame.columns)}. Leave out --wide."
        )
    shared, unit = frame.drop(columns=list(levels)), ""
    # Rows that are seeds are left for the check of the design to ask about.
    if not any(name in design or _last_word(name) in ("seed", "run") for name in shared.columns):
        shared = shared.assign(item=range(len(shared)))
        unit = " Each row is one item; if it is an example set, use --column set=NAME."
    long = pd.concat(
        [
            shared.assign(**{factor: name}, **{field: own[field] for field in own.columns})
            for name, own in levels.items()
        ],
        ignore_index=True,
    )
    short = short_names(candidates)
    others = [short.get(name, name) for name in candidates if name not in levels]
    note = Note(
        "wide_levels",
        "The levels of {file} are its columns {levels}{others}." + unit,
        file=part.file,
        levels=listing(short.get(name, name) for name in levels),
        others=f", and not {listing(others)}" if others else "",
    )
    inner = {ours: theirs for ours, theirs in request.column.items() if ours not in long}
    return tidy(part.having(long, note), ReadOptions(outcomes=request.outcomes, column=inner))


def outcome_numbers(part: Part, name: str, request: ReadOptions) -> pd.Series:
    """Return a column of outcomes as numbers, NaN where it is missing or holds a failure's code."""
    column = without_codes(part.frame[name], request.missing)
    return as_numbers(column, part.title, semicolons=part.semicolons)


def _last_word(name: str) -> str:
    return column_key(name).rpartition("_")[2]


def _identifies(column: pd.Series) -> bool:
    """Tell whether a column of a wide table numbers the rows."""
    cells = text_column(column).str.strip()
    # The rows of totals have a word or a blank there.
    cells = cells[cells.str.contains("[0-9]")]
    counting = any(
        len(cells) > 3 and cells.tolist() == [str(n + first) for n in range(len(cells))]
        for first in (0, 1)
    )
    return counting or _last_word(str(column.name)) in _ROW_NAMES
