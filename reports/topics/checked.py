"""A judge beside its checks, and what more checks would do."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from shotstats.analysis.checked.agreement import Agreement
from shotstats.analysis.checked.more import MoreChecks
from shotstats.analysis.question import Question
from shotstats.analysis.scale import RATE, Scale
from shotstats.reports.document.blocks import Paragraph, Tabular
from shotstats.reports.document.numbers import Units, number
from shotstats.reports.topics.design import join, quoted
from shotstats.reports.topics.groups import GroupNames, with_group
from shotstats.reports.topics.tables import OTHER_ROWS, level_columns, numbers


def agreement_table(rows: Sequence[Agreement], question: Question, scale: Scale) -> Tabular:
    """Each level's mean by the judge, by the checks and by both, and how far the two agree."""
    units = Units(scale)
    cells: dict[str, Callable[[Agreement], str]] = {
        "checked": lambda row: f"{row.n_checked:,} of {row.n_scored:,}",
        "judge": lambda row: units.value(row.judge_mean),
        "checks": lambda row: units.value(row.checked_mean),
        "corrected": lambda row: units.value(row.corrected_mean),
        "bias": lambda row: units.number(row.bias, signed=True),
    }
    if any(math.isnan(row.agreement) for row in rows):
        cells["correlation"] = lambda row: number(row.correlation, 2)
    else:
        cells["agree"] = lambda row: Units(RATE, 0).value(row.agreement)
        cells["kappa"] = lambda row: number(row.kappa, 2)
    columns = level_columns(rows, question.factor)
    columns += [(heading, "r", list(map(cell, rows))) for heading, cell in cells.items()]
    caption = (
        f"The judge beside the checks in {quoted(question.checks)}. The bias is how much more the "
        f"judge gave the same answers{units.in_unit}."
    ) + " A comparison tunes its own correction, so its means may differ a little." * bool(rows[1:])
    table = Tabular.from_columns(columns)
    return replace(table, name="checks", caption=caption, data=numbers(rows))


def checks_method(question: Question) -> str:
    """The methods' sentence on the correction; empty if there was none."""
    return (
        f"The judge's scores were corrected by trusted ones ({quoted(question.checks)}) for a "
        "part of the answers, taken to be random, by prediction-powered inference with a weight "
        "tuned for each mean and each difference (Angelopoulos et al. 2023)."
    ) * bool(question.checks)


def more_checks_rows(rows: Sequence[MoreChecks]) -> list[dict[str, Any]]:
    """The projections, for JSON."""
    return [
        with_group(row.group, {k: v for k, v in asdict(row).items() if k != "group"})
        for row in rows
    ]


def more_checks_paragraph(rows: Sequence[MoreChecks], scale: Scale, *, has_goal: bool) -> Paragraph:
    """Say for each contrast how its interval would narrow, and how many checks meet the goal."""
    groups, sentences = GroupNames(row.group for row in rows), []
    for row in rows[:OTHER_ROWS]:
        units = Units(scale).fitted(0, min(row.half_widths.values()))
        (_, now), *others = ((n, units.size(width)) for n, width in row.half_widths.items())
        more = [f"±{width} with {'all ' * (n == row.n_scored)}{n:,}" for n, width in others]
        sentences.append(
            f"For {quoted(row.level)}{groups.where(row.group)}, {row.n_checked:,} checks a side "
            f"give ±{now}; expect {join(more)}. {_goal_sentence(row) * has_goal}".strip()
        )
    if rest := len(rows[OTHER_ROWS:]):
        sentences.append(f"The JSON has {rest:,} more comparisons.")
    sentences += ["Any plan for more items keeps the same share of them checked."] * bool(rows)
    return Paragraph(*sentences, lead="More checks of the judge." * bool(rows))


def _goal_sentence(row: MoreChecks) -> str:
    if row.needed is None:
        return "Checking them all would not meet the goal: that takes a larger study."
    if row.needed <= row.n_checked:
        return "The goal needs no more checks."
    return f"About {row.needed - row.n_checked:,} more checks a side would meet the goal."
