"""``shotstats summary``."""

from shotstats.cli.options import DEFAULT_FLAGS, Json, Shares, StrataColumn, TableFlags, pairs
from shotstats.cli.printing import show


def summary(
    *tables: str,
    bootstrap: bool = False,
    strata: StrataColumn = None,
    share: Shares = (),
    flags: TableFlags = DEFAULT_FLAGS,
    json: Json = False,
) -> None:
    """Each level's mean or rate, with its interval.

    Parameters
    ----------
    tables
        Files, run folders or folders of logs. name=path names a level, and takes globs.
    bootstrap
        Resample sets and items, in place of the mixed model's or Wilson's interval.
    """
    from shotstats.commands.summary import summary

    shares = pairs(share, "--share")
    output = summary(*tables, bootstrap=bootstrap, strata=strata, share=shares, **flags.options())
    show(output, json=json)
