"""Sentences for plans, as plain text."""

import math

from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.rates import RatePlan
from shotstats.analysis.planning.results import (
    RANGE_ALPHA,
    SETS_FOR_RANGE,
    Performance,
    Plan,
    Plans,
    Search,
)
from shotstats.analysis.planning.search import largest, least_n
from shotstats.analysis.planning.size import UNLIMITED, Size
from shotstats.analysis.results import Comparisons
from shotstats.analysis.scale import RATE, Scale
from shotstats.design.factors import ITEM, ORDER, PHRASE, ROW, SET, TASK, Factor
from shotstats.errors import count
from shotstats.reports.document.numbers import Units, chance, confidence, duration, number
from shotstats.reports.topics.design import group_name, join, quoted, varying

_WEAK = 0.5  # below this power, verdicts mislead enough to be warned of


def units_for(size: float, scale: Scale) -> Units:
    """Units that give ``size`` two digits."""
    return Units(scale).fitted(0, abs(size))


def aim(goal: Goal, scale: Scale) -> str:
    """What the study is for, such as "to detect +2.0 points"."""
    units = units_for(goal.size, scale)
    size = units.size(goal.size)
    if goal.kind == "half_width":
        return f"to narrow the {confidence(goal.alpha)} CI to ±{size}"
    if goal.kind == "margin":
        return f"to show equivalence within {size}"
    return (
        f"to detect {f'{size} of either sign' if goal.either_sign else units.difference(goal.size)}"
    )


def goal_phrase(goal: Goal, scale: Scale) -> str:
    """The `aim`, with how surely it is to be met."""
    if goal.power is None:
        return f"{aim(goal, scale)} on average"
    sure = "probability" if goal.kind == "half_width" else "power"
    return f"{aim(goal, scale)} with {confidence(1 - goal.power)} {sure}"


def short_noun(factor: Factor) -> str:
    """The last word of a factor's noun, such as "set"."""
    return factor.noun.split()[-1]


def held_counts(size: Size) -> dict[Factor, int]:
    """The counts of the factors that no option sets."""
    with_option = (SET.name, ORDER.name, ITEM.name, PHRASE.name)
    others = [each for each in size.design if each.name not in with_option]
    return {each: size.count(each) for each in others if size.count(each)}


def size_phrase(size: Size) -> str:
    """A study's counts, such as "30 sets, 2 orders a set and 200 items in 40 clusters"."""
    held = {factor.name: count(n, factor.noun) for factor, n in held_counts(size).items()}
    items = [count(size.items, ITEM.noun), *(held.pop(name) for name in size.item_path[-2::-1])]
    tasks, pool = held.pop(TASK.name, ""), f" a set out of {size.distinct_items:,}"
    parts = [
        count(size.sets, short_noun(SET)) if size.sets else "",
        f"{size.orders:,} {ORDER.plural} a set" if size.orders > 1 else "",
        " in ".join(items) + pool * bool(size.item_pool) if size.items else "",
        count(size.phrases, PHRASE.noun) if size.phrases > 1 else "",
        *held.values(),
    ]
    each = join([part for part in parts if part])
    return " for each of ".join(filter(None, [each, tasks])) or "one value"


def money(dollars: float) -> str:
    """Write a cost, to the cent where that matters.

    Examples
    --------
    >>> money(1234.5), money(0.456), money(0.0021)
    ('$1,234', '$0.46', '$0.0021')
    """
    decimals = 0 if dollars >= 100 else max(2, 1 - math.floor(math.log10(dollars)))
    return f"${number(dollars, decimals)}"


def _subject(plan: Plan, result: Plans) -> str:
    """What a sentence calls a plan's contrast."""
    if plan.pilot.level is None:
        return "the study"
    where = group_name(plan.pilot.group, varying(each.pilot.group for each in result.plans))
    return quoted(plan.pilot.level) + (f" ({where})" if where else "")


