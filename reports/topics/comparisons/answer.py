"""All that `compare` answers with, besides its rows: its JSON keys and its blocks."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.reports.document.blocks import Block, Paragraph, Section
from shotstats.reports.topics.comparisons.across import across_blocks, across_rows
from shotstats.reports.topics.comparisons.rows import comparison_table, detail_rows
from shotstats.reports.topics.comparisons.sentences import (
    MOST_PARAGRAPHS,
    adjustment_sentence,
    comparison_sentences,
    shared_design_sentences,
)
from shotstats.reports.topics.design import design_size, group_name, outcome_name, quoted, varying
from shotstats.reports.topics.joint import joint_blocks, joint_fields


def comparison_fields(result: Comparisons) -> dict[str, Any]:
    """The JSON keys for the contrasts' details, and for what else was asked."""
    fields: dict[str, Any] = {"details": detail_rows(result)}
    for changes in result.across.values():
        fields["across"] = across_rows(changes)
    if result.joints is not None:
        fields["joint"] = [joint_fields(each, result) for each in result.joints]
    return fields


def comparison_blocks(result: Comparisons, caveats: Sequence[object] = ()) -> Iterator[Block]:
    """For each group a table and its sentences; then the changes and the joint models."""
    for group, members in groupby(result.comparisons, key=lambda each: each.group):
        yield _group_section(result, group, list(members))
    hints = [
        f"To test whether an effect changes with the {name}, add --across {name}."
        for name in varying(each.group for each in result.comparisons)
        if name in ("model", "shots") and name not in result.across
    ]
    yield Paragraph(adjustment_sentence(result), *map(str, caveats), *hints)
    for name, changes in result.across.items():
        yield across_blocks(changes, name)
    for each in result.joints or ():
        yield from joint_blocks(each, result)


def _group_section(result: Comparisons, group: Group, rows: Sequence[Comparison]) -> Section:
    title = f"Effect on {outcome_name(result.question)}"
    if len({each.baseline for each in rows}) == 1:
        title += f" against {quoted(rows[0].baseline)}"
    details = [group_name(group), design_size(max(rows, key=lambda each: each.n_pairs).scope)]
    told = rows if len(result.comparisons) <= MOST_PARAGRAPHS else []
    return Section(
        f"{title} ({'; '.join(filter(None, details))})",
        [
            comparison_table(result, rows),
            *(Paragraph(*comparison_sentences(each, result)) for each in told),
            Paragraph(*shared_design_sentences(rows)),
        ],
    )
