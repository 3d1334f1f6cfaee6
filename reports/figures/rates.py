"""Where does each rate lie, and how sure is it?"""

from matplotlib.axes import Axes

from shotstats.analysis.rates.wins import EVEN, WinRates
from shotstats.reports.figures.style import ACCENT, GREY, INK, axes, label_rows, styled
from shotstats.reports.rates_text import Line, Rates, account, level_name

MOST_ROWS = 36


def drawn_lines(result: Rates) -> dict[str, Line]:
    """Return the lines that the figure has room for, by their labels."""
    lines = list(account(result).lines)
    several = sum(line.main for line in lines) > 1
    if isinstance(result, WinRates):
        lines.sort(key=lambda line: -line.mean.estimate)
    shown = lines if len(lines) <= MOST_ROWS else [line for line in lines if line.main][:MOST_ROWS]
    opponents = len({line.measure for line in lines}) > 1
    labelled = {}
    for line in shown:
        name = level_name(line, lines)
        if isinstance(result, WinRates):
            labelled[f"{name} against {line.measure}" if opponents else name] = line
        else:
            labelled[f"{name}: {line.measure}" if several else line.measure] = line
    return labelled


@styled
def plot_rates(result: Rates, *, ax: Axes | None = None) -> Axes:
    """Draw each estimate with its interval, those to quote in colour."""
    ax, lines, units = axes(ax), drawn_lines(result), account(result).units
    for row, line in enumerate(lines.values()):
        mean, colour = line.mean, ACCENT if line.main else GREY
        if not mean.too_few:
            ax.hlines(row, units.scale * mean.low, units.scale * mean.high, color=colour)
        fill = "full" if line.main else "none"
        ax.plot(units.scale * mean.estimate, row, "o", color=colour, fillstyle=fill, clip_on=False)
    if isinstance(result, WinRates):
        ax.axvline(units.scale * EVEN, color=INK, linewidth=0.6)
    label_rows(ax, list(lines))
    ax.set_xlabel(
        "Win rate (%)" if isinstance(result, WinRates) else "Rate (%)" if units.is_rate else "Mean"
    )
    return ax