def need_sentence(plan: Plan, result: Plans) -> str:
    """Say how large a study the contrast needs, or why no size will do and what would."""
    name, noun = _subject(plan, result), short_noun(plan.size.solved)
    if plan.obstacle == "too few":
        what = "One example set" if plan.size.sets else "One observation"
        return (
            f"{what} does not show how the effect of {name} varies. Run a pilot of at least 10 "
            f"{noun}s, and plan from that."
        )
    if plan.obstacle == "unpaired":
        apart = _unpaired_nouns(plan)
        return (
            f"The levels had different {apart}, and this pilot cannot show how the effect of "
            f"{name} would vary with the same ones. Give both the same {apart}, and plan from that."
        )
    if plan.obstacle == "unlike tasks":
        return (
            f"The tasks differ in their sets, clusters, paraphrases or judges, so no one size "
            f"suits them all for {name}. Plan from a table of the tasks that are alike."
        )
    if plan.obstacle == "no variation":
        return (
            f"The effect of {name} did not vary at all in the pilot, which does not show that it "
            f"never will. Run at least {SETS_FOR_RANGE} {noun}s, and plan from those."
        )
    cost = f" It would cost about {money(plan.dollars)}, baseline included." if plan.dollars else ""
    if plan.planned is None:
        return f"{_obstacle(plan, name)} {_remedy(plan)}".strip() + cost
    size = size_phrase(plan.planned.size) + " for each level" * (ROW in plan.pilot.unpaired)
    if plan.given:
        return _given_sentence(plan, plan.planned, size, result) + cost
    doubt = "" if not plan.pilot.draws else f" ({_range_phrase(plan)})"
    return f"{name[0].upper()}{name[1:]} needs {size}{doubt}.{cost}"


def _unpaired_nouns(plan: Plan) -> str:
    names = (ITEM.name if name == ROW else name for name in plan.pilot.unpaired)
    return join([plan.size.design[name].plural for name in names if name != ORDER.name])


def _final_phrase(plan: Plan) -> str:
    """The size that is proposed, which may give paraphrases to a level that had none."""
    added = plan.pilot.single and not plan.final.lent
    return size_phrase(plan.final) + f", with {quoted(plan.pilot.single)} paraphrased too," * bool(
        added
    )


def _obstacle(plan: Plan, name: str) -> str:
    size, floor, noun = plan.size, plan.obstacle, short_noun(plan.size.solved)
    if not isinstance(floor, Factor):
        return f"For {name}, it would take more than {count(largest(size).n, noun)}."
    if floor == size.solved:
        return f"For {name}, no number of {noun}s is enough."
    return (
        f"For {name}, the {floor.plural} are the floor: with {_at_floor(size, floor):,}, no number "
        f"of {noun}s is enough."
    )


def _at_floor(size: Size, floor: Factor) -> int:
    return (floor.name == ITEM.name and size.item_pool) or size.count(floor)


def _remedy(plan: Plan) -> str:
    least = f"It takes more than {plan.least_items:,} items. " if plan.least_items else ""
    return least + (f"A study of {_final_phrase(plan)} would do." if plan.enlarged else "")


def _range_phrase(plan: Plan) -> str:
    """How far the need may be from the plan."""
    label = f"{'rough ' if plan.rough else ''}{confidence(RANGE_ALPHA)} range"
    noun = short_noun(plan.size.solved)
    if plan.high is None:
        return f"{label}: {count(plan.low or 0, noun)} or more, with no upper end"
    return f"{label}: {plan.low:,} to {count(plan.high, noun)}"


def _given_sentence(plan: Plan, achieved: Performance, size: str, result: Plans) -> str:
    goal, name = result.goal, _subject(plan, result)
    units = units_for(achieved.detectable, result.scale)
    signed = goal.kind == "effect" and not goal.either_sign
    smallest = units.difference(achieved.detectable) if signed else units.size(achieved.detectable)
    wanted = confidence(1 - (goal.power or Goal.power or 0))
    detects = f"can detect {smallest}{'' if signed else ' of either sign'} with {wanted} power"
    if achieved.power is None:
        return f"With {size}, {name} {detects}."
    doubt = ""
    if plan.power_range:
        low, high = min(*plan.power_range, achieved.power), max(*plan.power_range, achieved.power)
        doubt = f" ({confidence(RANGE_ALPHA)} range: {chance(low)} to {chance(high)})"
    return (
        f"With {size}, the chance for {name} {aim(goal, result.scale)} is "
        f"{chance(achieved.power)}{doubt}. That design {detects}."
    )


