"""Sentences and tables for each level's mean, as plain text."""

from collections.abc import Sequence

from shotstats.analysis.means.wins import WinRate
from shotstats.analysis.results import Mean, Summary
from shotstats.reports.document.blocks import Block, Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.topics.design import (
    group_name,
    outcome_name,
    scope_sentence,
    varying,
)

_METHODS = {
    "wilson": "Wilson",
    "t": "Student's t",
    "model": "mixed model",
    "bootstrap": "bootstrap",
}


def summary_table(result: Summary) -> Tabular:
    """The table of every level's mean."""
    means, question = result.means, result.question
    units = Units(result.scale).fitted(0, min(mean.high - mean.low for mean in means))
    names = varying(mean.group for mean in means)
    columns = [(name, "l", [str(mean.group.get(name, "")) for mean in means]) for name in names]
    columns += [
        (question.factor, "l", [mean.level for mean in means]),
        ("mean", "r", [units.value(mean.estimate) for mean in means]),
        (f"{confidence(question.alpha)} CI", "r", [mean_interval(mean, units) for mean in means]),
    ]
    for name, counts in (
        ("paraphrases", [mean.scope.n_phrases * (mean.scope.n_phrases > 1) for mean in means]),
        ("sets", [mean.scope.n_sets for mean in means]),
        ("items", [mean.scope.n_items for mean in means]),
        ("missing", [mean.n_missing for mean in means]),
    ):
        if any(counts):
            columns.append((name, "r", [number(n) if n else "" for n in counts]))
    columns.append(("interval", "l", ["" if m.too_few else _METHODS[m.method] for m in means]))
    return Tabular.from_columns(columns)


def summary_sentences(result: Summary) -> list[str]:
    """Say what the intervals generalise to, and what they must not be used for."""
    scopes: dict[str, Mean] = {}
    for mean in result.means:
        if not mean.too_few:
            scopes.setdefault(scope_sentence(mean.scope), mean)
    names = varying(mean.group for mean in result.means)
    sentences = list(scopes)
    if len(scopes) > 1:
        sentences = [
            f"For rows like {group_name({**m.group, 'level': m.level}, [*names, 'level'])}: "
            f"{text[0].lower()}{text[1:]}"
            for text, m in scopes.items()
        ]
    if any(mean.method == "bootstrap" and 1 < mean.scope.n_sets < 30 for mean in result.means):
        sentences.append("With under 30 sets, the bootstrap is too narrow: prefer the default.")
    if len({mean.level for mean in result.means}) > 1:
        sentences.append("Overlap does not show whether two levels differ; `compare` pairs them.")
    return sentences


def summary_blocks(result: Summary, caveats: Sequence[object] = ()) -> list[Block]:
    """What `shotstats summary` prints."""
    group, names = result.means[0].group, varying(mean.group for mean in result.means)
    shared = group_name(group, [name for name in group if name not in names])
    title = f"Mean of {outcome_name(result.question)}" + (f" ({shared})" if shared else "")
    prose = Paragraph(*summary_sentences(result), *map(str, caveats))
    return [Section(title, [summary_table(result), prose])]


def mean_interval(mean: Mean | WinRate, units: Units) -> str:
    """The interval of a mean, for a table."""
    return "too few to estimate" if mean.too_few else units.value_interval(mean.low, mean.high)
