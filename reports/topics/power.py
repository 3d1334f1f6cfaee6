"""The section on the size of the next study, and its sentence for the first screen."""

from dataclasses import replace

from shotstats.analysis.planning.results import Plans
from shotstats.analysis.results import Comparisons
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Plot, Section, Tabular
from shotstats.reports.document.numbers import confidence
from shotstats.reports.figures.power import curved, plot_power
from shotstats.reports.topics.power_tables import designs_table, plans_table
from shotstats.reports.topics.power_text import (
    aim,
    assumption_sentences,
    design_phrase,
    goal_phrase,
    need_sentence,
    range_phrase,
    search_sentence,
    subject,
    weakness_sentence,
)
from shotstats.reports.topics.prose import prose


def settle_sentence(result: Plans, compared: Comparisons) -> str:
    """Say what it would take to settle the hardest unresolved contrast; empty if there is none."""
    n_open = sum(each.verdict == "inconclusive" for each in compared.comparisons)
    if not n_open:
        return ""
    hardest = max(
        result.plans,
        key=lambda plan: (
            not plan.pilot.lack,
            not plan.planned,
            plan.proposed.design.size if plan.proposed else 0,
        ),
    )
    if not hardest.proposed:
        return need_sentence(hardest, result)
    which = "this" if len(compared.comparisons) == 1 else subject(hardest, result)
    which += ", the hardest of these," if 1 < n_open == len(result.plans) else ""
    size = design_phrase(hardest.proposed.design)
    if hardest.planned:
        size += f" ({range_phrase(hardest)})"
    else:
        size += f" (with no more {hardest.obstacle}, no number would do)" * (
            hardest.obstacle != "size"
        )
    goal = goal_phrase(result.goal, scale=result.scale)
    if result.goal.comparisons > 1:
        goal += f" among {result.goal.comparisons:,} comparisons"
    return f"Settling {which} would take about {size}, {goal}."


def power_section(result: Plans, compared: Comparisons) -> Section:
    """Give the plans, their power curves and, for a run, the cheapest design."""
    plans, goal = result.plans, result.goal
    if all(each.pilot.lack for each in plans):
        return Section("The next study", prose(*(need_sentence(each, result) for each in plans)))
    table = plans_table(result)
    header, rows, align = table.header, table.rows, table.align
    blocks: list[Block] = [
        *prose(_choice(result, compared)),
        *prose(*(need_sentence(each, result) for each in plans), weakness_sentence(plans[0])),
        *power_plots(result),
        Tabular(
            name="plans",
            caption=f"The smallest study {goal_phrase(goal, scale=result.scale)}. The range "
            "allows for what this study leaves unknown about the variances.",
            header=header,
            rows=rows,
            align=align,
        ),
    ]
    if found := result.search:
        blocks += prose(search_sentence(found, result))
    if found and found.best:
        caption = "What each design costs, over all models and wordings, at this run's pace."
        blocks.append(replace(designs_table(found), name="designs", caption=caption))
    return Section("The next study", [*blocks, *prose(*assumption_sentences(result))])


def power_plots(result: Plans) -> list[Plot]:
    """The figure of the power curves, if there are any."""
    plans = curved(result)
    if not plans:
        return []
    purpose, name = aim(result.goal, scale=result.scale), plans[0].design.dimension
    sentences = [f"The chance {purpose}, by the number of {name}, in simulated studies."]
    if result.goal.power:
        sentences.append(f"The line is the goal of {confidence(1 - result.goal.power)}.")
    if any(each.proposed for each in plans):
        sentences.append("Dots are the planned sizes.")
    if any(each.enlarged for each in plans):
        sentences.append("A dashed curve is for a design enlarged to get past its floor.")
    if len(plans) < len(result.plans):
        sentences.append(f"These are {len(plans)} of the {count(len(result.plans), 'contrast')}.")
    return [
        Plot(
            name="power",
            caption=" ".join(sentences),
            alt=f"Power rises with the number of {name}. {need_sentence(plans[0], result)}",
            panels=[lambda ax: plot_power(result, ax=ax)],
        )
    ]


def _choice(result: Plans, compared: Comparisons) -> str:
    """Say which contrasts were planned for, and where the goal came from."""
    goal, rows = result.goal, compared.comparisons
    n_open = sum(each.verdict == "inconclusive" for each in rows)
    which = count(n_open or len(rows), "unresolved contrast" if n_open else "contrast")
    if len(result.plans) < (n_open or len(rows)):
        which = f"{len(result.plans)} widest of the {which}"
    if goal.kind == "half_width":
        source = "No margin says what difference matters, so the goal is half the widest interval"
    elif compared.question.margin:
        source = "The effect is the margin, not the one that was observed"
    else:
        source = "No margin was given, so the effect is a usual one, not the one that was observed"
    return (
        f"These plans are for the {which.removeprefix('1 ')}. {source}; shotstats power plans for "
        "any other goal."
    )
