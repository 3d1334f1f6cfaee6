"""The items on which a level and its baseline differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.analysis.contrasts.pairing import pair
from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.levels import Level, Split
from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.analysis.stats.arrays import Codes, combine, lookup
from shotstats.analysis.stats.observations import Observations, stack
from shotstats.design.factors import ITEM

_Columns = dict[str, NDArray[Any]]

_SIDE = ":side"  # no factor has a colon in its name


@dataclass(frozen=True, kw_only=True)
class ChangeCounts:
    """How many of one contrast's paired items did better and worse, over all of its tasks.

    ``most_pairs`` is 1 where each level answered each item once.
    """

    group: Group
    level: str
    baseline: str
    n_items: int
    n_better: int
    n_worse: int
    most_pairs: int


@dataclass(frozen=True, kw_only=True)
class Changes:
    """The items whose mean outcome differs between a level and its baseline.

    Attributes
    ----------
    counts
        One for each contrast whose items are paired.
    items
        A row for each item that changed in a contrast, indexed by that one's place in ``counts``.
        Within a contrast the worse items come first, and the largest changes first among those.
    is_yes_no
        Every outcome is 0 or 1.
    """

    counts: tuple[ChangeCounts, ...]
    items: pd.DataFrame
    is_yes_no: bool


def changed_items(table: Split, result: Comparisons) -> Changes | None:
    """List the items that changed; ``None`` if no contrast is paired on its items.

    A pair is an answer of the level and one of the baseline to the same item, alike in all else
    that the contrast is paired on. So three repeats a side make nine pairs. Outcomes are as they
    were scored, without the corrections for judges. The list is for reading: nothing is tested.

    The columns are ``baseline_mean``, ``level_mean``, their ``difference``, ``is_better``,
    ``n_pairs``, ``share_better`` and ``share_worse`` of the pairs, and ``level_row`` and
    ``baseline_row``, the places in the table of a pair that changed most in the item's direction.

    Examples
    --------
    >>> from shotstats.analysis.contrasts.compare import compare_levels
    >>> from shotstats.analysis.levels import split
    >>> from shotstats.analysis.question import Question
    >>> frame = pd.DataFrame({"wording": [*"aaabbb"], "item": [*"xyzxyz"]})
    >>> question = Question(baseline="a")
    >>> table = split(frame.assign(correct=[0, 1, 1, 1, 1, 0]), question)
    >>> items = changed_items(table, compare_levels(table, question)).items
    >>> frame["item"][items["level_row"]].tolist(), items["difference"].tolist()
    (['z', 'x'], [-1.0, 1.0])
    """
    levels = {tuple(group.items()): own for group, own in table.groups}
    counts, lists, sign = list[ChangeCounts](), [], gain(result.question)
    for whole in result.deciding:
        parts = result.tasks_of(whole) if result.overall else []
        found = (
            _items(each, levels[tuple(each.group.items())], table, sign)
            for each in parts or [whole]
        )
        if paired := [each for each in found if each is not None]:
            columns = {name: np.concatenate([own[name] for own in paired]) for name in paired[0]}
            tasks = np.arange(len(paired)).repeat([len(own["n_pairs"]) for own in paired])
            items = pd.DataFrame(columns, index=tasks, copy=False)
            changed = _largest_first(items[items["difference"] != 0])
            lists.append(changed.set_axis(np.full(len(changed), len(counts))))
            counts.append(_counts(whole, items))
    if not counts:
        return None
    values = (level.answers.values for own in levels.values() for level in own.values())
    is_yes_no = all(((each == 0) | (each == 1)).all() for each in values)
    return Changes(counts=tuple(counts), items=pd.concat(lists), is_yes_no=is_yes_no)


def _counts(contrast: Comparison, items: pd.DataFrame) -> ChangeCounts:
    n_better = int(items["is_better"].sum())
    return ChangeCounts(
        group=contrast.group,
        level=contrast.level,
        baseline=contrast.baseline,
        n_items=len(items),
        n_better=n_better,
        n_worse=int((items["difference"] != 0).sum()) - n_better,
        most_pairs=int(items["n_pairs"].max()),
    )


def _largest_first(items: pd.DataFrame) -> pd.DataFrame:
    """Among equal changes the tasks, which index the rows, take turns."""
    turn = items.groupby([items.index, "is_better"]).cumcount()
    size = items["difference"].abs().to_numpy(np.float32)  # in which rounding errors tie
    return items.iloc[np.lexsort((turn, -size, items["is_better"]))]


def _items(
    contrast: Comparison, levels: Mapping[str, Level], table: Split, sign: float
) -> _Columns | None:
    """A row for each item that has a pair, changed or not."""
    level, baseline = levels[contrast.level], levels[contrast.baseline]
    if ITEM.name not in (shared := _paired_on(contrast, level, baseline, table)):
        return None
    sides = (
        Observations({name: each.codes[name] for name in shared}, each.values)
        for each in (level.answers, baseline.answers)
    )
    both = stack(list(sides), _SIDE)
    index, rows = both.index(*shared), np.concatenate([level.rows, baseline.rows])
    cells = _cells(both, index, rows)
    item = lookup(index, both.index(*table.design.path(ITEM.name)))[cells["index"]]
    sizes = np.bincount(item := combine([item], len(item)))
    before, after, rises, falls = (
        np.bincount(item, cells[name]) / sizes
        for name in ("baseline_mean", "level_mean", "rises", "falls")
    )
    difference = np.where(np.abs(after - before) > 1e-12 * table.span, after - before, 0.0)
    # The cell in which the item moved furthest its own way, and there the two most unlike answers.
    reach = np.where(difference[item] > 0, cells["rise"], cells["fall"])
    best, rose = np.lexsort((-reach, item))[np.cumsum(sizes) - sizes], difference > 0
    return {
        "baseline_mean": before,
        "level_mean": after,
        "difference": difference,
        "is_better": sign * difference > 0,
        "n_pairs": np.bincount(item, cells["n_pairs"]).astype(np.int64),
        "share_better": rises if sign > 0 else falls,
        "share_worse": falls if sign > 0 else rises,
        "level_row": np.where(rose, cells["level_top"][best], cells["level_bottom"][best]),
        "baseline_row": np.where(rose, cells["baseline_bottom"][best], cells["baseline_top"][best]),
    }


def _paired_on(contrast: Comparison, level: Level, baseline: Level, table: Split) -> Sequence[str]:
    """The factors on which the contrast was paired."""
    own = [*contrast.scope.unpaired, *contrast.scope.evened]
    own += [] if table.shared_phrases else [f.name for f in table.design if not f.shared]
    first, second = (each.observations.mean_over(*own) for each in (level, baseline))
    pairs = pair(first, second)
    names = pairs.first.codes if pairs else ()
    return [name for name in names if name in first.codes and name in second.codes]


def _cells(both: Observations, index: Codes, rows: Codes) -> _Columns:
    """Compare each of the level's answers in a cell with each of the baseline's, by sorting."""
    rank, distinct = pd.factorize(both.values, sort=True)
    part = 2 * index + both.codes[_SIDE]  # a cell's answers of the level, then of the baseline
    order = np.argsort(key := part * len(distinct) + rank, kind="stable")
    key, part, values, rows = key[order], part[order], both.values[order], rows[order]
    sizes = np.bincount(part, minlength=2 * int(index.max()) + 2)
    ends = np.cumsum(sizes)
    starts = ends - sizes

    # Where each of the level's answers would stand among the baseline's.
    own = part % 2 == 0
    cell, place = part[own] // 2, key[own] + len(distinct)
    below = np.searchsorted(key, place, "left") - starts[part[own] + 1]
    above = ends[part[own] + 1] - np.searchsorted(key, place, "right")

    paired = np.flatnonzero(sizes[::2] * sizes[1::2])
    first, second, sums = 2 * paired, 2 * paired + 1, np.bincount(part, values)
    n_pairs = sizes[first] * sizes[second]
    return {
        "index": paired,
        "level_mean": sums[first] / sizes[first],
        "baseline_mean": sums[second] / sizes[second],
        "n_pairs": n_pairs,
        "rises": np.bincount(cell, below)[paired] / n_pairs,
        "falls": np.bincount(cell, above)[paired] / n_pairs,
        "rise": values[ends[first] - 1] - values[starts[second]],
        "fall": values[ends[second] - 1] - values[starts[first]],
        "level_top": rows[ends[first] - 1],
        "level_bottom": rows[starts[first]],
        "baseline_top": rows[ends[second] - 1],
        "baseline_bottom": rows[starts[second]],
    }
