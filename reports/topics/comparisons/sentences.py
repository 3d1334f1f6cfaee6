"""What there is to say of a contrast."""

from collections import Counter
from collections.abc import Sequence

from shotstats.analysis.contrasts.verdict import within_margin
from shotstats.analysis.inference import FEW_SETS, SETS_FOR_EQUIVALENCE
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.stats.interval import Interval
from shotstats.design.factors import PHRASE, SET
from shotstats.errors import count
from shotstats.reports.document.numbers import Units, chance, confidence, p_equals, times
from shotstats.reports.topics.design import (
    join,
    outcome_name,
    quoted,
    scope_sentence,
    term_name,
)
from shotstats.reports.topics.prose import prefixed
from shotstats.reports.topics.sorting import by_interest

MOST_PARAGRAPHS = 8


def units_of(each: Comparison, result: Comparisons) -> Units:
    """Units with the precision that this contrast's interval supports."""
    return Units(result.scale).fitted(each.low, each.high)


def verdict_word(each: Comparison, result: Comparisons) -> str:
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
    if each.too_few:
        what = "one example set is" if each.scope.n_sets == 1 else "one observation is"
        return (
            f"{level} differed from {baseline} by {units.difference(each.estimate)} of {outcome}, "
            f"but {what} too few to estimate how far that could be off."
        )
    if each.verdict == "equivalent":
        return (
            f"{level} is equivalent to {baseline} within {units.size(question.margin or 0)} of "
            f"{outcome}: {effect}."
        )
    if each.verdict == "inconclusive":
        return f"The effect of {level} against {baseline} on {outcome} is unresolved: {effect}."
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
    text = f"{join(parts)} (sign test, {p_equals(test.pvalue, alpha=alpha)}"
    if test.smallest_pvalue >= alpha:
        return f"{text}; {count(test.wins + test.losses, 'untied pair')} cannot reach {alpha:g})."
    if test.pvalue < alpha and each.sign_unit == SET.name and each.verdict == "inconclusive":
        return f"{text}); that test speaks of the median set on these items, not of the mean."
    return f"{text})."


def new_set_sentence(each: Comparison, result: Comparisons) -> str:
    """Say what to expect of one new example set; empty if that cannot be told."""
    if each.new_set is None:
        return ""
    units, new = Units(result.scale).fitted(each.new_set.low, each.new_set.high), each.new_set
    wins = "is higher" if result.question.better == "unknown" else "wins"
    return (
        f"With one new set, expect {units.difference_interval(new.low, new.high)}"
        f" ({confidence(result.question.alpha)} prediction "
        f"interval); the chance that it {wins} is {chance(new.win_chance)}."
    )


def verdict_caveats(each: Comparison, result: Comparisons) -> list[str]:
    """Explain a verdict that the interval alone would not lead a reader to expect."""
    question, units, caveats = result.question, units_of(each, result), []
    if each.pvalue < question.alpha <= each.pvalue_adjusted:
        caveats.append(
            f"Its interval excludes zero, but the effect does not survive adjustment for "
            f"{len(result.comparisons):,} comparisons "
            f"({p_equals(each.pvalue_adjusted, alpha=question.alpha)})."
        )
    if within_margin(Interval(each.low, each.high), question):
        if each.verdict == "inconclusive":
            caveats.append(
                f"Its interval lies within the margin, but equivalence needs "
                f"{SETS_FOR_EQUIVALENCE} sets, since a rare set may differ widely."
            )
        elif each.verdict != "equivalent":
            caveats.append(f"That is less than the margin of {units.size(question.margin or 0)}.")
    if not each.components.converged:
        caveats.append("The fit did not converge, so the interval is approximate.")
    naive = each.per_item
    if naive and each.too_few:
        ends = units.fitted(naive.low, naive.high).interval(naive.low, naive.high)
        caveats.append(f"For this set alone, over new items, the interval is {ends}.")
    elif naive and naive.low * naive.high > 0 and each.pvalue >= question.alpha:
        luck = "examples and paraphrases" if PHRASE.name in each.scope.sampled else "examples"
        caveats.append(
            f"A test over items alone would call it real ({units.interval(naive.low, naive.high)}),"
            f" but that ignores the luck of the {luck}."
        )
    return caveats


def design_sentences(each: Comparison) -> list[str]:
    """Say what the contrast generalises to, and what its design cannot tell apart."""
    if each.too_few:
        return ["A verdict needs more example sets."] if each.scope.n_sets == 1 else []
    sentences = [scope_sentence(each.scope)]
    if 0 < each.scope.n_sets < FEW_SETS:
        sentences.append(
            f"With fewer than {FEW_SETS} sets, intervals are widened, and only a large effect "
            "gets a verdict."
        )
    for term, others in each.components.merged.items():
        names = join([term_name(name, each.scope.design) for name in (term, *others)])
        sentences.append(f"The design cannot separate the variances of {names}: they are merged.")
    return sentences


def adjustment_sentence(result: Comparisons) -> str:
    """Say how many comparisons were made; empty if there was one."""
    if len(result.comparisons) == 1:
        return ""
    return (
        f"Verdicts use p-values adjusted by Holm's method for {len(result.comparisons):,} "
        "comparisons; the intervals are not adjusted."
    )


def comparison_sentences(each: Comparison, result: Comparisons) -> list[str]:
    """All that there is to say of one contrast; some sentences may be empty."""
    return [
        effect_sentence(each, result),
        *verdict_caveats(each, result),
        sign_sentence(each, result),
        new_set_sentence(each, result),
    ]


def shared_design_sentences(rows: Sequence[Comparison]) -> list[str]:
    """The design's sentences, once each, naming the levels if they hold for only some."""
    holders: dict[str, list[str]] = {}
    for each in rows:
        for sentence in design_sentences(each):
            holders.setdefault(sentence, []).append(quoted(each.level))
    return [
        text if len(names) == len(rows) else prefixed(f"For {_some(names)}", text)
        for text, names in sorted(holders.items(), key=lambda each: len(each[1]) < len(rows))
    ]


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return join(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3:,} more"])


def tally_sentence(result: Comparisons) -> str:
    """Count the verdicts; empty if there is only one comparison."""
    tally = Counter(verdict_word(each, result) for each in by_interest(result))
    verdicts = [f"{n:,} {'is' if n == 1 else 'are'} {word}" for word, n in tally.items()]
    if len(tally) > 1:
        return f"Of {tally.total():,} comparisons, {join(verdicts)}."
    every = "Both" if tally.total() == 2 else f"All {tally.total():,}"
    return f"{every} comparisons are {next(iter(tally))}." if tally.total() > 1 else ""
