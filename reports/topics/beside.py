"""The tables that stand beside the means, and among them the means under the other scoring."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from shotstats.analysis.results import Summary
from shotstats.reports.document.blocks import Section, Tabular
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.topics.checked import more_checks_paragraph
from shotstats.reports.topics.design import scoring_name
from shotstats.reports.topics.means import mean_interval
from shotstats.reports.topics.tables import level_columns, numbers, tabular

if TYPE_CHECKING:
    from shotstats.reports.results import Results

#: Each table's name, which is also its key in the JSON, and its heading in a report.
BESIDE = {
    "checks": "The judge and its checks",
    "lengths": "Allowing for the options' lengths",
    "costs": "Cost, time and length of the replies",
}


def beside_sections(results: "Results") -> Iterator[Section]:
    """A section of the report for each table."""
    more = more_checks_paragraph(results.more_checks, results.summary.scale, has_goal=False)
    for each in results.beside:
        table = tabular(each.name, each.caption, each, each.data)
        yield Section(BESIDE[each.name], [table, more] if each.name == "checks" else [table])


def other_scoring_table(own: Summary, other: Summary) -> Tabular:
    """Each level's mean with and without normalising for length; over all tasks, if several."""
    own, other = own.overall or own, other.overall or other
    units, question = Units(own.scale), other.question
    columns = level_columns(own.means, question.factor)
    for each in (own, other):
        columns.append((each.question.outcome, "r", [units.value(m.estimate) for m in each.means]))
    ends = [mean_interval(mean, units) for mean in other.means]
    table = Tabular.from_columns([*columns, (f"{confidence(question.alpha)} CI", "r", ends)])
    caption = f"The options differ in length. The last mean is of {scoring_name(question.outcome)}."
    data = numbers(other.means).assign(outcome=question.outcome)
    return replace(table, name="lengths", caption=caption, data=data)
