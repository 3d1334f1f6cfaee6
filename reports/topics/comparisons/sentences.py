"""What there is to say of a contrast."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from shotstats.analysis.contrasts.verdict import within_margin
from shotstats.analysis.inference import FEW_SETS, FEW_SETS_WIDENING, SETS_FOR_EQUIVALENCE
from shotstats.analysis.results import Alternative, Comparison, Comparisons
from shotstats.analysis.sampling import OF_ITEMS
from shotstats.analysis.stats.interval import Interval
from shotstats.design.factors import ITEM, JUDGE, ORDER, PHRASE, ROW, SET, TASK
from shotstats.errors import count
from shotstats.reports.document.numbers import Units, confidence, p_equals, times
from shotstats.reports.topics.design import (
    join,
    outcome_name,
    plurals,
    prefixed,
    quoted,
    scope_sentence,
    scoring_name,
    some,
    term_name,
)
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.sorting import by_interest

MOST_PARAGRAPHS = 8


def units_of(each: Comparison, result: Comparisons) -> Units:
    """Units with the precision that this contrast's interval supports."""
    return Units(result.scale).fitted(each.low, each.high)


def means_agree(each: Comparison) -> bool:
    """Whether the two means tell what the effect does. In an uneven design they need not."""
    gap = each.level_mean - each.baseline_mean
    is_close = abs(gap - each.estimate) <= 0.05 * (each.high - each.low) + 1e-12
    return is_close and gap * each.estimate > -1e-12


def verdict_word(each: Comparison | Alternative, result: Comparisons) -> str:
    """The verdict, as "higher" or "lower" when the outcome's good direction is unknown."""
    if result.question.better == "unknown":
        return {"better": "higher", "worse": "lower"}.get(each.verdict, each.verdict)
    return each.verdict


def estimate_with_interval(each: Comparison, result: Comparisons) -> str:
    """An effect for a sentence, such as "+1.1 points (95% CI −3.2 to 4.7)"."""
    units = units_of(each, result)
    interval = f"{confidence(result.question.alpha)} CI {units.interval(each.low, each.high)}"
    ends = "too few to estimate" if each.too_few else interval
    return f"{units.difference(each.estimate)} ({ends})"


def effect_sentence(each: Comparison, result: Comparisons) -> str:
    """Give the effect's size, its uncertainty and the verdict."""
    question, units = result.question, units_of(each, result)
    level, baseline, outcome = quoted(each.level), quoted(each.baseline), outcome_name(question)
    effect = estimate_with_interval(each, result)
    changed = f"Against {baseline}, {level} changed {outcome} by {units.difference(each.estimate)}"
    if each.too_few:
        return f"{changed}, but {_too_few(each)} is too few to tell how much of that is chance."
    if each.verdict == "equivalent":
        return (
            f"Against {baseline}, {level} changed {outcome} by {effect}, which is within the "
            f"margin of {units.size(question.margin or 0)}."
        )
    if doubt_of(each):
        return f"Against {baseline}, {level} changed {outcome} by {effect}."
    if each.verdict == "inconclusive":
        return (
            f"{changed}, which could be chance: the true change could be anywhere from "
            f"{units.difference_interval(each.low, each.high)} ({confidence(question.alpha)} CI)."
        )
    means = ""
    if units.number(each.level_mean - each.baseline_mean) == units.number(each.estimate):
        means = f", from {units.value(each.baseline_mean)} to {units.value(each.level_mean)}"
        if result.scale.kind == "amount" and min(each.level_mean, each.baseline_mean) > 0:
            means += f", {times(each.level_mean / each.baseline_mean)} as much"
    ends = (-each.high, -each.low) if each.estimate < 0 else (each.low, each.high)
    interval = f"{confidence(question.alpha)} CI {units.interval(*ends)}"
    return (
        f"Against {baseline}, {level} {'raised' if each.estimate > 0 else 'lowered'} {outcome} "
        f"by {units.size(each.estimate)} ({interval}){means}."
    )


