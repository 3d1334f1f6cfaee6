"""The report's section on the contrasts."""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.axes import Axes

from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.stats.interval import Interval
from shotstats.design.factors import SET, TASK
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Plot, Section
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.figures.effects import effect_axis, plot_effects
from shotstats.reports.figures.rows import outside_sentence
from shotstats.reports.figures.style import ACCENT
from shotstats.reports.results import Results
from shotstats.reports.topics.comparisons.answer import detail_paragraphs
from shotstats.reports.topics.comparisons.rows import (
    alternatives_table,
    contrast_table,
    tasks_table,
)
from shotstats.reports.topics.comparisons.sentences import (
    doubt_of,
    sign_test_sentence,
    tasks_sentence,
    units_of,
)
from shotstats.reports.topics.design import design_size, outcome_name, quoted
from shotstats.reports.topics.prose import size_of, where
from shotstats.reports.topics.row_plots import row_plots
from shotstats.reports.topics.selection import selection_section
from shotstats.reports.topics.small_tasks import is_small
from shotstats.reports.topics.sorting import best_first, by_interest, leader
from shotstats.reports.topics.tables import (
    MAIN_ROWS,
    MOST_TASK_ROWS,
    columns,
    leading_first,
    numbers,
    tabular,
)

#: How many contrasts the first figure holds.
FIRST_ROWS = 24
_MOST_DESCRIBED = 4


def effects_sections(results: Results, result: Comparisons, screen: Section) -> list[Section]:
    """The tests behind the first ``screen``, and their other readings; then the tasks."""
    main = result.overall or result
    rows = best_first(main.comparisons, result.question)
    blocks: list[Block] = [
        Paragraph("The answer above rests on these tests. Later sections only explain it."),
        contrast_table(
            "comparisons", _table_caption(main), replace(main, comparisons=rows), most=MAIN_ROWS
        ),
        *detail_paragraphs(main, screen, _MOST_DESCRIBED),
    ]
    if len(rows) > _MOST_DESCRIBED:
        blocks += _alternatives("alternatives", main, by_interest(main))
    if len(rows) > FIRST_ROWS:
        drawn = rows if len(rows) <= MAIN_ROWS else by_interest(main)[:MAIN_ROWS]
        blocks += effect_plots(drawn, results, result, name="effects")
    ranked = replace(result, comparisons=best_first(result.comparisons, result.question))
    title, best = "The tests behind the answer", selection_section(results)
    if result.overall:
        return [Section(title, blocks), Section("Each task", [*_tasks(result, results), best])]
    return [Section(title, [*blocks, _per_item(ranked, results), best])]


def effect_plots(
    rows: Sequence[Comparison], results: Results, result: Comparisons, *, name: str
) -> list[Plot]:
    """The figures of ``rows``, which are some or all of the contrasts that lead the report."""
    question, every = result.question, (result.overall or result).comparisons
    decided = sum(each.verdict in ("better", "worse") for each in every)
    answer = f"The difference is clear in {decided:,} of {count(len(every), 'comparison')}"
    answer = answer if every[1:] else "The difference is clear"
    answer = answer if decided else "No difference is clear"
    caption = [f"{answer} ({size_of([each.scope for each in rows])}).", _marks(rows, result)]
    if result.overall:
        caption.append("Grey dots: each task's own change.")
        result = _without_sets(result)
    if any(each.set_differences for each in rows):
        caption.append("Grey dots: each example set's own change.")
    caption.append(outside_sentence(*effect_axis(result, rows)))
    if any(each.per_item for each in rows):
        caption.append("Thin line: the range if the luck of the example sets is ignored.")
    if len(rows) < len(every):
        caption.append(f"These are the {len(rows)} leading comparisons.")
    return row_plots(
        rows,
        results,
        lambda part, ax: plot_effects(result, rows=part, ax=ax),
        name=name,
        caption=" ".join(filter(None, caption)),
        alt=f"Effects on {outcome_name(question)} with intervals, against zero. {answer}.",
    )


def _marks(rows: Sequence[Comparison], result: Comparisons) -> str:
    question = result.question
    blue = f"the change and its {confidence(question.alpha)} interval"
    blue = "the change" if all(each.too_few for each in rows) else blue
    band = f" Band: the margin of {Units(result.scale).size(question.margin or 0)}."
    return f"Blue: {blue}; an open dot is inconclusive.{band * bool(question.margin)}"


