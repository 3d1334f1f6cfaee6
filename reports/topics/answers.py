"""Which labels the model answers with."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from shotstats.analysis.diagnostics.answers import COLLAPSE, AnswerShares
from shotstats.analysis.scale import RATE
from shotstats.reports.document.blocks import Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units
from shotstats.reports.results import Results
from shotstats.reports.topics.design import join, quoted
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.prose import class_name, where
from shotstats.reports.topics.tables import columns, leading_first, tabular

_RATE = Units(RATE)
_MOST_CLASS_COLUMNS = 6


def answers_section(results: Results) -> Section:
    """The share of each predicted label, and the prompts that collapsed to one."""
    rows = results.diagnosis.answers
    if not rows:
        return Section("", [])
    first = results.baseline_of(rows)
    favourite = max(first.true, key=lambda name: first.predicted[name] - first.true[name])
    text = Paragraph(
        f"With {quoted(first.level)}{where(first.group, results)}, the model answered "
        f"{quoted(class_name(favourite, results))} {_RATE.value(first.predicted[favourite])} of "
        f"the time, and that is the right label for {_RATE.value(first.true[favourite])} of items.",
        _collapse_sentence(results.in_focus(rows), results),
    )
    return Section("Which labels the model gives", [text, _answers_table(favourite, results)])


def _answers_table(favourite: str, results: Results) -> Tabular:
    rows = results.diagnosis.answers
    classes = list(rows[0].true)
    shown = classes if len(classes) <= _MOST_CLASS_COLUMNS else [favourite]

    def share(name: str, row: AnswerShares) -> str:
        return _RATE.value(row.predicted[name])

    cells: dict[str, Callable[[AnswerShares], str]] = {
        quoted(class_name(name, results)): partial(share, name) for name in shown
    }
    if any(row.n_collapsed for row in rows):
        cells["one-answer prompts"] = lambda row: f"{row.n_collapsed:,} of {row.n_prompts:,}"
    data = pd.DataFrame(
        with_group(row.group, {"level": row.level, "class": name, "predicted": row.predicted[name]})
        | {"true": row.true[name], "collapsed": row.collapsed[name], "n_prompts": row.n_prompts}
        for row in rows
        for name in classes
    )
    caption = "How often the model gave each label."
    if shown != classes:
        caption += " The other labels are in tables/answers.csv."
    return tabular("answers", caption, columns(leading_first(rows, results), results, cells), data)


def _collapse_sentence(rows: Sequence[AnswerShares], results: Results) -> str:
    n_prompts, n_collapsed = sum(r.n_prompts for r in rows), sum(r.n_collapsed for r in rows)
    same = f"the same answer to {Units(RATE, decimals=0).value(COLLAPSE)} of the items or more"
    if not n_collapsed:
        return f"No prompt made it give {same}." * bool(n_prompts)
    tally = {name: sum(row.collapsed[name] for row in rows) for name in rows[0].collapsed}
    labels = join([f"{quoted(class_name(c, results))} with {n:,}" for c, n in tally.items() if n])
    return f"With {n_collapsed:,} of all {n_prompts:,} prompts, it gave {same}: {labels}."