def _too_few(each: Comparison) -> str:
    scope = each.scope
    for name in scope.unpaired:
        if name not in (ROW, ORDER.name) and scope.counts.get(name) == 1:
            return f"one {scope.design[name].noun} a side"
    return f"one {SET.noun}" if scope.n_sets == 1 else "one observation"


def _sign_limits(each: Comparison) -> list[str]:
    """The factors that all the sign test's pairs share, and whose luck it therefore cannot see."""
    scope, counted = each.scope, (each.sign_unit, TASK.name, ORDER.name, *OF_ITEMS)
    once_each = scope.n_items * max(scope.n_orders, 1) * max(scope.count(JUDGE), 1)
    same_items = each.sign_unit == SET.name and bool(each.n_pairs > once_each or scope.unpaired)
    others = [name for name in scope.sampled if name not in counted] if each.sign_unit else []
    return [scope.design[name].plural for name in (*[ITEM.name] * same_items, *others)]


def sign_sentence(each: Comparison, result: Comparisons) -> str:
    """Give the sign test; empty if nothing was paired."""
    if each.sign_unit is None or each.too_few:
        return ""
    test, alpha = each.sign_test, result.question.alpha
    noun = result.question.design[each.sign_unit].noun
    up, down = ("was higher", "lower") if result.question.better == "unknown" else ("won", "lost")
    word = "in" if each.sign_unit == SET.name else "on"
    parts = [
        f"It {up} {word} {test.wins:,} of {count(test.wins + test.losses + test.ties, noun)}",
        f"{down} {word} {test.losses:,}",
        *([f"tied {word} {test.ties:,}"] if test.ties else []),
    ]
    limits = join(_sign_limits(each))
    name = f"sign test for these {limits} only" if limits else "sign test"
    text = f"{join(parts)} ({name}, {p_equals(test.pvalue, alpha=alpha)}"
    if test.smallest_pvalue >= alpha:
        return f"{text}; too few to get below {alpha:g})."
    is_open = each.verdict == "inconclusive" and not doubt_of(each)
    if test.pvalue < alpha and each.sign_unit == SET.name and is_open:
        return f"{text}); that test is about the typical set, not the average."
    return f"{text})."


def new_set_sentence(each: Comparison, result: Comparisons) -> str:
    """Say what to expect of one new example set; empty if that cannot be told."""
    if each.new_set is None:
        return ""
    units, new = Units(result.scale).fitted(each.new_set.low, each.new_set.high), each.new_set
    return (
        f"With any one new example set, expect {units.difference_interval(new.low, new.high)}"
        f" ({confidence(result.question.alpha)} prediction interval)."
    )


def doubt_of(each: Comparison) -> Alternative | None:
    """The other reading that took this contrast's verdict away, if there is one."""
    return next((other for other in each.alternatives if other.is_doubt), None)


def alternative_sentences(each: Comparison, result: Comparisons) -> Iterator[str]:
    """Give the contrast under each other assumption, and say why a verdict was withheld."""
    for other in each.alternatives:
        found = _reading(other, each, result)
        if other.kind == "judge":
            yield f"With the judge {quoted(other.name)} alone, the result is {found}."
        elif other.kind == "outcome":
            verdict = "agrees" if other.verdict == each.verdict else "differs"
            yield f"By {scoring_name(other.name)}, the verdict {verdict}: {found}."
        elif other.kind == "worst_case":
            rows = f"{count(each.n_missing, 'row')} with no outcome"
            score = f"the worst score ({Units(result.scale).value(float(other.name))})"
            yield (
                f"No verdict is given because it depends on the {rows}: with them at {score}, "
                f"the result is {found}."
                if other.is_doubt
                else f"With the {rows} at {score}, the result is still {found}."
            )
        elif other.is_doubt:
            n = each.scope.counts[other.name]
            yield (
                f"No verdict is given because the column {quoted(other.name)} puts the rows in "
                f"{n:,} groups that differ, and other groups might not agree."
            )
            option = shlex.join(["--fixed", other.name])
            yield f"For these groups only, the result is {found}; to ask that, add {option}."
        else:
            yield (
                f"For these exact sentences (--fixed {PHRASE.name}), leaving other paraphrases "
                f"aside, the result is {found}."
            )


