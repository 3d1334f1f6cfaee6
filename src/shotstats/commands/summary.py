"""``shotstats.summary``."""

from typing import Unpack

from shotstats.analysis.means.summary import summarise
from shotstats.analysis.results import Summary
from shotstats.commands.declaration import command
from shotstats.commands.inputs import Inputs, TableLike, prepare
from shotstats.commands.options import Shares, Strata, TableOptions
from shotstats.commands.output import Output, question_fields
from shotstats.commands.rates import rates_of
from shotstats.reports.topics.means import summary_blocks, summary_rows
from shotstats.reports.topics.rates_text import Rates


@command
def summary(
    *tables: TableLike,
    bootstrap: bool = False,
    strata: Strata = None,
    share: Shares = None,
    **options: Unpack[TableOptions],
) -> Output[Summary] | Output[Rates]:
    """Each level's mean or rate, with its interval.

    Judgments of wins give win rates, and several outcomes are given with their conjunction.

    Parameters
    ----------
    tables
        Files, run folders, folders of logs or data frames. name=path names a level.
    bootstrap
        Resample sets and items, in place of the mixed model's or Wilson's interval.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"wording": "plain", "correct": [1] * 255 + [0] * 145})
    >>> summary(frame).to_frame()[["level", "estimate", "low", "high"]].round(4)
       level  estimate     low    high
    0  plain    0.6375  0.5893  0.6831
    """
    inputs = prepare(tables, strata=strata, share=share, **options)
    return rates_of(inputs, bootstrap=bootstrap) or summary_of(inputs, bootstrap=bootstrap)


def summary_of(inputs: Inputs, *, bootstrap: bool = False) -> Output[Summary]:
    """Give each level's plain mean, for a table that is already read."""
    table = inputs.table
    result = summarise(table.frame, inputs.question, bootstrap=bootstrap, rng=inputs.seed)
    return Output(
        result=result,
        blocks=lambda: summary_blocks(result, table.caveats),
        key="summary",
        rows=summary_rows(result),
        extra={**question_fields(inputs.question), "caveats": table.caveats},
        notes=(*table.notes, *result.notes),
    )
