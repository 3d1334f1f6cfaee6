"""How far does repairing the scorer move each system's score?"""

from matplotlib.axes import Axes

from shotstats.analysis.audit.results import TaskAudit
from shotstats.reports.figures.style import ACCENT, GREY, axes, label_rows, styled
from shotstats.reports.topics.audit_findings import system_name


@styled
def plot_audit(task: TaskAudit, *, ax: Axes | None = None) -> Axes:
    """Draw each system's reported and repaired score, and the bounds on its true score."""
    ax = axes(ax)
    systems = sorted(task.systems, key=lambda system: -system.reported)
    rows = range(len(systems))
    lower, upper = [100 * s.lower for s in systems], [100 * s.upper for s in systems]
    ax.hlines(rows, lower, upper, color=ACCENT, alpha=0.25, linewidth=7)
    reported, repaired = [100 * s.reported for s in systems], [100 * s.repaired for s in systems]
    ax.plot(reported, rows, "o", color=GREY, fillstyle="none", markersize=8, clip_on=False)
    ax.plot(repaired, rows, "o", color=ACCENT, clip_on=False)
    label_rows(ax, [system_name(system.system) for system in systems])
    ax.set_xlim(left=0)
    ax.set_xlabel("Score (%)")
    return ax
