"""Times and commands, as any topic writes them."""

import shlex


def duration(seconds: float) -> str:
    """Put a time in the unit that suits it.

    Examples
    --------
    >>> duration(42.4), duration(600), duration(9000)
    ('42 s', '10 min', '2.5 h')
    """
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def command_line(*arguments: object) -> str:
    """Spell a shotstats command so that a shell reads its arguments as they are.

    Examples
    --------
    >>> command_line("score", "my run")
    "shotstats score 'my run'"
    """
    return shlex.join(["shotstats", *map(str, arguments)])