def _reading(other: Alternative, each: Comparison, result: Comparisons) -> str:
    units = Units(result.scale).fitted(other.low, other.high)
    size, ends = units.difference(other.estimate), units.interval(other.low, other.high)
    if each.judgments:
        rate, low, high = (each.baseline_mean + x for x in (other.estimate, other.low, other.high))
        size, ends = units.value(rate), units.value_interval(low, high)
    level = confidence(result.question.alpha)
    return f"{verdict_word(other, result)}, at {size} ({level} CI {ends})"


def verdict_caveats(each: Comparison, result: Comparisons) -> list[str]:
    """Explain a verdict that the interval alone would not lead a reader to expect."""
    question, units, scope = result.question, units_of(each, result), each.scope
    caveats = [*alternative_sentences(each, result)]
    if each.pvalue < question.alpha <= each.pvalue_adjusted:
        adjusted = p_equals(each.pvalue_adjusted, alpha=question.alpha)
        caveats.append(
            f"Taken alone it would count as a difference, but among {len(result.comparisons):,} "
            f"comparisons one may look this way by luck (adjusted {adjusted})."
        )
    if within_margin(Interval(each.low, each.high), question) and not doubt_of(each):
        if each.verdict == "inconclusive":
            caveats.append(
                f"That is within the margin, but it takes {SETS_FOR_EQUIVALENCE} example sets to "
                "call two prompts equivalent, since a rare set can behave very differently."
            )
        elif each.verdict != "equivalent":
            caveats.append(f"That is less than the margin of {units.size(question.margin or 0)}.")
    if not each.components.converged:
        caveats.append("The statistical fit did not converge, so the range and verdict are rough.")
    if (naive := each.per_item) and each.too_few and scope.n_sets == 1:
        ends = units.fitted(naive.low, naive.high).difference_interval(naive.low, naive.high)
        caveats.append(f"If you will use this very set, the range over other items is {ends}.")
    return caveats


def _naive_sentence(each: Comparison, result: Comparisons) -> str:
    """Say if the usual test over items would claim what the verdict does not."""
    naive, scope = each.per_item, each.scope
    prompts = [name for name in scope.sampled if name not in (ORDER.name, ITEM.name)]
    is_open = each.pvalue >= result.question.alpha and not each.too_few
    if not (naive and prompts and is_open and naive.low * naive.high > 0):
        return ""
    ends = units_of(each, result).interval(naive.low, naive.high)
    return (
        f"A test over items alone would call it real ({ends}), but that ignores the luck of the "
        f"{plurals(prompts, scope.design)}."
    )


def scope_sentences(each: Comparison) -> list[str]:
    """Say what the contrast generalises to, and what its levels did not share."""
    scope = each.scope
    if each.too_few:
        return []
    sentences = [scope_sentence(scope)]
    counted = (ITEM.name,) * scope.counted
    if own := [name for name in scope.unpaired if name not in (ROW, ORDER.name, *counted)]:
        sentences.append(
            f"The two sides had different {plurals(own, scope.design)}, and the range allows for "
            "the luck of that draw."
        )
    if scope.evened:
        sentences.append(
            f"The {plurals(scope.evened, scope.design)} did not see the same items on both "
            "sides, so each one's leniency was estimated and removed."
        )
    if scope.counted and ITEM.name in scope.sampled:
        sentences.append(
            "The table gives counts, so the two sides could not be paired item by item."
        )
    return sentences


