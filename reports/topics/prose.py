"""Pieces of sentences that several sections share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Scope
from shotstats.design.columns import NOUNS
from shotstats.design.factors import ROW
from shotstats.reports.topics.design import design_size, outcome_name

if TYPE_CHECKING:
    from shotstats.reports.results import Results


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


def where(group: Group, results: "Results") -> str:
    """Name ``group`` in brackets, after a space, if the report has several."""
    name = results.groups.of(group)
    return f" ({name})" if name else ""


def prefixed(opening: str, sentence: str) -> str:
    """Put ``opening`` and a colon before a sentence."""
    return f"{opening}: {sentence[0].lower()}{sentence[1:]}"


def in_group(group: Group, results: "Results", sentence: str) -> str:
    """Open ``sentence`` with its group, if the report has several."""
    name = results.groups.of(group)
    return prefixed(f"With {name}", sentence) if name else sentence
