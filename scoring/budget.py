"""The most that one command may spend, in time, dollars or calls."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError

MOST_CALLS_WITHOUT_BUDGET = 2_000

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
}
_AMOUNT = re.compile(r"(\$?)((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+) *([a-z$]*)")


@dataclass(kw_only=True)
class Budget:
    """What is left to spend, for all of a run's models together. By default there is no limit.

    Attributes
    ----------
    text
        The budget as it was given.
    deadline
        On the clock of `time.monotonic`.
    reached
        Whether any work was left undone for it.
    """

    text: str = ""
    deadline: float = math.inf
    dollars: float = math.inf
    calls: float = math.inf
    reached: bool = field(default=False, init=False)

    @property
    def seconds(self) -> float:
        """The time that is left."""
        return self.deadline - time.monotonic()

    @contextmanager
    def shared_by(self, n: int) -> Iterator[None]:
        """Allow an ``n``-th of what is left, and keep back the rest for the other models."""
        left = self.seconds, self.dollars, self.calls
        seconds, dollars, calls = (max(x, 0) * (1 - 1 / n) if x < math.inf else 0 for x in left)
        reached, self.reached = self.reached, False
        self.deadline, self.dollars = self.deadline - seconds, self.dollars - dollars
        self.calls -= calls
        try:
            yield
        finally:
            self.deadline, self.dollars = self.deadline + seconds, self.dollars + dollars
            self.calls, self.reached = self.calls + calls, self.reached or reached

    def notes(self) -> list[Note]:
        """Say so if the run stopped here."""
        text = "The run stopped at its budget of {budget}. Each run has a budget of its own."
        return [Note("budget_reached", text, budget=self.text)] * self.reached


def default_budget() -> Budget:
    """The budget of a run that has no size of its own, unless it is given another."""
    text = f"30 minutes, or {MOST_CALLS_WITHOUT_BUDGET:,} calls to a hosted model"
    return replace(start_budget("30min"), text=text, calls=MOST_CALLS_WITHOUT_BUDGET)


def start_budget(text: object) -> Budget:
    """Read a budget, whose time starts now.

    Examples
    --------
    >>> start_budget("$2.50").dollars, start_budget("5,000 calls").calls, start_budget(None).calls
    (2.5, 5000.0, inf)
    """
    if text is None:
        return Budget()
    text = str(text).strip()
    if (found := _AMOUNT.fullmatch(text.lower())) and (amount := float(found[2].replace(",", ""))):
        unit = found[1] + found[3]
        if unit in _SECONDS:
            return Budget(text=text, deadline=time.monotonic() + amount * _SECONDS[unit])
        if unit in ("$", "usd", "dollar", "dollars"):
            return Budget(text=text, dollars=amount)
        if unit in ("call", "calls"):
            return Budget(text=text, calls=amount)
    raise ShotstatsError(
        f"--budget takes a time, dollars or calls above zero, such as 30min, '$5' or 5000calls, "
        f"but got {text!r}. Put dollars in single quotes, or the shell removes them."
    )
