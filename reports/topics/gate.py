"""Whether the check in CI passed, and why not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shotstats.analysis.gate import Cause, Gate
from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.design.factors import TASK
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Bullets, Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units
from shotstats.reports.topics.comparisons.rows import comparison_table
from shotstats.reports.topics.comparisons.sentences import estimate_with_interval
from shotstats.reports.topics.design import outcome_name, quoted
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.tables import OTHER_ROWS

_OTHER_ASSUMPTION = "how the missing rows, or the groups of a column that was not declared, count"
_CAUSES: dict[Cause, str] = {
    "worse": "{level} is worse than {baseline}: {effect}.",
    "unproven": "{level} may lose more than {margin} against {baseline}: {effect}.",
    "doubted": f"Whether {{level}} loses against {{baseline}} depends on {_OTHER_ASSUMPTION}. "
    "Score those rows, or declare the column with --fixed or --sampled.",
    "too_few": "{level} cannot be tested against {baseline}: there are too few sets or rows.",
    "few_sets": f"{{level}} is at {{effect}} against {{baseline}}, but it takes "
    f"{SETS_FOR_EQUIVALENCE} example sets to rule out a loss: a rare set can be very different.",
    "unpaired": "Half the rows or more of {level} and {baseline} have no partner in the other.",
}


def gate_reasons(gate: Gate) -> list[str]:
    """A sentence for each thing that fails the check."""
    reasons, result = [fault.shareable() for fault in gate.faults], gate.judged
    if result is None:
        return reasons
    groups = GroupNames(each.group for each in result.comparisons)
    return reasons + [
        _CAUSES[cause].format(
            level=quoted(each.level) + groups.where(each.group),
            baseline=quoted(each.baseline),
            effect=estimate_with_interval(each, result),
            margin=_margin(result),
        )
        for each, cause in gate.failures
    ]


def gate_section(gate: Gate, result: Comparisons | None) -> Section:
    """The check's answer, its reasons, and what it does not show. ``result`` has the tasks."""
    title = f"Check {'passed' if gate.passed else 'failed'} (--fail-if {gate.rule})"
    remarks = _remarks(gate, gate.judged, result) if gate.judged and result else ()
    return Section(title, [_bullets(gate_reasons(gate)), Paragraph(*remarks)])


def gate_summary(
    gate: Gate, answer: Section, tables: Sequence[Tabular], caveats: Sequence[str]
) -> Section:
    """What a pull request shows: the ``answer``, the contrasts, other ``tables`` and caveats."""
    if result := gate.judged:
        failed = {id(each) for each, _ in gate.failures}
        rows = sorted(result.comparisons, key=lambda each: id(each) not in failed)
        against = f" against {quoted(rows[0].baseline)}" * (len({c.baseline for c in rows}) == 1)
        overall = "Overall effect" if rows[0].scope.count(TASK) else "Effect"
        caption = f"{overall} on {outcome_name(result.question)}{against}."
        tables = [replace(comparison_table(result, rows), caption=caption), *tables]
    blocks: list[Block] = [*answer.blocks, *map(_shortened, tables), _bullets(caveats)]
    return Section(answer.title, blocks)


def _remarks(gate: Gate, judged: Comparisons, result: Comparisons) -> Iterator[str]:
    question, outcome = judged.question, outcome_name(judged.question)
    if gate.passed and gate.rule == "unproven":
        yield f"A loss of more than {_margin(judged)} of {outcome} is ruled out."
    elif gate.passed:
        yield f"No loss of {outcome} was shown. To rule one out, use --fail-if unproven."
    if question.better == "unknown":
        yield f"More {outcome} is taken as better; if it is not, add --lower-is-better."
    if result.overall and (n := sum(map(_is_task_loss, result.comparisons))):
        yield f"Only overall results count, though single tasks show {count(n, 'loss', 'losses')}."
    if most := max(each.n_missing for each in judged.comparisons):
        yield f"Up to {count(most, 'row')} of a comparison had no outcome."


def _is_task_loss(each: Comparison) -> bool:
    return TASK.name in each.group and each.verdict == "worse"


def _margin(result: Comparisons) -> str:
    return Units(result.scale).size(result.question.margin or 0)


def _bullets(items: Sequence[str]) -> Bullets:
    rest = len(items) - OTHER_ROWS
    return Bullets([*items[:OTHER_ROWS], *[f"And {rest:,} more; --json has all."] * (rest > 0)])


def _shortened(table: Tabular) -> Tabular:
    rest = f" These are the first {OTHER_ROWS} of {len(table.rows):,} rows."
    caption = table.caption + rest * (len(table.rows) > OTHER_ROWS)
    return replace(table, rows=table.rows[:OTHER_ROWS], caption=caption)
