"""What stands beside the means and the verdicts: a judge's checks, twin means, and costs."""

from typing import Any, TypeVar

import pandas as pd

from shotstats.analysis.checked.agreement import agreements
from shotstats.analysis.costs import costs
from shotstats.analysis.means.summary import summarise
from shotstats.analysis.normalised import other_scoring
from shotstats.analysis.results import Comparisons, Summary
from shotstats.commands.inputs import Inputs
from shotstats.commands.output import Output
from shotstats.design.columns import USAGE
from shotstats.design.factors import TASK
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key
from shotstats.readers.tables.values import as_numbers
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.topics.beside import BESIDE, other_scoring_table
from shotstats.reports.topics.checked import agreement_table
from shotstats.reports.topics.costs import Prices, cost_table

Result = TypeVar("Result", Comparisons, Summary)

_NO_NUMBERS = "The column {name!r} is not all numbers, so it is not shown beside the results."


def with_beside(answer: Output[Result], inputs: Inputs) -> Output[Result]:
    """Add whichever of the tables `BESIDE` apply to an answer's text and JSON."""
    frame, question, result = inputs.table.frame, inputs.question, answer.result
    tables, notes = list[Tabular](), list[Note]()
    if checks := agreements(frame, question):
        tables.append(agreement_table(checks, question, result.scale))
    if (
        isinstance(result, Summary)
        and not result.rates
        and (twin := other_scoring(frame, question))
    ):
        tables.append(other_scoring_table(result, summarise(*twin)))
    if (prices := prices_of(inputs, result, notes)).rows:
        means = None if inputs.strata or checks else result  # those have tables of their own
        tables.append(cost_table(prices, means, question.factor))
    fields = {table.name: table.data for table in tables}
    return answer.adding(*tables, notes=notes, **fields) if tables or notes else answer


def prices_of(inputs: Inputs, result: Comparisons | Summary, notes: list[Note]) -> Prices:
    """Each level's costs, over all tasks if ``result`` is. What is unreadable joins ``notes``."""
    frame, unit = _with_usage(inputs, notes)
    over = TASK.name if result.overall else None
    return Prices(list(costs(frame, inputs.question, over=over)), unit)


def tables_beside(answer: Output[Any]) -> list[Tabular]:
    """The tables that `with_beside` added."""
    names = BESIDE.keys() & answer.extra.keys()
    blocks = answer.blocks() if names else ()
    return [block for block in blocks if isinstance(block, Tabular) and block.name in names]


def _with_usage(inputs: Inputs, notes: list[Note]) -> tuple[pd.DataFrame, str]:
    """The table with its usage as numbers, and the currency if it is known to be dollars."""
    frame, asked = inputs.table.frame, (inputs.question.factor, *inputs.question.by)
    in_dollars, usage = all(source.kind == "run" for source in inputs.table.sources), {}
    for name in (name for name in frame.columns if column_key(name) in USAGE and name not in asked):
        column = frame[name]
        if column.dtype.kind not in "biuf":
            cells = text_column(column)
            in_dollars |= bool(cells.str.contains("$", regex=False).any())
            column = cells.str.strip("$ ").rename(name)
        try:
            usage[column_key(name)] = as_numbers(column, "The table")
        except ShotstatsError:
            notes.append(Note("usage_unread", _NO_NUMBERS, name=name))
            usage[column_key(name)] = pd.Series(float("nan"), frame.index)
    return frame.assign(**usage), "$" * in_dollars
