"""Where a level loses: by class and by item column."""

from collections.abc import Sequence

from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.diagnostics.subgroups import MOST_VALUES, Subgroup
from shotstats.analysis.results import Comparisons
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, number, pvalue
from shotstats.reports.results import Results
from shotstats.reports.topics.comparisons.sentences import verdict_word
from shotstats.reports.topics.design import join, outcome_name, quoted
from shotstats.reports.topics.prose import class_name, singular, where
from shotstats.reports.topics.tables import columns, interval_cell, numbers, tabular

_MOST_NAMED = 3


def subgroups_section(results: Results, result: Comparisons) -> Section:
    """Return the section."""
    found, question = results.diagnosis.subgroups, results.question
    blocks: list[Block] = []
    if found and found.subgroups:
        rows = sorted(found.subgroups, key=lambda each: gain(question) * each.comparison.estimate)
        split_by = join(list(dict.fromkeys(each.column for each in found.subgroups)))
        skipped = (
            f"There is no split by {join(found.skipped)}: that needs at most {MOST_VALUES} "
            "values, with several items each."
        )
        blocks.append(
            Paragraph(
                f"Each comparison was repeated within each value of {split_by}.",
                f"Allowing for these {count(len(rows), 'test')}, "
                f"{_findings(rows, results, result)}.",
                "The splits were not planned, and an effect in one group of items but not in "
                "another does not show that the groups differ. Take them as leads for the next "
                "study.",
                skipped if found.skipped else "",
            )
        )
        blocks.append(_table(rows, results))
    if results.withheld:
        blocks.append(
            Paragraph(
                f"There is no split by {join(results.withheld)}, since a report shows a column's "
                "values only on request: add --include-text, or name one column with --by."
            )
        )
    verb = "differs" if question.better == "unknown" else "loses"
    return Section(f"Where a {singular(question.factor)} {verb} (exploratory)", blocks)


def _value(subgroup: Subgroup, results: Results) -> str:
    name = str(subgroup.value)
    return class_name(name, results) if subgroup.column == "label" else name


def _findings(rows: Sequence[Subgroup], results: Results, result: Comparisons) -> str:
    decided = [each for each in rows if each.comparison.verdict in ("better", "worse")]
    parts = []
    for subgroup in decided[:_MOST_NAMED]:
        each = subgroup.comparison
        parts.append(
            f"{quoted(each.level)}{where(each.group, results)} is {verdict_word(each, result)} "
            f"where {subgroup.column} is {quoted(_value(subgroup, results))} "
            f"({Units(result.scale).difference(each.estimate)})"
        )
    if len(decided) > _MOST_NAMED:
        parts.append(f"a difference is clear in {len(decided) - _MOST_NAMED:,} more")
    return join(parts) or "no difference is clear"


def _table(rows: Sequence[Subgroup], results: Results) -> Tabular:
    question, units = results.question, Units(results.summary.scale)
    contrasts = [each.comparison for each in rows]
    table = columns(
        contrasts,
        results,
        {
            "items": lambda each: number(each.scope.n_items),
            "change": lambda each: units.number(each.estimate, signed=True),
            f"{confidence(question.alpha)} CI": lambda each: interval_cell(each, units),
            "adjusted p": lambda each: pvalue(each.pvalue_adjusted, alpha=question.alpha),
        },
    )
    kinds = [f"{each.column}: {_value(each, results)}" for each in rows]
    lines = [[kind, *line] for kind, line in zip(kinds, table.rows, strict=True)]
    data = numbers(contrasts)
    data.insert(0, "items_with", kinds, allow_duplicates=True)
    caption = (
        f"Change in {outcome_name(question)} from {quoted(question.baseline)} within groups of "
        f"items{units.in_unit}, the "
        f"{'lowest' if question.better == 'unknown' else 'worst'} first. The intervals are not "
        "adjusted."
    )
    return tabular(
        "subgroups", caption, Tabular(["items with", *table.header], lines, "l" + table.align), data
    )
