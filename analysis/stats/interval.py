"""The result of an interval estimator."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Interval:
    """A range, whose ends are infinite when the data set no limit."""

    low: float
    high: float
