"""What a study is to achieve, and how well simulated studies achieve it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE
from shotstats.analysis.planning.simulation import Simulation
from shotstats.analysis.stats.arrays import Floats

#: The fewest sets at which the test is known to keep its level.
LEAST_SETS = 5

_HALVINGS = 22


@dataclass(frozen=True, kw_only=True)
class Goal:
    """A verdict on an effect, a narrow interval, or a verdict of equivalence.

    Attributes
    ----------
    size
        The effect with its sign, the half-width or the margin. An effect of 0 stands for none:
        the study is given, and only what it can detect is asked.
    power
        The chance of success that is wanted. For a half-width it may be ``None``: then the
        interval is to be that narrow on average.
    comparisons
        How many contrasts share ``alpha``. The plan is for Holm's strictest step.
    """

    kind: Literal["effect", "half_width", "margin"] = "effect"
    size: float
    power: float | None = 0.8
    either_sign: bool = False
    alpha: float = 0.05
    comparisons: int = 1

    @property
    def effect(self) -> float:
        """The true effect that the plan assumes."""
        return self.size if self.kind == "effect" else 0.0

    @property
    def least_sets(self) -> int:
        """The fewest sets that can meet this goal."""
        return SETS_FOR_EQUIVALENCE if self.kind == "margin" else LEAST_SETS

    @property
    def test_alpha(self) -> float:
        """The level that decides. Only p-values are adjusted; intervals are not."""
        return self.alpha / self.comparisons if self.kind == "effect" else self.alpha

    @property
    def rough_variance(self) -> float:
        """About the most that the effect's variance may be, by plain t."""
        return (self.size / float(self.standard_errors(30))) ** 2

    def with_harder_sign(self, studies: Simulation) -> "Goal":
        """Settle ``either_sign`` on the direction that these studies find harder."""
        if not self.either_sign:
            return self
        size = abs(self.size) or self.smallest(studies)
        both = (replace(self, size=sign * size, either_sign=False) for sign in (1, -1))
        # Where the two are alike, rounding must not choose.
        return min(both, key=lambda goal: round(goal.chance(studies), 9))

    def chance(self, studies: Simulation) -> float:
        """The share of studies that succeed. A verdict of the wrong sign is no success."""
        if 0 < studies.size.sets < SETS_FOR_EQUIVALENCE and self.kind == "margin":
            return 0.0
        return self._chance_by_size(studies)(abs(self.size))

    def smallest(self, studies: Simulation) -> float:
        """The smallest size of this goal that these studies meet."""
        if self.power is None:
            return studies.half_width(self.alpha)
        chance = self._chance_by_size(studies)
        widest = 2 * float(studies.half_widths(self.test_alpha).max())
        low, high = 0.0, widest + float(np.abs(studies.errors).max()) + 6 * studies.sd
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (low, middle) if chance(middle) >= self.power else (middle, high)
        return high

    def standard_errors(self, df: Floats | float) -> Floats:
        """Roughly `smallest`, in standard errors, by plain t."""
        miss = 1 - (self.power or 0.5)
        beyond = {"effect": miss, "margin": miss / 2, "half_width": 0.5}[self.kind]
        return np.asarray(-stdtrit(df, self.test_alpha / 2) - stdtrit(df, beyond))

    def detectable(self, se: float, df: float) -> float:
        """The effect that a test with this standard error finds with the power, by plain t."""
        return float(se * self.standard_errors(df))

    def _chance_by_size(self, studies: Simulation) -> Callable[[float], float]:
        half = decisive = studies.half_widths(self.test_alpha)
        if self.kind == "margin":
            decisive = studies.half_widths(self.alpha / self.comparisons)

        def narrow(size: float) -> float:
            return float(np.mean(half <= size))

        def equivalent(size: float) -> float:
            # The interval must lie within the margin, and the verdict not be better or worse.
            room = np.clip(size - half, 0, decisive)
            return float((studies.above(-room) - studies.above(room)).mean())

        def rise(size: float) -> float:
            return float(studies.above(half, size).mean())

        def fall(size: float) -> float:
            return 1 - float(studies.above(-half, -size).mean())

        if self.kind != "effect":
            return narrow if self.kind == "half_width" else equivalent
        if self.either_sign:
            return lambda size: min(rise(size), fall(size))
        return rise if self.size >= 0 else fall


def verdict_risks(studies: Simulation, goal: Goal) -> tuple[float, float]:
    """Among verdicts, the share with the wrong sign and the mean estimate's size over the truth.

    These are the type S and type M errors of Gelman and Carlin (2014).
    """
    half = studies.half_widths(goal.test_alpha)
    mirrored = replace(studies, errors=-studies.errors)
    rises, falls = studies.above(half, goal.size).sum(), mirrored.above(half, -goal.size).sum()
    sizes = studies.excess(half, goal.size).sum() + mirrored.excess(half, -goal.size).sum()
    verdicts = max(rises + falls, np.finfo(float).tiny)
    wrong = falls if goal.size > 0 else rises
    return float(wrong / verdicts), float(sizes / verdicts / abs(goal.size))
