"""Pieces of sentences that several sections share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons, Group, Scope
from shotstats.reports.document.blocks import Paragraph
from shotstats.reports.results import Results, by_interest
from shotstats.reports.topics.comparison_text import verdict_word
from shotstats.reports.topics.design import design_size, join, outcome_name

_NOUNS = ("wording", "model", "task", "prompt", "system")


def prose(*sentences: str) -> list[Paragraph]:
    """A paragraph of the sentences that are not empty, or none."""
    return [Paragraph(*sentences)] if any(sentences) else []


def singular(factor: str) -> str:
    """What a sentence calls one level of ``factor``."""
    return factor if factor in _NOUNS else f"level of {factor}"


def plural(factor: str) -> str:
    """What a sentence calls several levels of ``factor``."""
    return f"{factor}s" if factor in _NOUNS else f"levels of {factor}"


def mean_name(question: Question) -> str:
    """What a heading calls the mean of the outcome."""
    outcome = outcome_name(question)
    return "Accuracy" if outcome == "accuracy" else f"The mean of {outcome}"


def size_of(scopes: Sequence[Scope]) -> str:
    """The counts of a design or, where designs differ, the largest of each."""
    sizes = {design_size(scope) for scope in scopes}
    largest = replace(
        max(scopes, key=lambda scope: scope.n_orders),
        n_sets=max(scope.n_sets for scope in scopes),
        n_items=max(scope.n_items for scope in scopes),
        n_phrases=max(scope.n_phrases for scope in scopes),
    )
    return ("up to " if len(sizes) > 1 else "") + design_size(largest)


def where(group: Group, results: Results) -> str:
    """Name ``group`` in brackets, after a space, if the report has several."""
    name = results.groups.of(group)
    return f" ({name})" if name else ""


def within(group: Group, results: Results, sentence: str) -> str:
    """Open ``sentence`` with its group, if the report has several."""
    name = results.groups.of(group)
    return f"With {name}: {sentence[0].lower()}{sentence[1:]}" if name else sentence


def tally_sentence(result: Comparisons) -> str:
    """Count the verdicts; empty if there is only one comparison."""
    tally = Counter(verdict_word(each, result) for each in by_interest(result))
    verdicts = [f"{n:,} {'is' if n == 1 else 'are'} {word}" for word, n in tally.items()]
    if len(tally) > 1:
        return f"Of {tally.total():,} comparisons, {join(verdicts)}."
    every = "Both" if tally.total() == 2 else f"All {tally.total():,}"
    return f"{every} comparisons are {next(iter(tally))}." if tally.total() > 1 else ""
