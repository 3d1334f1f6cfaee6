"""Sentences for how effects differ between models or shot counts, as plain text."""

from shotstats.analysis.interaction import reference
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.reports.comparison_text import (
    MOST_PARAGRAPHS,
    adjustment_sentence,
    comparison_table,
    units_of,
)
from shotstats.reports.design_text import group_name, paragraph, quoted, varying
from shotstats.reports.numbers import confidence
from shotstats.reports.terminal import text_table, visible

_FINDINGS = {
    "better": "differs",
    "worse": "differs",
    "equivalent": "is the same, within the margin,",
    "inconclusive": "is not shown to differ",
}


def interaction_sentence(each: Comparison, result: Comparisons, across: str) -> str:
    """Say whether one effect differs between two values of ``across``."""
    units, first, second = units_of(each, result), each.group[reference(across)], each.group[across]
    others = [n for n in varying(c.group for c in result.comparisons) if not n.endswith(across)]
    where = f" ({group_name(each.group, others)})" if others else ""
    interval = f"{confidence(result.question.alpha)} CI {units.interval(each.low, each.high)}"
    if each.too_few:
        interval = "too few to estimate"
    return (
        f"The effect of {quoted(each.level)} against {quoted(each.baseline)}{where} "
        f"{_FINDINGS[each.verdict]} between {across} {first} and {second}: it changes by "
        f"{units.difference(each.estimate)} ({interval})."
    )


def interaction_text(result: Comparisons, across: str) -> str:
    """What `shotstats compare --across` adds."""
    header, rows, align = comparison_table(result)
    sentences = [adjustment_sentence(result)]
    if len(rows) <= MOST_PARAGRAPHS:
        sentences[:0] = [interaction_sentence(each, result, across) for each in result.comparisons]
    pairs = {(each.group[across], each.group[reference(across)]) for each in result.comparisons}
    which = " ({} minus {})".format(*pairs.pop()) if len(pairs) == 1 else ""
    title = visible(f"Change in each effect across {across}{which}")
    return "\n\n".join([title, text_table(header, rows, align=align), paragraph(sentences)])
