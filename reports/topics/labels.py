"""Why: which labels the model answers with, and how the examples' labels pull them."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from shotstats.analysis.diagnostics.answers import COLLAPSE, AnswerShares
from shotstats.analysis.diagnostics.label_bias import FEWEST_SETS, LabelBias, Pull
from shotstats.analysis.scale import RATE
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Plot, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.figures.patterns import pattern_name, plot_patterns
from shotstats.reports.figures.style import rows_height
from shotstats.reports.results import Results
from shotstats.reports.topics.design import join, quoted
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.phrases import prose, where
from shotstats.reports.topics.tables import columns, leading_first, numbers, tabular

_RATE = Units(RATE)
_MOST_CLASS_COLUMNS = 6
_MOST_CLASSES_DRAWN = 14
_MOST_PATTERNS_DRAWN = 16


def answers_section(results: Results) -> Section:
    """The share of each predicted label, and the prompts that collapsed to one."""
    rows = results.diagnosis.answers
    if not rows:
        return Section("", [])
    first = results.baseline_of(rows)
    favourite = max(first.true, key=lambda name: first.predicted[name] - first.true[name])
    text = prose(
        f"Under {quoted(first.level)}{where(first.group, results)}, "
        f"{_RATE.value(first.predicted[favourite])} of the answers are {quoted(favourite)}, which "
        f"is right for {_RATE.value(first.true[favourite])} of the items.",
        _collapse_sentence(results.in_focus(rows)),
    )
    return Section("Which labels the model gives", [*text, _answers_table(favourite, results)])


def bias_section(results: Results) -> Section:
    """Recency and majority-label bias."""
    rows = [row for row in results.diagnosis.label_bias if len(row.patterns) > 1]
    if not rows:
        return Section("", [])
    first, alpha = results.baseline_of(rows), results.question.alpha
    name = quoted(first.level) + where(first.group, results)
    recency = _pull_sentence(first.recency, "Being the last example's class", "recency", alpha)
    majority = _pull_sentence(first.majority, "One more example of a class", "majority", alpha)
    blocks: list[Block] = [
        *prose(f"These figures are for {name}.", recency, majority),
        *_patterns_plot(first, name, recency),
        *_bias_table(rows, results),
    ]
    return Section("How the examples' labels pull the answers", blocks)


def _answers_table(favourite: str, results: Results) -> Tabular:
    rows = results.diagnosis.answers
    classes = list(rows[0].true)
    shown = classes if len(classes) <= _MOST_CLASS_COLUMNS else [favourite]

    def share(name: str, row: AnswerShares) -> str:
        return _RATE.value(row.predicted[name])

    cells: dict[str, Callable[[AnswerShares], str]] = {quoted(c): partial(share, c) for c in shown}
    cells["collapsed prompts"] = lambda row: f"{row.n_collapsed:,} of {row.n_prompts:,}"
    data = pd.DataFrame(
        with_group(row.group, {"level": row.level, "class": name, "predicted": row.predicted[name]})
        | {"true": row.true[name], "collapsed": row.collapsed[name], "n_prompts": row.n_prompts}
        for row in rows
        for name in classes
    )
    caption = "The share of answers in each class, and the prompts that collapsed to one answer."
    if shown != classes:
        caption += " The other classes are in tables/answers.csv."
    return tabular("answers", caption, columns(leading_first(rows, results), results, cells), data)


def _collapse_sentence(rows: Sequence[AnswerShares]) -> str:
    n_prompts, n_collapsed = sum(r.n_prompts for r in rows), sum(r.n_collapsed for r in rows)
    share = Units(RATE, decimals=0).value(COLLAPSE)
    rule = f"A prompt has collapsed if it gives one answer to at least {share} of its items"
    if not n_prompts:
        return "The prompts have too few items each to tell a collapse to one answer."
    if not n_collapsed:
        return f"{rule}; none did."
    tally = {name: sum(row.collapsed[name] for row in rows) for name in rows[0].collapsed}
    targets = join([f"{n:,} to {quoted(name)}" for name, n in tally.items() if n])
    return f"{rule}. Over all levels, {n_collapsed:,} of {n_prompts:,} did: {targets}."


def _patterns_plot(bias: LabelBias, name: str, finding: str) -> list[Plot]:
    patterns = bias.patterns if len(bias.patterns) <= _MOST_PATTERNS_DRAWN else bias.endings
    n_classes = len(patterns[0].shares)
    if n_classes > _MOST_CLASSES_DRAWN or len(patterns) > _MOST_PATTERNS_DRAWN:
        return []
    what = "the examples' labels, first to last"
    what = "the last example's label" if patterns[0].is_ending else what
    marks = "Grey dots: each prompt. Blue: their mean."
    marks = marks if n_classes == 2 else "Each cell is a mean over prompts."
    n_prompts = count(sum(pattern.n_prompts for pattern in patterns), "prompt")
    height = rows_height([pattern_name(pattern) for pattern in patterns], row=0.28)
    plot = Plot(
        name="patterns",
        caption=f"The answers by {what}, over {n_prompts} of {name}. {marks} {finding}",
        alt=f"The share of each answer by {what}. {finding}",
        panels=[lambda ax: plot_patterns(patterns, ax=ax)],
        height=min(7.5, height if n_classes == 2 else height + 0.5),
    )
    return [plot]


def _bias_table(rows: Sequence[LabelBias], results: Results) -> list[Tabular]:
    cells: dict[str, Callable[[LabelBias], str]] = {"sets": lambda row: number(row.n_sets)}
    if any(row.recency for row in rows):
        cells["last example"] = lambda row: _pull_cell(row.recency)
    if any(row.majority for row in rows):
        cells["one more example"] = lambda row: _pull_cell(row.majority)
    if len(cells) == 1 or len(rows) == 1:
        return []
    table = columns(leading_first(rows, results), results, cells)
    caption = (
        "The change in a class's share of the answers, in points, with its "
        f"{confidence(results.question.alpha)} interval over sets, not adjusted."
    )
    if any("–" in cell for line in table.rows for cell in line[-2:]):
        caption += " A dash marks what these prompts cannot tell."
    return [tabular("label-bias", caption, table, numbers(rows))]


def _pull_sentence(pull: Pull | None, cause: str, bias: str, alpha: float) -> str:
    if pull is None:
        return f"These prompts do not vary in a way that tells {bias} bias."
    change = f"{cause} changes its share of the answers by {_RATE.difference(pull.estimate)}"
    if math.isinf(pull.low):
        return f"{change} in these prompts; an interval needs {FEWEST_SETS} sets that vary."
    found = "is present" if pull.low > 0 else "is reversed" if pull.high < 0 else "is unresolved"
    interval = f"{confidence(alpha)} CI {_RATE.interval(pull.low, pull.high)}"
    return f"{change} ({interval}), so {bias} bias {found}."


def _pull_cell(pull: Pull | None) -> str:
    if pull is None:
        return "–"
    interval = "–" if math.isinf(pull.low) else _RATE.interval(pull.low, pull.high)
    return f"{_RATE.number(pull.estimate, signed=True)} ({interval})"
