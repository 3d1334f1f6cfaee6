"""Each level against the baseline."""

from collections import Counter
from collections.abc import Sequence

from shotstats.analysis.results import Comparison, Comparisons
from shotstats.reports.comparison_text import (
    MOST_PARAGRAPHS,
    adjustment_sentence,
    comparison_sentences,
    comparison_table,
    shared_design_sentences,
    verdict_word,
)
from shotstats.reports.design_text import design_size, join, outcome_name, quoted
from shotstats.reports.document import Block, Plot, Section, Tabular
from shotstats.reports.figures.effects import plot_effects
from shotstats.reports.numbers import Units, confidence, count, number
from shotstats.reports.results import Results, best_first, by_interest
from shotstats.reports.sections.parts import columns, numbers, prose, row_plots, tabular, where

#: How many contrasts the first figure holds.
FIRST_ROWS = 8


def effects_section(results: Results) -> Section:
    """The table of contrasts, a paragraph on each, and what ignoring sets would have claimed."""
    result, question = results.comparisons, results.question
    if result is None:
        return Section("", [])
    rows = best_first(result.comparisons, question)
    blocks: list[Block] = [
        *prose(adjustment_sentence(result), *shared_design_sentences(rows)),
        contrast_table("comparisons", _table_caption(result), result, rows),
    ]
    if len(rows) > FIRST_ROWS:
        blocks += effect_plots(rows, result, name="effects")
    described = rows if len(rows) <= MOST_PARAGRAPHS else by_interest(result)[:3]
    for each in described:
        lead = f"{each.level}{where(each.group, results)}."
        blocks += prose(*comparison_sentences(each, result), lead=lead)
    blocks.append(Section("What ignoring the sets would claim", _per_item(rows, result)))
    return Section(f"Each {question.factor} against the baseline", blocks)


def tally_sentence(result: Comparisons) -> str:
    """Count the verdicts; empty if there is only one."""
    tally = Counter(verdict_word(each, result) for each in by_interest(result))
    verdicts = [f"{n:,} {'is' if n == 1 else 'are'} {word}" for word, n in tally.items()]
    return f"Of {tally.total():,} comparisons, {join(verdicts)}." if tally.total() > 1 else ""


def contrast_table(
    name: str, caption: str, result: Comparisons, rows: Sequence[Comparison] | None = None
) -> Tabular:
    """The table that `shotstats compare` prints."""
    rows = result.comparisons if rows is None else rows
    return tabular(name, caption, comparison_table(result, rows), numbers(rows))


def effect_plots(rows: Sequence[Comparison], result: Comparisons, *, name: str) -> list[Plot]:
    """The figures of ``rows``, with the largest gain at the top."""
    question, n_all = result.question, len(result.comparisons)
    decided = sum(each.verdict in ("better", "worse") for each in result.comparisons)
    answer = f"{decided:,} of {count(n_all, 'comparison')} {'shows' if decided == 1 else 'show'} a difference"
    if not decided:
        answer = "No difference is established"
    scope = max(rows, key=lambda each: each.n_pairs).scope
    marks = [
        f"Blue: the effect and its {confidence(question.alpha)} interval, with an open dot if the "
        "verdict is inconclusive.",
        "Grey dots: each example set's own difference." * any(c.set_differences for c in rows),
        "Thin line: the interval that ignores sets." * any(c.per_item is not None for c in rows),
        f"Band: the margin of {Units(result.is_rate).size(question.margin)}."
        if question.margin
        else "",
        f"The {len(rows)} leading comparisons are shown here." * (len(rows) < n_all),
    ]
    chosen = [each for each in result.comparisons if any(each is row for row in rows)]
    return row_plots(
        best_first(chosen, question),
        lambda part, ax: plot_effects(result, rows=part, ax=ax),
        name=name,
        caption=" ".join([f"{answer} ({design_size(scope)}).", *filter(None, marks)]),
        alt=f"Effects on {outcome_name(question)} with intervals, against a line at zero. {answer}.",
    )


def _table_caption(result: Comparisons) -> str:
    question = result.question
    units = {each.sign_unit for each in result.comparisons} - {None}
    nouns = {"set": "example sets", "item": "items", "phrase": "paraphrases"}
    counted = join([noun for unit, noun in nouns.items() if unit in units])
    return f"Change in {outcome_name(question)} from {quoted(question.baseline)}." + (
        f" The sign test counts {counted}, and never sets the verdict." if counted else ""
    )


def _per_item(rows: Sequence[Comparison], result: Comparisons) -> list[Block]:
    pairs = [(each, each.per_item) for each in rows if each.per_item and not each.too_few]
    if not pairs:
        return []
    naive = {id(each): interval for each, interval in pairs}
    units = Units(result.is_rate).fitted(0, min(each.high - each.low for each, _ in pairs))
    level = confidence(result.question.alpha)

    def ratio(each: Comparison) -> str:
        return number((each.high - each.low) / (naive[id(each)].high - naive[id(each)].low), 1)

    cells = columns(
        [each for each, _ in pairs],
        result.question.factor,
        {
            "effect": lambda each: units.number(each.estimate, signed=True),
            f"{level} CI, sets and items": lambda each: units.interval(each.low, each.high),
            f"{level} CI, items alone": lambda c: units.interval(
                naive[id(c)].low, naive[id(c)].high
            ),
            "ratio of widths": ratio,
        },
    )
    claimed = sum(interval.low * interval.high > 0 for _, interval in pairs)
    held = sum(each.low * each.high > 0 for each, _ in pairs)
    text = prose(
        "The usual paired test averages over the example sets and treats only the items as sampled, "
        "so it speaks of these very sets.",
        f"Its interval excludes zero for {claimed:,} of {count(len(pairs), 'comparison')}; the "
        f"interval that also counts the sets does for {held:,}.",
    )
    caption = "Each effect's interval with and without the variation between sets"
    caption += ", in points." if result.is_rate else "."
    return [*text, tabular("per-item", caption, cells, numbers(each for each, _ in pairs))]
