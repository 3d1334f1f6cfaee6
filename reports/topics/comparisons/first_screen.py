"""The first screen, in the terminal and the report: the answer, what to do, and the ranking."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.design.factors import TASK
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Caveat, Paragraph, Section
from shotstats.reports.document.numbers import Units
from shotstats.reports.topics.comparisons.advice import advice
from shotstats.reports.topics.comparisons.ranked import ranked_table
from shotstats.reports.topics.comparisons.sentences import (
    alternative_sentences,
    doubt_of,
    effect_sentence,
    few_sets_sentence,
    means_agree,
    scope_sentences,
    tally_sentence,
    units_of,
    verdict_caveats,
    verdict_word,
)
from shotstats.reports.topics.costs import NO_PRICES, Prices
from shotstats.reports.topics.design import outcome_name, prefixed, quoted
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.prose import over_tasks, plural, scope_line, singular
from shotstats.reports.topics.sequential import best_sentence, look_sentence
from shotstats.reports.topics.sorting import by_interest, leader, rivals
from shotstats.reports.topics.tasks import weights_sentence

_MOST_DOUBTS = 3
_LONGEST_NAME = 60
#: Rates this far apart are not close, whatever their test says.
_WIDE_GAP = 0.1


def first_screen(
    result: Comparisons,
    *,
    prices: Prices = NO_PRICES,
    caveats: Sequence[object] = (),
    data: str = "",
    changed: str = "",
    before: str = "",
    plan: str = "",
) -> Section:
    """Answer in plain words, under a title that gives the finding.

    Parameters
    ----------
    data
        What the table was read from.
    changed
        The sentence on the items that the leader fixed and broke.
    before, plan
        What must be done before acting on the result, and the study that would settle it.
    """
    main = result.overall or result
    prices = NO_PRICES if main.question.outcome.lower() == "cost" else prices
    lead, groups = leader(main), GroupNames(each.group for each in main.comparisons)
    first = groups.opening(lead.group, effect_sentence(lead, main))
    scope = [*scope_sentences(lead), weights_sentence(main.question, [lead.scope])]
    levels = {name for each in main.comparisons for name in (each.level, each.baseline)}
    blocks: list[Block] = [
        scope_line(main.comparisons, len(levels), main.question.factor, data),
        Paragraph(first, *_qualifiers(lead, main), *_others(lead, result), changed),
        Paragraph(before, *advice(main, prices, plan), lead="What to do:"),
        *(Caveat(str(text)) for text in (*_doubts(lead, main, groups), *caveats) if text),
        Paragraph(*scope),
        ranked_table(main, prices),
    ]
    return Section(title(main), blocks)


def title(result: Comparisons) -> str:
    """The finding in one line."""
    lead, question = leader(result), result.question
    level, baseline = (_titled(name, question.factor) for name in (lead.level, lead.baseline))
    own, noun = rivals(lead, result), singular(question.factor)
    everywhere = f"on {outcome_name(question)}{over_tasks(lead.scope)}"
    here = everywhere + GroupNames(each.group for each in result.comparisons).where(lead.group)
    worse = [_titled(each.level, question.factor) for each in own if each.verdict == "worse"]
    if len({each.baseline for each in own}) > 1:
        n = sum(each.verdict in ("better", "worse") for each in own)
        pairs = f"{len(own):,} pairs of {plural(question.factor)}"
        return f"There is a clear difference {here} in {f'{n:,}' if n else 'none'} of {pairs}"
    if own[1:] and len(worse) == len(own) and question.better != "unknown":
        return f"{baseline} beats every other {noun} {here}"
    if lead.verdict in ("better", "worse"):
        units, word = units_of(lead, result), verdict_word(lead, result)
        scores = f"{units.value(lead.level_mean)} against {units.value(lead.baseline_mean)}"
        size = scores if means_agree(lead) else units.difference(lead.estimate)
        return f"{level} is {word} than {baseline} {here}: {size}"
    if all(each.verdict == "equivalent" for each in result.comparisons):
        margin = Units(result.scale).size(question.margin or 0)
        subject = f"every {noun}" if own[1:] else level
        return (
            f"No difference that matters: {subject} is within {margin} of {baseline} {everywhere}"
        )
    if not own[1:]:
        return _open_title(lead, result, level, baseline)
    verb = "differ from" if question.better == "unknown" else "beat"
    if not worse:
        return f"No {noun} is shown to {verb} {baseline} {everywhere}"
    which = f"{len(worse):,} are" if worse[1:] else f"{worse[0]} is"
    return f"No {noun} is shown to {verb} {baseline} {here}, and {which} worse"


def _open_title(lead: Comparison, result: Comparisons, level: str, baseline: str) -> str:
    outcome, units, scope = outcome_name(result.question), units_of(lead, result), lead.scope
    is_close = not result.scale.is_rate or abs(lead.estimate) < _WIDE_GAP
    opening = "Too close to call" if is_close else "Too little data to call"
    opening = "No verdict" if lead.too_few or doubt_of(lead) else opening
    opening += f" on {outcome}" * (outcome != "accuracy")
    items = f" on {count(scope.n_items, 'item')}" * bool(scope.n_items and not scope.unpaired)
    place = over_tasks(scope) or items
    place += GroupNames(each.group for each in result.comparisons).where(lead.group)
    if not means_agree(lead):
        return f"{opening}: {level} is at {units.difference(lead.estimate)} from {baseline}{place}"
    own, other = units.value(lead.level_mean), units.value(lead.baseline_mean)
    return f"{opening}: {level} scored {own} and {baseline} {other}{place}"


def _titled(name: str, factor: str) -> str:
    if name.isdecimal() and len(name) < _LONGEST_NAME:
        return f"{factor} {name}"
    return quoted(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1].rstrip() + "…")


def _qualifiers(lead: Comparison, result: Comparisons) -> list[str]:
    """What could change the leader's verdict. Other readings that agree are left for later."""
    others = (o for o in lead.alternatives if o.is_doubt or o.verdict != lead.verdict)
    look = look_sentence(result.comparisons)
    few = few_sets_sentence(lead) if lead.verdict == "inconclusive" else ""
    return [*verdict_caveats(replace(lead, alternatives=tuple(others)), result), few, look]


def _others(lead: Comparison, result: Comparisons) -> Iterator[str]:
    """Where the leader stands among the other levels, and what single tasks show."""
    main = result.overall or result
    for best in (each for each in main.best if each.group == lead.group):
        if best.level == lead.level and (best.fresh or gain(main.question) * lead.estimate > 0):
            yield best_sentence(best, main)
        elif lead.verdict == "better" and best.baseline == lead.baseline:
            yield f"{quoted(best.level)} scored better still, but its gain is less certain."
    yield tally_sentence(main)
    if result.overall and (n := sum(each.verdict == "worse" for each in result.tasks_of(lead))):
        word = verdict_word(replace(lead, verdict="worse"), result)
        yield f"Task by task, {quoted(lead.level)} is {word} on {count(n, TASK.noun)}."


def _doubts(lead: Comparison, result: Comparisons, groups: GroupNames) -> Iterator[str]:
    """Say why any contrast besides the leader had its verdict withheld."""
    rows = [each for each in by_interest(result) if each is not lead and doubt_of(each)]
    for each in rows[:_MOST_DOUBTS]:
        why = " ".join(alternative_sentences(each, result))
        yield prefixed(f"For {quoted(each.level)}{groups.where(each.group)}", why)
    if rest := len(rows[_MOST_DOUBTS:]):
        yield f"The table marks {count(rest, 'more such verdict')}."
