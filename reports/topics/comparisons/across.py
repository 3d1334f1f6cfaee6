"""How effects differ between models, shot counts or other groups."""

import pandas as pd

from shotstats.analysis.contrasts.interaction import reference
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.reports.document.blocks import Paragraph, Section
from shotstats.reports.topics.comparisons.rows import (
    comparison_rows,
    comparison_table,
    contrast_table,
)
from shotstats.reports.topics.comparisons.sentences import (
    MOST_PARAGRAPHS,
    adjustment_sentence,
    estimate_with_interval,
    tally_sentence,
    verdict_caveats,
    verdict_word,
)
from shotstats.reports.topics.design import group_name, quoted, varying
from shotstats.reports.topics.sorting import by_interest

_FINDINGS = {
    "better": "differs",
    "worse": "differs",
    "equivalent": "is the same, within the margin,",
    "inconclusive": "is not shown to differ",
}


def across_rows(result: Comparisons) -> pd.DataFrame:
    """One row a change. A change has no good direction, so its verdict is higher or lower."""
    words = [verdict_word(each, result) for each in result.comparisons]
    return comparison_rows(result).assign(verdict=words)


def across_blocks(result: Comparisons, across: str) -> Section:
    """What `shotstats compare --across` adds."""
    sentences = [adjustment_sentence(result)]
    if len(result.comparisons) <= MOST_PARAGRAPHS:
        sentences[:0] = [_sentence(each, result, across) for each in result.comparisons]
    title = f"Change in each effect across {across}{_subtraction(result, across)}"
    return Section(title, [comparison_table(result), Paragraph(*sentences)])


def across_section(result: Comparisons, name: str) -> Section:
    """The report's section: the leading change, and the table."""
    lead = by_interest(result)[0]
    which = _subtraction(result, name)
    caption = (
        f"How much each effect changes across {name}{which}. It is a difference of differences, "
        "paired on any items and sets that the two sides share."
    )
    first = _sentence(lead, result, name)
    text = Paragraph(first, *verdict_caveats(lead, result), tally_sentence(result))
    table = contrast_table(f"across-{name}", caption, result)
    return Section(f"Does the effect change across {name.removesuffix('s')}s?", [text, table])


def _sentence(each: Comparison, result: Comparisons, across: str) -> str:
    """Say whether one effect differs between two values of ``across``."""
    first, second = each.group[reference(across)], each.group[across]
    others = [n for n in varying(c.group for c in result.comparisons) if not n.endswith(across)]
    where = f" ({group_name(each.group, others)})" if others else ""
    return (
        f"The effect of {quoted(each.level)} against {quoted(each.baseline)}{where} "
        f"{_FINDINGS[each.verdict]} between {across} {first} and {second}: it changes by "
        f"{estimate_with_interval(each, result)}."
    )


def _subtraction(result: Comparisons, across: str) -> str:
    """Say in brackets which value is taken from which, if that is the same in every row."""
    pairs = {(each.group[across], each.group[reference(across)]) for each in result.comparisons}
    return " ({} minus {})".format(*pairs.pop()) if len(pairs) == 1 else ""
