"""``shotstats compare``."""

from shotstats.cli.options import DEFAULT_FLAGS, Json, TableFlags
from shotstats.cli.printing import show


def compare(
    *tables: str,
    these_items: bool = False,
    all_pairs: bool = False,
    joint: bool = False,
    across: str | None = None,
    r_script: str | None = None,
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
    joint
        Also fit one model over all levels: an omnibus test, odds ratios and a variance budget.
    across
        Also test whether each effect differs across this column, such as model or shots.
    r_script
        Write an R script to this path that refits the models in lme4, with its data beside it.
    """
    from shotstats.commands.compare import compare

    output = compare(
        *tables,
        these_items=these_items,
        all_pairs=all_pairs,
        joint=joint,
        across=across,
        r_script=r_script,
        **flags.options(),
    )
    show(output, json=json)
