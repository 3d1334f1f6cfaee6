"""A verdict has to survive what the table leaves open: missing outcomes, and undeclared groups.

Each doubt is settled by running the same analysis again under the other assumption.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
from scipy.special import fdtrc

from shotstats.analysis.checked.levels import FILLED
from shotstats.analysis.contrasts.groupings import groupings
from shotstats.analysis.normalised import other_scoring
from shotstats.analysis.question import Question
from shotstats.analysis.results import Alternative, AlternativeKind, Comparison, Comparisons
from shotstats.design.factors import JUDGE, PHRASE
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError

Analysis = Callable[[pd.DataFrame, Question], Comparisons]

#: A column's groups count as differing if they add to the variance at this level.
GROUPS_ALPHA = 0.1

_MOST_JUDGES_SHOWN = 8


def with_doubts(
    result: Comparisons, frame: pd.DataFrame, analyse: Analysis, unused: Sequence[str] = ()
) -> Comparisons:
    """Check the verdicts that ``analyse`` gave for ``frame``, and withhold any that fail.

    ``unused`` names the columns that play no part in the analysis.
    """
    question = result.question
    if any(_is_decided(each) and each.n_missing for each in _rows(result)):
        for score in _worst_scores(frame, result):
            seen = frame[question.outcome].astype(float)
            filled = frame.assign(**{question.outcome: seen.fillna(score)}, **{FILLED: seen.isna()})
            result = _merged(result, analyse(filled, question), partial(_worst_case, score=score))
    for column in (
        groupings(frame, question, unused) if any(map(_is_decided, _rows(result))) else ()
    ):
        with suppress(ShotstatsError):  # as a factor it may leave nothing to compare
            grouped = analyse(frame, replace(question, design=question.design.including(column)))
            result = _merged(result, grouped, partial(_grouped, column=column))
    return result


def with_alternatives(
    result: Comparisons, frame: pd.DataFrame, analyse: Analysis, unused: Sequence[str] = ()
) -> Comparisons:
    """Do as `with_doubts` does, and set beside the verdicts other readings, which change none."""
    result, question = with_doubts(result, frame, analyse, unused), result.question
    if any(PHRASE.name in each.scope.sampled for each in _rows(result)):
        these = analyse(frame, replace(question, design=question.design.fix(PHRASE.name)))
        result = _merged(result, these, _these_sentences)
    if any(map(_has_fixed_judges, _rows(result))):
        for judge, rows in frame.groupby(JUDGE.name, observed=True):
            with suppress(ShotstatsError):  # a judge may have seen one level only
                result = _merged(
                    result, analyse(rows, question), partial(_by_judge, judge=str(judge))
                )
    if other := other_scoring(frame, question):
        result = _merged(result, analyse(*other), partial(_by_outcome, outcome=other[1].outcome))
        result = replace(result, notes=(*result.notes, *_disagreements(result, other[1].outcome)))
    return result


def _rows(result: Comparisons) -> Iterator[Comparison]:
    yield from result.comparisons
    yield from result.overall.comparisons if result.overall else ()


def _merged(
    result: Comparisons, other: Comparisons, merge: Callable[[Comparison, Comparison], Comparison]
) -> Comparisons:
    """Merge each contrast with the same one of ``other``."""

    def key(each: Comparison) -> object:
        return tuple(each.group.items()), each.level, each.baseline

    twins = {key(each): each for each in other.comparisons}
    rows = (merge(c, twins[key(c)]) if key(c) in twins else c for c in result.comparisons)
    overall = result.overall and other.overall and _merged(result.overall, other.overall, merge)
    return replace(result, comparisons=tuple(rows), overall=overall or result.overall)


def _beside(
    each: Comparison, other: Comparison, kind: AlternativeKind, name: str, *, doubt: bool = False
) -> Comparison:
    numbers = {name: getattr(other, name) for name in ("estimate", "low", "high", "pvalue")}
    found = Alternative(kind=kind, name=name, verdict=other.verdict, is_doubt=doubt, **numbers)
    verdict = "inconclusive" if doubt else each.verdict
    return replace(each, verdict=verdict, alternatives=(*each.alternatives, found))


def _is_decided(each: Comparison) -> bool:
    return each.verdict != "inconclusive"


def _worst_scores(frame: pd.DataFrame, result: Comparisons) -> list[float]:
    """The outcome's limit or, if it has none, the worst score seen. Both, if neither is better."""
    seen, scale = frame[result.question.outcome], result.scale
    low, high = scale.limits if scale.is_bounded else (float(seen.min()), float(seen.max()))
    return {"higher": [low], "lower": [high], "unknown": [low, high]}[result.question.better]


def _worst_case(each: Comparison, other: Comparison, score: float) -> Comparison:
    if not (each.n_missing and _is_decided(each)):
        return each
    return _beside(each, other, "worst_case", f"{score:g}", doubt=other.verdict != each.verdict)


def groups_pvalue(each: Comparison, grouped: Comparison, column: str) -> float:
    """Of the F test that the groups of ``column``, if sampled, add nothing to the variance."""
    n = grouped.scope.counts.get(column, 0)
    if n < 2 or grouped.too_few:
        return 1.0
    return float(fdtrc(n - 1, each.df, (grouped.se / each.se) ** 2 if each.se else float("inf")))


def _grouped(each: Comparison, other: Comparison, column: str) -> Comparison:
    """Take the groups as sampled, if they add to the variance and so change the verdict."""
    changed = _is_decided(each) and other.verdict != each.verdict
    if not changed or groups_pvalue(each, other, column) > GROUPS_ALPHA:
        return each
    return _beside(other, each, "fixed", column, doubt=True)


def _these_sentences(each: Comparison, other: Comparison) -> Comparison:
    shown = PHRASE.name in each.scope.sampled and not other.too_few
    return _beside(each, other, "fixed", PHRASE.name) if shown else each


def _has_fixed_judges(each: Comparison) -> bool:
    return (
        JUDGE.name not in each.scope.sampled and 1 < each.scope.count(JUDGE) <= _MOST_JUDGES_SHOWN
    )


def _by_judge(each: Comparison, other: Comparison, judge: str) -> Comparison:
    return _beside(each, other, "judge", judge) if _has_fixed_judges(each) else each


def _by_outcome(each: Comparison, other: Comparison, outcome: str) -> Comparison:
    same = (each.estimate, each.low) == (other.estimate, other.low)
    if same or each.too_few or any(known.is_doubt for known in each.alternatives):
        return each
    return _beside(each, other, "outcome", outcome)


def _disagreements(result: Comparisons, outcome: str) -> Iterator[Note]:
    rows = (result.overall or result).comparisons
    pairs = ((each, other) for each in rows for other in each.alternatives)
    if n := sum(other.kind == "outcome" and other.verdict != each.verdict for each, other in pairs):
        text = (
            "In {n:,} of {total:,} comparisons, {plain!r} and {outcome!r} give different verdicts: "
            "the result depends on how the options' lengths are allowed for."
        )
        plain = result.question.outcome
        yield Note("lengths_matter", text, n=n, total=len(rows), plain=plain, outcome=outcome)
