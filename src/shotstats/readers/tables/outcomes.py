"""Which column is measured, and deriving it where a table has only answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from shotstats.design.columns import COUNT, WIN
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key, fold
from shotstats.readers.parts import NOT, Part, ReadOptions
from shotstats.readers.tables.answers import with_correct
from shotstats.readers.tables.columns import outcome_numbers
from shotstats.readers.tables.lists import one_score_a_row
from shotstats.readers.tables.totals import without_totals
from shotstats.readers.tables.values import (
    MISSING,
    PREFERENCES,
    as_numbers,
    distinct,
    without_codes,
)
from shotstats.table import Table

#: Taken as the outcome when a table has no ``correct`` and just one of these.
OUTCOME_NAMES = (
    *("accuracy", "acc", "is_correct", "exact_match", "em", "score", "success", "pass", "passed"),
    *("outcome", "result", "verdict", "winner", "preference", "judgment", "judgement"),
)
_COUNTS = ("wins", "losses", "ties", "draws")
_TALLIES = ("correct", "n_correct", "num_correct", "passed", "n_passed", "successes")
_MOST_JUDGMENTS = 10_000_000
_OTHERS = ("log_odds", "correct_calibrated", "log_odds_calibrated", "correct_norm", "label_mass")


def settle_outcomes(
    parts: Sequence[Part], request: ReadOptions
) -> tuple[list[Part], tuple[str, ...]]:
    """Return the parts with their outcomes as numbers, and the outcomes' names."""
    parts = [_derive(part, request) for part in parts]
    if not request.outcomes and not request.scored:
        parts = [
            _numeric(part, _present(part, [part.table.outcome or "correct"]), request)
            for part in parts
        ]
        names = {part.table.outcome or "correct" for part in parts}
        return parts, (names.pop() if len(names) == 1 else "correct",)
    if not request.outcomes:
        parts, outcome = _default(parts)
        request = replace(request, outcomes=(outcome,))
    for part in parts:
        for name in request.outcomes:
            if name not in part.frame:
                raise ShotstatsError(
                    f"{part.title} has no outcome {name!r}. {suggestion(name, part.frame.columns)}"
                )
    if len(request.outcomes) == 1:
        parts = [one_score_a_row(part, request.outcomes[0], request) for part in parts]
    if request.outcomes == (WIN,):
        parts = [_numeric(part, [WIN], request) for part in parts]
        if odd := [p.title for p in parts if not p.frame[WIN].dropna().between(0, 1).all()]:
            raise ShotstatsError(
                f"In {odd[0]}, 'win' is not between 0 and 1. Write 1, 0.5, 0 or win, tie, loss, "
                "and name any code for a failure with --missing."
            )
        return parts, request.outcomes
    if len(request.outcomes) == 1 and any(_judged(p.frame, request.outcomes[0]) for p in parts):
        (name,) = request.outcomes
        parts = [
            p.having(p.frame.assign(**{WIN: outcome_numbers(p, name, request)})) for p in parts
        ]
        return settle_outcomes(parts, replace(request, outcomes=(WIN,)))
    return [_numeric(part, request.outcomes, request) for part in parts], request.outcomes


def conjoin(
    table: Table, outcomes: Sequence[str], negated: Sequence[str]
) -> tuple[Table, list[str]]:
    """Add the opposites that were asked for, and the conjunction of several outcomes.

    Returns the table, whose ``outcome`` is the one to analyse, and the names of what it joins.
    """
    frame, names = table.frame, [NOT * (name in negated) + name for name in outcomes]
    if len(names) > 1 or negated:
        for name in outcomes:
            if not frame[name].dropna().isin((0, 1)).all():
                raise ShotstatsError(
                    f"{name!r} is not yes or no in every row, so it has no opposite and cannot be "
                    "joined with another outcome. Analyse it by itself."
                )
        frame = frame.assign(**{NOT + name: 1 - frame[name] for name in negated})
        frame = frame.assign(**{" and ".join(names): frame[names].prod(axis=1, skipna=False)})
    return replace(table, frame=frame, outcome=" and ".join(names)), names if names[1:] else []


def _present(part: Part, names: Sequence[str]) -> list[str]:
    return [name for name in names if name in part.frame]


def _numeric(part: Part, outcomes: Sequence[str], request: ReadOptions) -> Part:
    """Return a part with its outcomes as numbers, and without its rows of totals."""
    numbers = {name: outcome_numbers(part, name, request) for name in outcomes}
    for name in _present(part, ["correct", *_OTHERS]):
        if name not in numbers and part.frame[name].dtype.kind not in "biuf":
            try:
                numbers[name] = outcome_numbers(part, name, request)
            except ShotstatsError:
                # It was not asked for, so it is the user's own column under a name of ours.
                part = part.having(part.frame.rename(columns={name: f"{name} (text)"}))
    part = part.having(part.frame.assign(**numbers))
    for name in outcomes:
        part = without_totals(part, part.frame[name], request)
    return part


def _judged(frame: pd.DataFrame, name: str, enough: Callable[[list[bool]], bool] = any) -> bool:
    """Tell whether any, or all, of a column's values are written as wins, losses and ties."""
    if frame[name].dtype.kind in "biuf":
        return False
    cells = text_column(frame[name]).str.strip()
    # Numbers are many, and slow to tell apart.
    if not cells.str.isalpha().any():
        return False
    words = distinct(cells)[1].str.lower()
    return enough(words[~words.isin(MISSING)].isin(PREFERENCES).tolist() or [False])


