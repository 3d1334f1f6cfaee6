"""Why: which labels the model answers with, and how the examples' labels pull them."""

import math
from collections.abc import Callable, Sequence

import pandas as pd

from shotstats.analysis.diagnostics.answers import COLLAPSE, AnswerShares
from shotstats.analysis.diagnostics.label_bias import FEWEST_SETS, LabelBias, Pull
from shotstats.reports.design_text import join, quoted
from shotstats.reports.document import Block, Plot, Section
from shotstats.reports.figures.patterns import pattern_name, plot_patterns
from shotstats.reports.figures.style import rows_height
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

_RATE = Units(is_rate=True)
_MOST_CLASS_COLUMNS = 6
_MOST_CLASSES_DRAWN = 14
_MOST_PATTERNS_DRAWN = 16


def answers_section(results: Results) -> Section:
    """The share of each predicted label, and the prompts that collapsed to one."""
    rows = results.diagnosis.answers
    if not rows:
        return Section("", [])
    first, focus = baseline_of(rows, results), in_focus(rows, results)
    favourite = max(first.true, key=lambda name: first.predicted[name] - first.true[name])
    text = prose(
        f"Under {quoted(first.level)}{where(first.group, results)}, "
        f"{_RATE.value(first.predicted[favourite])} of the answers are {quoted(favourite)}, which "
        f"is right for {_RATE.value(first.true[favourite])} of the items.",
        _collapse_sentence(focus),
    )
    shown = list(first.true) if len(first.true) <= _MOST_CLASS_COLUMNS else [favourite]
    cells: dict[str, Callable[[AnswerShares], str]] = {
        quoted(name): lambda row, name=name: _RATE.value(row.predicted[name])  # type: ignore[misc]
        for name in shown
    }
    cells["collapsed prompts"] = lambda row: f"{row.n_collapsed:,} of {row.n_prompts:,}"
    data = pd.DataFrame(
        {**row.group, "level": row.level, "class": name, "predicted": row.predicted[name]}
        | {"true": row.true[name], "collapsed": row.collapsed[name], "n_prompts": row.n_prompts}
        for row in rows
        for name in row.true
    )
    caption = "The share of answers in each class, and the prompts that collapsed to one answer."
    caption += " tables/answers.csv has the other classes." * (len(shown) < len(first.true))
    table = tabular("answers", caption, columns(rows, results.question.factor, cells), data)
    return Section("Which labels the model gives", [*text, table])


def _collapse_sentence(rows: Sequence[AnswerShares]) -> str:
    n_prompts, n_collapsed = sum(r.n_prompts for r in rows), sum(r.n_collapsed for r in rows)
    rule = f"the same answer to at least {Units(is_rate=True, decimals=0).value(COLLAPSE)} of its items"
    if not n_prompts:
        return "The prompts have too few items each to tell a collapse to one answer."
    if not n_collapsed:
        return f"No prompt collapsed, that is, gave {rule}."
    tally = {name: sum(row.collapsed[name] for row in rows) for name in rows[0].collapsed}
    return (
        f"A prompt has collapsed if it gives {rule}. That happened in {n_collapsed:,} of "
        f"{count(n_prompts, 'prompt')}: {join([f'{n:,} to {quoted(c)}' for c, n in tally.items() if n])}."
    )


def bias_section(results: Results) -> Section:
    """Recency and majority-label bias."""
    rows = [row for row in results.diagnosis.label_bias if len(row.patterns) > 1]
    if not rows:
        return Section("", [])
    first, alpha = baseline_of(rows, results), results.question.alpha
    name = quoted(first.level) + where(first.group, results)
    recency = _pull_sentence(first.recency, "Being the last example's class", "Recency", alpha)
    majority = _pull_sentence(
        first.majority, "One more example of a class", "Majority-label", alpha
    )
    blocks: list[Block] = [*prose(f"These figures are for {name}.", recency, majority)]
    patterns = first.patterns if len(first.patterns) <= _MOST_PATTERNS_DRAWN else first.endings
    if (n_classes := len(patterns[0].shares)) <= _MOST_CLASSES_DRAWN:
        n_prompts = count(sum(pattern.n_prompts for pattern in patterns), "prompt")
        what = (
            "the last example's label"
            if patterns[0].is_ending
            else "the examples' labels, first to last"
        )
        marks = (
            "Grey dots: each prompt. Blue: their mean."
            if n_classes == 2
            else "Each cell is a mean over prompts."
        )
        names = [pattern_name(pattern) for pattern in patterns]
        blocks.append(
            Plot(
                name="patterns",
                caption=f"The answers by {what} ({name}; {n_prompts}). {marks} {recency}",
                alt=f"The share of each answer by {what}. {recency}",
                panels=[lambda ax: plot_patterns(patterns, ax=ax)],
                height=min(7.5, rows_height(names, row=0.28) + 0.5 * (n_classes > 2)),
            )
        )
    cells: dict[str, Callable[[LabelBias], str]] = {"sets": lambda row: number(row.n_sets)}
    if any(row.recency for row in rows):
        cells["last example"] = lambda row: _pull_cell(row.recency)
    if any(row.majority for row in rows):
        cells["one more example"] = lambda row: _pull_cell(row.majority)
    if len(cells) > 1 and len(rows) > 1:
        caption = (
            "The change in a class's share of the answers, in points, with its "
            f"{confidence(alpha)} interval over sets. A dash marks what the prompts cannot tell."
        )
        table = columns(rows, results.question.factor, cells)
        blocks.append(tabular("label-bias", caption, table, numbers(rows)))
    return Section("How the examples' labels pull the answers", blocks)


def _pull_sentence(pull: Pull | None, cause: str, bias: str, alpha: float) -> str:
    if pull is None:
        return f"{bias} bias cannot be measured here, since these prompts do not vary it alone."
    change = (
        f"{cause} changes that class's share of the answers by {_RATE.difference(pull.estimate)}"
    )
    if math.isinf(pull.low):
        return f"{change} in these prompts; an interval needs {FEWEST_SETS} sets that vary."
    found = (
        "is unresolved"
        if pull.low <= 0 <= pull.high
        else "is present"
        if pull.low > 0
        else "is reversed"
    )
    interval = f"{confidence(alpha)} CI {_RATE.interval(pull.low, pull.high)}"
    return f"{change} ({interval}), so {bias.lower()} bias {found}."


def _pull_cell(pull: Pull | None) -> str:
    if pull is None:
        return "–"
    interval = "–" if math.isinf(pull.low) else _RATE.interval(pull.low, pull.high)
    return f"{_RATE.number(pull.estimate, signed=True)} ({interval})"
