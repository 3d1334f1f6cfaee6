"""The further fits that a table's contrasts allow, where nobody asked for any by name."""

from contextlib import suppress
from dataclasses import replace

from shotstats.analysis.contrasts.interaction import compare_across
from shotstats.analysis.contrasts.joint import fit_joint
from shotstats.analysis.levels import Split
from shotstats.analysis.results import Comparisons
from shotstats.errors import ShotstatsError

#: With more groups than this, every two of them are too many to test or to read.
_MOST_GROUPS_CROSSED = 8


def followed_up(levels: Split, result: Comparisons) -> Comparisons:
    """Add the joint linear models, and how each effect changes across models and shot counts."""
    across = {}
    for name in ("model", "shots") if len(levels.groups) <= _MOST_GROUPS_CROSSED else ():
        # It refuses where no two groups differ in that column alone, or share their items.
        with suppress(ShotstatsError):
            across[name] = compare_across(levels, result.question, name)
    fitted = fit_joint(levels, result, logistic=False)
    return replace(result, joints=fitted.joints, across=across, notes=result.notes + fitted.notes)
