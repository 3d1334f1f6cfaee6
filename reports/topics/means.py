"""Each level's own mean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from shotstats.analysis.results import Mean, Summary
from shotstats.design.factors import ITEM, ORDER, SET
from shotstats.reports.document.blocks import Block, Paragraph, Plot, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.topics.comparisons.across import across_section
from shotstats.reports.topics.design import (
    group_name,
    join,
    outcome_name,
    prefixed,
    scope_sentence,
    size_fields,
    varying,
)
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.prose import mean_name, size_of
from shotstats.reports.topics.sorting import best_first
from shotstats.reports.topics.tables import MAIN_ROWS, MOST_TASK_ROWS, numbers, tabular
from shotstats.reports.topics.tasks import task_table, task_weights, weights_sentence

if TYPE_CHECKING:
    from shotstats.reports.results import Results

#: With more levels than this, a task's row has no room for their intervals.
_MOST_INTERVALS = 2

_METHODS = {
    "wilson": "Wilson",
    "t": "Student's t",
    "model": "mixed model",
    "bootstrap": "bootstrap",
}


def summary_rows(result: Summary) -> pd.DataFrame:
    """One row a mean."""
    return pd.DataFrame([with_group(mean.group, _row(mean)) for mean in result.means])


def summary_fields(result: Summary) -> dict[str, Any]:
    """The JSON keys of the means over several tasks, if there are several."""
    if result.overall is None:
        return {}
    weights = task_weights(result.question, result.means)
    return {"overall": summary_rows(result.overall), "task_weights": weights}


def summary_blocks(result: Summary, caveats: Sequence[object] = ()) -> list[Block]:
    """What `shotstats summary` prints."""
    main = result.overall or result
    group, names = main.means[0].group, varying(mean.group for mean in main.means)
    shared = group_name(group, [name for name in group if name not in names])
    title = f"{'Overall mean' if result.overall else 'Mean'} of {outcome_name(result.question)}"
    prose = Paragraph(*summary_sentences(main), *map(str, caveats))
    tasks = [_tasks_table(result, result.overall)] if result.overall else []
    return [Section(title + f" ({shared})" * bool(shared), [summary_table(main), prose, *tasks])]


def _tasks_table(result: Summary, overall: Summary) -> Tabular:
    units = Units(result.scale).fitted(0, min(mean.high - mean.low for mean in result.means))
    ranked = [*best_first(overall.means, result.question), *result.means]
    names = list(dict.fromkeys(mean.level for mean in ranked))

    def cell(mean: Mean) -> str:
        has_room = len(names) <= _MOST_INTERVALS and not mean.too_few
        return units.value(mean.estimate) + f" ({mean_interval(mean, units)})" * has_room

    return task_table(result.means, names, lambda mean: mean.level, cell, "Each task's mean.")


def summary_table(result: Summary) -> Tabular:
    """The table of every level's mean."""
    means, question = result.means, result.question
    units = Units(result.scale).fitted(0, min(mean.high - mean.low for mean in means))
    names = varying(mean.group for mean in means)
    columns = [(name, "l", [str(mean.group.get(name, "")) for mean in means]) for name in names]
    columns += [
        (question.factor, "l", [mean.level for mean in means]),
        ("mean", "r", [units.value(mean.estimate) for mean in means]),
        (f"{confidence(question.alpha)} CI", "r", [mean_interval(mean, units) for mean in means]),
    ]
    for name, counts in _counts(result):
        if any(counts):
            columns.append((name, "r", [number(n) if n else "" for n in counts]))
    columns.append(("interval", "l", ["" if m.too_few else _METHODS[m.method] for m in means]))
    return Tabular.from_columns(columns)


def summary_sentences(result: Summary) -> list[str]:
    """Say what the intervals generalise to, and what they must not be used for."""
    scopes: dict[str, Mean] = {}
    for mean in result.means:
        if not mean.too_few:
            scopes.setdefault(scope_sentence(mean.scope), mean)
    names = [*varying(mean.group for mean in result.means), "level"]
    sentences = list(scopes)
    if len(scopes) > 1:
        sentences = [
            prefixed(f"For rows like {group_name({**m.group, 'level': m.level}, names)}", text)
            for text, m in scopes.items()
        ]
    sentences.append(weights_sentence(result.question, [mean.scope for mean in result.means]))
    if any(mean.n_unreadable for mean in result.means):
        sentences.append("Unreadable replies gave no clear answer, and count as wrong.")
    if any(mean.method == "bootstrap" and 1 < mean.scope.n_sets < 30 for mean in result.means):
        sentences.append("With under 30 sets, the bootstrap is too narrow: prefer the default.")
    if len({mean.level for mean in result.means}) > 1:
        sentences.append(
            "To see whether two of these differ, use `shotstats compare`, not overlap."
        )
    return sentences


