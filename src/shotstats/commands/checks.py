"""Which column holds the checks of a judge: the one that was named, or one whose name says so."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from shotstats.analysis.checked.agreement import agreements
from shotstats.analysis.checked.levels import OPT_OUT
from shotstats.analysis.scale import scale_of
from shotstats.design.columns import WIN
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.readers.files.header import find_column, fold
from shotstats.readers.parts import NOT
from shotstats.readers.tables.values import as_numbers, holds_outcomes, without_codes

if TYPE_CHECKING:
    from shotstats.commands.inputs import Inputs

_PEOPLE = {"human", "humans", "manual", "manually", "expert", "hand", "annotator", "reviewer"}
#: These may name trusted scores, or only mark the rows that someone looked at.
_LOOKED_AT = {"check", "checked", "verified", "reviewed", "audited", "trusted"}
#: Words that do not say what was scored.
_GENERAL = {
    *("score", "scores", "grade", "rating", "verdict", "judgment", "judgement", "result", "eval"),
    *("correct", "is", "pass", "passed", "accuracy", "acc", "preference", "winner", WIN, "not"),
    *("judge", "judged", "grader", "llm", "model", "auto", "ai"),
}
#: The last word of a column that tells of the checks, and holds none.
_ABOUT = {"id", "index", "time", "seconds", "minutes", "count", "length", "tokens", "comment"}

_CORRECTED = (
    "The judge's {outcome!r} is corrected by {column!r}, which checks {n:,} of {total:,} answers. "
    "That holds only if they were picked at random.{unused}"
)
_TAKEN = "The column {column!r} is taken as checks of the judge; --checked-by none leaves it out."
_COMPLETE = (
    "This is the judge's {outcome!r}, though {column!r} has a score in every row. To go by those, "
    "pass --outcome {quoted}."
)


def with_checks_column(inputs: "Inputs", named: str | None, missing: Sequence[str]) -> "Inputs":
    """Have the outcome corrected by the column ``named``, or by the one that plainly checks it."""
    table, question, outcome = inputs.table, inputs.question, inputs.question.outcome
    if named is not None and fold(named) == "none":
        return inputs
    if named is None:
        column, complete = _likely_column(inputs, missing)
        doubts = [
            Note("checks_unused", _COMPLETE, outcome=outcome, column=c, quoted=shlex.quote(c))
            for c in complete
        ]
        if column is None:
            return replace(inputs, table=replace(table, caveats=(*table.caveats, *doubts)))
        table = replace(table, notes=(*table.notes, Note("checks_taken", _TAKEN, column=column)))
    elif (column := find_column(table.frame.columns, named, "The table")) is None:
        raise ShotstatsError(f"The table has no column {named!r}. {suggestion(named, table.frame)}")
    trusted = _trusted(inputs, column, missing)
    frame = table.frame.assign(**{column: 1 - trusted if outcome.startswith(NOT) else trusted})
    question = replace(question, checked_by={outcome: column})
    found = agreements(frame, question)
    unused = int((trusted.notna() & frame[outcome].isna()).sum())
    caveat = Note(
        "checked",
        _CORRECTED,
        outcome=outcome,
        column=column,
        n=sum(each.n_checked for each in found),
        total=sum(each.n_scored for each in found),
        unused=f" Left out {unused:,} checks of rows that the judge did not score." * bool(unused),
    )
    table = replace(table, frame=frame, caveats=(caveat, *table.caveats))
    return replace(inputs, table=table, question=question)


def _trusted(inputs: "Inputs", column: str, missing: Sequence[str]) -> pd.Series:
    """The checks as numbers, if they can correct this outcome."""
    frame, question = inputs.table.frame, inputs.question
    if column in (question.outcome, question.factor, *question.by, *question.design.names):
        raise ShotstatsError(
            f"The column {column!r} is already used in the analysis. Name the judge's scores "
            "with --outcome, and the trusted ones with --checked-by."
        )
    if inputs.outcomes or inputs.strata:
        raise ShotstatsError(
            f"The checks in {column!r} can correct one outcome, with no --strata. Give one, and "
            f"use --by for each stratum's own result. {OPT_OUT}"
        )
    trusted = as_numbers(without_codes(frame[column], missing), "The table")
    judge = frame[question.outcome].dropna()
    if trusted.notna().any() and judge.between(0, 1).all() != trusted.dropna().between(0, 1).all():
        raise ShotstatsError(
            f"The checks in {column!r} run from {trusted.min():g} to {trusted.max():g}, and the "
            f"judge's {question.outcome!r} from {judge.min():g} to {judge.max():g}. Put them on "
            f"one scale, and leave the cell empty where a row was not checked. {OPT_OUT}"
        )
    return trusted


def _likely_column(inputs: "Inputs", missing: Sequence[str]) -> tuple[str | None, list[str]]:
    """The column that checks some rows of the outcome, and those that check all of them."""
    frame, question = inputs.table.frame, inputs.question
    taken = question.outcome, question.factor, *question.by, *inputs.outcomes
    others = [
        *inputs.unused,
        *(n for n in inputs.table.own_columns if n in frame and n not in taken),
    ]
    names = [name for name in others if {*_words(name)} & (_PEOPLE | _LOOKED_AT)]
    scores = {name: without_codes(frame[name], missing) for name in names}
    names = [n for n in names if _words(n)[-1] not in _ABOUT and holds_outcomes(scores[n])]
    if (
        not names
        or scale_of(frame[question.outcome], question.outcome, question.unit).kind == "amount"
    ):
        return None, []
    subject, scored = {*_words(question.outcome)} - _GENERAL, frame[question.outcome].notna()
    fitting = [name for name in names if _subject(name) == subject]
    known = {name: as_numbers(scores[name], "The table")[scored].notna() for name in names}
    partial = [name for name in names if known[name].any() and not known[name].all()]
    chosen = [name for name in partial if name in fitting]
    if len(chosen) > 1 or (partial and not chosen):
        raise ShotstatsError(
            f"Some rows have scores in {listing(chosen or partial)}. If those are trusted scores "
            f"for {question.outcome!r}, on rows picked at random, correct it with --checked-by "
            f"{shlex.quote((chosen or partial)[0])}. {OPT_OUT}"
        )
    complete = [name for name in names if known[name].all() and {*_words(name)} & _PEOPLE]
    return next(iter(chosen), None), complete


def _subject(name: str) -> set[str]:
    """What a column's name says was scored. A bare "checked" fits no outcome."""
    words = {*_words(name)}
    return words if words <= _LOOKED_AT else words - _GENERAL - _PEOPLE - _LOOKED_AT


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold())
