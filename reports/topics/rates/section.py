"""Any kind of rate as blocks, for the terminal and the report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from shotstats.analysis.means.judged import JudgedRates
from shotstats.analysis.means.strata import StratifiedMeans
from shotstats.analysis.results import Comparisons
from shotstats.reports.document.blocks import Paragraph, Plot, Section, Tabular
from shotstats.reports.document.numbers import confidence
from shotstats.reports.topics.comparisons.rows import detail_rows
from shotstats.reports.topics.rates.judged import JudgedTopic
from shotstats.reports.topics.rates.strata import StrataTopic
from shotstats.reports.topics.rates.wins import WinsTopic
from shotstats.reports.topics.tasks import task_weights

Rates = Comparisons | JudgedRates | StratifiedMeans
RatesTopic = WinsTopic | JudgedTopic | StrataTopic


def topic_of(result: Rates) -> RatesTopic:
    """Return the rows and the words of a result; of several tasks' win rates, the overall ones."""
    if isinstance(result, Comparisons):
        return WinsTopic(result.overall or result)
    return JudgedTopic(result) if isinstance(result, JudgedRates) else StrataTopic(result)


def rates_blocks(result: Rates, caveats: Sequence[object]) -> list[Section]:
    """What a command prints."""
    topic = topic_of(result)
    text = Paragraph(*topic.sentences(), *map(str, caveats))
    return [Section(topic.title, [topic.table(), text, *_tasks(result)])]


def wins_fields(
    result: Comparisons, rows_of: Callable[[WinsTopic], list[dict[str, Any]]]
) -> dict[str, Any]:
    """The JSON keys of win rates besides their rows, which are made by ``rows_of``."""
    fields: dict[str, Any] = {"details": detail_rows(result)}
    if overall := result.overall:
        fields |= {"overall": rows_of(WinsTopic(overall)), "overall_details": detail_rows(overall)}
        fields["task_weights"] = task_weights(result.question, result.comparisons)
    return fields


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
    tasks = [replace(t, name="tasks", caption="Each task's win rate.") for t in _tasks(result)]
    return Section(topic.title, [Paragraph(*sentences), plot, table, *tasks])


def _tasks(result: Rates) -> list[Tabular]:
    return [WinsTopic(result).table()] if isinstance(result, Comparisons) and result.overall else []
