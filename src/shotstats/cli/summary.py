"""``shotstats summary``."""

from shotstats.cli.options import DEFAULT_FLAGS, Json, TableFlags
from shotstats.cli.printing import show


def summary(
    *tables: str, bootstrap: bool = False, flags: TableFlags = DEFAULT_FLAGS, json: Json = False
) -> None:
    """Each level's mean or rate, with its interval.

    Parameters
    ----------
    tables
        Files or run folders.
    bootstrap
        Resample sets and items, in place of the mixed model's or Wilson's interval.
    """
    from shotstats.commands.summary import summary

    show(summary(*tables, bootstrap=bootstrap, **flags.options()), json=json)
