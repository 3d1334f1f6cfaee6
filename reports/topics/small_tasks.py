"""Keep a report from diagnosing single tasks that are too small to show anything."""

from collections.abc import Sequence
from dataclasses import replace

from shotstats.analysis.results import Scope
from shotstats.design.factors import TASK
from shotstats.design.notes import Note
from shotstats.reports.results import InGroup, Results

#: With fewer items, a task's share of any answer is uncertain by as much as 18 points.
FEWEST_ITEMS = 30

_LEFT_OUT = (
    "Tasks with fewer than {fewest} items ({n:,} of {total:,}) count in the result, but are too "
    "small to diagnose one by one. Their diagnostics are only in results.json."
)


def is_small(scope: Scope) -> bool:
    """Whether a task is known to have too few items to be diagnosed alone."""
    return 0 < scope.n_items < FEWEST_ITEMS


def without_small_tasks(results: Results) -> Results:
    """Return the results without the diagnostics of small tasks, and with a note that says so."""
    means = results.summary.means
    tasks = {mean.group.get(TASK.name) for mean in means} - {None}
    small = tasks - {mean.group.get(TASK.name) for mean in means if not is_small(mean.scope)}
    if not results.summary.overall or not small:
        return results

    def kept(rows: Sequence[InGroup]) -> tuple[InGroup, ...]:
        return tuple(row for row in rows if row.group.get(TASK.name) not in small)

    found, result = results.diagnosis, results.comparisons
    found = replace(
        found,
        answers=kept(found.answers),
        label_bias=kept(found.label_bias),
        orders=kept(found.orders),
        selection=kept(found.selection),
        ranking=found.ranking if found.ranking and kept(found.ranking.auc.comparisons) else None,
    )
    left_out = Note("small_tasks", _LEFT_OUT, fewest=FEWEST_ITEMS, n=len(small), total=len(tasks))
    if result is None:
        return replace(results, diagnosis=found, notes=(*results.notes, str(left_out)))
    notes = (*(note for note in result.notes if note.code != "no_joint"), left_out)
    result = replace(result, joints=kept(result.joints or ()), notes=notes)
    return replace(results, diagnosis=found, comparisons=result)
