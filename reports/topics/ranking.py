"""Whether a level changed the ranking of the items, or only the threshold."""

from collections.abc import Callable, Mapping

from shotstats.analysis.diagnostics.ranking import Ranking
from shotstats.analysis.results import Comparison
from shotstats.analysis.scale import PLAIN
from shotstats.reports.document.blocks import Block, Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, pvalue
from shotstats.reports.results import Results
from shotstats.reports.topics.comparisons.sentences import (
    estimate_with_interval,
)
from shotstats.reports.topics.design import quoted
from shotstats.reports.topics.prose import class_name
from shotstats.reports.topics.sorting import by_interest, row_key
from shotstats.reports.topics.tables import columns, interval_cell, leading_first, numbers, tabular

_PLAIN = Units(PLAIN)
_MOST_SENTENCES = 3


def ranking_section(results: Results) -> Section:
    """Whether a level changed the model's ranking of the items, or only its threshold."""
    ranking = results.diagnosis.ranking
    if ranking is None or results.comparisons is None:
        return Section("", [])
    areas = {row_key(each): each for each in ranking.auc.comparisons}
    leans = {row_key(each): each for each in ranking.lean.comparisons} if ranking.lean else {}
    told = [areas[row_key(c)] for c in by_interest(results.comparisons) if row_key(c) in areas]
    blocks: list[Block] = [
        Paragraph(
            "A prompt can help the model tell the labels apart, or just push every answer towards "
            "one label. The AUC measures only the first: it is the chance that the model ranks two "
            "items with different labels in the right order, where 0.5 is guessing.",
            f"With {len(ranking.classes)} classes it is averaged over their pairs."
            * (len(ranking.classes) > 2),
        )
    ]
    for area in told[:_MOST_SENTENCES]:
        first, *rest = _ranking_sentences(ranking, area, leans.get(row_key(area)), results)
        blocks.append(Paragraph(results.groups.opening(area.group, first), *rest))
    return Section(
        "Better judgment, or just a lean towards one label?",
        [*blocks, _ranking_table(ranking, leans, results)],
    )


def _ranking_table(
    ranking: Ranking, leans: Mapping[tuple[object, ...], Comparison], results: Results
) -> Tabular:
    areas, alpha = ranking.auc.comparisons, results.question.alpha
    cells: dict[str, Callable[[Comparison], str]] = {
        "baseline's AUC": lambda each: _PLAIN.value(each.baseline_mean),
        f"change in AUC ({confidence(alpha)} CI)": lambda each: _with_interval(each, _PLAIN),
        "adjusted p": lambda each: pvalue(each.pvalue_adjusted, alpha=alpha),
    }
    caption = "The change in how well the model tells the labels apart."
    if leans:
        units = Units(PLAIN, decimals=2)
        cells[f"shift ({confidence(alpha)} CI)"] = lambda c: _with_interval(
            leans[row_key(c)], units
        )
        label = quoted(class_name(ranking.classes[1], results))
        caption += f" The shift is the mean change in the log-odds of {label}."
    data = numbers([*areas, *leans.values()])
    data.insert(0, "measure", ["auc"] * len(areas) + ["shift"] * len(leans), allow_duplicates=True)
    return tabular("ranking", caption, columns(leading_first(areas, results), results, cells), data)


def _with_interval(each: Comparison, units: Units) -> str:
    return f"{units.number(each.estimate, signed=True)} ({interval_cell(each, units)})"


def _ranking_sentences(
    ranking: Ranking, area: Comparison, lean: Comparison | None, results: Results
) -> list[str]:
    finding = "is not shown to tell the labels apart any better or worse"
    if area.verdict in ("better", "worse"):
        finding = f"tells the labels apart {area.verdict}"
    sentences = [
        f"{quoted(area.level)} {finding}: the AUC changes by "
        f"{estimate_with_interval(area, ranking.auc)}, from {_PLAIN.value(area.baseline_mean)}."
    ]
    if lean and ranking.lean:
        shifts = "pushes" if lean.verdict in ("better", "worse") else "is not shown to push"
        label = quoted(class_name(ranking.classes[1], results))
        sentences.append(
            f"It {shifts} the answers towards one label: the log-odds of {label} "
            f"change by {estimate_with_interval(lean, ranking.lean)}."
        )
    return sentences
