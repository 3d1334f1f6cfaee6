"""Sentences for plans, as plain text."""

import math

from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.rates import RatePlan
from shotstats.analysis.planning.results import (
    SETS_FOR_RANGE,
    Performance,
    Plan,
    Plans,
    Priced,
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
from shotstats.reports.topics.sorting import leader

UNTIL_DECIDED = "shotstats run STUDY --until-decided"

_WEAK = 0.5  # below this power, verdicts mislead enough to be warned of

#: What is said of a pilot that cannot be planned from.
_UNUSABLE = {
    "too few": "One {unit} cannot show how much the effect of {name} varies. Run at least 10 "
    "{units}, and plan from those.",
    "no variation": "The effect of {name} was the same everywhere, which may be luck. Run at least "
    f"{SETS_FOR_RANGE} {{units}}, and plan from those.",
    "unpaired": "The levels had different {apart}, so there is no plan for {name}. Give both the "
    "same {apart}, and plan from that.",
    "unlike tasks": "The tasks differ in their sets, clusters, paraphrases or judges, so no one "
    "size suits them all for {name}. Plan from a table of the tasks that are alike.",
}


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
        return f"to show that the difference is under {size}"
    return f"to detect {f'{size} either way' if goal.either_sign else units.difference(goal.size)}"


def goal_phrase(goal: Goal, scale: Scale) -> str:
    """The `aim`, with how surely it is to be met."""
    if goal.power is None:
        return f"{aim(goal, scale)} on average"
    return f"{aim(goal, scale)}, {confidence(1 - goal.power)} of the time"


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


def priced_phrase(priced: Priced) -> str:
    """The counts of a whole study."""
    return size_phrase(priced.size.resized(PHRASE, priced.phrases or priced.size.phrases))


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
    name, unit = _subject(plan, result), short_noun(plan.size.solved)
    if obstacle := plan.pilot.obstacle:
        names = {"name": name, "unit": unit, "units": f"{unit}s", "apart": _unpaired_nouns(plan)}
        return _UNUSABLE[obstacle].format(**names)
    cost = (
        f" That would cost about {money(plan.dollars)}, baseline included." if plan.dollars else ""
    )
    if plan.planned is None:
        least = f" Allow over {plan.least_items:,} items." if plan.least_items else ""
        remedy = f" A study of {_final_phrase(plan)} would do." if plan.enlarged else ""
        return f"For {name}, {_shortage(plan)}.{least}{remedy}{cost}"
    if plan.given:
        return _given_sentence(plan, plan.planned, result) + cost
    if plan.cheaper:
        cost += f" A study of {size_phrase(plan.cheaper.size)} would do too, with less to score."
    return f"For {name}, plan on {_final_phrase(plan)}.{_range_sentence(plan)}{cost}"


def _unpaired_nouns(plan: Plan) -> str:
    names = (ITEM.name if name == ROW else name for name in plan.pilot.unpaired)
    return join([plan.size.design[name].plural for name in names if name != ORDER.name])


def _final_phrase(plan: Plan) -> str:
    """The size that is proposed, which may give paraphrases to a level that had none."""
    size = size_phrase(plan.final) + " for each level" * (ROW in plan.pilot.unpaired)
    added = plan.pilot.single and not plan.final.lent
    return f"{size} (paraphrasing {quoted(plan.pilot.single)} too)" if added else size


def _shortage(plan: Plan) -> str:
    """Why no count is enough."""
    size, short, unit = plan.size, plan.obstacle, short_noun(plan.size.solved)
    if not isinstance(short, Factor):
        return f"it would take more than {count(largest(size).n, unit)}"
    helps, are = ("would not help", "are") if plan.low is None else ("may not be enough", "may be")
    n = (short.name == ITEM.name and size.item_pool) or size.count(short)
    why = f"{n:,} {short.plural} {are} too few"
    if short.name in size.lent:
        why = f"{quoted(plan.pilot.single)} is a single sentence"
    return f"more {unit}s alone {helps}, because {why}"


def _range_sentence(plan: Plan) -> str:
    """How far the true need may be from the plan."""
    if not plan.pilot.is_measured or plan.low is None:
        return ""
    unit = short_noun(plan.size.solved)
    if plan.high is None:
        return f" As few as {count(plan.low, unit)} may do, but it may also be that no number will."
    return f" The true need is likely {plan.low:,} to {count(plan.high, unit)}."


def _given_sentence(plan: Plan, achieved: Performance, result: Plans) -> str:
    goal, units = result.goal, units_for(achieved.detectable, result.scale)
    smallest = f"{units.size(achieved.detectable)} either way"
    if goal.kind == "effect" and not goal.either_sign:
        smallest = units.difference(achieved.detectable)
    detects = f"detect {smallest}, {confidence(1 - (goal.power or Goal.power or 0))} of the time"
    opening = f"For {_subject(plan, result)}, a study of {_final_phrase(plan)}"
    if achieved.power is None:
        return f"{opening} can {detects}."
    doubt = ""
    if plan.power_range:
        doubt = f" (a cautious figure; likely {' to '.join(map(chance, plan.power_range))})"
    return (
        f"{opening} has a chance of {chance(achieved.power)}{doubt} {aim(goal, result.scale)}. "
        f"It can {detects}."
    )


def weakness_sentence(plan: Plan) -> str:
    """Warn of what a verdict is worth in the given study, or in another like the pilot."""
    weak = plan.planned if plan.given else plan.as_piloted
    if not weak or weak.wrong_sign is None or not weak.exaggeration or (weak.power or 0) >= _WEAK:
        return ""
    study = f"A repeat of the pilot may have a chance as low as {chance(weak.power or 0)}. "
    return (
        f"{'' if plan.given else study}When so small a study does reach a verdict, it overstates "
        f"the effect {number(weak.exaggeration, 1)} times on average, and points the wrong way "
        f"{chance(weak.wrong_sign)} of the time."
    )


def assumption_sentences(result: Plans) -> list[str]:
    """Say what the plans allow for, and what they rest on."""
    plans = [each for each in result.plans if not each.pilot.obstacle]
    found = [_comparisons_sentence(result.goal)] if plans else []
    found += dict.fromkeys(sentence for each in plans for sentence in _limits(each, result.goal))
    if result.from_run and any(not each.given for each in plans):
        found.append(
            f"To skip the planning and stop as soon as there is a verdict: {UNTIL_DECIDED}"
        )
    return found


def _comparisons_sentence(goal: Goal) -> str:
    if goal.kind == "margin":
        return "The plan assumes that there is truly no difference."
    if goal.kind == "half_width" or goal.comparisons == 1:
        return ""
    return (
        f"The plan is for {goal.comparisons:,} comparisons at once, so it asks for p < "
        f"{goal.test_alpha:.2g}, as compare does of the first (Holm's method). If the next study "
        "has another number, give it with --comparisons."
    )


def _limits(plan: Plan, goal: Goal) -> list[str]:
    size, seen, piloted = plan.final, plan.pilot.size, plan.pilot.is_measured
    least, fixed, single = least_n(size, goal), _fixed_phrase(plan), quoted(plan.pilot.single)
    cases = {
        "A pilot can look steadier than it is, so the plan leaves room for that: the smaller the "
        "pilot, the more room.": piloted,
        f"With only {count(seen.sets, 'set')}, the pilot may have missed a rare one that behaves "
        f"very differently. {SETS_FOR_RANGE} or more would give a tighter plan.": plan.rough,
        "The plan trusts the standard deviations that you gave. Real sets often have outliers, so "
        "plan again from a pilot.": size.sets and not piloted,
        f"{single} is a single sentence, which may be as lucky or unlucky as any paraphrase, "
        f"however large the study. Paraphrase {single} too, or use --fixed phrase to plan for "
        "these exact sentences.": plan.pilot.single,
        "The pilot's paraphrases took turns. The plan gives every item all of them, as a study of "
        "fixed size does, and that costs far more.": plan.pilot.in_turn,
        f"The levels had different {_unpaired_nouns(plan)}, so the plan takes their scores as "
        "unrelated. Give both the same ones: that often needs far fewer.": plan.pilot.unpaired,
        "The plan is for the effect over all tasks, weighted as in the pilot.": size.count(TASK)
        and TASK.name not in size.crossed,
        f"The plan keeps the pilot's {fixed}, so the verdict may not hold for others.": fixed,
        "If only these items matter, plan with shotstats power --fixed item.": piloted
        and size.sets
        and plan.obstacle == size.design[ITEM.name],
        f"No plan has fewer than {count(least, short_noun(size.solved))}.": not plan.given
        and size.n == least,
        f"A verdict of equivalent takes at least {goal.least_sets} sets.": goal.kind == "margin"
        and 0 < size.sets < goal.least_sets,
        "The pilot has one order a set, so the plan expects no gain from more orders.": piloted
        and seen.orders == 1 < size.orders,
        "The pilot's sets share no items, so the plan may ask for more shared items than are "
        "needed.": seen.item_pool == UNLIMITED and not size.item_pool,
        "The pilot has no example sets, so the plan is for these exact prompts.": piloted
        and not (size.sets or fixed or size.phrases > 1 or held_counts(size)),
    }
    return [sentence for sentence, applies in cases.items() if applies]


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
        phrased = any(each.pilot.samples_phrases for each in result.plans)
        return (
            f"No design meets the goal with the {search.n_items:,} items of the data file. Add "
            f"items{' or paraphrases' if phrased else ''}, or aim at a larger effect."
        )
    best = search.options[search.best]
    time = f", about {duration(best.seconds)} at the pilot's pace" if best.seconds else ""
    price = f" for {money(best.dollars)}" if best.dollars else ""
    size, cost = priced_phrase(best), f"{best.tokens:,.0f} tokens{price}{time}"
    if search.best == "planned":
        return f"This study takes {cost}."
    held = max(each.pilot.size.phrases for each in result.plans)
    if (best.phrases or 0) > held:
        cost += f". You have {count(held, PHRASE.noun)}, and --write uses no more than those"
    if budget := search.budget:
        limit = (money if budget.unit == "dollars" else duration)(budget.amount)
        return f"The most precise design within {limit} is {size}: {cost}."
    every = " for all of these" if len(result.plans) > 1 else ""
    return f"The cheapest design that meets the goal{every} is {size}: {cost}."


def no_goal_sentence(result: Plans) -> str:
    """Say what the study in hand could detect, and ask what matters."""
    ask = "say what size of difference matters to you with --margin"
    if result.detectable is None:
        return f"To plan a larger study, {ask}."
    size = units_for(result.detectable, result.scale).size(result.detectable)
    return (
        f"This study could reliably detect a difference of about {size}; to plan the next, {ask}."
    )


def settle_sentence(result: Plans, compared: Comparisons) -> str:
    """Say in one sentence what would settle the leading contrast; empty if it is settled."""
    main = compared.overall or compared
    if leader(main).verdict != "inconclusive":
        return ""
    if not result.plans:
        return no_goal_sentence(result)
    plan = result.plans[0]
    if not plan.proposed:
        return need_sentence(plan, result)
    subject = "" if len(main.comparisons) == 1 else f" for {_subject(plan, result)}"
    why = "" if plan.planned else f"; {_shortage(plan)}"
    if result.from_run and plan.planned:
        why = f", or let {UNTIL_DECIDED} stop as soon as it has a verdict"
    size = units_for(result.goal.size, result.scale).size(result.goal.size)
    return f"To detect a difference of {size}{subject}, plan on {_final_phrase(plan)}{why}."


def rate_sentences(result: RatePlan, goal: Goal) -> list[str]:
    """What `shotstats power --rate` prints."""
    rates = Units(RATE)
    units, n = units_for(result.half_width, RATE), count(result.judgments, "judgment")
    interval = f"{confidence(goal.alpha)} CI of ±{units.size(result.half_width)}"
    if result.effect is None or result.power is None:
        sentences = [f"At a rate of {rates.value(result.rate)}, {n} give a {interval}."]
    else:
        sentences = [
            f"{n} have a chance of {chance(result.power)} to tell a rate of "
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
