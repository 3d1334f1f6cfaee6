"""The most that one command may spend, in time, dollars or calls."""

import math
import re
import time
from dataclasses import dataclass, field

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError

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

    def notes(self) -> list[Note]:
        """Say so if the run stopped here."""
        text = "The run stopped at its budget of {budget}. Each run has a budget of its own."
        return [Note("budget_reached", text, budget=self.text)] * self.reached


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
