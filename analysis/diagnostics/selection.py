"""How much of the best level's gain is the luck of having been picked."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.analysis.stats.bootstrap import Seed

FEWEST_SETS = 4


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Picking the best level of one group, the baseline included.

    Attributes
    ----------
    best, gain
        The level that leads over all the sets, and its difference from the baseline.
    chosen_gain, held_out_gain
        The pick's mean difference on the half of the sets that chose it, and on the other half.
    picks
        For each level that was ever picked, its share of the splits.
    """

    group: Group
    best: str
    gain: float
    chosen_gain: float
    held_out_gain: float
    picks: Mapping[str, float]
    n_sets: int
    n_splits: int


def selection(result: Comparisons, *, n_splits: int = 2000, rng: Seed = 0) -> tuple[Selection, ...]:
    """Pick the best level on a random half of the sets, and measure it on the other half.

    Only the sets that all of a group's levels share are used; there must be four, and two levels
    besides the baseline. Both halves have the same items, so luck in the items is not removed.

    Examples
    --------
    >>> import pandas as pd
    >>> from shotstats.analysis.contrasts.compare import compare
    >>> from shotstats.analysis.question import Question
    >>> frame = pd.DataFrame({"wording": [*"aaaabbbbcccc"], "set": [0, 1, 2, 3] * 3})
    >>> frame["correct"] = [0.5] * 4 + [0.75] * 4 + [0.25] * 4
    >>> (pick,) = selection(compare(frame, Question(baseline="a")))
    >>> pick.best, pick.held_out_gain
    ('b', 0.25)
    """
    if result.question.better == "unknown":
        return ()
    groups = defaultdict(list)
    for each in result.comparisons:
        groups[tuple(each.group.items())].append(each)
    sign, generator = gain(result.question), np.random.default_rng(rng)
    found = (_select(group, sign, n_splits, generator) for group in groups.values())
    return tuple(each for each in found if each)


def _select(
    group: list[Comparison], sign: float, n_splits: int, rng: np.random.Generator
) -> Selection | None:
    sets = [
        name for name in group[0].set_differences if all(name in c.set_differences for c in group)
    ]
    if len(group) < 2 or len(sets) < FEWEST_SETS:
        return None
    names = [group[0].baseline, *(each.level for each in group)]
    gains = np.array([[0.0] * len(sets), *([c.set_differences[s] for s in sets] for c in group)])
    half = np.arange(len(sets)) < (len(sets) + 1) // 2
    chooses = rng.permuted(np.tile(half, (n_splits, 1)), axis=1)  # (splits, sets)
    chosen, held_out = chooses @ gains.T / half.sum(), ~chooses @ gains.T / (~half).sum()
    # Rounding lets a tie go to the first level, whatever the order of the sums.
    picks = np.round(sign * chosen, 12).argmax(axis=1)
    best, splits = int(np.argmax(sign * gains.mean(axis=1))), np.arange(n_splits)
    shares = np.bincount(picks) / n_splits
    return Selection(
        group=group[0].group,
        best=names[best],
        gain=float(gains[best].mean()),
        chosen_gain=float(chosen[splits, picks].mean()),
        held_out_gain=float(held_out[splits, picks].mean()),
        picks={names[at]: float(shares[at]) for at in np.flatnonzero(shares)},
        n_sets=len(sets),
        n_splits=n_splits,
    )