def few_sets_sentence(each: Comparison) -> str:
    """Say that the interval was widened for having few sets; empty if it was not."""
    if each.too_few or each.corrections.widening != FEW_SETS_WIDENING:
        return ""
    scope = each.scope
    few = (f.name for f in scope.design if f.skewed and f.shared and f.name in scope.sampled)
    return (
        f"With fewer than {FEW_SETS} {plurals(few, scope.design)}, the range is widened to be "
        "safe, and only a large change gets a verdict."
    )


def design_sentences(each: Comparison) -> list[str]:
    """Give the `scope_sentences`, and say what the design cannot tell apart."""
    sentences = [*scope_sentences(each), *filter(None, [few_sets_sentence(each)])]
    if each.too_few:
        return sentences
    for term, others in () if doubt_of(each) else each.components.merged.items():
        names = join([term_name(name, each.scope.design) for name in (term, *others)])
        sentences.append(f"This design cannot separate the variation due to {names}.")
    return sentences


def sign_test_sentence(result: Comparisons) -> str:
    """Say what a table's sign tests count; empty if it has none."""
    units = {each.sign_unit for each in result.comparisons}
    shared_first = sorted(result.question.design, key=lambda factor: not factor.shared)
    counted = " or else ".join(factor.plural for factor in shared_first if factor.name in units)
    limits = join([*dict.fromkeys(n for each in result.comparisons for n in _sign_limits(each))])
    limit = f", covers these {limits} only" if limits else ""
    return f"The sign test counts {counted}{limit}, and never sets the verdict." if counted else ""


def adjustment_sentence(result: Comparisons) -> str:
    """Say how many comparisons were made; empty if there was one."""
    if len(result.comparisons) == 1:
        return ""
    return (
        f"Verdicts use p-values adjusted for {len(result.comparisons):,} comparisons (Holm's "
        "method); the intervals are not adjusted."
    )


def comparison_sentences(each: Comparison, result: Comparisons) -> list[str]:
    """All that follows a contrast's estimate; some sentences may be empty."""
    return [
        *verdict_caveats(each, result),
        _naive_sentence(each, result),
        sign_sentence(each, result),
        new_set_sentence(each, result),
    ]


def shared_design_sentences(rows: Sequence[Comparison], groups: GroupNames) -> list[str]:
    """The design's sentences, once each, naming the levels or groups if they hold for only some."""
    holders: dict[str, list[Comparison]] = {}
    for each in rows:
        for sentence in design_sentences(each):
            holders.setdefault(sentence, []).append(each)

    def opening(own: Sequence[Comparison]) -> str:
        levels, places = {c.level for c in own}, {groups.of(c.group) for c in own}
        if len(own) == sum(each.level in levels for each in rows):
            return f"For {some([quoted(each.level) for each in own])}"
        if len(own) == sum(groups.of(each.group) in places for each in rows):
            return f"With {some([groups.of(each.group) for each in own])}"
        return f"For {some([quoted(each.level) + groups.where(each.group) for each in own])}"

    return [
        text if len(own) == len(rows) else prefixed(opening(own), text)
        for text, own in sorted(holders.items(), key=lambda each: len(each[1]) < len(rows))
    ]


def tally_sentence(result: Comparisons) -> str:
    """Count the verdicts; empty if there is only one comparison."""
    tally = Counter(verdict_word(each, result) for each in by_interest(result))
    verdicts = [f"{n:,} {'is' if n == 1 else 'are'} {word}" for word, n in tally.items()]
    if len(tally) > 1:
        return f"Of {tally.total():,} comparisons, {join(verdicts)}."
    every = "Both" if tally.total() == 2 else f"All {tally.total():,}"
    return f"{every} comparisons are {next(iter(tally))}." if tally.total() > 1 else ""


def tasks_sentence(result: Comparisons) -> str:
    """Count the verdicts of single tasks, which are adjusted apart from the overall ones."""
    return prefixed("Task by task, allowing for the number of tests", tally_sentence(result))
