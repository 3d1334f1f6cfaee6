"""``shotstats compare``."""

from shotstats.cli.options import DEFAULT_FLAGS, Json, TableFlags
from shotstats.cli.printing import show


def compare(
    *tables: str,
    these_items: bool = False,
    all_pairs: bool = False,
    flags: TableFlags = DEFAULT_FLAGS,
    json: Json = False,
) -> None:
    """Does the effect survive set variance?

    Parameters
    ----------
    tables
        Files or run folders.
    these_items
        Speak of these items only, not of new ones.
    all_pairs
        Compare every two levels, not each with the baseline.
    """
    from shotstats.commands.compare import compare

    output = compare(*tables, these_items=these_items, all_pairs=all_pairs, **flags.options())
    show(output, json=json)