def _without_sets(result: Comparisons) -> Comparisons:
    """Leave out the marks for which a figure of many tasks has no room."""
    rows = (replace(each, set_differences={}, per_item=None) for each in result.comparisons)
    return replace(result, comparisons=tuple(rows))


def _tasks(result: Comparisons, results: Results) -> list[Block]:
    """The forest plot of the leading contrast, and the table of them all."""
    overall, bare = result.overall or result, _without_sets(result)
    lead, sign = leader(overall), gain(result.question)
    tasks = sorted(bare.tasks_of(lead), key=lambda each: -sign * each.estimate)
    units, name = units_of(lead, overall), quoted(lead.level) + where(lead.group, results)
    ends = units.difference_interval(*sorted([tasks[0].estimate, tasks[-1].estimate]))
    answer = f"The change with {name} is {ends}, from task to task"

    def draw(part: Sequence[Comparison], ax: Axes) -> None:
        plot_effects(bare, rows=part, ax=ax)
        ax.axvline(units.multiplier * lead.estimate, color=ACCENT, lw=0.7, dashes=(4, 3))

    forest = row_plots(
        [lead, *tasks],
        results,
        draw,
        name="tasks",
        names=["all tasks", *(str(each.group.get(TASK.name, "")) for each in tasks)],
        caption=f"{answer} ({design_size(lead.scope)} in all). {_marks(tasks, result)} Dashed "
        "line: the overall change.",
        alt=f"A forest plot. {answer}.",
    )
    cells = tasks_table(result, overall)
    caption = cells.caption or f"Each task's {outcome_name(result.question)}, and its change."
    table = tabular("tasks", caption, cells, numbers(result.comparisons), most=MOST_TASK_ROWS)
    doubts = _alternatives("task-doubts", result, list(filter(doubt_of, result.comparisons)))
    text = Paragraph(tasks_sentence(result), "The intervals are not adjusted.")
    is_noise = all(is_small(each.scope) and each.verdict == "inconclusive" for each in tasks)
    return [text, *([] if is_noise else forest), table, *doubts]


def _alternatives(name: str, result: Comparisons, rows: Sequence[Comparison]) -> list[Block]:
    cells = alternatives_table(result, sorted(rows, key=lambda each: not doubt_of(each)))
    caption = "The same comparisons under other assumptions."
    return [tabular(name, caption, cells, None)] if cells else []


def _table_caption(result: Comparisons) -> str:
    change = f"Change in {outcome_name(result.question)} from {quoted(result.question.baseline)}."
    return f"{change} {sign_test_sentence(result)}".rstrip()


def _per_item(result: Comparisons, results: Results) -> Section:
    sampled = (each for each in result.comparisons if SET.name in each.scope.sampled)
    rows = [each for each in sampled if each.per_item and not each.too_few]
    if not rows:
        return Section("", [])
    units = Units(result.scale).fitted(0, min(each.high - each.low for each in rows))
    level = confidence(result.question.alpha)

    def naive(each: Comparison) -> Interval:
        return each.per_item or Interval(each.low, each.high)

    cells = columns(
        leading_first(rows, results),
        results,
        {
            "change": lambda c: units.number(c.estimate, signed=True),
            f"{level} CI, as reported": lambda c: units.interval(c.low, c.high),
            f"{level} CI, items alone": lambda c: units.interval(naive(c).low, naive(c).high),
            "width ratio": lambda c: number((c.high - c.low) / (naive(c).high - naive(c).low), 1),
        },
    )
    claimed = sum(naive(each).low * naive(each).high > 0 for each in rows)
    held = sum(each.low * each.high > 0 for each in rows)
    text = Paragraph(
        "The usual paired test allows for the luck of the items but not of the example sets, so "
        "its answer holds for these very sets only.",
        f"Its interval excludes zero in {claimed:,} of {count(len(rows), 'comparison')}, and the "
        f"one reported here in {held:,}.",
    )
    caption = "Each change's interval with and without the variation between sets"
    caption += f"{units.in_unit}."
    table = tabular("per-item", caption, cells, numbers(rows))
    return Section("If the luck of the example sets were ignored", [text, table])
