"""Every level in one table, from the best to the worst, with the baseline in its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.reports.document.blocks import Tabular, TextColumn
from shotstats.reports.document.numbers import Units, confidence, pvalue
from shotstats.reports.topics.comparisons.rows import effect_columns, verdict_cell
from shotstats.reports.topics.comparisons.sentences import MOST_PARAGRAPHS, means_agree
from shotstats.reports.topics.costs import Prices
from shotstats.reports.topics.design import outcome_name, quoted
from shotstats.reports.topics.sorting import by_group
from shotstats.reports.topics.tables import level_columns


@dataclass(frozen=True)
class _Line:
    """A level with its contrast, or the baseline with none."""

    group: Group
    level: str
    mean: float
    unreadable: int
    contrast: Comparison | None = None


def ranked_table(result: Comparisons, prices: Prices) -> Tabular:
    """Each level's score, change, verdict and cost."""
    question, rows = result.question, result.comparisons
    one_baseline = len({each.baseline for each in rows}) == 1
    lines = [line for own in by_group(rows) for line in _lines(own, result, one_baseline)]
    contrasts = [line.contrast for line in lines if line.contrast]
    units = Units(result.scale).fitted(0, min(each.high - each.low for each in rows))

    def spaced(heading: str, side: str, cells: Sequence[str], blank: str = "") -> TextColumn:
        own = iter(cells)
        return heading, side, [next(own) if line.contrast else blank for line in lines]

    columns = level_columns(lines, question.factor)
    columns.append((outcome_name(question), "r", [units.value(line.mean) for line in lines]))
    if not one_baseline:
        columns.append(("against", "l", [each.baseline for each in contrasts]))
    columns += [spaced(*column) for column in effect_columns(result, contrasts)]
    columns.append(spaced("verdict", "l", [verdict_cell(c, result) for c in contrasts], "baseline"))
    if len(rows) > MOST_PARAGRAPHS:
        cells = [pvalue(each.pvalue_adjusted, alpha=question.alpha) for each in contrasts]
        columns.append(spaced("adjusted p", "r", cells))
    columns += prices.columns(lines)
    caption = list(_caption(result, one_baseline))
    if any(line.unreadable for line in lines):
        columns.append(("unreadable", "r", [f"{line.unreadable:,}" for line in lines]))
        caption.append("Unreadable replies gave no clear answer, and count as wrong.")
    return replace(Tabular.from_columns(columns), name="scores", caption=" ".join(caption))


def _lines(rows: Sequence[Comparison], result: Comparisons, with_baseline: bool) -> list[_Line]:
    lines = [_Line(c.group, c.level, c.level_mean, c.level_unreadable, c) for c in rows]
    if with_baseline:
        most = max(rows, key=lambda each: each.n_pairs)
        lines.insert(
            0, _Line(most.group, most.baseline, most.baseline_mean, most.baseline_unreadable)
        )
    sign = gain(result.question)
    return sorted(lines, key=lambda line: -sign * line.contrast.estimate if line.contrast else 0)


def _caption(result: Comparisons, one_baseline: bool) -> Iterator[str]:
    rows, question = result.comparisons, result.question
    origin = f" from {quoted(rows[0].baseline)}" * one_baseline
    yield (
        f"{'Highest' if question.better == 'unknown' else 'Best'} first. The "
        f"{confidence(question.alpha)} CI is the range of true changes{origin} that fit the data."
    )
    if rows[1:]:
        yield f"The verdicts allow for making {len(rows):,} comparisons; the ranges do not."
    if not all(map(means_agree, rows)) or any(each.n_unpaired for each in rows):
        yield "The design is uneven, so a change need not be the difference of two scores."
