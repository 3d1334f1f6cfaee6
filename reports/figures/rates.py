"""Where does each rate lie, and how sure is it?"""

from itertools import groupby

from matplotlib.axes import Axes

from shotstats.analysis.means.judged import JudgedRates
from shotstats.analysis.means.wins import EVEN, WinRates
from shotstats.reports.figures.style import ACCENT, GREY, INK, PALE, axes, label_rows, styled
from shotstats.reports.topics.rates_text import Line, Rates, account, level_name

MOST_ROWS = 36


def figure_rows(result: Rates) -> list[tuple[str, Line | None]]:
    """Return the label and line of each row that there is room for. A heading has no line."""
    lines = account(result).lines
    main = [line for line in lines if line.main]
    if isinstance(result, WinRates) or len(lines) + len(main) > MOST_ROWS:
        against = len({line.measure for line in main}) > 1
        ranked = sorted(main, key=lambda line: -line.mean.estimate)[:MOST_ROWS]
        return [(level_name(x, lines) + f" against {x.measure}" * against, x) for x in ranked]
    rows: list[tuple[str, Line | None]] = []
    for name, own in groupby(lines, key=lambda line: level_name(line, lines)):
        rows += [(name, None)] * (len(main) > 1)
        judged = isinstance(result, JudgedRates)
        rows += [("all at once" if judged and x.main else x.measure, x) for x in own]
    return rows


@styled
def plot_rates(result: Rates, *, ax: Axes | None = None) -> Axes:
    """Draw each estimate with its interval, those to quote in colour."""
    ax, rows, units = axes(ax), figure_rows(result), account(result).units
    label_rows(ax, [name for name, _ in rows])
    for row, (_, line) in enumerate(rows):
        if line is None:
            ax.axhspan(row - 0.4, row + 0.4, color=PALE, linewidth=0)
            continue
        mean, colour = line.mean, ACCENT if line.main else GREY
        if not mean.too_few:
            ax.hlines(row, units.multiplier * mean.low, units.multiplier * mean.high, color=colour)
        fill = "full" if line.main else "none"
        ax.plot(
            units.multiplier * mean.estimate, row, "o", color=colour, fillstyle=fill, clip_on=False
        )
    if isinstance(result, WinRates):
        ax.axvline(units.multiplier * EVEN, color=INK, linewidth=0.6)
    ax.set_xlabel(
        "Win rate (%)"
        if isinstance(result, WinRates)
        else "Rate (%)"
        if units.scale.is_rate
        else units.heading("Mean", of_values=True)
    )
    return ax
