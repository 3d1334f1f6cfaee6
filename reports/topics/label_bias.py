"""How the examples' labels move the answers: recency and majority-label bias."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from shotstats.analysis.diagnostics.label_bias import FEWEST_SETS, Bias, LabelBias, Pattern
from shotstats.analysis.scale import RATE
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Plot, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.figures.patterns import pattern_name, plot_patterns
from shotstats.reports.figures.style import rows_height
from shotstats.reports.results import Results
from shotstats.reports.topics.design import quoted
from shotstats.reports.topics.prose import class_name, where
from shotstats.reports.topics.tables import columns, leading_first, numbers, tabular

_RATE = Units(RATE)
_MOST_CLASSES_DRAWN = 14
_MOST_PATTERNS_DRAWN = 16


def bias_section(results: Results) -> Section:
    """Recency and majority-label bias."""
    rows = [row for row in results.diagnosis.label_bias if len(row.patterns) > 1]
    if not rows:
        return Section("", [])
    first, alpha = results.baseline_of(rows), results.question.alpha
    name = quoted(first.level) + where(first.group, results)
    recency = _slope_sentence(first.recency, "Showing a label last", "recency", alpha)
    majority = _slope_sentence(first.majority, "One more example of a label", "majority", alpha)
    blocks: list[Block] = [
        Paragraph(
            f"A model may copy the labels of its examples. This is for {name}.", recency, majority
        ),
        *_patterns_plot(first, name, recency, results),
        *_bias_table(rows, results),
    ]
    return Section("How the examples' labels pull the answers", blocks)


def _patterns_plot(bias: LabelBias, name: str, finding: str, results: Results) -> list[Plot]:
    patterns = bias.patterns if len(bias.patterns) <= _MOST_PATTERNS_DRAWN else bias.endings
    patterns = tuple(_in_words(pattern, results) for pattern in patterns)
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


def _in_words(pattern: Pattern, results: Results) -> Pattern:
    shares = {class_name(name, results): each for name, each in pattern.shares.items()}
    labels = tuple(class_name(name, results) for name in pattern.labels)
    return replace(pattern, labels=labels, shares=shares)


def _bias_table(rows: Sequence[LabelBias], results: Results) -> list[Tabular]:
    cells: dict[str, Callable[[LabelBias], str]] = {"sets": lambda row: number(row.n_sets)}
    if any(row.recency for row in rows):
        cells["last example"] = lambda row: _slope_cell(row.recency)
    if any(row.majority for row in rows):
        cells["one more example"] = lambda row: _slope_cell(row.majority)
    if len(cells) == 1 or len(rows) == 1:
        return []
    table = columns(leading_first(rows, results), results, cells)
    caption = (
        "The change in how often a label is given, in points, with its "
        f"{confidence(results.question.alpha)} interval over sets, not adjusted."
    )
    if any("–" in cell for line in table.rows for cell in line[-2:]):
        caption += " A dash marks what these prompts cannot show."
    return [tabular("label-bias", caption, table, numbers(rows))]


def _slope_sentence(slope: Bias | None, cause: str, bias: str, alpha: float) -> str:
    if slope is None:
        return f"These prompts do not vary in a way that could show {bias} bias."
    change = f"{cause} changes how often it is given by {_RATE.difference(slope.estimate)}"
    if math.isinf(slope.low):
        return f"{change} in these prompts; an interval needs {FEWEST_SETS} sets that vary."
    found = "shows" if slope.low > 0 else "is the reverse of" if slope.high < 0 else "does not show"
    interval = f"{confidence(alpha)} CI {_RATE.interval(slope.low, slope.high)}"
    return f"{change} ({interval}), which {found} {bias} bias."


def _slope_cell(slope: Bias | None) -> str:
    if slope is None:
        return "–"
    interval = "–" if math.isinf(slope.low) else _RATE.interval(slope.low, slope.high)
    return f"{_RATE.number(slope.estimate, signed=True)} ({interval})"
