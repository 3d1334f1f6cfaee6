"""The one exception that a user's mistake raises, and helpers to word any message."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 12


class ShotstatsError(ValueError):
    """Input that shotstats cannot use. The message names the cause and the remedy."""


def listing(names: Iterable[object]) -> str:
    """Quote names for a message, counting those that do not fit.

    Examples
    --------
    >>> listing(["plain", "be polite"])
    "'plain', 'be polite'"
    """
    quoted = [repr(str(name)) for name in names]
    hidden = len(quoted) - _MOST_LISTED
    return ", ".join(quoted[:_MOST_LISTED]) + (f" and {hidden:,} more" if hidden > 0 else "")


def suggestion(name: str, choices: Iterable[object]) -> str:
    """Say what the user may have meant by ``name``.

    Examples
    --------
    >>> suggestion("shot", ["shots", "sets"])
    "Did you mean 'shots'? The choices are 'shots', 'sets'."
    """
    known = {str(choice).casefold(): str(choice) for choice in choices}
    close = difflib.get_close_matches(name.casefold(), known, n=1)
    guess = f"Did you mean {known[close[0]]!r}? " if close else ""
    return f"{guess}The choices are {listing(known.values())}."


def count(n: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun.

    Examples
    --------
    >>> count(1, "set"), count(1200, "item"), count(2, "loss", "losses")
    ('1 set', '1,200 items', '2 losses')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
