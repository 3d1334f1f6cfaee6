"""Each level's mean, over the means of its example sets."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from shotstats.analysis.diagnostics.answers import AnswerShares
from shotstats.analysis.results import Mean, Summary
from shotstats.reports.document.numbers import Units
from shotstats.reports.figures.rows import cover, draw_dots, draw_estimate, row_names
from shotstats.reports.figures.style import INK, axes, label, label_rows, outcome_axis, styled


@styled
def plot_means(
    result: Summary,
    *,
    rows: Sequence[Mean] | None = None,
    answers: Sequence[AnswerShares] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draw each mean with its interval, over each example set's own mean.

    Parameters
    ----------
    rows
        The means to draw, by default all. The scale is always that of the whole result.
    answers
        If the outcome is accuracy, these add a dashed line at the majority class's share.
    """
    ax, rows = axes(ax), result.means if rows is None else rows
    scale = Units(result.scale).multiplier
    floors = {(*each.group.items(), each.level): each.majority_accuracy for each in answers}
    for row, mean in enumerate(rows):
        draw_dots(ax, row, [scale * value for value in mean.set_means.values()])
        ends = () if mean.too_few else (scale * mean.low, scale * mean.high)
        draw_estimate(ax, row, scale * mean.estimate, ends)
        if floor := floors.get((*mean.group.items(), mean.level)):
            ax.plot([scale * floor] * 2, [row - 0.5, row + 0.5], color=INK, lw=0.7, dashes=(4, 3))
    marks = [*floors.values()]
    for mean in result.means:
        marks += [mean.estimate, *mean.set_means.values()]
        marks += [] if mean.too_few else [mean.low, mean.high]
    cover(ax, (scale * mark for mark in marks))
    groups = (mean.group for mean in result.means)
    label_rows(ax, row_names([(mean.group, mean.level) for mean in rows], groups))
    ax.set_xlabel(label(outcome_axis(result.question, result.scale), cells=60))
    return ax
