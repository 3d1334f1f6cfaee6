"""Scores whose mean is that of the checks, with less noise: PPI++ (Angelopoulos et al. 2023).

The judge gave f to all M cells, and the checks gave y to a random n of them. With r = y − λf,

    z = λf + mean(r) + (M / n) (r − mean(r))   where checked,   z = λf + mean(r)   elsewhere.

The mean of z is the prediction-powered estimate, whatever the weight λ, and the spread of z holds
the luck of the checks. So z goes through the same analysis as any outcome.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from shotstats.analysis.contrasts.pairing import pair
from shotstats.analysis.inference import tie_allowance
from shotstats.analysis.sampling import fixed_factors
from shotstats.analysis.stats.arrays import Codes, Flags, Floats
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.unshared import Unshared
from shotstats.design.factors import ROW, Design

#: With fewer checks than this, a tuned weight would fit their noise, so they stand alone.
FEWEST_TO_TUNE = 10

#: Two levels count as checked on the same cells if they share this much of their checks.
_SHARED = 0.75


@dataclass(frozen=True, eq=False)
class Checks:
    """A judge's scores, and the trusted score of each cell: NaN where it was not checked.

    Attributes
    ----------
    filled
        The share of each cell that was assumed, not judged, and so stays as it is.
    tasks
        The same level's checks in every task, these included. They share one weight, since the
        small bias of a weight that is tuned on few checks would add up over the tasks.
    """

    judge: Observations
    trusted: Floats
    design: Design
    span: float
    filled: Floats | float = 0.0
    tasks: Mapping[object, "Checks"] = field(default_factory=dict)
    _differences: dict["Checks", "Checks | None"] = field(default_factory=dict, init=False)

    @cached_property
    def known(self) -> Flags:
        """Which cells were checked."""
        return ~np.isnan(self.trusted)

    @cached_property
    def both(self) -> tuple[Floats, Floats]:
        """The trusted scores and the judge's, of the cells that were checked."""
        return self.trusted[self.known], self.judge.values[self.known]

    @cached_property
    def n(self) -> int:
        """How many cells were checked."""
        return int(self.known.sum())

    @cached_property
    def units(self) -> dict[str, Codes]:
        """For each factor of which only some values were checked, its value at each check."""
        checked = self.judge.where(self.known)
        found: dict[str, Codes] = {ROW: np.arange(self.n)}
        for name in (name for name in self.judge.codes if name != ROW):
            path = self.design.path(name)
            if (codes := checked.index(*path)).max() < self.judge.index(*path).max():
                found[name] = codes
        return found

    @cached_property
    def moments(self) -> Floats:
        """What `tuned_weight` adds up: the cells, the checks, n cov(y, f) and n var(f)."""
        (y, f), every = self.both, self.judge.values
        return np.array([len(every), self.n, (y - y.mean()) @ f, self.n * every.var(ddof=1)])

    def minus(self, other: "Checks") -> "Checks | None":
        """The paired differences; ``None`` unless the two were checked on about the same cells."""
        if other not in self._differences:
            found = None
            judged = None if ROW in self.judge.codes else pair(self.judge, other.judge)
            sides = (replace(each.judge, values=each.trusted) for each in (self, other))
            if judged and (trusted := pair(*sides)):
                found = Checks(
                    judged.differences, trusted.differences.values, self.design, self.span
                )
            enough = found and found.n >= max(_SHARED * self.n, _SHARED * other.n, 2)
            self._differences[other] = found if enough else None
        return self._differences[other]

    def corrected(self, weight: float) -> Observations:
        """The scores z."""
        rest = self.trusted - weight * self.judge.values
        mean = np.nanmean(rest)
        luck = np.nan_to_num(rest - mean) * len(rest) * (1 - np.mean(self.filled)) / self.n
        z = weight * self.judge.values + mean + luck
        return replace(self.judge, values=z + self.filled * (self.judge.values - z))

    def variance(self, weight: float) -> float:
        """What the estimate's variance would lose if every cell were checked."""
        y, f = self.both
        rest = y - weight * f
        totals = (np.bincount(codes, rest - rest.mean()) for codes in self.units.values())
        largest = max(len(each) * each.var(ddof=1) for each in totals if len(each) > 1)
        return float(largest / self.n**2 * (1 - self.n / len(self.judge)))

    def error(self, weight: float) -> Unshared:
        """What the spread of z cannot show, since it takes all M cells for evidence."""
        (y, f), variance = self.both, self.variance(weight)
        k = max(min(int(codes.max()) + 1 for codes in self.units.values()), 2)
        # The mean and the weight were fitted to the checks. Fixed factors hide their luck.
        hidden = 0 < len(fixed_factors(self.judge, self.design)) < len(self.judge.codes)
        lost = variance * (1 / k + 2 / self.n * (weight > 0) + hidden)
        # Checks that all agree, with each other or with the judge, may have missed a rare case.
        slips = y - (f if (y % 1).any() else f.round())
        ties = tie_allowance(np.stack([y, slips]), self.span).max()
        return Unshared(
            counts={},
            variance=Variance(np.array([lost]), np.array([2 * variance**2 / (k - 1)])),
            allowances={"checks": float(ties) * (1 - self.n / len(self.judge))},
        )


@dataclass(frozen=True)
class Correction:
    """How a level's scores were corrected.

    Attributes
    ----------
    measured
        The checks by which the error of the correction is measured: the level's own or, where two
        levels were checked together, their differences, which only one of the two carries.
    """

    checks: Checks
    weight: float
    measured: tuple[Checks, ...]


def errors_of(*corrections: Correction | None) -> list[Unshared]:
    """What to add to the variance of an estimate from scores that may have been corrected."""
    return [each.error(c.weight) for c in corrections if c for each in c.measured]


def tuned_weight(parts: Sequence[Checks]) -> float:
    """The λ that gives the narrowest interval. Times the unchecked share, it is that of PPI++."""
    cells, n, covariance, variance = np.sum([each.moments for each in parts], axis=0).tolist()
    if not FEWEST_TO_TUNE <= n < cells or variance <= 1e-18 * n * parts[0].span ** 2:
        return 0.0
    return float(np.clip(covariance / variance, 0, cells / (cells - n)))


def shared_corrections(first: Checks, second: Checks) -> tuple[Correction, Correction] | None:
    """Give two levels the one weight that suits their differences, if they were checked together.

    The weights that suit their means can make a paired interval wider than the checks' alone.
    """
    if (differences := first.minus(second)) is None:
        return None
    twins = (each.minus(second.tasks[t]) for t, each in first.tasks.items() if t in second.tasks)
    weight = tuned_weight(list(filter(None, twins)))
    return Correction(first, weight, (differences,)), Correction(second, weight, ())
