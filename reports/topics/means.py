"""Each level's own mean, and models and shot counts side by side."""

from dataclasses import replace

from shotstats.analysis.results import Comparisons
from shotstats.reports.document.blocks import Block, Plot, Section
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.figures.means import plot_means
from shotstats.reports.results import Results, best_first, by_interest
from shotstats.reports.topics.comparison_text import verdict_caveats
from shotstats.reports.topics.design import join, outcome_name
from shotstats.reports.topics.interaction_text import interaction_sentence, subtraction
from shotstats.reports.topics.phrases import mean_name, prose, size_of, tally_sentence
from shotstats.reports.topics.row_plots import row_plots
from shotstats.reports.topics.summary_text import summary_table
from shotstats.reports.topics.tables import MAIN_ROWS, contrast_table, numbers, tabular


def means_section(results: Results) -> Section:
    """The means, and how the effects change from group to group."""
    question, rows = results.question, best_first(results.summary.means, results.question)
    blocks: list[Block] = []
    if results.comparisons:
        blocks += prose(
            "These intervals include what all levels share, such as hard items, so their overlap "
            "does not show whether two levels differ. The comparisons above do."
        )
        blocks += mean_plots(results)
    caption = (
        f"The mean of {outcome_name(question)}. The last column names the method of the interval."
    )
    cells = summary_table(replace(results.summary, means=rows))
    blocks.append(tabular("means", caption, cells, numbers(rows), most=MAIN_ROWS))
    blocks += [_across(name, result) for name, result in results.across.items()]
    names = join([question.factor, *results.groups.columns])
    return Section(f"{mean_name(question)} by {names}", blocks)


def mean_plots(results: Results) -> list[Plot]:
    """The figures of every mean."""
    summary, question, units = results.summary, results.question, Units(results.summary.scale)
    rows = best_first(summary.means, question)
    answers = results.diagnosis.answers if question.outcome.startswith("correct") else ()
    estimates = [mean.estimate for mean in rows]
    sets = [value for mean in rows for value in mean.set_means.values()]
    answer = f"The mean of {outcome_name(question)} is {units.value(estimates[0])}"
    if len(rows) > 1:
        answer = f"The means run from {units.value_interval(min(estimates), max(estimates))}"
    marks = [f"Blue: the mean and its {confidence(question.alpha)} interval."]
    if any(len(mean.set_means) > 1 for mean in rows):
        answer += f"; single example sets give {units.value_interval(min(sets), max(sets))}"
        marks.append("Grey dots: each set's mean.")
    if answers:
        marks.append("Dashed line: always answering with the commonest class.")
    return row_plots(
        rows,
        results,
        lambda part, ax: plot_means(summary, rows=part, answers=answers, ax=ax),
        name="means",
        caption=f"{answer} ({size_of([mean.scope for mean in rows])}). {' '.join(marks)}",
        alt=f"Means with intervals. {answer}.",
    )


def _across(name: str, result: Comparisons) -> Section:
    lead = by_interest(result)[0]
    which = subtraction(result, name)
    caption = (
        f"How much each effect changes across {name}{which}: a difference of differences, paired "
        "on the items and sets that the two sides share."
    )
    first = interaction_sentence(lead, result, name)
    text = prose(first, *verdict_caveats(lead, result), tally_sentence(result))
    table = contrast_table(f"across-{name}", caption, result)
    return Section(f"Does the effect change across {name.removesuffix('s')}s?", [*text, table])