def weakness_sentence(plan: Plan) -> str:
    """Warn of what a verdict is worth in the given study, or in another like the pilot."""
    weak = plan.planned if plan.given else plan.as_piloted
    if not weak or weak.wrong_sign is None or not weak.exaggeration or (weak.power or 0) >= _WEAK:
        return ""
    study = (
        "" if plan.given else f"A study of the pilot's size has {chance(weak.power or 0)} power. "
    )
    return (
        f"{study}When so weak a study does reach a verdict, it overstates the effect "
        f"{number(weak.exaggeration, 1)} times on average, and has the wrong sign "
        f"{chance(weak.wrong_sign)} of the time."
    )


def assumption_sentences(result: Plans) -> list[str]:
    """Say what the plans allow for, and what they rest on."""
    goal, plans = result.goal, [each for each in result.plans if not each.pilot.obstacle]
    if not plans:
        return []
    sentences = [_comparisons_sentence(goal)]
    if goal.kind == "margin":
        sentences.append("It assumes that the true effect is zero.")
    if any(not each.pilot.draws for each in plans):
        sentences.append(
            "The variances that you gave are taken as exact, and effects across sets as normal. "
            "Real ones are often skewed, so plan again from a pilot."
            if plans[0].size.sets
            else ""
        )
    if rough := [each.pilot.size.sets for each in plans if each.rough]:
        sentences.append(
            f"The ranges are rough: the pilot has {count(min(rough), 'set')}, and fewer than "
            f"{SETS_FOR_RANGE} may miss a rare set that differs widely."
        )
    if any(
        each.planned and each.planned.sign_power is not None for each in plans if each.size.sets
    ):
        sentences.append("The sign test speaks of the median set on the study's own items only.")
    for each in plans:
        sentences += _limits(each, goal)
    return list(dict.fromkeys(sentences))


def _comparisons_sentence(goal: Goal) -> str:
    if goal.kind != "effect":
        return "Intervals are not adjusted, so the number of comparisons does not change the plan."
    if goal.comparisons == 1:
        return (
            f"The plan is for 1 comparison at α = {goal.alpha:g}; shotstats power --comparisons K "
            "allows for more."
        )
    return (
        f"The plan allows for {goal.comparisons:,} comparisons, testing each at α = "
        f"{goal.test_alpha:.2g}, the strictest step of Holm's method."
    )


def _limits(plan: Plan, goal: Goal) -> list[str]:
    size, seen, piloted = plan.final, plan.pilot.size, bool(plan.pilot.draws)
    least, fixed, single = least_n(size, goal), _fixed_phrase(plan), quoted(plan.pilot.single)
    holds = {
        f"{single} is a single sentence, which may be as lucky or unlucky as a paraphrase is. No "
        "number of sets, items or paraphrases of the other wording averages that away. Paraphrase "
        f"{single} too, or plan for these sentences only with --fixed phrase.": bool(
            plan.pilot.single
        ),
        f"The levels had different {_unpaired_nouns(plan)}, so the plan takes their scores as "
        "unrelated. Give both the same ones: that often needs far fewer.": bool(
            plan.pilot.unpaired
        ),
        "The plan is for the effect over all tasks, which keep the pilot's weights.": bool(
            size.count(TASK)
        )
        and TASK.name not in size.crossed,
        f"The plan keeps the pilot's {fixed}, and the verdict will speak of those only.": bool(
            fixed
        ),
        "A range has no upper end when the floor may be too high for any size.": piloted
        and bool(plan.planned and not plan.given and plan.high is None),
        "If only these items matter, plan with shotstats power --fixed item.": piloted
        and plan.obstacle == size.design[ITEM.name]
        and bool(size.sets),
        f"No plan has fewer than {count(least, short_noun(size.solved))}.": not plan.given
        and size.n == least,
        f"Equivalence needs {goal.least_sets} sets.": goal.kind == "margin"
        and 0 < size.sets < goal.least_sets,
        "The pilot has one order a set, so the plan expects no gain from more orders.": piloted
        and seen.orders == 1 < size.orders,
        "The pilot's sets share no items, so the plan counts all of the items' noise as a floor.": (
            seen.item_pool == UNLIMITED and not size.item_pool
        ),
        "The pilot has no example sets, so the plan is for these exact prompts.": piloted
        and not (size.sets or fixed)
        and size.phrases == 1
        and not held_counts(size),
    }
    return [sentence for sentence, applies in holds.items() if applies]


