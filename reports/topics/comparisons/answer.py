"""All that `compare` answers with, besides its rows: its JSON keys and its blocks."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.reports.document.blocks import Block, Paragraph, Section
from shotstats.reports.topics.comparisons.across import across_blocks, across_rows
from shotstats.reports.topics.comparisons.rows import (
    alternatives_table,
    comparison_rows,
    comparison_table,
    detail_rows,
    tasks_table,
)
from shotstats.reports.topics.comparisons.sentences import (
    MOST_PARAGRAPHS,
    adjustment_sentence,
    comparison_sentences,
    doubt_of,
    shared_design_sentences,
    sign_test_sentence,
    tasks_sentence,
)
from shotstats.reports.topics.design import design_size, group_name, outcome_name, quoted, varying
from shotstats.reports.topics.joint import joint_blocks, joint_fields
from shotstats.reports.topics.tasks import task_weights, weights_sentence


def comparison_fields(result: Comparisons) -> dict[str, Any]:
    """The JSON keys for the contrasts' details, and for what else was asked."""
    fields: dict[str, Any] = {"details": detail_rows(result)}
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


def comparison_blocks(result: Comparisons, caveats: Sequence[object] = ()) -> Iterator[Block]:
    """Each group's table and sentences; then the tasks, the changes and the joint models."""
    main = result.overall or result
    for group, members in groupby(main.comparisons, key=lambda each: each.group):
        yield _group_section(main, group, list(members))
    hints = [
        f"To test whether an effect changes with the {name}, add --across {name}."
        for name in varying(each.group for each in main.comparisons)
        if name in ("model", "shots") and name not in result.across
    ]
    signs = sign_test_sentence(main) * (len(main.comparisons) > MOST_PARAGRAPHS)
    yield Paragraph(adjustment_sentence(main), signs, *map(str, caveats), *hints)
    if result.overall:
        doubted = alternatives_table(result, list(filter(doubt_of, result.comparisons)))
        table, text = tasks_table(result, result.overall), Paragraph(tasks_sentence(result))
        yield Section("", [table, text, *filter(None, [doubted])])
    for name, changes in result.across.items():
        yield across_blocks(changes, name)
    for each in result.joints or ():
        yield from joint_blocks(each, result)


def _group_section(result: Comparisons, group: Group, rows: Sequence[Comparison]) -> Section:
    weights = weights_sentence(result.question, [each.scope for each in rows])
    title = f"{'Overall effect' if weights else 'Effect'} on {outcome_name(result.question)}"
    if len({each.baseline for each in rows}) == 1:
        title += f" against {quoted(rows[0].baseline)}"
    details = [group_name(group), design_size(max(rows, key=lambda each: each.n_pairs).scope)]
    blocks: list[Block] = [comparison_table(result, rows)]
    if len(result.comparisons) <= MOST_PARAGRAPHS:
        blocks += [Paragraph(*comparison_sentences(each, result)) for each in rows]
    elif others := alternatives_table(result, rows):
        blocks.append(others)
    blocks.append(Paragraph(*shared_design_sentences(rows), weights))
    return Section(f"{title} ({'; '.join(filter(None, details))})", blocks)
