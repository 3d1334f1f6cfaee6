"""Commands, as any topic writes them."""

import shlex


def command_line(*arguments: object) -> str:
    """Spell a shotstats command so that a shell reads its arguments as they are.

    Examples
    --------
    >>> command_line("score", "my run")
    "shotstats score 'my run'"
    """
    return shlex.join(["shotstats", *map(str, arguments)])
