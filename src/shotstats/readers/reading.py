"""The one reader behind every command: any inputs, as one checked table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from shotstats.design.columns import CHOOSING, LOOK, WIN
from shotstats.design.factors import ORDER, SET
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, suggestion
from shotstats.readers.files import text_column
from shotstats.readers.files.header import fold
from shotstats.readers.loading import load
from shotstats.readers.locate import TableLike
from shotstats.readers.logs.evidence import totals_caveats
from shotstats.readers.logs.example_sets import assign_runs
from shotstats.readers.logs.groups import with_task_weights
from shotstats.readers.logs.items import pair_items
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.stacking import stack
from shotstats.readers.tables.checks import check_design
from shotstats.readers.tables.columns import check_filled, tidy
from shotstats.readers.tables.levels import (
    settle_levels,
    values_of,
    with_short_names,
)
from shotstats.readers.tables.outcomes import conjoin, settle_outcomes
from shotstats.readers.tables.scales import check_scores
from shotstats.readers.tables.values import as_design, as_levels, distinct
from shotstats.table import Table

CALIBRATION = "calibration"


@dataclass(frozen=True, kw_only=True)
class SettledTable:
    """A table, and the names that its content settled.

    Attributes
    ----------
    conjoined
        The outcomes that were asked for, if ``outcome`` is their conjunction.
    groups
        The columns that split the rows.
    in_percent
        Whether the outcome was written with % signs.
    """

    table: Table
    factor: str
    outcome: str
    conjoined: tuple[str, ...]
    groups: tuple[str, ...]
    baseline: str | None
    in_percent: bool


def read_tables(arguments: Sequence[TableLike], request: ReadOptions) -> SettledTable:
    """Read files, folders and data frames into one long table."""
    parts, request = _named_parts(arguments, request)
    written = [part.frame for part in parts]
    parts, outcomes = settle_outcomes(parts, request)
    for part in parts:
        check_filled(part, request)
    levels = settle_levels(parts, request)
    factor, groups = levels.factor, request.groups
    scored = outcomes if request.scored else ()
    doubts = [note for name in scored for note in check_scores(levels.parts, factor, name, request)]
    parts = _aligned(levels.parts, factor, request)
    table = _fresh(stack(parts, factor, outcomes, request.design_columns))
    table = table if factor == "task" else with_task_weights(table, parts, outcomes[0])
    # Wins against different opponents are different quantities.
    opponents = distinct(table.frame["opponent"])[1].tolist() if "opponent" in table.frame else []
    if outcomes == (WIN,) and len(set(opponents)) > 1 and "opponent" not in (factor, *groups):
        groups += ("opponent",)
    caveats = (*table.caveats, *doubts, *totals_caveats(table.notes))
    table = replace(table, frame=_grouped(table.frame, factor, groups), caveats=caveats)
    if request.scored:
        table = check_design(table, factor, outcomes, groups, request)
    table, conjoined = conjoin(table, outcomes, request.negated)
    outcome, evidence = table.outcome or outcomes[0], parts[0].evidence
    table = replace(table, better=evidence.better.get(outcome) if evidence else None)
    names = table.frame[factor].cat.categories.tolist()
    baseline = {"wording": table.baseline, CALIBRATION: "raw"}.get(factor)
    if request.baseline is not None and request.baseline not in set(opponents) - set(names):
        baseline = _level(request.baseline, names, levels.aliases, factor)
    return SettledTable(
        table=table,
        factor=factor,
        outcome=outcome,
        conjoined=tuple(conjoined),
        groups=groups,
        baseline=baseline if baseline in names else None,
        in_percent=any(_has_percent_signs(frame[outcome]) for frame in written if outcome in frame),
    )


def _fresh(table: Table) -> Table:
    """Leave out the rows on which a run picked its best prompt, since they flatter it."""
    frame = table.frame
    if LOOK not in frame or not (choosing := frame[LOOK].isin([CHOOSING])).any():
        return table
    if choosing.all():
        raise ShotstatsError(
            "This run is still picking its best prompt, and has measured none yet. Run the same "
            "command again to carry it on."
        )
    keys = ["wording"] if frame["wording"][choosing].nunique() > 1 else [SET.name, ORDER.name]
    n = len(frame.loc[choosing, keys].drop_duplicates())
    text = "Left out {rows:,} rows that were for picking the best of {n:,} candidates."
    note = Note("choosing", text, rows=int(choosing.sum()), n=n)
    return replace(table.having(frame[~choosing].reset_index(drop=True), note), chosen_among=n)


def _has_percent_signs(column: pd.Series) -> bool:
    is_text = column.dtype.kind not in "biuf"
    return is_text and bool(text_column(column).str.contains("%", regex=False).any())


def _named_parts(
    arguments: Sequence[TableLike], request: ReadOptions
) -> tuple[list[Part], ReadOptions]:
    """Give the inputs' columns and levels, and the baseline, their final names."""
    parts = [tidy(part, request) for part in load(arguments, request)]
    renamed = {old: new for part in parts for old, new in part.renamed.items()}
    if request.baseline in renamed:
        request = replace(request, baseline=renamed[request.baseline])
    parts, request = with_short_names(parts, request)
    if request.factor == CALIBRATION:
        parts = [_by_calibration(part, request) for part in parts]
    return parts, request


def _grouped(frame: pd.DataFrame, factor: str, groups: Sequence[str]) -> pd.DataFrame:
    for name in groups:
        if name not in frame:
            raise ShotstatsError(f"The table has no column {name!r}. {suggestion(name, frame)}")
    typed = {name: as_design(frame[name]) for name in groups}
    return frame.assign(**typed, **{factor: as_levels(frame[factor])})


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


def _aligned(parts: list[Part], factor: str, request: ReadOptions) -> list[Part]:
    """Pair the items and the example sets of those parts that are logs."""
    logs = [part for part in parts if part.evidence]
    if not logs:
        return parts
    if all(values_of(part, "filter") in ([], ["none"]) for part in logs) and factor != "filter":
        logs = [part.having(part.frame.drop(columns="filter", errors="ignore")) for part in logs]
    done = iter(assign_runs(pair_items(logs, factor, compared=bool(request.baseline)), factor))
    return [next(done) if part.evidence else part for part in parts]


def _by_calibration(part: Part, request: ReadOptions) -> Part:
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
