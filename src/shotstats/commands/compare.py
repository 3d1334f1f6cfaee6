"""``shotstats.compare``."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack

import pandas as pd

from shotstats.analysis.contrasts.alternatives import with_alternatives
from shotstats.analysis.contrasts.compare import compare as compare_frame
from shotstats.analysis.contrasts.compare import compare_levels
from shotstats.analysis.contrasts.interaction import compare_across
from shotstats.analysis.contrasts.joint import fit_joint
from shotstats.analysis.contrasts.wins import win_rates
from shotstats.analysis.levels import split
from shotstats.analysis.results import Comparisons
from shotstats.commands.beside import prices_of, with_beside
from shotstats.commands.declaration import command
from shotstats.commands.gate import check_gate, gated
from shotstats.commands.inputs import Inputs, TableLike, count_look, prepare
from shotstats.commands.options import FailIf, Markdown, TableOptions
from shotstats.commands.output import Output, question_fields
from shotstats.design.columns import WIN
from shotstats.design.factors import ITEM
from shotstats.errors import ShotstatsError
from shotstats.readers.tables.columns import our_name
from shotstats.reports.publish.r_script import r_script_path, write_r_script
from shotstats.reports.topics.comparisons.answer import comparison_blocks, comparison_fields
from shotstats.reports.topics.comparisons.rows import comparison_rows
from shotstats.reports.topics.rates.section import rates_blocks, wins_fields
from shotstats.reports.topics.rates.wins import WinsTopic


@command
def compare(
    *tables: TableLike,
    these_items: bool = False,
    all_pairs: bool = False,
    joint: bool = False,
    across: str | None = None,
    r_script: str | PathLike[str] | None = None,
    fail_if: FailIf = None,
    markdown: Markdown = None,
    **options: Unpack[TableOptions],
) -> Output[Comparisons]:
    """Is a prompt better than the baseline, or was it luck?

    The verdict allows for the luck of the example sets, orders and items, so it applies to
    others like them.
    Judgments of wins, with no baseline, are compared with 50%.

    Parameters
    ----------
    tables
        Files, run folders, folders of logs or data frames. name=path names a level.
    these_items
        Give a verdict for these items only, not for others like them.
    all_pairs
        Compare every two levels, not each with the baseline.
    joint
        Also fit one model over all levels: an overall test, odds ratios, and how much each
        source of variation moves the score.
    across
        Also test whether each effect differs between the values of this column, such as
        model or shots.
    r_script
        Write an R script that refits the models in lme4, with its data beside it.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": ["plain"] * 10 + ["terse"] * 10, "set": [*range(10)] * 2})
    >>> plain = [0.61, 0.55, 0.72, 0.58, 0.66, 0.52, 0.69, 0.63, 0.57, 0.60]
    >>> terse = [0.68, 0.60, 0.75, 0.67, 0.70, 0.59, 0.71, 0.70, 0.63, 0.68]
    >>> frame["correct"] = plain + terse
    >>> compare(frame, baseline="plain").to_frame()[["level", "estimate", "wins", "verdict"]]
       level  estimate  wins verdict
    0  terse     0.058    10  better
    """
    inputs = prepare(tables, **options)
    question = inputs.question
    if these_items:
        inputs = replace(inputs, question=replace(question, design=question.design.fix(ITEM.name)))
    check_gate(inputs, fail_if, markdown)
    count_look(inputs.table)
    if fail_if and all_pairs:
        raise ShotstatsError("--fail-if judges levels against a baseline. Leave out --all-pairs.")
    if r_script and question.checks:
        raise ShotstatsError("The R script cannot correct a judge. Add --checked-by none.")
    between_levels = question.baseline is not None or all_pairs or joint or across or r_script
    if question.outcome == WIN and not between_levels:
        answer = _against_even(inputs)
    else:
        answer = compare_of(
            inputs,
            all_pairs=all_pairs,
            joint=joint,
            across=across and our_name(across),
            r_script=None if r_script is None else r_script_path(r_script),
        )
    return gated(with_beside(answer, inputs), answer.result, inputs, fail_if, markdown)


def compare_of(
    inputs: Inputs,
    *,
    all_pairs: bool = False,
    joint: bool = False,
    across: str | None = None,
    r_script: Path | None = None,
) -> Output[Comparisons]:
    """Do as `compare` does, for a table that is already read."""
    table, question = inputs.table, inputs.question
    levels = split(table.frame, question)
    result = compare_levels(levels, question, all_pairs=all_pairs)
    result = with_alternatives(
        result, table.frame, partial(compare_frame, all_pairs=all_pairs), inputs.unused
    )
    notes = [*table.notes, *result.notes]
    if across:
        changes = compare_across(levels, question, across, all_pairs=all_pairs)
        result = replace(result, across={across: changes})
        notes += changes.notes
    if joint:
        fitted = fit_joint(levels, result)
        result = replace(result, joints=fitted.joints)
        notes += fitted.notes
    if r_script:
        columns = (name for each in result.comparisons for name in each.scope.design.names)
        design = question.design.including(*dict.fromkeys(columns))
        rows = split(table.frame, replace(question, design=design))
        notes.append(write_r_script(r_script, rows, result, result.joints or ()))
    asked = {**question_fields(question), "margin": question.margin, "caveats": table.caveats}
    return Output(
        result=result,
        key="comparisons",
        rows=comparison_rows(result),
        blocks=lambda: comparison_blocks(result, table.caveats, prices_of(inputs, result, [])),
        extra=asked | comparison_fields(result),
        notes=notes,
    )


def _against_even(inputs: Inputs) -> Output[Comparisons]:
    table, result = inputs.table, win_rates(inputs.table.frame, inputs.question)
    result = with_alternatives(result, table.frame, win_rates, inputs.unused)
    asked = {**question_fields(inputs.question), "caveats": table.caveats}
    return Output(
        result=result,
        key="comparisons",
        rows=pd.DataFrame(WinsTopic(result).contrast_fields()),
        blocks=lambda: rates_blocks(result, table.caveats),
        extra=asked | wins_fields(result, WinsTopic.contrast_fields),
        notes=(*table.notes, *result.notes),
    )
