"""Why: ranking or threshold, and calibration."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from shotstats.analysis.diagnostics.ranking import Ranking
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.scale import PLAIN
from shotstats.reports.document.blocks import Block, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, pvalue
from shotstats.reports.results import Results, by_interest
from shotstats.reports.topics.comparison_text import (
    effect_sentence,
    estimate_with_interval,
    verdict_caveats,
    verdict_word,
)
from shotstats.reports.topics.design import outcome_name, quoted
from shotstats.reports.topics.phrases import (
    prose,
    singular,
    tally_sentence,
    where,
    within,
)
from shotstats.reports.topics.tables import (
    columns,
    contrast_table,
    interval_cell,
    leading_first,
    numbers,
    tabular,
)

_PLAIN = Units(PLAIN)
_MOST_SENTENCES = 3


def ranking_section(results: Results) -> Section:
    """Whether a level changed the model's ranking of the items, or only its threshold."""
    ranking = results.diagnosis.ranking
    if ranking is None or results.comparisons is None:
        return Section("", [])
    areas = {_key(each): each for each in ranking.auc.comparisons}
    leans = {_key(each): each for each in ranking.lean.comparisons} if ranking.lean else {}
    told = [areas[_key(c)] for c in by_interest(results.comparisons) if _key(c) in areas]
    blocks: list[Block] = [
        *prose(
            "A prompt can change accuracy by sorting the items better, or by shifting all their "
            "scores towards one label, which only moves the threshold. The AUC sees the first "
            "alone: it is the chance that two items of different classes are ranked in the right "
            "order, and 0.5 is guessing.",
            f"With {len(ranking.classes)} classes it is averaged over their pairs."
            * (len(ranking.classes) > 2),
        )
    ]
    for area in told[:_MOST_SENTENCES]:
        first, *rest = _ranking_sentences(ranking, area, leans.get(_key(area)))
        blocks += prose(within(area.group, results, first), *rest)
    return Section("Ranking or threshold?", [*blocks, _ranking_table(ranking, leans, results)])


def _ranking_table(
    ranking: Ranking, leans: Mapping[tuple[object, ...], Comparison], results: Results
) -> Tabular:
    areas, alpha = ranking.auc.comparisons, results.question.alpha
    cells: dict[str, Callable[[Comparison], str]] = {
        "baseline's AUC": lambda each: _PLAIN.value(each.baseline_mean),
        f"change in AUC ({confidence(alpha)} CI)": lambda each: _with_interval(each, _PLAIN),
        "Holm p": lambda each: pvalue(each.pvalue_adjusted, alpha=alpha),
    }
    caption = "Each level's change in ranking."
    if leans:
        units = Units(PLAIN, decimals=2)
        cells[f"shift ({confidence(alpha)} CI)"] = lambda c: _with_interval(leans[_key(c)], units)
        caption += f" The shift is the mean change in the log-odds of {quoted(ranking.classes[1])}."
    data = numbers([*areas, *leans.values()])
    data.insert(0, "measure", ["auc"] * len(areas) + ["shift"] * len(leans), allow_duplicates=True)
    return tabular("ranking", caption, columns(leading_first(areas, results), results, cells), data)


def _key(each: Comparison) -> tuple[object, ...]:
    return *each.group.items(), each.level


def _with_interval(each: Comparison, units: Units) -> str:
    return f"{units.number(each.estimate, signed=True)} ({interval_cell(each, units)})"


def _ranking_sentences(ranking: Ranking, area: Comparison, lean: Comparison | None) -> list[str]:
    finding = "is not shown to change the ranking"
    if area.verdict in ("better", "worse"):
        finding = f"ranks the items {area.verdict}"
    sentences = [
        f"{quoted(area.level)} {finding}: the AUC changes by "
        f"{estimate_with_interval(area, ranking.auc)}, from {_PLAIN.value(area.baseline_mean)}."
    ]
    if lean and ranking.lean:
        shifts = "shifts" if lean.verdict in ("better", "worse") else "is not shown to shift"
        sentences.append(
            f"It {shifts} the scores as a whole: the log-odds of {quoted(ranking.classes[1])} "
            f"change by {estimate_with_interval(lean, ranking.lean)}."
        )
    return sentences


def calibration_section(results: Results) -> Section:
    """What calibration does to each level, and to the differences between them."""
    found, question = results.diagnosis.calibration, results.question
    if found is None:
        return Section("", [])
    effect, outcome = _by_level(found.effect, question.factor), outcome_name(question)
    lead = by_interest(effect)[0]
    blocks: list[Block] = [
        *prose(
            "Contextual calibration divides out the label probabilities that a prompt gives to "
            "content-free items (Zhao et al. 2021).",
            f"Under {quoted(lead.level)}{where(lead.group, results)}, it changes {outcome} by "
            f"{estimate_with_interval(lead, effect)}: the verdict is {verdict_word(lead, effect)}.",
            *verdict_caveats(lead, effect),
            tally_sentence(effect),
        ),
        contrast_table("calibration", f"Change in {outcome} from calibrating.", effect),
    ]
    if after := found.after:
        headline = _key(by_interest(results.comparisons or after)[0])
        lead = max(by_interest(after), key=lambda each: _key(each) == headline)
        blocks += prose(
            f"Calibrating every {singular(question.factor)} gives a second set of comparisons.",
            within(lead.group, results, effect_sentence(lead, after)),
            *verdict_caveats(lead, after),
            tally_sentence(after),
        )
        caption = f"Change in {outcome_name(after.question)} from {quoted(lead.baseline)}."
        blocks.append(contrast_table("calibrated-comparisons", caption, after))
    return Section("Calibration", blocks)


def _by_level(effect: Comparisons, factor: str) -> Comparisons:
    """Name each row for the level that was calibrated, since all rows are "calibrated"."""
    rows = tuple(
        replace(
            each,
            level=str(each.group[factor]),
            group={name: value for name, value in each.group.items() if name != factor},
        )
        for each in effect.comparisons
    )
    return replace(effect, comparisons=rows, question=replace(effect.question, factor=factor))
