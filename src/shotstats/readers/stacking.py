"""Several inputs as one table, in which a prediction counts once."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from shotstats.design.columns import APART, KEYS
from shotstats.design.factors import ITEM, ORDER, PHRASE, SET
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count, listing
from shotstats.readers.files import text_column
from shotstats.readers.parts import FILE, Part
from shotstats.readers.tables.values import as_design, as_levels, cell_codes
from shotstats.table import Table

_Setting = TypeVar("_Setting")

#: Each numbered column, and the columns within which its numbers count.
_SCOPES = {
    PHRASE.name: ["task", "wording"],
    SET.name: ["task", "shots"],
    ORDER.name: ["task", "shots", SET.name],
    ITEM.name: ["task"],
}


def stack(
    parts: Sequence[Part], factor: str, outcomes: Sequence[str], design: Sequence[str]
) -> Table:
    """Return the rows of all parts, with their notes and settings. ``design`` are its columns."""
    tables = [part.table for part in parts]
    notes = [note for table in tables for note in table.notes]
    frames = [_typed(part.frame, design) for part in parts]
    keys = (factor, "wording", *APART, *design)
    frame = frames[0] if len(parts) == 1 else _merged(parts, frames, keys, outcomes, notes)
    return Table(
        frame,
        sources=tuple(source for table in tables for source in table.sources),
        notes=tuple(dict.fromkeys(notes)),
        caveats=tuple(dict.fromkeys(caveat for table in tables for caveat in table.caveats)),
        baseline=_first([table.baseline for table in tables]),
        margin=_first([table.margin for table in tables]),
        fixed=tuple(dict.fromkeys(name for table in tables for name in table.fixed)),
        item_columns=tuple(dict.fromkeys(c for t in tables for c in t.item_columns if c in frame)),
        own_columns=tuple(dict.fromkeys(name for part in parts for name in _own_columns(part))),
        adopted={theirs: ours for table in tables for theirs, ours in table.adopted.items()},
    )


def _own_columns(part: Part) -> list[str]:
    if not part.evidence and part.table.sources[0].kind != "run":
        return []
    of_items = {*part.table.item_columns, *(part.evidence.fields if part.evidence else ())}
    return [name for name in part.frame.columns if name not in of_items]


def _merged(
    parts: Sequence[Part],
    frames: Sequence[pd.DataFrame],
    keys: Sequence[str],
    outcomes: Sequence[str],
    notes: list[Note],
) -> pd.DataFrame:
    """Join the frames of several parts, adding to ``notes`` what a reader must know of it."""
    # A file of prompts has every key but that of the model's score.
    keyed = [set(KEYS) - {"prompt_key"} <= set(frame) for frame in frames]
    if all(keyed):
        _check_wordings(parts)
    elif any(keyed):
        template = (
            "Not every input is a run of shotstats, so sets, orders and items are matched "
            "by their numbers, not by their content."
        )
        notes.append(Note("matched_by_number", template))
    frame = _concat(frames)
    origin = np.repeat(np.arange(len(parts), dtype=np.int32), [len(f) for f in frames])
    if all(keyed):
        frame = _renumbered(frame, origin)
    shared = [name for name in frame.columns if name != FILE and all(name in f for f in frames)]
    content = [n for n in shared if not all(keyed) or n in ("prompt_key", *outcomes)]
    again = _seen_before(frame, origin, keys, content, runs=parts if all(keyed) else ())
    if again.any():
        rows = count(int(again.sum()), "row")
        notes.append(Note("counted_once", "{rows} in more than one input counted once.", rows=rows))
        frame = frame[~again].reset_index(drop=True)
    return frame


def _first(settings: Sequence[_Setting | None]) -> _Setting | None:
    return next((setting for setting in settings if setting is not None), None)


def _typed(frame: pd.DataFrame, design: Sequence[str]) -> pd.DataFrame:
    """Give each column of the design one type, whatever the file's format was."""
    typed = {
        name: as_levels(frame[name])
        if name in ("model", "task", "filter")
        else as_design(frame[name])
        for name in (*APART, *design)
        if name in frame
    }
    return frame.assign(**typed).reset_index(drop=True)


