"""``shotstats.summary``."""

from typing import Any, Unpack

import pandas as pd

from shotstats.analysis.means.summary import summarise
from shotstats.analysis.results import Mean, Summary
from shotstats.commands.declaration import command
from shotstats.commands.inputs import Inputs, TableLike, prepare
from shotstats.commands.options import Shares, Strata, TableOptions
from shotstats.commands.output import Output, question_fields
from shotstats.commands.rates import rates_of
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.rates_text import Rates
from shotstats.reports.topics.summary_text import summary_blocks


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
        rows=pd.DataFrame([with_group(mean.group, _row(mean)) for mean in result.means]),
        extra={**question_fields(inputs.question), "caveats": table.caveats},
        notes=(*table.notes, *result.notes),
    )


def _row(mean: Mean) -> dict[str, Any]:
    return {
        "level": mean.level,
        "estimate": mean.estimate,
        "low": mean.low,
        "high": mean.high,
        "n_items": mean.scope.n_items,
        "n_sets": mean.scope.n_sets,
        "n_phrases": mean.scope.n_phrases,
        "n_rows": mean.n_rows,
        "n_missing": mean.n_missing,
        "method": mean.method,
        "too_few": mean.too_few,
    }
