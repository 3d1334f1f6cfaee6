"""The report's audit of how answers were scored."""

from shotstats.analysis.audit.results import Audit, TaskAudit
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Bullets, Caveat, Plot, Section
from shotstats.reports.figures.audit import plot_audit
from shotstats.reports.figures.style import rows_height
from shotstats.reports.topics.audit_findings import system_name
from shotstats.reports.topics.audit_text import headline, task_blocks
from shotstats.reports.topics.benchmark_text import benchmark_blocks

_MOST_PLOTTED = 24


def audit_section(audit: Audit, *, include_text: bool = False) -> Section:
    """Return the section. Only with ``include_text`` does it quote answers."""
    blocks: list[Block] = []
    for task in audit.tasks:
        opening, *rest = task_blocks(task, alpha=audit.alpha, include_text=include_text)
        own = [opening, *_figure(task), *rest]
        blocks += [Section(system_name(task.task), own)] if task.task else own
    blocks += benchmark_blocks(audit.benchmarks)
    blocks += [Bullets(audit.notes)] if audit.notes else []
    return Section("Audit of the scoring", blocks)


def audit_caveats(audit: Audit) -> list[Caveat]:
    """Return what the first screen must say if the scores behind the verdict are in doubt."""
    doubtful = [task for task in audit.tasks if _in_doubt(task)]
    if not doubtful:
        return []
    where = f" in {count(len(doubtful), 'task')}" if len(audit.tasks) > 1 else ""
    opening = f"The scoring is in doubt{where}." if where else headline(doubtful[0])
    return [Caveat(f"{opening} Read the audit before relying on these results.")]


def _in_doubt(task: TaskAudit) -> bool:
    return any(system.n_rerun or system.n_repairable for system in task.systems)


def _figure(task: TaskAudit) -> list[Plot]:
    if not _in_doubt(task) or len(task.systems) > _MOST_PLOTTED:
        return []
    moved = sum(system.n_repairable for system in task.systems)
    caption = (
        f"Repair changes the score of {moved:,} of {count(task.n, 'answer')}. Grey rings are the "
        "reported scores, and dots the repaired ones."
    )
    if any(system.n_rerun for system in task.systems):
        caption += " Bars bound the true score until the unsettled answers are generated again."
    return [
        Plot(
            name="audit",
            caption=caption,
            alt="Each system's score as reported and as repaired, with bounds on the true score.",
            panels=[lambda ax: plot_audit(task, ax=ax)],
            height=rows_height([system_name(system.system) for system in task.systems]),
        )
    ]
