"""What the terminal and the report say of plans."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from shotstats.analysis.planning.results import Plans, Priced
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Plot, Section
from shotstats.reports.document.numbers import confidence
from shotstats.reports.topics.comparisons.sentences import MOST_PARAGRAPHS
from shotstats.reports.topics.design import outcome_name, quoted
from shotstats.reports.topics.power.rows import designs_table, plans_table
from shotstats.reports.topics.power.sentences import (
    aim,
    assumption_sentences,
    goal_phrase,
    need_sentence,
    no_goal_sentence,
    priced_phrase,
    rate_sentences,
    search_sentence,
    short_noun,
    size_phrase,
    weakness_sentence,
)
from shotstats.reports.topics.run_text import command_line


def power_blocks(result: Plans) -> Iterator[Block]:
    """What `shotstats power` prints."""
    if result.rate:
        yield Paragraph(*rate_sentences(result.rate, result.goal))
        return
    goal, plans, title = result.goal, result.plans, "What a study can detect"
    if goal.size:
        all_given = all(each.given for each in plans)
        title = f"A study {(aim if all_given else goal_phrase)(goal, result.scale)}"
    if result.question:
        seen = max((each.pilot.size for each in plans), key=lambda size: size.sets)
        title += f" ({outcome_name(result.question)} against {quoted(plans[0].pilot.baseline)}; "
        title += f"pilot of {size_phrase(seen)})"
    yield from (Paragraph(title), plans_table(result))
    if len(plans) <= MOST_PARAGRAPHS:
        yield from (Paragraph(need_sentence(p, result), weakness_sentence(p)) for p in plans)
    else:
        yield Paragraph(*(need_sentence(each, result) for each in plans if each.obstacle))
    if found := result.search:
        if found.options:
            yield designs_table(found)
        yield Paragraph(search_sentence(found, result))
    yield Paragraph(*assumption_sentences(result), *map(str, result.caveats))


def power_section(result: Plans) -> Section:
    """Give a report the plans, their power curves and, for a run, the cheapest design."""
    plans, needs = result.plans, [need_sentence(each, result) for each in result.plans]
    if all(each.pilot.obstacle for each in plans):
        return Section("The next study", [Paragraph(*(needs or [no_goal_sentence(result)]))])
    purpose, n = goal_phrase(result.goal, result.scale), result.goal.comparisons
    which = f" Of the {n:,} comparisons, shotstats power plans for the rest." * (n > len(plans))
    caption = f"The study to run, {purpose}. The range is where its true need is likely to lie."
    blocks: list[Block] = [
        Paragraph(f"The goal is {purpose}: your margin, not the difference that was seen.{which}"),
        Paragraph(needs[0], weakness_sentence(plans[0]), *needs[1:]),
        *power_plots(result),
        replace(plans_table(result), name="plans", caption=caption),
    ]
    if found := result.search:
        blocks.append(Paragraph(search_sentence(found, result)))
    if found and found.best:
        caption = "What each design costs, over all models and wordings, at this run's pace."
        blocks.append(replace(designs_table(found), name="designs", caption=caption))
    return Section("The next study", [*blocks, Paragraph(*assumption_sentences(result))])


def study_comment(result: Plans) -> str:
    """The first line of a written study."""
    sized = result.search and result.search.best != "planned" and not result.search.budget
    purpose = f" {goal_phrase(result.goal, result.scale)}" if sized else ""
    return f"Planned by `shotstats power`{purpose}. The new seed draws fresh sets."


def written_study(best: Priced, path: Path) -> Paragraph:
    """Say what was written, and how to run it."""
    command = command_line("run", path, "-o", path.with_suffix(""))
    return Paragraph(f"Wrote {path}: {priced_phrase(best)}. Run it with: {command}")


def power_plots(result: Plans) -> list[Plot]:
    """The figure of the power curves, if there are any."""
    from shotstats.reports.figures.power import curved, plot_power  # Matplotlib loads slowly

    plans = curved(result)
    if not plans:
        return []
    purpose, name = aim(result.goal, result.scale), f"{short_noun(plans[0].size.solved)}s"
    sentences = [f"The chance {purpose}, by the number of {name}, in simulated studies."]
    if result.goal.power:
        sentences.append(f"The line is the goal of {confidence(1 - result.goal.power)}.")
    if any(each.proposed for each in plans):
        sentences.append("Dots are the planned sizes.")
    if any(each.enlarged for each in plans):
        sentences.append("A dashed curve is for the enlarged design that the text gives.")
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
