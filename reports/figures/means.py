"""Each level's mean, over the means of its example sets."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from shotstats.analysis.diagnostics.answers import AnswerShares
from shotstats.analysis.results import Mean, Summary
from shotstats.analysis.stats.interval import Interval
from shotstats.reports.document.numbers import Units
from shotstats.reports.figures.rows import draw_estimate, draw_within, fitted_axis, row_names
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
        The means to draw, by default all. The axis fits the intervals of the whole result.
    answers
        If the outcome is accuracy, these add a dashed line at the majority class's share.
    """
    ax, rows = axes(ax), result.means if rows is None else rows
    scale = Units(result.scale).multiplier
    guesses = {(*each.group.items(), each.level): each.majority_accuracy for each in answers}
    axis, dots = mean_axis(result, rows, answers)
    for row, mean in enumerate(rows):
        draw_within(ax, row, dots[row], axis)
        ends = () if mean.too_few else (scale * mean.low, scale * mean.high)
        draw_estimate(ax, row, scale * mean.estimate, ends)
        if guess := guesses.get((*mean.group.items(), mean.level)):
            ax.plot([scale * guess] * 2, [row - 0.5, row + 0.5], color=INK, lw=0.7, dashes=(4, 3))
    ax.set_xlim(axis.low, axis.high)
    groups = (mean.group for mean in result.means)
    label_rows(ax, row_names([(mean.group, mean.level) for mean in rows], groups))
    ax.set_xlabel(label(outcome_axis(result.question, result.scale), cells=60))
    return ax


def mean_axis(
    result: Summary, rows: Sequence[Mean], answers: Sequence[AnswerShares]
) -> tuple[Interval, list[list[float]]]:
    """The axis, which all figures of a result share, and each row's dots."""
    scale, marks = Units(result.scale).multiplier, [each.majority_accuracy for each in answers]
    for mean in result.means:
        marks += [mean.estimate] if mean.too_few else [mean.estimate, mean.low, mean.high]
    every = (scale * value for mean in result.means for value in mean.set_means.values())
    dots = [[scale * value for value in mean.set_means.values()] for mean in rows]
    return fitted_axis((scale * mark for mark in marks), every), dots
