"""``shotstats interval``."""

from shotstats.cli.options import Json
from shotstats.cli.printing import show


def interval(
    successes: int, trials: int, /, *, alpha: float = 0.05, seed: int = 0, json: Json = False
) -> None:
    """Wilson and bootstrap intervals for a count.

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
    """
    from shotstats.commands.interval import interval

    show(interval(successes, trials, alpha=alpha, seed=seed), json=json)
