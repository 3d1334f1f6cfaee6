"""The section on win rates, judged rates or stratified means."""

from shotstats.analysis.means.judged import JudgedRates
from shotstats.analysis.means.wins import WinRates
from shotstats.reports.document.blocks import Paragraph, Plot, Section, Tabular
from shotstats.reports.document.numbers import confidence
from shotstats.reports.figures.rates import figure_rows, plot_rates
from shotstats.reports.figures.style import rows_height
from shotstats.reports.topics.rates_text import Rates, account

_WINS = (
    "A win rate is the mean over items of their judgments. Its interval and its test against 50% "
    "are Wilson's where each item has one win or loss, and otherwise rest on Student's t, with "
    "any judges as a random effect crossed with items. Several p-values are adjusted by Holm."
)
_JUDGED = (
    "An answer passes on all outcomes at once only if it was judged on each. Intervals are "
    "Wilson's for independent items, and the mixed model's where example sets were sampled."
)
_STRATA = (
    "A reweighted mean is the sum over strata of share times mean. Its interval combines those "
    "of the strata (the MOVER method), or comes from the mixed model where they share example sets."
)


def rates_method(result: Rates) -> str:
    """Say how the rates and their intervals were made, for the methods paragraph."""
    if isinstance(result, WinRates):
        return _WINS
    return _JUDGED if isinstance(result, JudgedRates) else _STRATA


def rates_section(result: Rates) -> Section:
    """Give the findings, a figure and the table."""
    told, drawn = account(result), figure_rows(result)
    shown = sum(line is not None for _, line in drawn)
    if isinstance(result, WinRates):
        marks = "The vertical line is an even match."
    elif isinstance(result, JudgedRates):
        marks = "Filled marks are the rate of passing on every outcome, and open ones on each."
    else:
        target = "population" if result.strata.shares else "whole sample"
        marks = f"Filled marks are the mean of the {target}."
    omitted = len(told.lines) - shown
    rest = f" The table has {omitted:,} more rows." if omitted else ""
    bars = f"Bars are {confidence(told.alpha)} confidence intervals."
    header, rows, align = told.table.header, told.table.rows, told.table.align
    return Section(
        told.title,
        [
            Paragraph(" ".join(told.sentences)),
            Plot(
                name="rates",
                caption=f"{told.title}. {marks} {bars}{rest}",
                alt=f"{shown} estimates with their intervals. {told.sentences[0]}",
                panels=[lambda ax: plot_rates(result, ax=ax)],
                height=rows_height([name for name, _ in drawn], row=0.26),
            ),
            Tabular(
                name="rates",
                caption=f"{told.title}, with the counts behind them.",
                header=header,
                rows=rows,
                align=align,
            ),
        ],
    )
