"""The exact paired sign test."""

from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy.special import bdtr

from shotstats.analysis.stats.checks import finite_vector
from shotstats.errors import ShotstatsError


@dataclass(frozen=True)
class SignTest:
    """Counts of gains, losses and ties, with the two-sided p-value."""

    wins: int
    losses: int
    ties: int
    pvalue: float

    @property
    def smallest_pvalue(self) -> float:
        """The p-value if every untied pair had gone one way."""
        return min(1.0, 2 * 0.5 ** (self.wins + self.losses))


def sign_test(differences: ArrayLike, *, tolerance: float = 0.0) -> SignTest:
    """Test whether gains and losses are equally likely.

    Assumes independent pairs. Ties are counted, then left out.

    Parameters
    ----------
    differences
        One for each pair.
    tolerance
        A difference within this of zero is a tie.

    Returns
    -------
    SignTest
        With ``wins``, ``losses``, ``ties`` and the exact two-sided ``pvalue``.

    References
    ----------
    Dixon and Mood (1946), "The statistical sign test", Journal of the American Statistical
    Association 41, 557-566.

    Examples
    --------
    >>> sign_test([0.2, 0.1, 0.0, 0.4])
    SignTest(wins=3, losses=0, ties=1, pvalue=0.25)
    """
    values = finite_vector(differences, "differences")
    if not tolerance >= 0:
        raise ShotstatsError(f"tolerance must be 0 or more, not {tolerance!r}.")
    wins, losses = int((values > tolerance).sum()), int((values < -tolerance).sum())
    pvalue = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    return SignTest(wins, losses, values.size - wins - losses, pvalue)
