"""Tell a column of ids, which a report may show, from one of text or of anyone's numbers."""

import re
from collections.abc import Sequence

_NAME = re.compile(r"(?:.*[ _.-])?(?i:id|idx|index|qid|uid|uuid)|.*[a-z]I[Dd]|#")
# The readers put "2: " or "new " before an id, or " (2)" after it, where two items had one.
_ID = re.compile(r"(?:\d+: |new )?[\w.#-]{1,64}(?:[/:][\w.#-]{1,32})?(?: \(\d+\))?", re.ASCII)
_DIGITS = re.compile(r"\d+")


def are_ids(values: Sequence[str]) -> bool:
    """Whether ``values`` are numbers or codes, and so no words, sentences, addresses or paths.

    Examples
    --------
    >>> [are_ids([each]) for each in ("17", "T-17", "HumanEval/17", "Paris", "ann17@example.org")]
    [True, True, True, False, False]
    """
    if not all(map(_ID.fullmatch, values)):
        return False
    return sum(1 for each in values if _DIGITS.search(each)) > 0.9 * len(values)


def holds_ids(name: str, values: Sequence[str]) -> bool:
    """Whether a column that nobody named has ids: it is called so, or has one short prefix.

    Examples
    --------
    >>> holds_ids("Ticket ID", ["17", "18"]), holds_ids("ticket", ["T-17", "T-18"])
    (True, True)
    >>> holds_ids("phone", ["555-0117", "555-0118"]), holds_ids("user", ["ann17", "bo18"])
    (False, False)
    """
    if not are_ids(values):
        return False
    if _NAME.fullmatch(name.strip()):
        return True
    stem, *others = {_DIGITS.sub("", each) for each in values}
    prefix = stem.rstrip("_.#-")
    return not others and prefix.isalpha() and (len(prefix) < 5 or prefix.lower() == name.lower())
