"""The items on which a level and its baseline differ most."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shotstats.analysis.contrasts.pairing import pair
from shotstats.analysis.levels import Split, encode
from shotstats.analysis.results import Comparison
from shotstats.design.factors import ITEM


@dataclass(frozen=True)
class MovedItem:
    """One item's mean outcome under the level and under the baseline, over paired prompts."""

    item: object
    level_mean: float
    baseline_mean: float
    n_prompts: int


def moved_items(
    frame: pd.DataFrame, table: Split, contrast: Comparison, *, n: int = 5
) -> tuple[MovedItem, ...]:
    """Return up to ``n`` items that fell most and ``n`` that rose most, from the lowest.

    ``table`` is ``frame``, split. Extremes are partly luck, so these are for reading, not testing.
    None are returned where items were given one prompt each, or where one name is several items'.
    """
    levels = next(levels for group, levels in table.groups if group == contrast.group)
    pairs = pair(levels[contrast.level].observations, levels[contrast.baseline].observations)
    if pairs is None or ITEM.name not in frame or ITEM.name not in pairs.first.codes:
        return ()
    if (
        pairs.first.count(ITEM.name) < contrast.scope.n_items
        or ITEM.name in contrast.scope.unpaired
    ):
        return ()
    first, second = pairs.first.mean_by(ITEM.name), pairs.second.mean_by(ITEM.name)
    change, counts = (
        (first.values - second.values).round(12),
        np.bincount(pairs.first.index(ITEM.name)),
    )
    ranked = [at for at in np.argsort(change, kind="stable") if counts[at] > 1]
    moved = [at for at in ranked[:n] if change[at] < 0] + [
        at for at in ranked[-n:] if change[at] > 0
    ]
    names = encode(frame[ITEM.name]).names
    return tuple(
        MovedItem(
            names[first.codes[ITEM.name][at]],
            float(first.values[at]),
            float(second.values[at]),
            int(counts[at]),
        )
        for at in moved
    )
