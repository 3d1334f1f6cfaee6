"""What moves the number: the variance budget, and the orders of one set."""

from statistics import fmean

import pandas as pd

from shotstats.reports.design_text import design_size, outcome_name, quoted, varying
from shotstats.reports.document import Block, Plot, Section
from shotstats.reports.figures.budget import budget_rows, plot_budget
from shotstats.reports.figures.orders import plot_orders
from shotstats.reports.figures.style import rows_height
from shotstats.reports.joint_text import (
    budget_sentence,
    budget_table,
    omnibus_sentence,
    source_name,
)
from shotstats.reports.numbers import Units, confidence, count, number
from shotstats.reports.results import Results
from shotstats.reports.sections.parts import (
    baseline_of,
    columns,
    in_focus,
    numbers,
    prose,
    tabular,
    where,
)

_MOST_SETS_DRAWN = 20


def variation_section(results: Results) -> Section:
    """Return the section."""
    orders = Section("The order of the examples", _orders(results))
    return Section("What moves the number", [*_budget(results), orders])


def _budget(results: Results) -> list[Block]:
    result = results.comparisons
    # With no sets or paraphrases, a budget would hold only the factor and the items.
    joints = [
        j for j in (results.joints.joints if results.joints else ()) if len(budget_rows(j)) > 1
    ]
    if not joints or result is None:
        return []
    (joint,), factor = in_focus(joints, results), result.question.factor
    place = where(joint.group, results)
    blocks: list[Block] = [
        *prose(
            f"One mixed model over all levels{place} splits the variation by its source.",
            budget_sentence(joint, result),
            omnibus_sentence(joint, result),
            "" if joint.linear.converged else "The fit did not converge, so these are approximate.",
        )
    ]
    largest = max((joint.budget[at] for at in budget_rows(joint)), key=lambda share: share.estimate)
    scope = next(each.scope for each in result.comparisons if each.group == joint.group)
    answer = f"The largest estimate is that of {source_name(largest.source, result)}"
    caption = (
        f"What moves a prompt's mean{place}. {answer} ({design_size(scope)}). Lines are "
        f"{confidence(result.question.alpha)} intervals, which are too narrow if sets are skewed. "
        f"A row with × is how much the effect of {factor} itself changes with that source."
    )
    panels = [lambda ax: plot_budget(joint, result, ax=ax)]
    height = rows_height(
        [source_name(joint.budget[at].source, result) for at in budget_rows(joint)], row=0.26
    )
    blocks.append(
        Plot(name="budget", caption=caption, alt=f"{answer}.", panels=panels, height=height)
    )

    names, tables = (
        varying(each.group for each in joints),
        [budget_table(j, result) for j in joints],
    )
    rows = [
        [*(str(each.group.get(name, "")) for name in names), *row]
        for each, table in zip(joints, tables, strict=True)
        for row in table[1]
    ]
    data = pd.concat(
        [
            pd.DataFrame([j.group] * len(j.budget)).join(numbers(j.budget), lsuffix="_")
            for j in joints
        ]
    )
    caption = "The variance budget, as standard deviations."
    if any(share.source == "item" for share in joint.budget):
        caption += " The item and residual rows are for single predictions, and shrink in a mean."
    cells = [*names, *tables[0][0]], rows, "l" * len(names) + tables[0][2]
    return [*blocks, tabular("budget", caption, cells, data)]


def _orders(results: Results) -> list[Block]:
    spreads, summary = results.diagnosis.orders, results.summary
    if not spreads:
        return []
    spread, units = baseline_of(spreads, results), Units(summary.is_rate)
    outcome, name = (
        outcome_name(results.question),
        quoted(spread.level) + where(spread.group, results),
    )
    most = max(map(len, spread.means.values()))
    size = f"{count(len(spread.means), 'set')}, in {'all' if spread.complete else 'up to'} {most:,} orders"
    answer = (
        f"With the same examples, order alone moves {outcome} by {units.size(spread.median_range)} "
        f"from worst to best{' in the median set' * (len(spread.means) > 1)}"
    )
    text = prose(
        f"{answer}, under {name}.",
        f"Across {size}, it runs from {units.value_interval(spread.low, spread.high)}.",
        "Part of that spread is the luck of these items, so the best order would do less well on others.",
    )
    drawn = list(spread.means)[:_MOST_SETS_DRAWN]
    plot = Plot(
        name="orders",
        caption=f"{answer} ({name}; {size}). Grey dots: each order. Blue: the set's mean."
        + f" The first {len(drawn)} sets are shown." * (len(drawn) < len(spread.means)),
        alt=f"A row of dots for each example set. {answer}.",
        panels=[lambda ax: plot_orders(spread, summary, n_sets=len(drawn), ax=ax)],
        height=rows_height([f"set {each}" for each in drawn], row=0.3),
    )
    cells = columns(
        spreads,
        results.question.factor,
        {
            "sets": lambda each: number(len(each.means)),
            "lowest": lambda each: units.value(each.low),
            "highest": lambda each: units.value(each.high),
            "median range": lambda each: units.size(each.median_range),
        },
    )
    data = pd.DataFrame(
        {**each.group, "level": each.level, "set": name, "orders": len(means)}
        | {"low": min(means), "mean": fmean(means), "high": max(means)}
        for each in spreads
        for name, means in each.means.items()
    )
    caption = "The lowest and highest mean of any order, and the range within the median set."
    return [*text, plot, tabular("orders", caption, cells, data)]
