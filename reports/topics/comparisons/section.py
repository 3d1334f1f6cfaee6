"""The report's section on the contrasts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.analysis.stats.interval import Interval
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Plot, Section
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.figures.effects import plot_effects
from shotstats.reports.results import Results
from shotstats.reports.topics.comparisons.rows import contrast_table
from shotstats.reports.topics.comparisons.sentences import (
    adjustment_sentence,
    comparison_sentences,
    shared_design_sentences,
    sign_test_sentence,
)
from shotstats.reports.topics.design import outcome_name, quoted
from shotstats.reports.topics.prose import in_group, prefixed, singular, size_of
from shotstats.reports.topics.row_plots import row_plots
from shotstats.reports.topics.selection import selection_section
from shotstats.reports.topics.sorting import best_first, by_interest
from shotstats.reports.topics.tables import MAIN_ROWS, columns, leading_first, numbers, tabular

#: How many contrasts the first figure holds.
FIRST_ROWS = 8
_MOST_DESCRIBED = 4


def effects_section(results: Results, result: Comparisons) -> Section:
    """The table of contrasts, a paragraph on each, and what ignoring sets would have claimed."""
    rows = best_first(result.comparisons, result.question)
    ranked = replace(result, comparisons=rows)
    blocks: list[Block] = [
        Paragraph(
            "The findings rest on this table; tests in later sections are there to explain them.",
            adjustment_sentence(result),
            *_design(rows, results),
        ),
        contrast_table("comparisons", _table_caption(result), ranked, most=MAIN_ROWS),
    ]
    for each in rows if len(rows) <= _MOST_DESCRIBED else by_interest(result)[:_MOST_DESCRIBED]:
        first, *rest = comparison_sentences(each, result)
        blocks.append(Paragraph(in_group(each.group, results, first), *rest))
    if len(rows) > FIRST_ROWS:
        drawn = rows if len(rows) <= MAIN_ROWS else by_interest(result)[:MAIN_ROWS]
        blocks += effect_plots(drawn, results, result, name="effects")
    blocks += [_per_item(ranked, results), selection_section(results)]
    return Section(f"Each {singular(result.question.factor)} against the baseline", blocks)


def effect_plots(
    rows: Sequence[Comparison], results: Results, result: Comparisons, *, name: str
) -> list[Plot]:
    """The figures of ``rows``, which are some or all of ``result``."""
    question, n_all = result.question, len(result.comparisons)
    decided = sum(each.verdict in ("better", "worse") for each in result.comparisons)
    answer = f"A difference is established in {decided:,} of {count(n_all, 'comparison')}"
    answer = answer if decided else "No difference is established"
    blue = f"the effect and its {confidence(question.alpha)} interval"
    caption = [
        f"{answer} ({size_of([each.scope for each in rows])}).",
        f"Blue: {'the effect' if all(each.too_few for each in rows) else blue}; an open dot is "
        "inconclusive.",
    ]
    if any(each.set_differences for each in rows):
        caption.append("Grey dots: each example set's own difference.")
    if any(each.per_item for each in rows):
        caption.append("Thin line: the interval that ignores sets.")
    if question.margin:
        caption.append(f"Band: the margin of {Units(result.scale).size(question.margin)}.")
    if len(rows) < n_all:
        caption.append(f"These are the {len(rows)} leading comparisons.")
    return row_plots(
        rows,
        results,
        lambda part, ax: plot_effects(result, rows=part, ax=ax),
        name=name,
        caption=" ".join(caption),
        alt=f"Effects on {outcome_name(question)} with intervals, against zero. {answer}.",
    )


def _design(rows: Sequence[Comparison], results: Results) -> list[str]:
    """Say what the contrasts speak of, once for all the groups that have one design."""
    holders: dict[str, list[Group]] = {}
    for group, members in groupby(rows, key=lambda each: each.group):
        holders.setdefault(" ".join(shared_design_sentences(list(members))), []).append(group)
    if len(holders) == 1:
        return list(holders)
    sentences = []
    for text, groups in holders.items():
        others = [group for own in holders.values() if own is not groups for group in own]
        common = {k: v for k, v in groups[0].items() if all(g.get(k) == v for g in groups)}
        name = results.groups.of(common)
        if any(common.items() <= group.items() for group in others):
            name = f"{results.groups.of(groups[0])} and {count(len(groups) - 1, 'other group')}"
        sentences += [prefixed(f"With {name}", text)] if text else []
    return sentences


def _table_caption(result: Comparisons) -> str:
    change = f"Change in {outcome_name(result.question)} from {quoted(result.question.baseline)}."
    return f"{change} {sign_test_sentence(result)}".rstrip()


def _per_item(result: Comparisons, results: Results) -> Section:
    rows = [each for each in result.comparisons if each.per_item and not each.too_few]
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
            "effect": lambda c: units.number(c.estimate, signed=True),
            f"{level} CI, sets and items": lambda c: units.interval(c.low, c.high),
            f"{level} CI, items alone": lambda c: units.interval(naive(c).low, naive(c).high),
            "width ratio": lambda c: number((c.high - c.low) / (naive(c).high - naive(c).low), 1),
        },
    )
    claimed = sum(naive(each).low * naive(each).high > 0 for each in rows)
    held = sum(each.low * each.high > 0 for each in rows)
    text = Paragraph(
        "The usual paired test averages over the example sets and treats only the items as "
        "sampled, so it speaks of these very sets.",
        f"Its interval excludes zero for {claimed:,} of {count(len(rows), 'comparison')}; the "
        f"interval that also counts the sets does for {held:,}.",
    )
    caption = "Each effect's interval with and without the variation between sets"
    caption += f"{units.in_unit}."
    table = tabular("per-item", caption, cells, numbers(rows))
    return Section("What ignoring the sets would claim", [text, table])
