"""Where a level loses: by class, by item column and by item."""

from dataclasses import replace

from shotstats.analysis.diagnostics.subgroups import MOST_VALUES, Subgroup
from shotstats.analysis.results import Comparisons
from shotstats.analysis.verdict import gain
from shotstats.reports.comparison_text import verdict_word
from shotstats.reports.design_text import join, outcome_name, quoted
from shotstats.reports.document import Block, Section
from shotstats.reports.numbers import Units, confidence, count, number, pvalue
from shotstats.reports.results import Results, by_interest
from shotstats.reports.sections.parts import columns, numbers, prose, tabular, where

_MOST_ROWS = 20
_MOST_NAMED = 3


def subgroups_section(results: Results) -> Section:
    """Return the section."""
    result = results.comparisons
    if result is None:
        return Section("", [])
    verb = "differs" if results.question.better == "unknown" else "loses"
    blocks = [*_subgroups(results, result), *_items(results, result)]
    return Section(f"Where a {results.question.factor} {verb} (exploratory)", blocks)


def _subgroups(results: Results, result: Comparisons) -> list[Block]:
    found, question = results.diagnosis.subgroups, results.question
    if found is None or not found.subgroups:
        return []
    rows = sorted(found.subgroups, key=lambda each: gain(question) * each.comparison.estimate)
    contrasts, units = [each.comparison for each in rows], Units(result.is_rate)
    decided = [each for each in rows if each.comparison.verdict in ("better", "worse")]

    def named(subgroup: Subgroup) -> str:
        each = subgroup.comparison
        return (
            f"{quoted(each.level)}{where(each.group, results)} is {verdict_word(each, result)} where "
            f"{subgroup.column} is {quoted(subgroup.value)} ({units.difference(each.estimate)})"
        )

    more = [f"{len(decided) - _MOST_NAMED:,} more differ"] if len(decided) > _MOST_NAMED else []
    findings = join([*map(named, decided[:_MOST_NAMED]), *more]) or "no difference is established"
    split_by = join(list(dict.fromkeys(each.column for each in found.subgroups)))
    text = prose(
        f"Each comparison was repeated within each value of {split_by}.",
        f"After Holm's adjustment for these {count(len(rows), 'test')}, {findings}.",
        "The splits were not planned, and an effect in one group of items but not in another does "
        "not show that the groups differ. Take them as leads for the next study.",
        f"There is no split by {join(found.skipped)}: that needs at most {MOST_VALUES} values, with "
        "several items each." * bool(found.skipped),
    )
    header, lines, align = columns(
        contrasts,
        question.factor,
        {
            "items": lambda each: number(each.scope.n_items),
            "effect": lambda each: units.number(each.estimate, signed=True),
            f"{confidence(question.alpha)} CI": lambda c: (
                "too few" if c.too_few else units.interval(c.low, c.high)
            ),
            "Holm p": lambda each: pvalue(each.pvalue_adjusted, alpha=question.alpha),
        },
    )
    lines = [
        [f"{each.column}: {each.value}", *line] for each, line in zip(rows, lines, strict=True)
    ]
    data = numbers(
        replace(
            each.comparison,
            group={"column": each.column, "value": each.value, **each.comparison.group},
        )
        for each in rows
    )
    order = "lowest" if question.better == "unknown" else "worst"
    caption = (
        f"Change in {outcome_name(question)} from {quoted(question.baseline)} within groups of items"
        f"{', in points' * result.is_rate}, the {order} first. The intervals are not adjusted."
    )
    cells = ["items with", *header], lines, "l" + align
    return [*text, tabular("subgroups", caption, cells, data, most=_MOST_ROWS)]


def _items(results: Results, result: Comparisons) -> list[Block]:
    if not results.moved:
        return []
    lead, units, texts = by_interest(result)[0], Units(result.is_rate), results.item_text
    rows = [
        [str(each.item), *([texts[each.item]] if texts else [])]
        + [units.value(each.baseline_mean), units.value(each.level_mean), number(each.n_prompts)]
        for each in results.moved
    ]
    header = ["item", *["text"] * bool(texts), "baseline", results.question.factor, "prompts"]
    header[-2] = lead.level if len(lead.level) < 16 else f"this {results.question.factor}"
    caption = (
        f"The items whose {outcome_name(results.question).removeprefix('the ')} fell and rose most "
        f"under {quoted(lead.level)}{where(lead.group, results)}. Extremes are partly luck."
    )
    cells = header, rows, "l" * (len(header) - 3) + "rrr"
    return [tabular("items", caption, cells, None if texts else numbers(results.moved))]
