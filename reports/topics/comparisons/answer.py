"""All that `compare` answers with, besides its rows: its JSON keys and its blocks."""

from collections.abc import Iterator, Sequence
from typing import Any

from shotstats.analysis.results import Comparisons
from shotstats.reports.document.blocks import Block, Paragraph, Section
from shotstats.reports.document.numbers import p_equals
from shotstats.reports.topics.comparisons.across import across_blocks, across_rows
from shotstats.reports.topics.comparisons.first_screen import first_screen
from shotstats.reports.topics.comparisons.rows import (
    alternatives_table,
    comparison_rows,
    detail_rows,
    tasks_table,
)
from shotstats.reports.topics.comparisons.sentences import (
    MOST_PARAGRAPHS,
    adjustment_sentence,
    comparison_sentences,
    doubt_of,
    estimate_with_interval,
    shared_design_sentences,
    tasks_sentence,
)
from shotstats.reports.topics.costs import NO_PRICES, Prices
from shotstats.reports.topics.design import quoted, varying
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.joint import joint_blocks, joint_fields
from shotstats.reports.topics.sequential import best_fields
from shotstats.reports.topics.sorting import best_first, leader
from shotstats.reports.topics.tasks import task_weights


def comparison_fields(result: Comparisons) -> dict[str, Any]:
    """The JSON keys for the contrasts' details, and for what else was asked."""
    fields: dict[str, Any] = {"details": detail_rows(result), "best": best_fields(result)}
    if overall := result.overall:
        fields["overall"], fields["overall_details"] = (
            comparison_rows(overall),
            detail_rows(overall),
        )
        fields["task_weights"] = task_weights(result.question, result.comparisons)
    for changes in result.across.values():
        fields["across"] = across_rows(changes)
    if result.joints is not None:
        fields["joint"] = [joint_fields(each, result) for each in result.joints]
    return fields


def comparison_blocks(
    result: Comparisons, caveats: Sequence[object] = (), prices: Prices = NO_PRICES
) -> Iterator[Block]:
    """The first screen and the details; then the tasks, the changes and the joint models."""
    yield (screen := first_screen(result, prices=prices, caveats=caveats))
    main = result.overall or result
    is_long = len(main.comparisons) > MOST_PARAGRAPHS
    others = alternatives_table(main, main.comparisons) if is_long else None
    hints = (
        f"To test whether an effect changes with the {name}, add --across {name}."
        for name in varying(each.group for each in main.comparisons)
        if name in ("model", "shots") and name not in result.across
    )
    details = detail_paragraphs(main, screen, MOST_PARAGRAPHS)
    yield Section("Details", [*details, *filter(None, [others]), Paragraph(*hints)])
    if result.overall:
        doubted = alternatives_table(result, list(filter(doubt_of, result.comparisons)))
        table, text = tasks_table(result, result.overall), Paragraph(tasks_sentence(result))
        yield Section("", [table, text, *filter(None, [doubted])])
    for name, changes in result.across.items():
        yield across_blocks(changes, name)
    for each in result.joints or ():
        yield from joint_blocks(each, result)


def detail_paragraphs(result: Comparisons, screen: Section, most: int) -> Iterator[Paragraph]:
    """The tests of up to ``most`` contrasts, or else the leader's, less what ``screen`` says."""
    said = {text for b in screen.blocks if isinstance(b, Paragraph) for text in b.sentences}
    rows, alpha = best_first(result.comparisons, result.question), result.question.alpha
    groups = GroupNames(each.group for each in rows)
    for each in rows if len(rows) <= most else [leader(result)]:
        test = f", {p_equals(each.pvalue, alpha=alpha)}"
        test += f", adjusted {p_equals(each.pvalue_adjusted, alpha=alpha)}" * (len(rows) > 1)
        name = f"{quoted(each.level)} against {quoted(each.baseline)}{groups.where(each.group)}"
        first = f"{name}: {estimate_with_interval(each, result)}{test * (not each.too_few)}."
        yield Paragraph(first, *(x for x in comparison_sentences(each, result) if x not in said))
    design = (text for text in shared_design_sentences(rows, groups) if text not in said)
    yield Paragraph(*design, adjustment_sentence(result))
