"""Does an effect differ between models, shot counts or other groups?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from shotstats.analysis.combined import weighted_sum
from shotstats.analysis.contrasts.compare import comparison_of, contrasts_of, judged, within
from shotstats.analysis.contrasts.contrast import Contrast, contrast
from shotstats.analysis.contrasts.pairing import overlaps, pair
from shotstats.analysis.levels import Level, Split, all_orders
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons, Group
from shotstats.analysis.sampling import OF_ITEMS
from shotstats.analysis.sequential.looks import most_cautious
from shotstats.design.columns import APART
from shotstats.design.factors import ITEM, ROW, TASK
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing


def compare_across(
    table: Split,
    question: Question,
    across: str,
    *,
    all_pairs: bool = False,
) -> Comparisons:
    """Test each effect's change between every two values of the column ``across``.

    Where the two groups have the same items, the difference of differences goes through the test
    of `compare`. Otherwise the two effects' variances are added. In a result's group, ``across``
    holds one value and `reference` of it the value that is subtracted. Holm's adjustment runs
    across these results alone.
    """
    question, notes = replace(question, better="unknown"), list[Note]()
    largest = table.scale.limits[1] - table.scale.limits[0]
    changed = replace(table, scale=replace(table.scale, limits=(-largest, largest)), notes=())
    pairs = [
        ({**other, reference(across): group[across]}, after, before)
        for (group, before), (other, after) in combinations(table.groups, 2)
        if across in group and across in other and {**group, across: other[across]} == other
    ]
    if not pairs:
        known = [name for name in table.groups[0][0] if name in _varying(table)]
        hint = f"It can be {listing(known)}." if known else "This table has one group."
        raise ShotstatsError(
            f"--across takes a column whose groups are analysed apart, such as model or shots, "
            f"and no two groups differ in {across!r} alone. {hint}"
        )
    found = []
    for group, after, before in pairs:
        both = {name: level for name, level in after.items() if name in before}
        changes = _changes(after, before, across, group, notes)
        for level, baseline in contrasts_of(changes or both, question, all_pairs=all_pairs):
            if changes:
                result = contrast(level, baseline, changed)
            else:
                effects = [
                    contrast(side[level.name], side[baseline.name], table)
                    for side in (after, before)
                ]
                result = _difference(effects, table)
            if result:
                found.append(
                    comparison_of(result, group, level.name, baseline.name, changed, question)
                )
    if not found:
        raise ShotstatsError(f"No two groups of {across!r} have the same two levels to compare.")
    return judged(found, changed, question, notes)


def reference(across: str) -> str:
    """The name under which a group holds the value of ``across`` that is subtracted."""
    return f"minus_{across}"


def _varying(table: Split) -> set[str]:
    first = table.groups[0][0]
    return {name for group, _ in table.groups for name in group if group[name] != first.get(name)}


def _changes(
    after: Mapping[str, Level],
    before: Mapping[str, Level],
    across: str,
    group: Group,
    notes: list[Note],
) -> dict[str, Level]:
    """Each level's outcomes in one group minus those in the other, if all can be paired."""
    changes, left_out = {}, []
    for name in (name for name in before if name in after):
        a, b = after[name], before[name]
        pairs = pair(a.observations, b.observations) if _same_items(a, b, across) else None
        if pairs is None:
            return {}
        changes[name] = replace(a, observations=pairs.differences, all_orders=all_orders(a, b))
        changes[name] = replace(changes[name], look=most_cautious([a.look, b.look]))
        if a.correction and b.correction:
            measured = a.correction.measured + b.correction.measured
            changes[name] = replace(
                changes[name], correction=replace(a.correction, measured=measured)
            )
        text = "{level!r}{within}: left out {n:,} rows with no partner."
        if pairs.n_unpaired:
            left_out.append(
                Note("unpaired", text, level=name, within=within(group), n=pairs.n_unpaired)
            )
    notes += left_out
    return changes


def _same_items(after: Level, before: Level, across: str) -> bool:
    """Two tasks never have them. Two groups of the user's have them only if all their ids agree."""
    a, b = after.observations, before.observations
    if across == TASK.name or ROW in a.codes or after.n_counted:
        return False
    if not all(ITEM.name in side.codes for side in (a, b)):
        return True
    if across in (*APART, "wording"):
        return overlaps(a, b, OF_ITEMS)
    return np.array_equal(np.unique(a.codes[ITEM.name]), np.unique(b.codes[ITEM.name]))


def _difference(effects: Sequence[Contrast | None], table: Split) -> Contrast | None:
    after, before = effects
    if after is None or before is None:
        return None
    estimate = weighted_sum([after.estimate, before.estimate], np.array([1.0, -1.0]), table)
    return Contrast(
        estimate=replace(estimate, scope=replace(estimate.scope, unpaired=(ITEM.name,))),
        differences=None,
        level_mean=after.level_mean - before.level_mean,
        baseline_mean=after.baseline_mean - before.baseline_mean,
        look=most_cautious([after.look, before.look]),
    )
