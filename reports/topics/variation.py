"""What moves the score: the variance budget, and the orders of one set."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

import pandas as pd

from shotstats.analysis.contrasts.joint import Joint
from shotstats.analysis.diagnostics.orders import OrderSpread
from shotstats.analysis.results import Comparisons
from shotstats.design.factors import ITEM, SET
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Plot, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.figures.budget import plot_budget, prompt_shares
from shotstats.reports.figures.orders import plot_orders
from shotstats.reports.figures.style import rows_height
from shotstats.reports.results import Results
from shotstats.reports.topics.design import design_size, outcome_name, quoted
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.joint import (
    budget_sentence,
    budget_table,
    omnibus_sentence,
    share_name,
)
from shotstats.reports.topics.prose import where
from shotstats.reports.topics.tables import columns, tabular

_MOST_SETS_DRAWN = 20
_MOST_BUDGET_ROWS = 32


def variation_section(results: Results) -> Section:
    """Return the section."""
    blocks: list[Block] = []
    if results.comparisons and results.comparisons.joints:
        # With no sets or paraphrases, a budget would hold only the factor and the items.
        joints = [joint for joint in results.comparisons.joints if len(prompt_shares(joint)) > 1]
        blocks += _budget(joints, results.comparisons, results) if joints else []
    if spreads := results.diagnosis.orders:
        orders = [*_orders(results.baseline_of(spreads), results), _orders_table(spreads, results)]
        blocks.append(Section("The order of the examples", orders))
    return Section("What moves the score", blocks)


def _budget(joints: Sequence[Joint], result: Comparisons, results: Results) -> list[Block]:
    (joint,), question = results.in_focus(joints), result.question
    place, shares = where(joint.group, results), prompt_shares(joint)
    text = Paragraph(
        f"Several things move the score{place}, and this shows how much each does. A standard "
        "deviation is the size of a typical swing.",
        budget_sentence(joint, result),
        omnibus_sentence(joint, result),
        "" if joint.linear.converged else "The fit did not converge, so these are approximate.",
    )
    scope = next(each.scope for each in result.comparisons if each.group == joint.group)
    answer = f"The largest source appears to be {share_name(shares[0], result)}"
    plot = Plot(
        name="budget",
        caption=f"What moves a prompt's score{place}. {answer} ({design_size(scope)}). Lines are "
        f"{confidence(question.alpha)} intervals, too narrow if a few sets are extreme. A row "
        f"with × is how much the effect of {question.factor} itself changes with that source.",
        alt=f"A standard deviation for each source of variation. {answer}.",
        panels=[lambda ax: plot_budget(joint, result, ax=ax)],
        height=rows_height([share_name(share, result) for share in shares], row=0.26),
    )
    return [text, plot, _budget_table(joints, result, results)]


def _budget_table(joints: Sequence[Joint], result: Comparisons, results: Results) -> Tabular:
    names, first = results.groups.columns, budget_table(joints[0], result)
    rows = [
        [*results.groups.cells(joint.group), *row]
        for joint in joints
        for row in budget_table(joint, result).rows
    ]
    data = pd.DataFrame(
        with_group(joint.group, asdict(share) | {"source": share_name(share, result)})
        for joint in joints
        for share in joint.budget
    )
    caption = "The standard deviation due to each source, from one mixed model of all levels."
    if any(share.source.endswith(ITEM.name) for share in joints[0].budget):
        caption += " The item and residual rows are for single answers, and mostly average out."
    cells = Tabular([*names, *first.header], rows, "l" * len(names) + first.align)
    return tabular("budget", caption, cells, data.drop(columns="merged"), most=_MOST_BUDGET_ROWS)


def _orders(spread: OrderSpread, results: Results) -> list[Block]:
    units, outcome = Units(results.summary.scale), outcome_name(results.question)
    name, n_sets = quoted(spread.level) + where(spread.group, results), len(spread.means)
    orders = f"{'all' if spread.complete else 'up to'} {max(map(len, spread.means.values())):,}"
    size = f"{count(n_sets, 'set')}, in {orders} orders"
    answer = (
        f"With {name}, the order of the same examples moves {outcome} by "
        f"{units.size(spread.median_range)} from lowest to highest"
        + (", in a typical set" if n_sets > 1 else "")
    )
    text = Paragraph(
        f"{answer}. Across {size}, it runs from {units.value_interval(spread.low, spread.high)}.",
        "Part of that is the luck of these items, so the best order would do less well on others.",
    )
    drawn = list(spread.means)[:_MOST_SETS_DRAWN]
    rest = f" The first {len(drawn)} sets are shown." if len(drawn) < n_sets else ""
    plot = Plot(
        name="orders",
        caption=f"{answer} ({size}). Grey dots: each order. Blue: the set's mean.{rest}",
        alt=f"A row of dots for each example set. {answer}.",
        panels=[lambda ax: plot_orders(spread, results.summary, n_sets=len(drawn), ax=ax)],
        height=rows_height([f"set {each}" for each in drawn], row=0.3),
    )
    return [text, plot]


def _orders_table(spreads: Sequence[OrderSpread], results: Results) -> Tabular:
    units = Units(results.summary.scale)
    cells = columns(
        spreads,
        results,
        {
            "sets": lambda each: number(len(each.means)),
            "lowest": lambda each: units.value(each.low),
            "highest": lambda each: units.value(each.high),
            "median range": lambda each: units.size(each.median_range),
        },
    )
    data = pd.DataFrame(
        with_group(each.group, {"level": each.level, SET.name: name, "orders": len(means)})
        | {"low": min(means), "mean": fmean(means), "high": max(means)}
        for each in spreads
        for name, means in each.means.items()
    )
    caption = "The lowest and highest mean of any order, and the range within a typical set."
    return tabular("orders", caption, cells, data)
