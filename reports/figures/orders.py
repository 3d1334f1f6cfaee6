"""The outcome under each order of each example set."""

from statistics import fmean

from matplotlib.axes import Axes

from shotstats.analysis.diagnostics.orders import OrderSpread
from shotstats.analysis.results import Summary
from shotstats.reports.document.numbers import Units
from shotstats.reports.figures.rows import draw_dots, draw_estimate
from shotstats.reports.figures.style import axes, label, label_rows, outcome_axis, styled


@styled
def plot_orders(
    spread: OrderSpread, result: Summary, *, n_sets: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each order and the mean, for the first ``n_sets`` sets or for all."""
    ax, scale = axes(ax), Units(result.scale).multiplier
    sets = sorted(list(spread.means.items())[:n_sets], key=lambda entry: -fmean(entry[1]))
    for row, (_, means) in enumerate(sets):
        draw_dots(ax, row, [scale * mean for mean in means], jitter=0.25)
        draw_estimate(ax, row, scale * fmean(means))
    label_rows(ax, [f"set {name}" for name, _ in sets])
    ax.set_xlabel(label(outcome_axis(result.question, result.scale), cells=60))
    return ax
