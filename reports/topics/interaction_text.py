"""Sentences for how effects differ between models or shot counts, as plain text."""

from shotstats.analysis.contrasts.interaction import reference
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.reports.document.blocks import Paragraph, Section
from shotstats.reports.topics.comparison_text import (
    MOST_PARAGRAPHS,
    adjustment_sentence,
    comparison_table,
    estimate_with_interval,
)
from shotstats.reports.topics.design import group_name, quoted, varying

_FINDINGS = {
    "better": "differs",
    "worse": "differs",
    "equivalent": "is the same, within the margin,",
    "inconclusive": "is not shown to differ",
}


def interaction_sentence(each: Comparison, result: Comparisons, across: str) -> str:
    """Say whether one effect differs between two values of ``across``."""
    first, second = each.group[reference(across)], each.group[across]
    others = [n for n in varying(c.group for c in result.comparisons) if not n.endswith(across)]
    where = f" ({group_name(each.group, others)})" if others else ""
    return (
        f"The effect of {quoted(each.level)} against {quoted(each.baseline)}{where} "
        f"{_FINDINGS[each.verdict]} between {across} {first} and {second}: it changes by "
        f"{estimate_with_interval(each, result)}."
    )


def subtraction(result: Comparisons, across: str) -> str:
    """Say in brackets which value is taken from which, if that is the same in every row."""
    pairs = {(each.group[across], each.group[reference(across)]) for each in result.comparisons}
    return " ({} minus {})".format(*pairs.pop()) if len(pairs) == 1 else ""


def interaction_section(result: Comparisons, across: str) -> Section:
    """What `shotstats compare --across` adds."""
    sentences = [adjustment_sentence(result)]
    if len(result.comparisons) <= MOST_PARAGRAPHS:
        sentences[:0] = [interaction_sentence(each, result, across) for each in result.comparisons]
    title = f"Change in each effect across {across}{subtraction(result, across)}"
    return Section(title, [comparison_table(result), Paragraph(*sentences)])
