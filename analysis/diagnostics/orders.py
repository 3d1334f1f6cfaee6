"""How far the order of one set's examples moves the outcome."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shotstats.analysis.levels import split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.design.factors import ORDER, SET

#: The orders of three examples. Fewer orders are covered by the variance budget alone.
FEWEST_ORDERS = 6


@dataclass(frozen=True, kw_only=True)
class OrderSpread:
    """One level's sets that were run in many orders, within one group.

    Attributes
    ----------
    means
        For each such set, by name, the mean outcome under each of its orders.
    complete
        Each of them was run in every order.
    """

    group: Group
    level: str
    means: Mapping[str, tuple[float, ...]]
    complete: bool

    @property
    def low(self) -> float:
        """The lowest mean of any order."""
        return min(map(min, self.means.values()))

    @property
    def high(self) -> float:
        """The highest mean of any order."""
        return max(map(max, self.means.values()))

    @property
    def median_range(self) -> float:
        """The gap between a set's highest and lowest order, for the median set."""
        return float(np.median([np.ptp(means) for means in self.means.values()]))


def order_spread(frame: pd.DataFrame, question: Question) -> tuple[OrderSpread, ...]:
    """Return the mean under each order of each set that has six orders or more.

    These describe the scored items. Some of the spread is the luck of those items, so the
    best order's mean overstates what it would do on others.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "a", "shots": 3, "set": 0, "order": range(6)})
    >>> (spread,) = order_spread(frame.assign(correct=[0.5, 0.75] * 3), Question())
    >>> spread.median_range, spread.complete
    (0.25, True)
    """
    if ORDER.name not in frame or frame[ORDER.name].nunique() < FEWEST_ORDERS:
        return ()
    table, spreads = split(frame, question), []
    for group, levels in table.groups:
        for level in levels.values():
            if ORDER.name not in level.observations.codes:
                continue
            prompts = level.observations.mean_by(SET.name, ORDER.name)
            sets, starts = np.unique(prompts.codes[SET.name], return_index=True)
            means = {
                table.set_names[code]: tuple(values.tolist())
                for code, values in zip(sets, np.split(prompts.values, starts[1:]), strict=True)
                if len(values) >= FEWEST_ORDERS
            }
            shots = group.get("shots")
            every = math.factorial(min(shots, 20)) if isinstance(shots, int) and shots > 0 else 0
            complete = all(len(values) == every for values in means.values())
            if means:
                spreads.append(
                    OrderSpread(group=group, level=level.name, means=means, complete=complete)
                )
    return tuple(spreads)
