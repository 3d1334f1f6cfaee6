"""The variance budget."""

from matplotlib.axes import Axes

from shotstats.analysis.contrasts.budget import Share
from shotstats.analysis.contrasts.joint import Joint
from shotstats.analysis.results import Comparisons
from shotstats.analysis.sampling import OF_ITEMS
from shotstats.reports.document.numbers import Units
from shotstats.reports.figures.rows import draw_estimate
from shotstats.reports.figures.style import axes, label, label_rows, styled
from shotstats.reports.topics.design import outcome_name
from shotstats.reports.topics.joint import share_name

#: Items differ from each other far more than prompts do, and would flatten the other rows.
_OF_ITEMS = {*OF_ITEMS, "residual"}


def prompt_shares(joint: Joint) -> list[Share]:
    """The sources that move a whole prompt's mean, the largest first."""
    shares = [share for share in joint.budget if _OF_ITEMS.isdisjoint(share.source.split(":"))]
    return sorted(shares, key=lambda share: -share.estimate)


@styled
def plot_budget(joint: Joint, result: Comparisons, *, ax: Axes | None = None) -> Axes:
    """Draw the standard deviation of each source that moves a whole prompt's mean."""
    ax, scale, shares = axes(ax), Units(result.scale).multiplier, prompt_shares(joint)
    for row, share in enumerate(shares):
        draw_estimate(ax, row, scale * share.estimate, (scale * share.low, scale * share.high))
    label_rows(ax, [share_name(share, result) for share in shares])
    ax.set_xlim(left=-0.015 * ax.get_xlim()[1])
    title = f"Standard deviation of {outcome_name(result.question)}"
    ax.set_xlabel(label(Units(result.scale).heading(title), cells=60))
    return ax
