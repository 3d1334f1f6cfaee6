"""``shotstats.summary``."""

from dataclasses import replace
from typing import Unpack

import pandas as pd

from shotstats.analysis.contrasts.alternatives import with_alternatives
from shotstats.analysis.contrasts.wins import win_rates
from shotstats.analysis.means.judged import judged_rates
from shotstats.analysis.means.strata import stratified_means
from shotstats.analysis.means.summary import summarise
from shotstats.analysis.results import Comparisons, Summary
from shotstats.commands.beside import with_beside
from shotstats.commands.declaration import command
from shotstats.commands.inputs import Inputs, TableLike, prepare
from shotstats.commands.options import Shares, Strata, TableOptions
from shotstats.commands.output import Output, question_fields
from shotstats.design.columns import WIN
from shotstats.errors import ShotstatsError
from shotstats.reports.topics.means import summary_blocks, summary_fields, summary_rows
from shotstats.reports.topics.rates.section import Rates, rates_blocks, topic_of, wins_fields
from shotstats.reports.topics.rates.wins import WinsTopic


@command
def summary(
    *tables: TableLike,
    bootstrap: bool = False,
    strata: Strata = None,
    share: Shares = None,
    **options: Unpack[TableOptions],
) -> Output[Summary]:
    """Each level's mean or rate, with its interval.

    Judgments of wins give win rates. Several outcomes also give how often all of them pass.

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
    return with_beside(summary_of(inputs, bootstrap=bootstrap), inputs)


def summary_of(inputs: Inputs, *, bootstrap: bool = False) -> Output[Summary]:
    """Do as `summary` does, for a table that is already read."""
    table, rates = inputs.table, _rates(inputs, bootstrap)
    plain = summarise(
        table.frame, inputs.question, bootstrap=bootstrap and not rates, rng=inputs.seed
    )
    extra = {**question_fields(inputs.question), "caveats": table.caveats}
    if isinstance(rates, Comparisons):
        rows = pd.DataFrame(WinsTopic(rates).fields())
        extra |= wins_fields(rates, WinsTopic.fields)
    elif rates:
        rows = pd.DataFrame(topic_of(rates).fields())
    else:
        rows, extra = summary_rows(plain), extra | summary_fields(plain)
    return Output(
        result=replace(plain, rates=rates),
        blocks=lambda: (
            rates_blocks(rates, table.caveats) if rates else summary_blocks(plain, table.caveats)
        ),
        key="summary",
        rows=rows,
        extra=extra,
        notes=(*table.notes, *(rates or plain).notes),
    )


def _rates(inputs: Inputs, bootstrap: bool) -> Rates | None:
    frame, question, seed = inputs.table.frame, inputs.question, inputs.seed
    if inputs.strata:
        return stratified_means(frame, question, inputs.strata, bootstrap=bootstrap, rng=seed)
    if inputs.outcomes:
        return judged_rates(frame, question, inputs.outcomes, bootstrap=bootstrap, rng=seed)
    if question.outcome != WIN:
        return None
    if bootstrap:
        raise ShotstatsError(
            "A win rate's interval belongs with its test against 50%. Leave out --bootstrap."
        )
    return with_alternatives(win_rates(frame, question), frame, win_rates, inputs.unused)
