"""Each level's own mean, and models and shot counts side by side."""

from dataclasses import replace

from shotstats.analysis.results import Mean
from shotstats.analysis.verdict import gain
from shotstats.reports.comparison_text import MOST_PARAGRAPHS, adjustment_sentence
from shotstats.reports.design_text import design_size, join, outcome_name, varying
from shotstats.reports.document import Block, Plot, Section
from shotstats.reports.figures.means import plot_means
from shotstats.reports.interaction_text import interaction_sentence
from shotstats.reports.numbers import Units, confidence
from shotstats.reports.results import Results
from shotstats.reports.sections.effects import contrast_table
from shotstats.reports.sections.parts import numbers, prose, row_plots, tabular
from shotstats.reports.summary_text import summary_table


def means_section(results: Results) -> Section:
    """The means, and how the effects change from group to group."""
    summary, question = results.summary, results.question
    rows, outcome = _sorted(results), outcome_name(question)
    caption = f"The mean of {outcome}. The last column names the method of the interval."
    blocks: list[Block] = []
    if results.comparisons:
        blocks += prose(
            "These intervals include what all levels share, such as hard items, so their overlap "
            "does not show whether two levels differ. The paired comparisons above do."
        )
        blocks += mean_plots(results)
    blocks.append(
        tabular("means", caption, summary_table(replace(summary, means=rows)), numbers(rows))
    )
    for across, result in results.across.items():
        few = result.comparisons if len(result.comparisons) <= MOST_PARAGRAPHS // 2 else ()
        sentences = [interaction_sentence(each, result, across) for each in few]
        caption = (
            f"How much each effect changes across {across}: a difference of differences, paired "
            "on the items and sets that the two sides share."
        )
        table = contrast_table(f"across-{across}", caption, result)
        text = prose(*sentences, adjustment_sentence(result))
        blocks.append(Section(f"Does the effect change with {across}?", [*text, table]))
    names = join([question.factor, *varying(mean.group for mean in rows)])
    subject = "Accuracy" if outcome == "accuracy" else f"The mean of {outcome}"
    return Section(f"{subject} by {names}", blocks)


def mean_plots(results: Results) -> list[Plot]:
    """The figures of every mean."""
    summary, question, rows = results.summary, results.question, _sorted(results)
    answers = results.diagnosis.answers if question.outcome.startswith("correct") else ()
    units, outcome = Units(summary.is_rate), outcome_name(question)
    estimates = [mean.estimate for mean in rows]
    sets = [value for mean in rows if len(mean.set_means) > 1 for value in mean.set_means.values()]
    answer = f"The mean of {outcome} is {units.value(estimates[0])}"
    if len(rows) > 1:
        answer = f"The means of {outcome} run from {units.value_interval(min(estimates), max(estimates))}"
    if sets:
        answer += f"; single example sets give {units.value_interval(min(sets), max(sets))}"
    parts = [
        f"{answer} ({design_size(max(rows, key=lambda mean: mean.n_rows).scope)}).",
        f"Blue: the mean and its {confidence(question.alpha)} interval.",
        "Grey dots: each set's mean." * bool(sets),
        "Dashed line: always answering with the commonest class." * bool(answers),
    ]
    return row_plots(
        rows,
        lambda part, ax: plot_means(summary, rows=part, answers=answers, ax=ax),
        name="means",
        caption=" ".join(filter(None, parts)),
        alt=f"Means with intervals. {answer}.",
    )


def _sorted(results: Results) -> tuple[Mean, ...]:
    means, sign = results.summary.means, gain(results.question)
    groups = [mean.group for mean in means]
    return tuple(sorted(means, key=lambda mean: (groups.index(mean.group), -sign * mean.estimate)))
