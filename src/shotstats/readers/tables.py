"""The one reader behind every command: any inputs, as one checked table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from shotstats.cells import read_columns
from shotstats.cells.header import fold
from shotstats.errors import ShotstatsError, suggestion
from shotstats.readers.columns import ITEM_NAMES, OURS, asked_for, tidy
from shotstats.readers.design import check_design
from shotstats.readers.levels import settle_levels
from shotstats.readers.locate import Located, TableLike, locate
from shotstats.readers.outcomes import OUTCOME_NAMES, settle_outcomes
from shotstats.readers.parts import FILE, Part, Request
from shotstats.readers.stacking import stack
from shotstats.readers.values import as_design, as_levels, constant
from shotstats.table import Source, Table

CALIBRATION = "calibration"


@dataclass(frozen=True)
class Reading:
    """A table, and the names that its content settled."""

    table: Table
    factor: str
    outcomes: tuple[str, ...]
    baseline: str | None


def read_tables(arguments: Sequence[TableLike], request: Request) -> Reading:
    """Read files, folders and data frames into one long table."""
    parts = [tidy(part, request) for part in _parts(arguments, request)]
    if request.factor == CALIBRATION:
        parts = [_by_calibration(part, request) for part in parts]
    parts, outcomes = settle_outcomes(parts, request)
    levels = settle_levels(parts, request)
    table = stack(levels.parts, levels.factor, outcomes)
    for name in request.groups:
        if name not in table.frame:
            raise ShotstatsError(
                f"The table has no column {name!r}. {suggestion(name, table.frame.columns)}"
            )
        table = replace(table, frame=table.frame.assign(**{name: as_design(table.frame[name])}))
    frame = table.frame.assign(**{levels.factor: as_levels(table.frame[levels.factor])})
    table = replace(table, frame=frame, outcome=outcomes[0])
    if request.scored:
        table = check_design(table, levels.factor, outcomes, request.groups)
    own = {"wording": table.baseline, CALIBRATION: "raw"}.get(levels.factor)
    names = table.frame[levels.factor].cat.categories.tolist()
    baseline = own if own in names else None
    if request.baseline is not None:
        baseline = _level(request.baseline, names, levels.aliases, levels.factor)
    return Reading(table, levels.factor, outcomes, baseline)


def _level(typed: str, names: Sequence[str], aliases: Mapping[str, str], factor: str) -> str:
    if typed.strip() in names:
        return typed.strip()
    alike = [name for name in names if fold(name) == fold(typed)]
    level = alike[0] if len(alike) == 1 else aliases.get(str(Path(typed)))
    if level is None:
        raise ShotstatsError(
            f"The baseline {typed!r} is not a level of {factor!r}. {suggestion(typed, names)}"
        )
    return level


def _parts(arguments: Sequence[TableLike], request: Request) -> list[Part]:
    found: dict[object, Located] = {}
    for one in locate(arguments):
        source = one.source.resolve() if isinstance(one.source, Path) else id(one.source)
        found.setdefault((source, one.name), one)
    parts = [
        replace(part, name=one.name or part.name)
        for place, one in enumerate(found.values(), start=1)
        for part in _read(one.source, request, place if len(found) > 1 else None)
    ]
    if len(parts) == 1:
        return parts
    return [
        part.having(part.frame.assign(**{FILE: constant(part.title, part.frame)}))
        if FILE not in part.frame
        else part
        for part in parts
    ]


def _read(source: Path | pd.DataFrame, request: Request, place: int | None) -> Iterator[Part]:
    """Read one input; ``place`` is its number if there are several."""
    if isinstance(source, pd.DataFrame):
        frame = _own_columns(source)
        title = f"table {place}" if place else "table"
        yield Part(Table(frame, (Source("data frame", None, len(frame)),)), title)
    elif source.is_dir():
        from shotstats.runs.folder import RunFolder

        yield Part(RunFolder(source).table(), str(source))
    else:
        likely = (*OURS, *ITEM_NAMES, *OUTCOME_NAMES, *asked_for(request), *request.column.values())
        frame = read_columns(source, likely=likely)
        yield Part(Table(frame, (Source("table", source, len(frame)),)), str(source))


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


def _by_calibration(part: Part, request: Request) -> Part:
    """Stack the raw and the calibrated outcome as the two levels of a factor."""
    if CALIBRATION in part.frame:
        return part
    (part,), (outcome, *_) = settle_outcomes([part], replace(request, scored=True))
    frame, calibrated = part.frame, f"{outcome}_calibrated"
    if calibrated not in frame:
        raise ShotstatsError(
            f"{part.title} has no column {calibrated!r}, so calibration cannot be compared. "
            "A run of a study with labels has it."
        )
    halves = [frame, frame.assign(**{outcome: frame[calibrated]})]
    both = pd.concat(halves, ignore_index=True)
    both[CALIBRATION] = pd.Categorical(["raw", "calibrated"]).repeat(len(frame))
    return part.having(both)
