"""Whether a change may go ahead, as a check in CI asks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from shotstats.analysis.contrasts.alternatives import Analysis, with_alternatives
from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE
from shotstats.analysis.levels import describe, group_columns
from shotstats.analysis.question import Question, Rule
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.design.factors import TASK
from shotstats.design.notes import Note
from shotstats.errors import listing
from shotstats.table import Table

#: Why a contrast fails. "doubted" is a loss, or the proof of none, that another assumption undoes.
Cause = Literal["worse", "unproven", "doubted", "too_few", "few_sets", "unpaired"]

_LEFT_OUT = ("skipped", "no_outcomes", "unfinished")


@dataclass(frozen=True, kw_only=True)
class Gate:
    """The answer to ``fail_if``.

    Attributes
    ----------
    judged
        The contrasts that count: over all tasks, where there are several.
    failures
        Those of them that fail, and why.
    faults
        What fails the check whatever the contrasts say, such as a level that was left out.
    """

    rule: Rule
    judged: Comparisons | None
    failures: tuple[tuple[Comparison, Cause], ...]
    faults: tuple[Note, ...]

    @property
    def passed(self) -> bool:
        """Whether nothing failed."""
        return not (self.failures or self.faults)


def gate(
    rule: Rule,
    result: Comparisons | None,
    table: Table,
    question: Question,
    *,
    analyse: Analysis,
    unused: Sequence[str] = (),
) -> Gate:
    """Judge ``result``, which ``analyse`` gave for ``table``; ``None`` if nothing was compared.

    Under "unproven" every contrast must exclude a loss beyond the margin, so no adjustment for
    their number is needed.
    """
    notes = (*table.notes, *table.caveats, *(result.notes if result else ()))
    faults = [note for note in notes if note.code in _LEFT_OUT]
    faults += [*_failed_calls(table.frame, question), *_tasks_lacking(table.frame, question)]
    if result is None:
        faults.append(Note("nothing_compared", "There are no two levels to compare."))
        return Gate(rule=rule, judged=None, failures=(), faults=tuple(faults))
    rows = result.deciding
    if rule == "worse":
        causes = [_loss(each, question) for each in rows]
    else:

        def proofs(frame: pd.DataFrame, asked: Question) -> Comparisons:
            return _as_proofs(analyse(frame, asked))

        checked = with_alternatives(proofs(table.frame, question), table.frame, proofs, unused)
        causes = [_unproven(each, question) for each in checked.deciding]
    found = ((each, _unusable(each) or cause) for each, cause in zip(rows, causes, strict=True))
    return Gate(
        rule=rule,
        judged=replace(result, comparisons=tuple(rows), overall=None),
        failures=tuple((each, cause) for each, cause in found if cause),
        faults=tuple(dict.fromkeys(faults)),
    )


def _unusable(each: Comparison) -> Cause | None:
    if each.too_few:
        return "too_few"
    return "unpaired" if each.n_unpaired >= each.n_pairs > 0 else None


def _loss(each: Comparison, question: Question) -> Cause | None:
    if each.verdict == "worse":
        return "worse"
    as_scored = each.pvalue_adjusted < question.alpha and gain(question) * each.estimate < 0
    otherwise = any(other.is_doubt and other.verdict == "worse" for other in each.alternatives)
    return "doubted" if as_scored or otherwise else None


def _excludes_loss(each: Comparison, question: Question) -> bool:
    worst = min(gain(question) * each.low, gain(question) * each.high)
    return worst > -(question.margin or 0)


def _as_proofs(result: Comparisons) -> Comparisons:
    """Call each contrast that excludes the loss "equivalent", to be doubted as any verdict is."""

    def proof(each: Comparison) -> Comparison:
        enough = each.verdict == "better" or not 0 < each.scope.n_sets < SETS_FOR_EQUIVALENCE
        proven = enough and _excludes_loss(each, result.question)
        return replace(each, verdict="equivalent" if proven else "inconclusive")

    rows = tuple(map(proof, result.comparisons))
    return replace(result, comparisons=rows, overall=result.overall and _as_proofs(result.overall))


def _unproven(proof: Comparison, question: Question) -> Cause | None:
    if proof.verdict == "equivalent":
        return None
    if any(other.is_doubt for other in proof.alternatives):
        return "doubted"
    return "few_sets" if _excludes_loss(proof, question) else "unproven"


def _failed_calls(frame: pd.DataFrame, question: Question) -> Iterator[Note]:
    """Name each level of which half the rows or more have no outcome, or an error."""
    failed = frame[question.outcome].isna()
    if "error" in frame and frame["error"].dtype.kind not in "iuf" and question.outcome != "error":
        texts = frame["error"].astype("str").fillna("").str.strip().str.casefold()
        failed |= ~texts.isin(["", "false", "no", "0", "none", "null", "na", "n/a", "nan", "-"])
    keys = [*group_columns(frame, question), question.factor]
    for place, rows in failed.groupby([frame[key] for key in keys], observed=True, dropna=False):
        if 2 * rows.sum() >= len(rows):
            values = pd.Series(place, index=keys, dtype=object).dropna().astype("str")
            yield Note(
                "mostly_failed",
                "For {place}, {n:,} of {total:,} calls failed or have no outcome.",
                place=describe(dict(zip(values.index, values, strict=True))),
                n=int(rows.sum()),
                total=len(rows),
            )


def _tasks_lacking(frame: pd.DataFrame, question: Question) -> Iterator[Note]:
    """Name each level whose overall result would leave out a task."""
    if TASK.name not in frame or question.factor == TASK.name:
        return
    tasks = frame[TASK.name].dropna()
    for level, own in tasks.groupby(frame[question.factor], observed=True):
        if lacking := sorted({*tasks.unique()} - {*own.unique()}):
            text = "{level!r} was not scored on {tasks}."
            yield Note("lacks_tasks", text, level=str(level), tasks=listing(lacking))
