"""The variance budget."""

from matplotlib.axes import Axes

from shotstats.analysis.joint import Joint
from shotstats.analysis.results import Comparisons
from shotstats.reports.design_text import join, outcome_name
from shotstats.reports.figures.rows import draw_estimate
from shotstats.reports.figures.style import axes, label, label_rows, styled
from shotstats.reports.joint_text import source_name
from shotstats.reports.numbers import Units

#: Items differ from each other far more than prompts do, and would flatten the other rows.
_OF_ITEMS = ("item", "residual")


def budget_rows(joint: Joint) -> list[int]:
    """The places in the budget of the sources that move a whole prompt's mean."""
    sources = (share.source.split(":")[-1] for share in joint.budget)
    return [at for at, source in enumerate(sources) if source not in _OF_ITEMS]


@styled
def plot_budget(joint: Joint, result: Comparisons, *, ax: Axes | None = None) -> Axes:
    """Draw the standard deviation of each source that moves a whole prompt's mean."""
    ax, scale = axes(ax), Units(result.is_rate).scale
    shares = sorted((joint.budget[at] for at in budget_rows(joint)), key=lambda s: -s.estimate)
    for row, share in enumerate(shares):
        draw_estimate(ax, row, scale * share.estimate, (scale * share.low, scale * share.high))
    label_rows(ax, [join([source_name(n, result) for n in (s.source, *s.merged)]) for s in shares])
    ax.set_xlim(left=-0.015 * ax.get_xlim()[1])
    title = f"Standard deviation of {outcome_name(result.question)}"
    ax.set_xlabel(label(title + (" (points)" if result.is_rate else ""), cells=60))
    return ax
