"""The options that every analysis command shares, and the table and question that they give."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import TypedDict, Unpack

import pandas as pd

from shotstats.analysis.question import Direction, Question
from shotstats.cells.header import fold
from shotstats.cells.records import as_text
from shotstats.errors import ShotstatsError, suggestion
from shotstats.readers.columns import OURS, our_name
from shotstats.readers.locate import TableLike
from shotstats.readers.parts import Request
from shotstats.readers.tables import Reading, read_tables
from shotstats.table import Table

__all__ = ["Inputs", "TableLike", "TableOptions", "prepare"]

#: Outcomes of which more is known to be better.
_GAINS = re.compile(
    r"(?:is_)?correct|acc(?:uracy)?(?:_norm)?|log_odds|(?:exact|normalised|numeric)_match|em|"
    r"(?:token_)?f1(?:_repaired)?|drop_(?:official|repaired)(?:_em)?|win|pass(?:ed)?|success|"
    r"true|truthful(?:ness)?|informative(?:ness)?"
)


class TableOptions(TypedDict, total=False):
    """Keyword arguments of every function that analyses a table."""

    factor: str | None
    baseline: str | None
    outcome: str | Sequence[str] | None
    lower_is_better: bool
    by: str | Sequence[str]
    column: Mapping[str, str]
    split: Mapping[str, str]
    wide: bool
    margin: float | str | None
    alpha: float
    seed: int


@dataclass(frozen=True)
class Inputs:
    """A table, what is asked of it, and the seed of any resampling."""

    table: Table
    question: Question
    seed: int


def prepare(
    tables: Sequence[TableLike],
    *,
    answers: bool = False,
    scored: bool = True,
    **options: Unpack[TableOptions],
) -> Inputs:
    """Read and stack ``tables``, and settle the question from the options and their defaults.

    Parameters
    ----------
    answers
        Keep the text of the answers in other tools' logs, as ``output``, ``gold`` and ``stop``.
    scored
        If false, the table need have no outcome, and its design is not checked.
    """
    _check(options)
    margin = _margin(options.get("margin"))
    request = replace(_request(options), answers=answers, scored=scored)
    reading = read_tables(tables, request)
    table, outcome = reading.table, reading.outcomes[0]
    if margin is not None and outcome in table.frame:
        _check_margin(margin, table.frame[outcome], options.get("margin"))
    if margin is None and (not request.outcomes or outcome in ("correct", "correct_calibrated")):
        margin = table.margin
    question = Question(
        factor=reading.factor,
        outcome=outcome,
        baseline=reading.baseline,
        by=request.groups,
        better="lower" if options.get("lower_is_better") else _direction(reading),
        margin=margin,
        alpha=float(options.get("alpha", 0.05)),
    )
    return Inputs(table, question, int(options.get("seed", 0)))


def check_alpha(alpha: object) -> None:
    """Refuse what cannot be one minus the level of an interval."""
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 0.5:
        raise ShotstatsError(
            f"alpha is {alpha!r}, but must lie between 0 and 0.5: use 0.05 for 95% intervals."
        )


def check_seed(seed: object) -> None:
    """Refuse what cannot seed a random generator."""
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ShotstatsError(f"The seed is {seed!r}, but must be a whole number from 0 up.")


def _check(options: TableOptions) -> None:
    for name in options.keys() - TableOptions.__optional_keys__:
        known = TableOptions.__annotations__
        raise ShotstatsError(f"There is no option {name!r}. {suggestion(name, known)}")
    check_alpha(options.get("alpha", 0.05))
    check_seed(options.get("seed", 0))
    for name in ("column", "split"):
        if not isinstance(options.get(name) or {}, Mapping):
            raise ShotstatsError(f"{name} takes a dictionary, as in column={{'set': 'seed'}}.")


def _names(value: str | Sequence[str] | None) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value or ()
    return tuple(dict.fromkeys(our_name(str(name)) for name in names))


def _request(options: TableOptions) -> Request:
    factor, baseline = options.get("factor"), options.get("baseline")
    request = Request(
        factor=our_name(factor) if factor else None,
        baseline=None if baseline is None else as_text(baseline),
        outcomes=_names(options.get("outcome")),
        groups=_names(options.get("by")),
        column={our_name(ours): theirs for ours, theirs in (options.get("column") or {}).items()},
        split=options.get("split") or {},
        wide=options.get("wide", False),
    )
    roles = [request.factor or "wording", *request.outcomes, *request.groups]
    for name in roles[bool(not factor) :]:
        if roles[bool(not factor) :].count(name) > 1:
            raise ShotstatsError(
                f"The column {name!r} can be only one of the factor, the outcome and --by."
            )
    for ours, theirs in request.column.items():
        if ours not in (*OURS, *roles):
            hint = f"Write {theirs}={ours}." if fold(theirs) in OURS else suggestion(ours, OURS)
            raise ShotstatsError(
                f"--column takes our name, then yours, and {ours!r} is not one of ours. {hint}"
            )
    return request


def _margin(typed: float | str | None) -> float | None:
    if typed is None:
        return None
    text = str(typed).strip().replace(",", ".")
    try:
        margin = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        margin = math.nan
    if not 0 < margin < math.inf:
        raise ShotstatsError(
            f"The margin is {typed!r}, but must be a positive number, such as 0.02 or 2%."
        )
    return margin


def _check_margin(margin: float, values: pd.Series, typed: object) -> None:
    is_rate = values.min() >= 0 and values.max() <= 1
    if is_rate and margin >= 1:
        raise ShotstatsError(
            f"A margin of {typed} spans the whole range of {values.name!r}, which runs from 0 to "
            f"1. For {margin:g} points, write --margin {margin:g}% or --margin {margin / 100:g}."
        )
    if not is_rate and str(typed).strip().endswith("%"):
        raise ShotstatsError(
            f"A margin of {typed} needs an outcome from 0 to 1, but {values.name!r} runs from "
            f"{values.min():g} to {values.max():g}. Give the margin in those units, with no %."
        )


def _direction(reading: Reading) -> Direction:
    known = _GAINS.fullmatch(fold(reading.outcomes[0]).removesuffix("_calibrated"))
    return reading.table.better or ("higher" if known else "unknown")
