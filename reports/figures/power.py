"""Power against the size of the next study."""

from matplotlib.axes import Axes

from shotstats.analysis.planning.results import Plan, Plans
from shotstats.design.factors import ITEM
from shotstats.errors import count
from shotstats.reports.figures.rows import row_names
from shotstats.reports.figures.style import ACCENT, GREY, INK, axes, label, styled

_MOST_CURVES = 6
_LINE_HEIGHT = 7.0  # of a label, in points of power


def curved(result: Plans) -> list[Plan]:
    """The plans to draw: the first few with a curve along the same count."""
    plans = [each for each in result.plans if each.curve]
    plans = [each for each in plans if each.size.sets] or plans
    return [p for p in plans if p.size.solved == plans[0].size.solved][:_MOST_CURVES]


@styled
def plot_power(result: Plans, *, ax: Axes | None = None) -> Axes:
    """Draw each contrast's power curve, with a dot at the size that is planned.

    A dashed curve has more than was asked for of something that there was too little of.
    """
    ax, plans = axes(ax), curved(result)
    if result.goal.power:
        ax.axhline(100 * result.goal.power, color=INK, lw=0.6, zorder=1)
    names = row_names([(each.pilot.group, each.pilot.level or "") for each in plans])
    ends = []
    for plan, name in zip(plans, names, strict=True):
        curve = plan.curve or {}
        counts, powers = list(curve), [100 * each for each in curve.values()]
        ax.plot(counts, powers, color=ACCENT, ls="--" if plan.enlarged else "-")
        point = counts[-1], powers[-1]
        if plan.proposed and plan.proposed.power is not None:
            ax.plot(plan.final.n, 100 * plan.proposed.power, "o", color=ACCENT)
        ends.append((point, "\n".join(filter(None, [label(name, cells=24), _size(plan)]))))
    ax.set_xlim(0, max(point[0] for point, _ in ends))
    ax.locator_params(axis="x", integer=True)
    ax.set_ylim(0, 102)
    _name_curves(ax, ends)
    ax.set_xlabel(plans[0].size.solved.plural.capitalize())
    ax.set_ylabel(
        "Chance of so narrow an interval (%)" if result.goal.kind == "half_width" else "Power (%)"
    )
    return ax


def _size(plan: Plan) -> str:
    """The planned count, and any other that had to grow."""
    if not plan.proposed:
        return ""
    size, asked = plan.final, plan.size
    others = (each for each in size.design if each.name in size.counts and each != size.solved)
    grown = {each.noun: n for each in others if (n := size.count(each)) > asked.count(each)}
    if size.item_pool > asked.item_pool:
        grown[ITEM.noun] = size.distinct_items
    if size.solved.name in size.item_path:  # they grow with their groups
        grown.pop(ITEM.noun, None)
    counts = {size.solved.noun: size.n} | grown
    return ", ".join(count(n, noun.split()[-1]) for noun, n in counts.items())


def _name_curves(ax: Axes, ends: list[tuple[tuple[int, float], str]]) -> None:
    """Put each name beside the end of its curve, lower where names would overlap."""
    top = 104.0
    for point, name in sorted(ends, key=lambda end: -end[0][1]):
        half = _LINE_HEIGHT * (name.count("\n") + 1) / 2
        height = min(point[1], top - half)
        top = height - half - 1
        ax.annotate(
            name,
            point,
            (1.05, height),
            textcoords=("axes fraction", "data"),
            va="center",
            linespacing=1.15,
            annotation_clip=False,
            arrowprops={"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (0, 0.5)},
        )