def _fixed_phrase(plan: Plan) -> str:
    """The counts of what the pilot has several of, and takes as given."""
    if not plan.pilot.estimate:
        return ""
    scope = plan.pilot.estimate.scope
    skipped = (*scope.sampled, TASK.name, ORDER.name)
    fixed = (each for each in scope.design if each.name not in skipped)
    return join([count(n, each.noun) for each in fixed if (n := scope.count(each)) > 1])


def search_sentence(search: Search, result: Plans) -> str:
    """Name the design to run, and its cost."""
    if search.best is None:
        phrased = any(PHRASE.name in each.pilot.population.variances for each in result.plans)
        return (
            f"No design within reach meets the goal with the {search.n_items:,} items of the data "
            f"file. Add items{' or paraphrases' if phrased else ''}, or aim at a larger effect."
        )
    best = search.options[search.best]
    time = f", about {duration(best.seconds)} at the pilot's pace" if best.seconds else ""
    price = f" for {money(best.dollars)}" if best.dollars else ""
    size, cost = size_phrase(best.size), f"{best.tokens:,.0f} tokens{price}{time}"
    if search.best == "planned":
        return f"This study takes {cost}."
    if budget := search.budget:
        limit = (money if budget.unit == "dollars" else duration)(budget.amount)
        return f"The most precise design within {limit} is {size}: {cost}."
    every = " for each of these contrasts" if len(result.plans) > 1 else ""
    planned = search.options.get("planned")
    saving = planned.tokens / best.tokens if planned else 0
    fewer = (
        f" That is {number(saving, 1)} times fewer tokens than as planned." if saving >= 1.2 else ""
    )
    return f"The cheapest design that meets the goal{every} is {size}: {cost}.{fewer}"


def settle_sentence(result: Plans, compared: Comparisons) -> str:
    """Say what it would take to settle the hardest unresolved contrast; empty if there is none."""
    rows = (compared.overall or compared).comparisons
    n_open = sum(each.verdict == "inconclusive" for each in rows)
    if not n_open:
        return ""
    hardest = max(
        result.plans,
        key=lambda p: (not p.pilot.obstacle, not p.planned, p.final.n if p.proposed else 0),
    )
    if not hardest.proposed:
        return need_sentence(hardest, result)
    which = "this" if len(rows) == 1 else _subject(hardest, result)
    which += ", the hardest of these," if 1 < n_open == len(result.plans) else ""
    doubt = f" ({_range_phrase(hardest)})" if hardest.planned else ""
    goal = goal_phrase(result.goal, result.scale)
    if result.goal.comparisons > 1:
        goal += f" among {result.goal.comparisons:,} comparisons"
    size = _final_phrase(hardest).removesuffix(",")
    sentence = f"Settling {which} would take about {size}{doubt}, {goal}."
    if isinstance(floor := hardest.obstacle, Factor) and floor != hardest.size.solved:
        sentence += (
            f" More {hardest.size.solved.plural} alone would not help: "
            f"{_at_floor(hardest.size, floor):,} {floor.plural} are too few."
        )
    return sentence


def rate_sentences(result: RatePlan, goal: Goal) -> list[str]:
    """What `shotstats power --rate` prints."""
    rates = Units(RATE)
    units, n = units_for(result.half_width, RATE), count(result.judgments, "judgment")
    interval = f"{confidence(goal.alpha)} CI of ±{units.size(result.half_width)}"
    if result.effect is None or result.power is None:
        sentences = [f"At a rate of {rates.value(result.rate)}, {n} give a {interval}."]
    else:
        sentences = [
            f"{n} have {chance(result.power)} power to tell a rate of "
            f"{rates.value(result.rate + result.effect)} from a fixed {rates.value(result.rate)}, "
            f"and give a {interval}.",
            _comparisons_sentence(goal),
            "To compare two systems on the same items, use --discordance in place of --rate.",
        ]
    if result.by_wilson:
        sentences.append("One outcome is rare, so the interval is Wilson's, and is lopsided.")
    elif result.formula is not None and result.effect is None:
        sentences.append(f"The formula z²p(1 − p)/m² gives {number(result.formula, 1)}.")
    sentences.append("The judgments must be independent: one an item, and not across example sets.")
    return sentences
