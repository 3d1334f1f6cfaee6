"""The section on win rates, judged rates or stratified means."""

from shotstats.analysis.rates.judged import JudgedRates
from shotstats.analysis.rates.wins import WinRates
from shotstats.reports.document import Paragraph, Plot, Section, Tabular
from shotstats.reports.figures.rates import drawn_lines, plot_rates
from shotstats.reports.figures.style import rows_height
from shotstats.reports.numbers import confidence
from shotstats.reports.rates_text import Rates, account


def rates_section(result: Rates) -> Section:
    """Give the findings, a figure and the table."""
    told, labels = account(result), list(drawn_lines(result))
    if isinstance(result, WinRates):
        marks = "The vertical line is an even match."
    elif isinstance(result, JudgedRates):
        marks = "Filled marks are the rate of passing on every outcome, and open ones on each."
    else:
        target = "population" if result.strata.shares else "whole sample"
        marks = f"Filled marks are the mean of the {target}."
    omitted = len(told.lines) - len(labels)
    rest = f" The table has {omitted:,} more rows." if omitted else ""
    bars = f"Bars are {confidence(told.alpha)} confidence intervals."
    header, rows, align = told.table
    return Section(
        told.title,
        [
            Paragraph(" ".join(told.sentences)),
            Plot(
                name="rates",
                caption=f"{told.title}. {marks} {bars}{rest}",
                alt=f"{len(labels)} estimates with their intervals. {told.sentences[0]}",
                panels=[lambda ax: plot_rates(result, ax=ax)],
                height=rows_height(labels),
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