def _concat(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    columns = {}
    for name in dict.fromkeys(name for frame in frames for name in frame):
        present = [frame[name] for frame in frames if name in frame]
        if all(column.dtype.kind in "biuf" for column in present):
            whole = all(column.dtype.kind in "iu" for column in present)
            gap = "Int64" if whole else "float64"
            pieces = [f[name] if name in f else pd.Series(index=f.index, dtype=gap) for f in frames]
            if len({piece.dtype for piece in pieces}) > 1:
                pieces = [piece.astype(pd.api.types.pandas_dtype(gap)) for piece in pieces]
            columns[name] = pd.concat(pieces, ignore_index=True)
        else:
            texts = [_categories(f[name] if name in f else pd.Series("", f.index)) for f in frames]
            columns[name] = pd.Series(union_categoricals(texts))
    return pd.DataFrame(columns, copy=False)


def _categories(column: pd.Series) -> pd.Series:
    """Return categories of text. Unlike levels they keep their spaces, as an answer must."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == "str":
        return column.cat.as_unordered()
    text = text_column(column)
    codes, values = pd.factorize(text.mask(text == ""))
    return pd.Series(pd.Categorical.from_codes(codes, values.astype("str")))


def _check_wordings(parts: Sequence[Part]) -> None:
    """Refuse runs that use one name for different wordings."""
    phrases = [
        part.frame[["wording", "phrase_key"]].drop_duplicates().astype("str")
        .groupby("wording")["phrase_key"].agg(set)
        for part in parts
    ]  # fmt: skip
    for (one, first), (other, second) in combinations(zip(parts, phrases, strict=True), 2):
        clash = [
            name
            for name in first.index.intersection(second.index)
            if not first[name] & second[name]
        ]
        if clash and one.name == other.name:
            raise _clash(one, other, clash)


def _clash(one: Part, other: Part, wordings: Sequence[str]) -> ShotstatsError:
    return ShotstatsError(
        f"{one.title} and {other.title} mean different things by {listing(wordings)}: its prompts, "
        "model or scoring differ. Rename the wording in one study and score it again, or compare "
        "the runs themselves, as in old=PATH new=PATH."
    )


def _renumbered(frame: pd.DataFrame, origin: np.ndarray) -> pd.DataFrame:
    """Number phrases, sets, orders and items by content. The first run keeps its numbers."""
    for name, scope in _SCOPES.items():
        if name not in frame:
            continue
        scope = [column for column in scope if column in frame]
        known = frame[[*scope, name, f"{name}_key"]].assign(origin=origin)
        codes, _ = pd.factorize(cell_codes(known, list(known.columns)))
        firsts = known[~pd.Series(codes).duplicated()].astype(object)
        numbers = _numbers(firsts.where(firsts.notna(), None).to_numpy().tolist())
        column = as_design(pd.Series(numbers, dtype=object)).array.take(codes)
        frame = frame.assign(**{name: column})
    return frame


def _numbers(rows: Sequence[Sequence[object]]) -> list[object]:
    """Give each (scope..., number, key, origin) the number that its key had first."""
    given: dict[tuple[object, ...], object] = {}
    taken: dict[tuple[object, ...], set[object]] = {}
    free: dict[tuple[object, ...], int] = {}
    twins: Counter[tuple[object, ...]] = Counter()
    numbers = []
    for *rest, number, key, origin in rows:
        scope = tuple(rest)
        # Two items of one run may have the same text; the nth is the nth in every run.
        twins[scope, key, origin] += 1
        content = (scope, key, twins[scope, key, origin])
        if number is not None and content not in given:
            used = taken.setdefault(scope, set())
            while str(number) in used:
                number = free[scope] = free.get(scope, -1) + 1
            used.add(str(number))
            given[content] = number
        numbers.append(given.get(content))
    return numbers


def _seen_before(
    frame: pd.DataFrame,
    origin: np.ndarray,
    keys: Sequence[str],
    content: Sequence[str],
    *,
    runs: Sequence[Part],
) -> np.ndarray:
    """Mark the rows that an earlier input holds too, if all such rows agree with it."""
    design = [name for name in dict.fromkeys(keys) if name in frame]
    cell, _ = pd.factorize(cell_codes(frame, design))
    first = np.flatnonzero(~pd.Series(cell).duplicated())[cell]
    again: np.ndarray = origin != origin[first]
    # Where a cell holds several rows of one input, the design does not identify a prediction.
    if again.any() and len(pd.unique(cell * (origin.max() + 1) + origin)) == len(frame):
        same = cell_codes(frame, content)
        if (same == same[first])[again].all():
            return again
        if runs:
            row = int(np.argmax(again & (same != same[first])))
            raise _clash(runs[origin[first[row]]], runs[origin[row]], [frame["wording"].iloc[row]])
    return np.zeros(len(frame), dtype=bool)
