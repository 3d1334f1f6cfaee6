"""Sentences for plans, as plain text."""

from pathlib import Path

from shotstats.analysis.estimate import PHRASES_FOR_VARIANCE
from shotstats.analysis.planning.design import ENDLESS, Design
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.rates import RatePlan
from shotstats.analysis.planning.results import (
    RANGE_ALPHA,
    SETS_FOR_RANGE,
    Performance,
    Plan,
    Plans,
    Priced,
    Search,
)
from shotstats.analysis.planning.sizing import MOST, least_size
from shotstats.analysis.scale import RATE, Scale
from shotstats.errors import count
from shotstats.reports.document.numbers import Units, chance, confidence, number
from shotstats.reports.topics.design import (
    group_name,
    join,
    paragraph,
    quoted,
    varying,
)
from shotstats.reports.topics.run_text import command_line, duration

NOUNS = {"sets": "set", "items": "item", "phrases": "paraphrase"}

_WEAK = 0.5  # below this power, verdicts mislead enough to be warned of


def units_for(size: float, *, scale: Scale) -> Units:
    """Units that give ``size`` two digits."""
    return Units(scale).fitted(0, abs(size))


def aim(goal: Goal, *, scale: Scale) -> str:
    """What the study is for, such as "to detect +2.0 points"."""
    units = units_for(goal.size, scale=scale)
    size = units.size(goal.size)
    if goal.kind == "half_width":
        return f"to narrow the {confidence(goal.alpha)} CI to ±{size}"
    if goal.kind == "margin":
        return f"to show equivalence within {size}"
    return (
        f"to detect {f'{size} of either sign' if goal.either_sign else units.difference(goal.size)}"
    )


def goal_phrase(goal: Goal, *, scale: Scale) -> str:
    """The `aim`, with how surely it is to be met."""
    if goal.power is None:
        return f"{aim(goal, scale=scale)} on average"
    sure = "probability" if goal.kind == "half_width" else "power"
    return f"{aim(goal, scale=scale)} with {confidence(1 - goal.power)} {sure}"


def design_phrase(design: Design) -> str:
    """A design's counts, such as "30 sets, 2 orders a set and 200 items"."""
    items = count(design.items, "item") if design.items else ""
    if design.deck:
        items += f" a set out of {design.distinct_items:,}"
    parts = [
        count(design.sets, "set") if design.sets else "",
        f"{design.orders:,} orders a set" if design.orders > 1 else "",
        items,
        count(design.phrases, "paraphrase") if design.phrases > 1 else "",
    ]
    return join([part for part in parts if part]) or "one value"


def subject(plan: Plan, result: Plans) -> str:
    """What a sentence calls a plan's contrast."""
    if plan.pilot.level is None:
        return "the study"
    where = group_name(plan.pilot.group, varying(each.pilot.group for each in result.plans))
    return quoted(plan.pilot.level) + (f" ({where})" if where else "")


def need_sentence(plan: Plan, result: Plans) -> str:
    """Say how large a study the contrast needs, or why no size will do and what would."""
    name, noun = subject(plan, result), NOUNS[plan.design.dimension]
    if plan.obstacle == "too few":
        what = "One example set" if plan.design.sets else "One observation"
        return (
            f"{what} does not show how the effect of {name} varies. Run a pilot of at least 10 "
            f"{noun}s, and plan from that."
        )
    if plan.obstacle == "no variation":
        return (
            f"The effect of {name} did not vary at all in the pilot, which does not show that it "
            f"never will. Run at least {SETS_FOR_RANGE} {noun}s, and plan from those."
        )
    if plan.planned is None:
        return f"{_obstacle(plan, name)} {_remedy(plan)}".strip()
    size = design_phrase(plan.planned.design) + ("" if plan.pilot.paired else " for each level")
    if plan.given:
        return _given_sentence(plan, plan.planned, size, result)
    doubt = "" if plan.pilot.draws is None else f" ({range_phrase(plan)})"
    return f"{name[0].upper()}{name[1:]} needs {size}{doubt}."


def _obstacle(plan: Plan, name: str) -> str:
    design, noun = plan.design, NOUNS[plan.design.dimension]
    if plan.obstacle == "size":
        return f"For {name}, it would take more than {count(MOST[design.dimension], noun)}."
    floor = "items" if plan.obstacle == "items" else "paraphrases"
    n = (design.deck or design.items) if plan.obstacle == "items" else design.phrases
    return f"For {name}, the {floor} are the floor: with {n:,}, no number of {noun}s is enough."


def _remedy(plan: Plan) -> str:
    least = f"It takes more than {plan.least_items:,} items. " if plan.least_items else ""
    return least + (
        f"A study of {design_phrase(plan.enlarged.design)} would do." if plan.enlarged else ""
    )


