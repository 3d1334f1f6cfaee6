"""``shotstats.interval``."""

from numbers import Real

from shotstats.analysis.means.count import Count, count_intervals
from shotstats.commands.declaration import command
from shotstats.commands.option_checks import check_alpha, check_seed
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError
from shotstats.reports.topics.count import count_blocks, count_methods

_MOST_TRIALS = 10**15  # whole numbers up to here are exact as floats


@command
def interval(successes: int, trials: int, *, alpha: float = 0.05, seed: int = 0) -> Output[Count]:
    """Wilson, bootstrap and normal intervals for a count of independent successes.

    Parameters
    ----------
    successes
        How many trials succeeded.
    trials
        How many independent trials there were.
    alpha
        One minus the level of the intervals.
    seed
        The seed of the bootstrap.

    Examples
    --------
    >>> interval(255, 400).to_frame()[["method", "low", "high"]].round(2)
          method   low  high
    0     wilson  0.59  0.68
    1  bootstrap  0.59  0.68
    2     normal  0.59  0.68
    """
    check_alpha(alpha)
    check_seed(seed)
    counts: tuple[object, ...] = (successes, trials)
    whole = all(isinstance(n, Real) and n % 1 == 0 for n in counts)
    if not (whole and 0 <= successes <= trials and 0 < trials <= _MOST_TRIALS):
        raise ShotstatsError(
            f"{successes!r} of {trials!r} is not a count. Give the whole number of successes and "
            f"then of trials (1 to {_MOST_TRIALS:.0e}), as in: shotstats interval 255 400"
        )
    result = count_intervals(int(successes), int(trials), alpha=alpha, rng=seed)
    facts = {"estimate": result.estimate, "se": result.se}
    return Output(
        result=result,
        blocks=lambda: count_blocks(result),
        key="intervals",
        rows=[
            {"method": name, **facts, "low": found and found.low, "high": found and found.high}
            for name, found in count_methods(result).items()
        ],
        extra={"successes": result.successes, "trials": result.trials, **facts, "alpha": alpha},
    )
