"""Why: ranking or threshold, calibration, and the luck in picking the best."""

from collections.abc import Callable

from shotstats.analysis.results import Comparison
from shotstats.reports.comparison_text import adjustment_sentence, effect_sentence
from shotstats.reports.design_text import group_name, outcome_name, quoted, varying
from shotstats.reports.document import Block, Section
from shotstats.reports.numbers import Units, chance, confidence, count, pvalue
from shotstats.reports.results import Results, by_interest
from shotstats.reports.sections.effects import contrast_table, tally_sentence
from shotstats.reports.sections.parts import columns, in_focus, numbers, prose, tabular, where

_PLAIN = Units(is_rate=False)
_MOST_SENTENCES = 3


def ranking_section(results: Results) -> Section:
    """Whether a level changed the model's ranking of the items, or only its threshold."""
    ranking, alpha = results.diagnosis.ranking, results.question.alpha
    if ranking is None or results.comparisons is None:
        return Section("", [])
    areas = {_key(each): each for each in ranking.auc.comparisons}
    leans = {_key(each): each for each in ranking.lean.comparisons} if ranking.lean else {}
    told = [areas[_key(c)] for c in by_interest(results.comparisons) if _key(c) in areas]
    blocks: list[Block] = [
        *prose(
            "A prompt can change accuracy by sorting the items better, or merely by making one label "
            "likelier for all of them. The AUC sees only the first: it is the chance that two items "
            "of different classes are ranked in the right order, and 0.5 is guessing.",
            f"With {len(ranking.classes)} classes it is averaged over their pairs." * (not leans),
        )
    ]
    for area in told[:_MOST_SENTENCES]:
        lean = leans.get(_key(area))
        sentences = _ranking_sentences(area, lean, ranking.classes[-1], alpha)
        blocks += prose(*sentences, lead=f"{area.level}{where(area.group, results)}.")
    cells: dict[str, Callable[[Comparison], str]] = {
        "baseline's AUC": lambda each: _PLAIN.value(each.baseline_mean),
        f"change in AUC ({confidence(alpha)} CI)": lambda each: _with_interval(each, _PLAIN),
        "Holm p": lambda each: pvalue(each.pvalue_adjusted, alpha=alpha),
    }
    caption, data = "Each level's change in ranking.", numbers(areas.values()).assign(measure="auc")
    if leans:
        units = Units(is_rate=False, decimals=2)
        cells[f"shift ({confidence(alpha)} CI)"] = lambda c: _with_interval(leans[_key(c)], units)
        caption += (
            f" The shift is the mean change in the log-odds of {quoted(ranking.classes[-1])}."
        )
        data = numbers([*areas.values(), *leans.values()])
        data["measure"] = ["auc"] * len(areas) + ["shift"] * len(leans)
    table = columns(list(areas.values()), results.question.factor, cells)
    return Section("Ranking or threshold?", [*blocks, tabular("ranking", caption, table, data)])


def _key(each: Comparison) -> tuple[object, ...]:
    return *each.group.items(), each.level


def _with_interval(each: Comparison, units: Units) -> str:
    interval = "too few" if each.too_few else units.interval(each.low, each.high)
    return f"{units.number(each.estimate, signed=True)} ({interval})"


def _ranking_sentences(
    area: Comparison, lean: Comparison | None, towards: str, alpha: float
) -> list[str]:
    def change(each: Comparison) -> str:
        units = _PLAIN.fitted(each.low, each.high)
        interval = f"{confidence(alpha)} CI {units.interval(each.low, each.high)}"
        return f"{units.difference(each.estimate)} ({'too few to estimate' if each.too_few else interval})"

    ranked = {"better": "It ranks the items better", "worse": "It ranks the items worse"}
    finding = ranked.get(area.verdict, "A change in ranking is not established")
    sentences = [
        f"{finding}: the AUC changes by {change(area)}, from {_PLAIN.value(area.baseline_mean)}."
    ]
    if lean:
        shifted = (
            "It moves the threshold"
            if lean.verdict in ranked
            else "A shift of threshold is not established"
        )
        sentences.append(f"{shifted}: the log-odds of {quoted(towards)} change by {change(lean)}.")
    return sentences


def calibration_section(results: Results) -> Section:
    """What calibration does to each level, and to the differences between them."""
    found = results.diagnosis.calibration
    if found is None:
        return Section("", [])
    outcome, factor = outcome_name(results.question), results.question.factor
    lead = by_interest(found.effect)[0]
    names = [*varying(mean.group for mean in results.summary.means), factor]
    blocks: list[Block] = [
        *prose(
            "Contextual calibration divides out the label probabilities that a prompt gives to "
            "content-free items (Zhao et al. 2021).",
            f"For {group_name(lead.group, names)}: {effect_sentence(lead, found.effect)}",
            tally_sentence(found.effect),
            adjustment_sentence(found.effect),
        ),
        contrast_table("calibration", f"Change in {outcome} from calibrating.", found.effect),
    ]
    if after := found.after:
        lead = by_interest(after)[0]
        opening = f"Calibrating every {factor} gives a second set of comparisons."
        place = where(lead.group, results).strip("( )")
        blocks += prose(
            opening,
            f"For {place}: " * bool(place) + effect_sentence(lead, after),
            tally_sentence(after),
        )
        caption = f"Change in {outcome_name(after.question)} from {quoted(lead.baseline)}."
        blocks.append(contrast_table("calibrated-comparisons", caption, after))
    return Section("Calibration", blocks)


def selection_section(results: Results) -> Section:
    """The best level's gain on sets that were not used to choose it."""
    picks, factor = results.diagnosis.selection, results.question.factor
    if not picks:
        return Section("", [])
    units, (pick,) = Units(results.summary.is_rate), in_focus(picks, results)
    lead = f"{quoted(pick.best)} leads, at {units.difference(pick.gain)} from the baseline"
    if pick.best == results.question.baseline:
        lead = "the baseline leads"
    text = prose(
        f"Over {count(pick.n_sets, 'set')}{where(pick.group, results)}, {lead}.",
        f"A {factor} picked as the best on a random half of the sets shows "
        f"{units.difference(pick.chosen_gain)} there, and {units.difference(pick.held_out_gain)} on "
        f"the other half (the mean of {pick.n_splits:,} splits).",
        f"The pick was {quoted(pick.best)} in {chance(pick.picks.get(pick.best, 0))} of them.",
        "Both halves have the same items, so any luck in the items remains.",
    )
    blocks: list[Block] = [*text]
    if len(picks) > 1:
        names = varying(each.group for each in picks)
        rows = [
            [*(str(each.group.get(name, "")) for name in names), each.best]
            + [units.difference(g) for g in (each.gain, each.chosen_gain, each.held_out_gain)]
            for each in picks
        ]
        header = [*names, "best", "on all sets", "on the choosing half", "on the other half"]
        cells = header, rows, "l" * (len(names) + 1) + "rrr"
        caption = (
            "The best level's difference from the baseline, and that of a pick from half the sets."
        )
        blocks.append(tabular("selection", caption, cells, numbers(picks)))
    return Section(f"The best {factor} on other sets", blocks)