def range_phrase(plan: Plan) -> str:
    """How far the need may be from the plan."""
    label = f"{'rough ' if plan.rough else ''}{confidence(RANGE_ALPHA)} range"
    noun = NOUNS[plan.design.dimension]
    if plan.high is None:
        return f"{label}: {count(plan.low or 0, noun)} or more, with no upper end"
    return f"{label}: {plan.low:,} to {count(plan.high, noun)}"


def _given_sentence(plan: Plan, achieved: Performance, size: str, result: Plans) -> str:
    goal, name = result.goal, subject(plan, result)
    units = units_for(achieved.detectable, scale=result.scale)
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
        f"With {size}, the chance for {name} {aim(goal, scale=result.scale)} is "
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
    goal, plans = result.goal, [each for each in result.plans if not each.pilot.lack]
    if not plans:
        return []
    sentences = [_comparisons_sentence(goal)]
    if goal.kind == "margin":
        sentences.append("It assumes that the true effect is zero.")
    if any(each.pilot.draws is None for each in plans):
        sentences.append(
            "The spread that you gave is taken as exact, and effects across sets as normal. Real "
            "ones are often skewed, so plan again from a pilot."
            if plans[0].design.sets
            else ""
        )
    if rough := [each.pilot.design.sets for each in plans if each.rough]:
        sentences.append(
            f"The ranges are rough: the pilot has {count(min(rough), 'set')}, and fewer than "
            f"{SETS_FOR_RANGE} may miss a rare set that differs widely."
        )
    if any(
        each.planned and each.planned.sign_power is not None for each in plans if each.design.sets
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
    design, seen = plan.proposed.design if plan.proposed else plan.design, plan.pilot.design
    piloted = plan.pilot.draws is not None
    holds = {
        "A range has no upper end when the floor may be too high for any size.": piloted
        and bool(plan.planned and not plan.given and plan.high is None),
        "If only these items matter, plan with shotstats power --these-items.": piloted
        and plan.obstacle == "items"
        and bool(design.sets),
        f"No plan has fewer than {count(least_size(design, goal), NOUNS[design.dimension])}, "
        "which this verdict needs.": not plan.given and design.size == least_size(design, goal),
        f"Equivalence needs {goal.least_sets} sets.": goal.kind == "margin"
        and 0 < design.sets < goal.least_sets,
        "The pilot has one order a set, so the plan expects no gain from more orders.": piloted
        and seen.orders == 1 < design.orders,
        "The pilot's sets share no items, so the plan counts all of the items' noise as a floor.": (
            seen.deck == ENDLESS and not design.deck
        ),
        f"With fewer than {PHRASES_FOR_VARIANCE} paraphrases, the verdict will speak of those "
        "phrases only.": max(design.phrases, seen.phrases) > 1
        and design.phrases < PHRASES_FOR_VARIANCE,
        "The pilot has no example sets, so the plan is for these exact prompts.": piloted
        and not design.sets
        and design.phrases == 1,
    }
    return [sentence for sentence, applies in holds.items() if applies]


def search_sentence(search: Search, result: Plans) -> str:
    """Name the design to run, and its cost."""
    if search.best is None:
        phrased = any(each.design.phrases >= PHRASES_FOR_VARIANCE for each in result.plans)
        return (
            f"No design within reach meets the goal with the {search.n_items:,} items of the data "
            f"file. Add items{' or paraphrases' if phrased else ''}, or aim at a larger effect."
        )
    best = search.options[search.best]
    size, cost = design_phrase(best.design), _cost(best)
    if search.best == "planned":
        return f"This study takes {cost}."
    if search.budget:
        return f"The most precise design within {duration(search.budget)} is {size}: {cost}."
    every = " for each of these contrasts" if len(result.plans) > 1 else ""
    planned = search.options.get("planned")
    saving = planned.tokens / best.tokens if planned else 0
    fewer = (
        f" That is {number(saving, 1)} times fewer tokens than as planned." if saving >= 1.2 else ""
    )
    return f"The cheapest design that meets the goal{every} is {size}: {cost}.{fewer}"


def _cost(priced: Priced) -> str:
    time = f", about {duration(priced.seconds)} at the pilot's pace" if priced.seconds else ""
    return f"{priced.tokens:,.0f} tokens{time}"


def study_comment(result: Plans) -> str:
    """The first line of a written study."""
    sized = result.search and result.search.best != "planned" and not result.search.budget
    purpose = f" {goal_phrase(result.goal, scale=result.scale)}" if sized else ""
    return f"Planned by `shotstats power`{purpose}. The new seed draws fresh sets."


def written_text(path: Path, design: Design) -> str:
    """Say what was written, and how to run it."""
    command = command_line("run", path, "-o", path.with_suffix(""))
    return paragraph([f"Wrote {path}: {design_phrase(design)}. Run it with: {command}"])


def rate_text(result: RatePlan) -> str:
    """What `shotstats power --rate` prints."""
    goal, rates = result.goal, Units(RATE)
    units, n = units_for(result.half_width, scale=RATE), count(result.judgments, "judgment")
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
    return paragraph(sentences)
