"""What kind of number an outcome is. This is the one place that decides what a rate is."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from shotstats.design import outcome_names


@dataclass(frozen=True)
class Scale:
    """What kind of number an outcome is, for its limits and for its display.

    Attributes
    ----------
    kind
        A ``"rate"`` is shown in percent and points. An ``"amount"``, such as a cost or a time,
        counts from a true zero, so its ratios have a meaning. Any other number is ``"plain"``.
    unit
        Such as ``"$"`` or ``"ms"``.
    decimals
        How many to show where no interval says.
    limits
        What the outcome can be, and so where an interval ends at the latest.
    """

    kind: Literal["rate", "amount", "plain"]
    unit: str = ""
    decimals: int = 3
    limits: tuple[float, float] = (-math.inf, math.inf)

    @property
    def is_rate(self) -> bool:
        """Whether the outcome is shown in percent and points."""
        return self.kind == "rate"

    @property
    def is_bounded(self) -> bool:
        """Whether the outcome has limits, as a rate or a probability does."""
        return math.isfinite(self.limits[1])


RATE = Scale("rate", "%", decimals=1, limits=(0.0, 1.0))
PLAIN = Scale("plain")


def scale_of(
    values: ArrayLike, name: str, unit: str | None = None, *, is_score: bool = False
) -> Scale:
    """Tell an outcome's scale from its values, its name and any unit that the user gave.

    A rate is all 0 and 1. Or it lies between them, and has the unit %, or is no amount or
    probability and is known for a score: by its name, or since its source says so (``is_score``).

    Examples
    --------
    >>> [scale_of([0.2, 0.6], name).kind for name in ("accuracy", "cost", "p_label")]
    ['rate', 'amount', 'plain']
    >>> scale_of([0.2, 0.6], "helpfulness", "%").kind, scale_of([0, 1], "wait", "ms").kind
    ('rate', 'amount')
    """
    known = np.asarray(values, dtype=np.float64)
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    size, within, unit = max(-low, high), low >= 0 and high <= 1, (unit or "").strip()
    decimals = 2 - math.floor(math.log10(size)) if 0 < size < 0.1 else PLAIN.decimals
    if unit.casefold() in ("%", "percent"):
        return RATE if within else Scale("plain", "%", RATE.decimals)

    is_amount = outcome_names.is_amount(name)
    if within and not unit:
        # A column such as "on_time" has both 0 and 1; the cost of a free model is all 0.
        if ((known == 0) | (known == 1)).all() and not (is_amount and low == high):
            return RATE
        if not is_amount:
            if (is_score or outcome_names.is_score(name)) and not outcome_names.is_probability(
                name
            ):
                return RATE
            return Scale("plain", decimals=decimals, limits=RATE.limits)
    is_amount = (is_amount or outcome_names.is_amount(unit.casefold())) and low >= 0
    return Scale("amount" if is_amount else "plain", unit, decimals)
