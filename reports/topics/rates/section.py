"""Any kind of rate as blocks, for the terminal and the report."""

from collections.abc import Sequence
from dataclasses import replace

from shotstats.analysis.means.judged import JudgedRates
from shotstats.analysis.means.strata import StratifiedMeans
from shotstats.analysis.results import Comparisons
from shotstats.reports.document.blocks import Paragraph, Plot, Section
from shotstats.reports.document.numbers import confidence
from shotstats.reports.topics.rates.judged import JudgedTopic
from shotstats.reports.topics.rates.strata import StrataTopic
from shotstats.reports.topics.rates.wins import WinsTopic

Rates = Comparisons | JudgedRates | StratifiedMeans
RatesTopic = WinsTopic | JudgedTopic | StrataTopic


def topic_of(result: Rates) -> RatesTopic:
    """Return the rows and the words of a result."""
    if isinstance(result, Comparisons):
        return WinsTopic(result)
    return JudgedTopic(result) if isinstance(result, JudgedRates) else StrataTopic(result)


def rates_blocks(topic: RatesTopic, caveats: Sequence[object]) -> list[Section]:
    """What a command prints."""
    return [
        Section(topic.title, [topic.table(), Paragraph(*topic.sentences(), *map(str, caveats))])
    ]


def rates_title(result: Rates) -> str:
    """The title of a report that has nothing else to lead with."""
    topic = topic_of(result)
    estimates = [row.estimate for row in topic.rows if row.main]
    low, high = min(estimates), max(estimates)
    size = topic.units.value(low) if low == high else topic.units.value_interval(low, high)
    return f"{topic.title}: {size}"


def rates_section(result: Rates) -> Section:
    """Give the findings, a figure and the table."""
    # The terminal uses this module too, and must not wait for matplotlib.
    from shotstats.reports.figures.rates import figure_rows, plot_rates
    from shotstats.reports.figures.style import rows_height

    topic = topic_of(result)
    drawn, sentences = figure_rows(topic), topic.sentences()
    shown = sum(row is not None for _, row in drawn)
    omitted = len(topic.rows) - shown
    rest = f" The table has {omitted:,} more rows." if omitted else ""
    bars = f"Bars are {confidence(topic.question.alpha)} confidence intervals."
    plot = Plot(
        name="rates",
        caption=f"{topic.title}. {topic.marks} {bars}{rest}",
        alt=f"{shown} estimates with their intervals. {sentences[0]}",
        panels=[lambda ax: plot_rates(topic, ax=ax)],
        height=rows_height([name for name, _ in drawn], row=0.26),
    )
    caption = f"{topic.title}, with the counts behind them."
    table = replace(topic.table(), name="rates", caption=caption)
    return Section(topic.title, [Paragraph(*sentences), plot, table])
