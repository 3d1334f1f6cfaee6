"""Where does each rate lie, and how sure is it?"""

from itertools import groupby

from matplotlib.axes import Axes

from shotstats.reports.figures.style import ACCENT, GREY, INK, PALE, axes, label_rows, styled
from shotstats.reports.topics.rates.judged import JudgedTopic
from shotstats.reports.topics.rates.rows import RateRow, level_name
from shotstats.reports.topics.rates.section import RatesTopic

MOST_ROWS = 36


def figure_rows(topic: RatesTopic) -> list[tuple[str, RateRow | None]]:
    """Return the label and line of each row that there is room for. A heading has no line."""
    lines = topic.rows
    main = [line for line in lines if line.main]
    if len(main) == len(lines) or len(lines) + len(main) > MOST_ROWS:
        against = len({line.measure for line in main}) > 1
        ranked = sorted(main, key=lambda line: -line.estimate)[:MOST_ROWS]
        return [(level_name(x, lines) + f" against {x.measure}" * against, x) for x in ranked]
    rows: list[tuple[str, RateRow | None]] = []
    for name, own in groupby(lines, key=lambda line: level_name(line, lines)):
        rows += [(name, None)] * (len(main) > 1)
        judged = isinstance(topic, JudgedTopic)
        rows += [("all at once" if judged and x.main else x.measure, x) for x in own]
    return rows


@styled
def plot_rates(topic: RatesTopic, *, ax: Axes | None = None) -> Axes:
    """Draw each estimate with its interval, those to quote in colour."""
    ax, rows, units = axes(ax), figure_rows(topic), topic.units
    label_rows(ax, [name for name, _ in rows])
    for row, (_, line) in enumerate(rows):
        if line is None:
            ax.axhspan(row - 0.4, row + 0.4, color=PALE, linewidth=0)
            continue
        colour = ACCENT if line.main else GREY
        if not line.too_few:
            ax.hlines(row, units.multiplier * line.low, units.multiplier * line.high, color=colour)
        fill = "full" if line.main else "none"
        ax.plot(
            units.multiplier * line.estimate, row, "o", color=colour, fillstyle=fill, clip_on=False
        )
    if topic.reference is not None:
        ax.axvline(units.multiplier * topic.reference, color=INK, linewidth=0.6)
    ax.set_xlabel(topic.axis)
    return ax
