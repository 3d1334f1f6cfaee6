"""The weights under which tasks add up to the total of their lm-eval group.

lm-eval averages all the tasks below a group, however they are nested: by their sizes or, under
``weight_by_size: false``, equally. Its results file does not say which, but the total shows it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shotstats.design.notes import Note
from shotstats.readers.parts import Part
from shotstats.readers.tables.levels import values_of
from shotstats.table import Table


def with_task_weights(table: Table, parts: Sequence[Part], outcome: str) -> Table:
    """Weight the tasks of each group, which together count as one task."""
    runs: dict[tuple[str, str | None], list[Part]] = defaultdict(list)
    totals = {}
    for part in parts:
        if part.evidence and part.evidence.group and "task" in part.frame:
            group, total = part.evidence.group
            totals[group, part.run] = total
            runs[group, part.run].append(part)
    fits = {key: _fits(members, totals[key], outcome) for key, members in runs.items()}
    weights, notes = dict[str, float](), []
    # A run whose total fits only one weighting settles it for the others.
    for (group, run), members in sorted(runs.items(), key=lambda run: len(fits[run[0]]) != 1):
        tasks = [values_of(part, "task")[0] for part in members]
        equally = fits[group, run] == ["equally"]
        sizes = np.array([1 if equally else part.frame["item"].nunique() for part in members])
        if len(tasks) > 1 and not weights.keys() & tasks:
            weights |= dict(zip(tasks, (sizes / sizes.sum()).tolist(), strict=True))
            how = "equally" if equally else "by size"
            text = _AS_TOTALLED if fits[group, run] else _NOT_AS_TOTALLED
            notes.append(Note("group_weighted", text, group=group, how=how))
    return replace(table.having(table.frame, *notes), task_weights=weights)


_AS_TOTALLED = "The tasks of {group!r} are weighted {how}, as in lm-eval's total of that group."
_NOT_AS_TOTALLED = (
    "The tasks of {group!r} are weighted {how}, but do not give lm-eval's total of that group: "
    "some may be lacking, or the group has a formula of its own."
)


def _fits(members: Sequence[Part], totals: Mapping[str, Any], outcome: str) -> list[str]:
    """Return the weightings that give the group's total: of ``outcome``, if it has one."""
    for key in sorted(totals, key=lambda key: not key.startswith(f"{outcome},")):
        metric, _, kept = key.partition(",")
        frames = [part.frame for part in members if metric in part.frame]
        rows = [f[metric][f["filter"] == kept] if "filter" in f else f[metric] for f in frames]
        if (rows := [own for own in rows if own.count()]) and isinstance(totals[key], int | float):
            means, sizes = [own.mean() for own in rows], [len(own) for own in rows]
            found = {"by size": np.average(means, weights=sizes), "equally": np.mean(means)}
            return [how for how in found if math.isclose(found[how], totals[key], abs_tol=1e-6)]
    return []
