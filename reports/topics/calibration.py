"""What contextual calibration changes."""

from dataclasses import replace

from shotstats.analysis.results import Comparisons
from shotstats.reports.document.blocks import Block, Paragraph, Section
from shotstats.reports.results import Results
from shotstats.reports.topics.comparisons.rows import contrast_table
from shotstats.reports.topics.comparisons.sentences import (
    effect_sentence,
    estimate_with_interval,
    tally_sentence,
    verdict_caveats,
    verdict_word,
)
from shotstats.reports.topics.design import outcome_name, quoted
from shotstats.reports.topics.prose import singular, where
from shotstats.reports.topics.sorting import by_interest, leader, row_key


def calibration_section(results: Results) -> Section:
    """What calibration does to each level, and to the differences between them."""
    found, question = results.diagnosis.calibration, results.question
    if found is None:
        return Section("", [])
    effect, outcome = _by_level(found.effect, question.factor), outcome_name(question)
    lead = by_interest(effect)[0]
    blocks: list[Block] = [
        Paragraph(
            "A prompt can favour a label before the model has read the item. Contextual "
            'calibration measures that on empty items such as "N/A", and divides it out of the '
            "label probabilities (Zhao et al. 2021).",
            f"With {quoted(lead.level)}{where(lead.group, results)}, it changes {outcome} by "
            f"{estimate_with_interval(lead, effect)}: the verdict is {verdict_word(lead, effect)}.",
            *verdict_caveats(lead, effect),
            tally_sentence(effect),
        ),
        contrast_table("calibration", f"Change in {outcome} from calibrating.", effect),
    ]
    if after := found.after:
        headline = row_key(leader(results.comparisons or after))
        lead = max(by_interest(after), key=lambda each: row_key(each) == headline)
        blocks.append(
            Paragraph(
                f"Calibrating every {singular(question.factor)} gives a second set of comparisons.",
                results.groups.opening(lead.group, effect_sentence(lead, after)),
                *verdict_caveats(lead, after),
                tally_sentence(after),
            )
        )
        caption = f"Change in {outcome_name(after.question)} from {quoted(lead.baseline)}."
        blocks.append(contrast_table("calibrated-comparisons", caption, after))
    return Section("Calibrating the label probabilities", blocks)


def calibration_caveat(results: Results) -> str:
    """Warn if calibrating would put a level ahead or behind where the raw scores do not."""
    found, raw = results.diagnosis.calibration, results.main_comparisons
    if not (found and found.after and raw):
        return ""
    after = found.after.overall or found.after
    verdicts = {row_key(each): each.verdict for each in raw.comparisons}
    changed = (c for c in by_interest(after) if verdicts.get(row_key(c), c.verdict) != c.verdict)
    each = next((c for c in changed if c.verdict in ("better", "worse")), None)
    if each is None:
        return ""
    return (
        f"The answer differs if you calibrate the label probabilities: {quoted(each.level)}"
        f"{where(each.group, results)} is then {verdict_word(each, after)} than "
        f"{quoted(each.baseline)}, at {estimate_with_interval(each, after)}."
    )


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