def _from_counts(part: Part, request: ReadOptions) -> Part:
    """Turn counts of wins, losses and ties, if that is what a table has, into judgments."""
    frame = part.frame
    counted = {name: PREFERENCES[fold(name)] for name in frame.columns if fold(name) in _COUNTS}
    if not {0, 1} <= set(counted.values()):
        return part
    frame = frame.assign(**{n: as_numbers(frame[n], part.title).fillna(0) for n in counted})
    part = without_totals(part.having(frame), frame[list(counted)].sum(axis=1), request)
    frame, counts = part.frame, part.frame[list(counted)].to_numpy()
    if (counts < 0).any() or (counts % 1).any() or not 0 < counts.sum() <= _MOST_JUDGMENTS:
        raise ShotstatsError(
            f"In {part.title}, {listing(counted)} must each be a whole number of judgments, "
            f"with 1 to {_MOST_JUDGMENTS:,} in all."
        )
    row, kind = np.divmod(
        np.repeat(np.arange(counts.size), counts.ravel().astype(int)), len(counted)
    )
    rows = frame.drop(columns=list(counted)).iloc[row].reset_index(drop=True)
    return part.having(rows.assign(**{WIN: np.array(list(counted.values()))[kind]}))


def _from_tallies(part: Part, request: ReadOptions) -> Part:
    """Turn the number of right answers among ``n`` into a rate, if that is the outcome."""
    frame = part.frame
    tallies = [name for name in frame.columns if column_key(name) in _TALLIES]
    if COUNT not in frame or ITEM.name in frame or not tallies:
        return part
    rivals = [] if "correct" in frame else _likely_outcomes(part)
    name = (*request.outcomes, *rivals, "correct" if "correct" in frame else tallies[0])[0]
    if name not in tallies:
        return part
    right, n = outcome_numbers(part, name, request), as_numbers(frame[COUNT], part.title)
    if not right.max() > 1 or (right % 1 > 0).any() or (right > n).any() or (right < 0).any():
        return part
    template = "In {file}, {name!r} counts the right answers among {n!r} items."
    note = Note("tallies", template, file=part.file, name=name, n=COUNT)
    rate = {name if request.outcomes else "correct": right / n}
    return part.having(frame.drop(columns=name).assign(**rate), note)


def _default(parts: list[Part]) -> tuple[list[Part], str]:
    """Choose the outcome that the inputs themselves put first."""
    own = [_own_outcome(part) for part in parts]
    shared = next((name for name in own if all(name in part.frame for part in parts)), None)
    if shared is not None:
        note = [] if shared in ("correct", WIN) else [_named(shared, parts)]
        return [parts[0].having(parts[0].frame, *note), *parts[1:]], shared
    tasks = [str(part.frame["task"].iloc[0]) if part.evidence else "" for part in parts]
    by_task = dict(zip(tasks, own, strict=True))
    if "" in by_task or any(by_task[task] != name for task, name in zip(tasks, own, strict=True)):
        holders = dict(zip(own, parts, strict=True))
        each = "; ".join(f"{part.title} has {name!r}" for name, part in holders.items())
        raise ShotstatsError(
            f"The inputs have no outcome in common: {each}. "
            "Give the column one name in all of them, or analyse them apart."
        )
    named = "; ".join(f"{name!r} for {task}" for task, name in by_task.items())
    template = "The outcome 'score' is each task's first metric: {named}."
    note = [Note("outcome_by_task", template, named=named)]
    return [
        part.having(part.frame.assign(score=part.frame[name]), *note)
        for part, name in zip(parts, own, strict=True)
    ], "score"


def _named(outcome: str, parts: Sequence[Part]) -> Note:
    evidence = parts[0].evidence
    others = [name for name in (evidence.metrics if evidence else ()) if name != outcome]
    choice = f" --outcome picks another: {listing(others)}." if others else ""
    return Note("outcome", "The outcome is {outcome!r}.{choice}", outcome=outcome, choice=choice)


def _likely_outcomes(part: Part) -> list[str]:
    if WIN in part.frame:
        return [WIN]
    known = [str(name) for name in part.frame if fold(str(name)) in OUTCOME_NAMES]
    return known or [name for name in part.frame.columns if _judged(part.frame, name, all)]


def _own_outcome(part: Part) -> str:
    if (own := part.table.outcome or "correct") in part.frame:
        return own
    known = _likely_outcomes(part)
    if len(known) != 1:
        raise ShotstatsError(
            f"{part.title} has no column 'correct', nor 'label' and 'prediction' to derive it "
            f"from. Name the outcome with --outcome, or use --wide if each level is a column. "
            f"Its columns are {listing(part.frame.columns)}."
        )
    return known[0]


def _derive(part: Part, request: ReadOptions) -> Part:
    """Add ``correct`` to a table that has only what it follows from."""
    wanted = not request.outcomes or "correct" in request.outcomes
    if part.table.outcome or part.table.sources[0].kind == "run":
        return part
    if not request.outcomes and not {"correct", WIN} & set(part.frame.columns):
        part = _from_counts(part, request)
    part = _from_tallies(part, request)
    answers = _present(part, ["prediction", "output"] if request.missing else [])
    blanked = {name: without_codes(part.frame[name], request.missing) for name in answers}
    part = part.having(part.frame.assign(**blanked))
    has_gold = request.scored and "gold" in part.frame
    lacks_outcome = has_gold and (bool(request.outcomes) or not _likely_outcomes(part))
    return with_correct(part, wanted=wanted, lacks_outcome=lacks_outcome)
