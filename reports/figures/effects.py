"""Each level's difference from the baseline."""

from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes

from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.stats.interval import Interval
from shotstats.design.factors import TASK
from shotstats.reports.document.numbers import Units
from shotstats.reports.figures.rows import draw_estimate, draw_within, fitted_axis, row_names
from shotstats.reports.figures.style import INK, PALE, axes, label, label_rows, styled
from shotstats.reports.topics.design import outcome_name, quoted


@styled
def plot_effects(
    result: Comparisons, *, rows: Sequence[Comparison] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each effect with its interval, over each example set's own difference.

    A filled dot has a verdict, and an open one is inconclusive. The thin line below is the interval
    over items alone, and the band is the margin. A row of ``result.overall`` is drawn over each
    task's effect.

    Parameters
    ----------
    rows
        The contrasts to draw, by default all. The axis fits the intervals of the whole result,
        and arrows count the dots beyond it.
    """
    ax, rows = axes(ax), result.comparisons if rows is None else rows
    scale, margin = Units(result.scale).multiplier, result.question.margin or 0.0
    if margin:
        ax.axvspan(-scale * margin, scale * margin, color=PALE, lw=0, zorder=0)
    ax.axvline(0, color=INK, lw=0.6, zorder=1)
    axis, dots = effect_axis(result, rows)
    for row, each in enumerate(rows):
        draw_within(ax, row, dots[row], axis)
        ends = () if each.too_few else (scale * each.low, scale * each.high)
        draw_estimate(ax, row, scale * each.estimate, ends, filled=each.verdict != "inconclusive")
        if naive := each.per_item:
            ends = scale * naive.low, scale * naive.high
            ax.plot(ends, [row + 0.28] * 2, color=INK, lw=0.8, marker="|", ms=3.5, mew=0.8)
    ax.set_xlim(axis.low, axis.high)
    groups = (each.group for each in result.comparisons)
    label_rows(ax, row_names([(each.group, each.level) for each in rows], groups))
    title = f"Change in {outcome_name(result.question)} from {quoted(rows[0].baseline)}"
    ax.set_xlabel(label(Units(result.scale).heading(title), cells=60))
    return ax


def effect_axis(
    result: Comparisons, rows: Sequence[Comparison]
) -> tuple[Interval, list[list[float]]]:
    """The axis, which all figures of a result's tasks or totals share, and each row's dots."""
    scale, margin = Units(result.scale).multiplier, result.question.margin or 0.0
    totals = result.overall.comparisons if result.overall else ()
    every = (*totals, *(() if all(c.scope.count(TASK) for c in rows) else result.comparisons))

    def dots(each: Comparison) -> list[float]:
        tasks = result.tasks_of(each) if each.scope.count(TASK) else []
        return [scale * x for x in (*each.set_differences.values(), *(t.estimate for t in tasks))]

    every = every or result.comparisons
    marks = (scale * x for x in (-margin, margin, *(x for each in every for x in _marks(each))))
    return fitted_axis(marks, (x for each in every for x in dots(each))), list(map(dots, rows))


def _marks(each: Comparison) -> Iterator[float]:
    yield each.estimate
    yield from () if each.too_few else (each.low, each.high)
    yield from (each.per_item.low, each.per_item.high) if each.per_item else ()
