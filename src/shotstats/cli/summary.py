"""``shotstats summary``."""

from shotstats.cli.options import DEFAULT_FLAGS, Json, TableFlags
from shotstats.cli.printing import show


def summary(*tables: str, flags: TableFlags = DEFAULT_FLAGS, json: Json = False) -> None:
    """Each level's mean or rate, with its interval.

    Parameters
    ----------
    tables
        Files or run folders.
    """
    from shotstats.commands.summary import summary

    show(summary(*tables, **flags.options()), json=json)
