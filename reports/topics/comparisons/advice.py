"""What to do next: switch, keep the baseline, pick on cost, or score more."""

from collections.abc import Iterator
from dataclasses import replace

from shotstats.analysis.contrasts.verdict import gain, within_margin
from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.stats.interval import Interval
from shotstats.errors import count
from shotstats.reports.document.numbers import Units, times
from shotstats.reports.topics.comparisons.sentences import doubt_of, units_of
from shotstats.reports.topics.costs import Prices
from shotstats.reports.topics.design import join, outcome_name, quoted, some
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.sorting import by_group, leader

_MOST_GROUPS = 3
#: Costs that are closer than this ratio do not decide anything.
_SAME_COST = 1.05


def advice(result: Comparisons, prices: Prices, plan: str = "") -> list[str]:
    """Advise each group, or all at once if they agree. ``plan`` says what would settle the rest."""
    question, lead = result.question, leader(result)
    if lead.verdict != "inconclusive":
        plan = ""
    elif lead.look and lead.look.share < 1 and not lead.look.until_decided:
        plan = "Let the study finish, which may settle it."
    elif not (plan or lead.too_few or doubt_of(lead)):
        plan = (
            "To settle whether they differ, score more: `shotstats power` says how much it takes "
            "to detect a difference that matters to you."
        )
    if question.better == "unknown":
        return [
            f"That depends on whether more or less {outcome_name(question)} is better.",
            "If less is, add --lower-is-better.",
            plan,
        ]
    groups = GroupNames(each.group for each in result.comparisons)
    parts = [replace(result, comparisons=rows) for rows in by_group(result.comparisons)]
    parts.sort(key=lambda part: part.comparisons[0].group != lead.group)
    said = [tuple(filter(None, _decision(part, prices))) for part in parts]
    if len(set(said)) == 1:
        return [*said[0], plan]
    lines = [
        groups.opening(part.comparisons[0].group, " ".join(sentences))
        for part, sentences in zip(parts[:_MOST_GROUPS], said, strict=False)
    ]
    rest = f"For any other {join(groups.columns)}, go by its own rows in the table."
    return [*lines, rest * (len(parts) > _MOST_GROUPS), plan]


def _decision(result: Comparisons, prices: Prices) -> Iterator[str]:
    """What to do within one group."""
    rows, lead = result.comparisons, leader(result)
    if len({each.baseline for each in rows}) > 1:
        yield from _among_pairs(result)
        return
    level, baseline = quoted(lead.level), quoted(lead.baseline)
    ratio = prices.ratio(lead)
    cheaper, costlier = ratio < 1 / _SAME_COST, ratio > _SAME_COST
    is_small = within_margin(Interval(lead.low, lead.high), result.question) and _trusted(lead)
    if lead.verdict == "equivalent" or (is_small and lead.verdict != "inconclusive"):
        yield f"Pick on cost: {level} and {baseline} differ by too little to matter."
    elif lead.verdict == "better":
        yield f"Switch to {level}" + (", if the gain is worth the cost." if costlier else ".")
        if others := [quoted(c.level) for c in rows if c.verdict == "better" and c is not lead]:
            yield (
                f"{some(others)} also beat{'s' * (not others[1:])} {baseline}, and may be as "
                f"good as {level}: `shotstats compare --all-pairs` tests that."
            )
    elif lead.verdict == "worse":
        yield f"Keep {baseline}" + (", unless the saving is worth the loss." if cheaper else ".")
    else:
        yield from _undecided(lead, result, cheaper=cheaper)
    if cheaper or costlier:
        yield f"A call with {level} cost {times(ratio)} as much as one with {baseline}."


def _undecided(lead: Comparison, result: Comparisons, *, cheaper: bool) -> Iterator[str]:
    question, level, baseline = result.question, quoted(lead.level), quoted(lead.baseline)
    rows, sign, margin = result.comparisons, gain(question), question.margin
    if doubt := doubt_of(lead):
        what = f"say with --fixed or --sampled how the column {quoted(doubt.name)} counts"
        what = "score the rows with no outcome" if doubt.kind == "worst_case" else what
        yield f"Before you decide, {what}."
        return
    if min(lead.level_unreadable, lead.baseline_unreadable) > lead.n_pairs / 2 >= 1:
        yield "Many replies gave no clear answer, so read some and mend the prompts first."
        return
    if lead.too_few:
        is_one_set = lead.scope.n_sets == 1
        yield f"Score more {'example sets ' * is_one_set}before you decide."
        if lead.per_item and is_one_set:
            yield "If you will only ever use this set, add --fixed set for a verdict on it."
        return
    if margin and all(_trusted(c) and max(sign * c.low, sign * c.high) < margin for c in rows):
        size = Units(result.scale).size(margin)
        yield f"Keep {baseline}: a gain of {size} or more does not fit the data."
    else:
        subject = "nothing else is" if rows[1:] else f"{level} is not"
        yield f"Keep {baseline} for now: {subject} shown to be better."
    if cheaper and (worst := min(sign * lead.low, sign * lead.high)) < 0:
        size = units_of(lead, result).size(worst)
        yield f"Or switch to {level} to save money, if you can risk a loss of up to {size}."
    if same := [quoted(each.level) for each in rows if each.verdict == "equivalent"]:
        yield f"Between {baseline} and {some(same)}, you can pick on cost."


def _trusted(each: Comparison) -> bool:
    """Whether the interval may be used to rule an effect out, as for a verdict of equivalent."""
    return not (each.too_few or doubt_of(each) or 0 < each.scope.n_sets < SETS_FOR_EQUIVALENCE)


def _among_pairs(result: Comparisons) -> Iterator[str]:
    """With every two levels compared, name those that no other is shown to beat."""
    rows = result.comparisons
    names = dict.fromkeys(name for each in rows for name in (each.baseline, each.level))
    beaten = {c.baseline for c in rows if c.verdict == "better"}
    beaten |= {c.level for c in rows if c.verdict == "worse"}
    unbeaten = [quoted(name) for name in names if name not in beaten]
    if len(unbeaten) == 1:
        yield f"Use {unbeaten[0]}: each of the others loses at least one comparison."
    elif unbeaten:
        yield f"Choose among {some(unbeaten)}, which nothing is shown to beat."
        yield f"That rules out {count(len(beaten), 'other')}." * bool(beaten)
