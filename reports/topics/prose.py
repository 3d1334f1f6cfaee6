"""Pieces of sentences that several sections share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Group, Mean, Scope
from shotstats.design.columns import NOUNS
from shotstats.design.factors import ROW, TASK
from shotstats.errors import count
from shotstats.reports.document.blocks import Aside
from shotstats.reports.topics.design import design_size, join, outcome_name

if TYPE_CHECKING:
    from shotstats.reports.results import Results

_MOST_NAMED = 3


def singular(factor: str) -> str:
    """What a sentence calls one level of ``factor``."""
    return NOUNS.get(factor, f"level of {factor}")


def plural(factor: str) -> str:
    """What a sentence calls several levels of ``factor``."""
    return f"{NOUNS[factor]}s" if factor in NOUNS else f"levels of {factor}"


def mean_name(question: Question) -> str:
    """What a heading calls the mean of the outcome."""
    outcome = outcome_name(question)
    return "Accuracy" if outcome == "accuracy" else f"The mean of {outcome}"


def size_of(scopes: Sequence[Scope]) -> str:
    """The counts of a design or, where designs differ, the largest of each."""
    sizes = {design_size(scope) for scope in scopes}
    fullest = max(scopes, key=lambda scope: scope.n_orders)
    names = (*fullest.design.names, ROW)
    counts = {name: max(scope.counts.get(name, 0) for scope in scopes) for name in names}
    largest = replace(fullest, counts={name: n for name, n in counts.items() if n})
    if len(sizes) == 1:
        return sizes.pop()
    return f"up to {design_size(replace(largest, unpaired=()))}"


def over_tasks(scope: Scope) -> str:
    """The end of a title for a result over several tasks; empty for any other."""
    return f" over {count(n, TASK.noun)}" if (n := scope.count(TASK)) else ""


def scope_line(rows: Sequence[Comparison | Mean], n_levels: int, factor: str, data: str) -> Aside:
    """The models, the data, the levels and the size of the design."""
    parts = []
    for name in dict.fromkeys(name for row in rows for name in row.group):
        values = list(dict.fromkeys(str(row.group[name]) for row in rows if name in row.group))
        few = len(values) <= _MOST_NAMED
        parts.append(f"{name}: {join(values)}" if few else f"{len(values):,} {plural(name)}")
    parts += [f"data: {data}"] * bool(data) + [f"{n_levels:,} {plural(factor)}"] * (n_levels > 1)
    return Aside(" · ".join([*parts, size_of([row.scope for row in rows])]))


def where(group: Group, results: "Results") -> str:
    """Name ``group`` in brackets, after a space, if the report has several."""
    return results.groups.where(group)


def class_name(name: str, results: "Results") -> str:
    """A class's label word, if the class is only a code and the studies agree on its word."""
    parts = (part for each in results.manifests for part in each.study.parts.values())
    words = {(part.variants[part.baseline].labels or {}).get(name, name).strip() for part in parts}
    is_code = name.lstrip("-").isdecimal() or name.lower() in ("true", "false")
    return words.pop() if is_code and len(words) == 1 else name
