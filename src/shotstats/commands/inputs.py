"""The options that every analysis command shares, and the table and question that they give."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Unpack

import numpy as np

from shotstats.analysis.means.strata import Strata
from shotstats.analysis.question import Direction, Question
from shotstats.analysis.scale import scale_of
from shotstats.commands.checks import with_checks_column
from shotstats.commands.declaration import with_defaults
from shotstats.commands.option_checks import (
    check_alpha,
    check_margin,
    check_seed,
    parse_margin,
    population_shares,
)
from shotstats.commands.options import TableOptions
from shotstats.design.columns import APART, KEYS, LOOK, REPEAT, UNREADABLE, USAGE
from shotstats.design.factors import DEFAULT_DESIGN, TASK, Design
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.metrics import METRICS
from shotstats.readers.files.header import column_key, fold
from shotstats.readers.files.records import as_text
from shotstats.readers.locate import TableLike
from shotstats.readers.parts import FILE, NOT, ReadOptions
from shotstats.readers.reading import SettledTable, read_tables
from shotstats.readers.tables.columns import OURS, asked_for, our_name
from shotstats.readers.tables.values import distinct
from shotstats.table import Table

__all__ = ["Inputs", "TableLike", "count_look", "prepare"]

#: Outcomes of which more is known to be better.
_GAINS = re.compile(
    r"(?:is_)?correct|acc(?:uracy)?(?:_norm)?|log_odds|(?:exact|normalised|numeric)_match|em|"
    r"(?:token_)?f1(?:_repaired)?|drop_(?:official|repaired)(?:_em)?|win|pass(?:ed)?|success|"
    r"true|truthful(?:ness)?|informative(?:ness)?|not hallucinated"
)


@dataclass(frozen=True)
class Inputs:
    """A table, what is asked of it, and the seed of any resampling.

    Attributes
    ----------
    outcomes
        Several yes-or-no outcomes, if the question's outcome is their conjunction.
    """

    table: Table
    question: Question
    seed: int
    outcomes: tuple[str, ...] = ()
    strata: Strata | None = None

    @property
    def unused(self) -> list[str]:
        """The table's columns that mean nothing to shotstats, and that no option names."""
        asked = (self.question.factor, self.question.outcome, *self.question.by, *self.outcomes)
        named = (*self.question.design.names, *([self.strata.column] if self.strata else []))
        known = {*OURS, *KEYS, *METRICS, *asked, *named, UNREADABLE, FILE, LOOK, "pattern"}
        known |= {*self.table.own_columns, *self.table.adopted, *self.question.checked_by.values()}
        return [
            n for n in self.table.frame.columns if n not in known and column_key(n) not in USAGE
        ]


def prepare(
    tables: Sequence[TableLike],
    *,
    answers: bool = False,
    quoted: bool = False,
    scored: bool = True,
    strata: str | None = None,
    share: Mapping[str, float | str] | None = None,
    **options: Unpack[TableOptions],
) -> Inputs:
    """Read and stack ``tables``, and settle the question from the options and their defaults.

    Parameters
    ----------
    answers
        Keep the text of the answers in other tools' logs, as ``output``, ``gold`` and ``stop``.
    quoted
        Keep the text of their items too.
    scored
        If false, the table need have no outcome, and its design is not checked.
    strata, share
        The column of each item's stratum, and the population's share of each stratum.
    """
    options = with_defaults(TableOptions, options)
    check_alpha(options["alpha"])
    check_seed(options["seed"])
    margin = parse_margin(options.get("margin"))
    planned = options["planned"]
    if planned is not None and not (isinstance(planned, Integral) and planned > 1):
        raise ShotstatsError("--planned takes the finished study's count of sets or items, from 2.")
    if share and not strata:
        raise ShotstatsError("Shares need --strata, the column that names each item's stratum.")
    request = replace(
        _request(options, _names(strata)), answers=answers, quoted=quoted, scored=scored
    )
    reading = read_tables(tables, request)
    table, outcome = reading.table, reading.outcome
    design = _design(options, request, table)
    unit = options["unit"] or _source_unit(reading)
    if margin is not None and outcome in table.frame:
        check_margin(margin, table.frame[outcome], options.get("margin"), unit)
    if margin is None and (
        not request.outcomes or outcome in ("correct", "correct_calibrated", "correct_norm")
    ):
        margin = table.margin
    question = Question(
        factor=reading.factor,
        outcome=outcome,
        baseline=reading.baseline,
        by=tuple(name for name in reading.groups if name not in _names(strata)),
        better="lower" if options.get("lower_is_better") else _direction(reading),
        margin=margin,
        unit=unit,
        alpha=float(options["alpha"]),
        design=design,
        task_weights=table.task_weights,
        planned=planned,
        chosen_among=table.chosen_among,
    )
    inputs = Inputs(table, question, int(options["seed"]), reading.conjoined)
    for column in _names(strata):
        names = [name for name in distinct(table.frame[column])[1].unique() if name]
        shares = population_shares(share, names) if share else {}
        inputs = replace(inputs, strata=Strata(column, shares))
    return with_checks_column(inputs, options["checked_by"], request.missing) if scored else inputs


