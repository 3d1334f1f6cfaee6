"""Does an effect differ between models, shot counts or other groups?"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

from shotstats.analysis.contrasts.compare import compare_levels, within
from shotstats.analysis.contrasts.pairing import pair
from shotstats.analysis.levels import Level, Split, all_orders, describe
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons, Group
from shotstats.design.factors import ROW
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

    The difference of differences, paired on the shared sets and items, goes through the test of
    `compare`. In a result's group, ``across`` holds one value and `reference` of it the value
    that is subtracted. Holm's adjustment runs across these results alone.
    """
    groups, notes = [], list[Note]()
    for (group, before), (other, after) in combinations(table.groups, 2):
        if across in group and across in other and {**group, across: other[across]} == other:
            both = {**other, reference(across): group[across]}
            groups.append((both, _changes(after, before, both, notes)))
    if not groups:
        known = [name for name in table.groups[0][0] if name in _varying(table)]
        hint = f"It can be {listing(known)}." if known else "This table has one group."
        raise ShotstatsError(
            f"--across takes a column whose groups are analysed apart, such as model or shots, "
            f"and no two groups differ in {across!r} alone. {hint}"
        )
    paired = [(group, levels) for group, levels in groups if len(levels) > 1]
    if not paired:
        raise ShotstatsError(
            f"The groups of {across!r} share no sets and items, so their effects cannot be paired."
        )
    largest = table.scale.limits[1] - table.scale.limits[0]
    notes += [
        Note("skipped", "Left out {group}: nothing is paired.", group=describe(group))
        for group, found in groups
        if len(found) < 2
    ]
    scale = replace(table.scale, limits=(-largest, largest))
    changed = replace(table, groups=tuple(paired), scale=scale, notes=tuple(notes))
    return compare_levels(changed, replace(question, better="unknown"), all_pairs=all_pairs)


def reference(across: str) -> str:
    """The name under which a group holds the value of ``across`` that is subtracted."""
    return f"minus_{across}"


def _varying(table: Split) -> set[str]:
    first = table.groups[0][0]
    return {name for group, _ in table.groups for name in group if group[name] != first.get(name)}


def _changes(
    after: Mapping[str, Level], before: Mapping[str, Level], group: Group, notes: list[Note]
) -> dict[str, Level]:
    """Each level's outcomes in one group minus those in the other."""
    changes = {}
    for name in (name for name in before if name in after):
        a, b = after[name], before[name]
        pairs = None if ROW in a.observations.codes else pair(a.observations, b.observations)
        if pairs:
            changes[name] = replace(a, observations=pairs.differences, all_orders=all_orders(a, b))
        if n_left := pairs.n_unpaired if pairs else a.n_rows + b.n_rows:
            text = "{level!r}{within}: left out {n:,} rows with no partner."
            notes.append(Note("unpaired", text, level=name, within=within(group), n=n_left))
    return changes