def mean_interval(mean: Mean, units: Units) -> str:
    """The interval of a mean, for a table."""
    return "too few to estimate" if mean.too_few else units.value_interval(mean.low, mean.high)


def means_section(results: "Results") -> Section:
    """The means, and how the effects change from group to group."""
    question, rows = results.question, best_first(results.main_summary.means, results.question)
    blocks: list[Block] = []
    if results.comparisons:
        blocks.append(
            Paragraph(
                "Do not judge a difference by whether these ranges overlap. They include luck "
                "that every prompt shares, such as hard items, which the comparisons cancel out."
            )
        )
        blocks += mean_plots(results)
    caption = f"{mean_name(question)}. The last column names the method of the interval."
    cells = summary_table(replace(results.summary, means=rows))
    blocks.append(tabular("means", caption, cells, numbers(rows), most=MAIN_ROWS))
    # With one contrast, the table of the tasks' effects has their means already.
    if (overall := results.summary.overall) and not (results.comparisons and len(rows) == 2):
        cells, data = _tasks_table(results.summary, overall), numbers(results.summary.means)
        blocks += [] if results.comparisons else mean_plots(results, results.summary)
        blocks.append(tabular("task-means", cells.caption, cells, data, most=MOST_TASK_ROWS))
    across = results.comparisons.across if results.comparisons else {}
    blocks += [across_section(result, name) for name, result in across.items()]
    names = join([question.factor, *results.groups.columns])
    return Section(f"{mean_name(question)} by {names}", blocks)


def mean_plots(results: "Results", summary: Summary | None = None) -> list[Plot]:
    """The figures of the means of ``summary``, by default those that lead the report."""
    # The terminal uses this module too, and must not wait for matplotlib.
    from shotstats.reports.figures.means import mean_axis, plot_means
    from shotstats.reports.figures.rows import outside_sentence
    from shotstats.reports.topics.row_plots import row_plots

    summary = summary or results.main_summary
    question, units = results.question, Units(results.summary.scale)
    rows = best_first(summary.means, question)
    answers = results.diagnosis.answers if question.outcome.startswith("correct") else ()
    answers = tuple(each for each in answers if any(each.group == m.group for m in rows))
    estimates = [mean.estimate for mean in rows]
    sets = [value for mean in rows for value in mean.set_means.values()]
    answer = f"{mean_name(question)} is {units.value(estimates[0])}"
    if len(rows) > 1:
        answer = f"The means run from {units.value_interval(min(estimates), max(estimates))}"
    marks = [f"Blue: the mean and its {confidence(question.alpha)} interval."]
    if any(len(mean.set_means) > 1 for mean in rows):
        answer += f"; single example sets give {units.value_interval(min(sets), max(sets))}"
        outside = outside_sentence(*mean_axis(summary, rows, answers))
        marks.append(f"Grey dots: each set's mean. {outside}".strip())
    if answers:
        marks.append("Dashed line: always giving the most common label.")
    return row_plots(
        rows,
        results,
        lambda part, ax: plot_means(summary, rows=part, answers=answers, ax=ax),
        name="means",
        caption=f"{answer} ({size_of([mean.scope for mean in rows])}). {' '.join(marks)}",
        alt=f"Means with intervals. {answer}.",
    )


def _counts(result: Summary) -> Iterator[tuple[str, list[int]]]:
    """Each column of counts, with 0 where there is nothing to show."""
    scopes = [mean.scope for mean in result.means]
    for factor in result.question.design:
        if factor.name == SET.name:
            yield "sets", [scope.n_sets for scope in scopes]
        elif factor.name == ITEM.name:
            yield factor.plural, [scope.n_items for scope in scopes]
        elif factor.name != ORDER.name:
            yield factor.plural, [n if (n := scope.count(factor)) > 1 else 0 for scope in scopes]
    yield "missing", [mean.n_missing for mean in result.means]
    yield "unreadable", [mean.n_unreadable for mean in result.means]


def _row(mean: Mean) -> dict[str, Any]:
    return {
        "level": mean.level,
        "estimate": mean.estimate,
        "low": mean.low,
        "high": mean.high,
        **size_fields(mean.scope),
        "n_rows": mean.n_rows,
        "n_missing": mean.n_missing,
        "n_unreadable": mean.n_unreadable,
        "method": mean.method,
        "too_few": mean.too_few,
    }