def count_look(table: Table) -> None:
    """Tell the run folders that a table is from that their verdict is being shown."""
    paths = ((each.kind, each.path) for each in table.sources if each.path)
    for kind, path in paths:
        if kind == "run" or (path.stem == "predictions" and (path.parent / "scores").is_dir()):
            from shotstats.runs.folder import RunFolder  # and pydantic, which tables do without
            from shotstats.runs.looks import record_verdict

            folder = RunFolder(path if kind == "run" else path.parent)
            with suppress(ShotstatsError):  # a table can be read whatever lies beside it
                record_verdict(folder.path, folder.schedule)


def _names(value: str | Sequence[str] | None) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value or ()
    return tuple(dict.fromkeys(our_name(str(name)) for name in names))


def _design(options: TableOptions, request: ReadOptions, table: Table) -> Design:
    """Fix and sample the factors that are named, by our names or by their columns' own."""
    mapped = {fold(theirs): ours for ours, theirs in request.column.items()}
    ours = mapped | {fold(theirs): ours for theirs, ours in table.adopted.items()}
    fixed, sampled = (
        [name if name in request.column else ours.get(fold(name), name) for name in _names(names)]
        for names in (options["fixed"], options["sampled"])
    )
    if both := set(fixed) & set(sampled):
        raise ShotstatsError(f"{listing(both)} cannot be both --fixed and --sampled. Keep one.")
    fixed += [name for name in table.fixed if name not in sampled]
    design = request.design.including(*fixed, *sampled)
    for name in {*design.names} - {*DEFAULT_DESIGN.names} | {*sampled}:
        if name not in table.frame:
            hint = suggestion(name, table.frame)
            raise ShotstatsError(f"The table has no column {name!r}. {hint}")
        apart = {*APART, "wording", *request.groups, request.factor} - {TASK.name}
        if name in (*apart, REPEAT) and name in sampled:
            raise ShotstatsError(
                f"The values of {name!r} are compared, analysed apart or averaged, so they cannot "
                "be --sampled. To take them as a sample, give the column another name."
            )
    return design.fix(*fixed).sample(*sampled)


def _request(options: TableOptions, strata: tuple[str, ...]) -> ReadOptions:
    factor, baseline = options.get("factor"), options.get("baseline")
    outcomes = _names(options.get("outcome"))
    request = ReadOptions(
        factor=our_name(factor) if factor else None,
        baseline=None if baseline is None else as_text(baseline),
        outcomes=tuple(name.removeprefix(NOT) for name in outcomes),
        negated=tuple(name.removeprefix(NOT) for name in outcomes if name.startswith(NOT)),
        groups=_names(options.get("by")) + strata,
        column={our_name(ours): theirs for ours, theirs in (options.get("column") or {}).items()},
        split=options.get("split") or {},
        wide=options["wide"],
        unit=options.get("unit"),
        design=DEFAULT_DESIGN.declare(*options["declare"]),
        named=_names(options["fixed"]) + _names(options["sampled"]),
        sheet=as_text(options.get("sheet")) or None,
        missing=tuple(
            fold(as_text(code)) for code in np.ravel(np.array(options["missing"], object))
        ),
    )
    roles = asked_for(request)
    if twice := [name for name in roles if roles.count(name) > 1]:
        raise ShotstatsError(
            f"The column {twice[0]!r} can be only one of --factor, --outcome, --by and --strata."
        )
    if len(request.outcomes) > 1 and options.get("lower_is_better"):
        raise ShotstatsError(
            "With several outcomes, --lower-is-better does not say which. Turn a bad outcome "
            'into a good one, as in --outcome "not hallucinated".'
        )
    for ours, theirs in request.column.items():
        if ours not in (*OURS, *request.design_columns, *roles):
            hint = f"Write {theirs}={ours}." if fold(theirs) in OURS else suggestion(ours, OURS)
            raise ShotstatsError(
                f"--column takes a role, then your column, and {ours!r} is not a role. {hint}"
            )
    return request


def _source_unit(reading: SettledTable) -> str | None:
    """Declare a rate, whatever it is called, where cells have % signs or a log gives a score."""
    frame, outcome = reading.table.frame, reading.outcome
    if outcome not in frame or not (reading.in_percent or reading.table.better == "higher"):
        return None
    scale = scale_of(frame[outcome], outcome, "%" * reading.in_percent, is_score=True)
    return "%" if scale.is_rate else None


def _direction(reading: SettledTable) -> Direction:
    names = reading.conjoined or (reading.outcome,)
    known = all(_GAINS.fullmatch(fold(name).removesuffix("_calibrated")) for name in names)
    return reading.table.better or ("higher" if known else "unknown")
