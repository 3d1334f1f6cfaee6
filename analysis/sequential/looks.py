"""What a test pays for being one of several looks at growing data.

A look is taken at the level ``2Φ(Φ⁻¹(α / 2 / divisor) / √share)``. While ``share`` is below 1 that
is the boundary of O'Brien and Fleming (1979), and from then on a flat one like Pocock's (1977).
Neither depends on when the earlier looks were, and the intervals hold at all looks at once
(Jennison and Turnbull 1989), so a run may stop for any reason.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from shotstats.analysis.stats.arrays import Codes
from shotstats.design.columns import CHOOSING, LOOK, LOOK_NUMBER, LOOK_SHARE, UNTIL_DECIDED
from shotstats.errors import ShotstatsError

# With these, looks after every set add a quarter of a point to a planned study's 5%, and a run
# until decided stays under 5%. See the stopping benchmark.
_EARLY_DIVISOR = 4
_UNTIL_DECIDED_DIVISOR = 6
_GROWN_DIVISOR = 5

_LEAST_ALPHA = 1e-100


@dataclass(frozen=True, kw_only=True)
class Look:
    """Where in its study a contrast is judged. The default is the one look at a finished study.

    Attributes
    ----------
    share
        The part of the planned data that is in hand or, in a run until decided, of the data that
        a verdict usually needs at the least. It is at most 1.
    until_decided
        The run stops at its first verdict, and has no planned end.
    number
        1, and one more for each smaller version of the study whose verdict was seen.

    Examples
    --------
    >>> round(Look(share=0.5).alpha(0.05), 5), round(Look(share=0.5).pvalue(0.00041), 3)
    (0.00041, 0.05)
    """

    share: float = 1.0
    until_decided: bool = False
    number: int = 1

    @property
    def divisor(self) -> float:
        """What the level of the test is divided by."""
        early = _EARLY_DIVISOR if self.share < 1 else 1
        grown = max(_GROWN_DIVISOR * (self.number - 1) ** 2, 1)
        return (_UNTIL_DECIDED_DIVISOR if self.until_decided else early) * grown

    def alpha(self, alpha: float) -> float:
        """The level of a plain test or interval that has the level ``alpha`` over all looks."""
        if self.divisor == 1:
            return alpha
        return max(2 * float(ndtr(ndtri(alpha / 2 / self.divisor) / self.share**0.5)), _LEAST_ALPHA)

    def pvalue(self, plain: float) -> float:
        """The least level over all looks at which a ``plain`` p-value is significant."""
        if self.divisor == 1:
            return plain
        z = ndtri(max(plain, _LEAST_ALPHA) / 2) * self.share**0.5
        return min(self.divisor * 2 * float(ndtr(z)), 1.0)

    def critical(self, alpha: float, df: float) -> float:
        """How many standard errors an interval reaches to each side."""
        return -float(stdtrit(df, self.alpha(alpha) / 2)) if df > 0 else np.inf

    def of_planned(self, count: int, planned: int | None) -> Self:
        """This look, at ``count`` of the ``planned`` sets or items. More is a study that grew."""
        if planned is None or count == planned:
            return self
        if count > planned:
            return replace(self, number=max(self.number, 2))
        return replace(self, share=min(self.share, max(count, 1) / planned))


FINAL = Look()


def most_cautious(looks: Iterable[Look]) -> Look:
    """The look at data that are put together from ``looks``."""
    looks = list(looks)
    return Look(
        share=min(each.share for each in looks),
        until_decided=any(each.until_decided for each in looks),
        number=max(each.number for each in looks),
    )


def look_of(frame: pd.DataFrame, rows: Codes) -> Look:
    """Read the look at some ``rows`` from the columns in which a run records it."""
    if not {LOOK, LOOK_SHARE, LOOK_NUMBER} <= set(frame):
        return FINAL
    kinds = frame[LOOK].iloc[rows]
    share, number = (
        pd.to_numeric(frame[name].iloc[rows], errors="coerce").astype(float).fillna(1)
        for name in (LOOK_SHARE, LOOK_NUMBER)
    )
    if not (share.min() > 0 and share.max() <= 1 and number.min() >= 1):
        raise ShotstatsError(
            f"A run writes {LOOK_SHARE!r} from above 0 to 1, and {LOOK_NUMBER!r} from 1 up, and "
            "this table has other values. Use the run's own table, or rename those columns."
        )
    return Look(
        share=float(share.min()),
        until_decided=bool(kinds.isin([UNTIL_DECIDED, CHOOSING]).any()),
        number=int(number.max()),
    )
