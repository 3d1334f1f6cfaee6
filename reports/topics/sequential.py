"""Early looks, runs until decided, and the gain of a level that was chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.sequential.best import Best
from shotstats.analysis.sequential.looks import Look, most_cautious
from shotstats.reports.document.numbers import Units
from shotstats.reports.topics.design import quoted
from shotstats.reports.topics.groups import with_group


def look_sentence(rows: Sequence[Comparison]) -> str:
    """Say that the verdicts allow for looking; nothing for the one look at a finished study."""
    if not (look := _look(rows)):
        return ""
    reasons = []
    if look.until_decided:
        reasons.append("the run looks at its results as it goes")
    elif look.share < 1:
        reasons.append(f"this is an early look, at {min(look.share, 0.99):.0%} of the planned data")
    if look.number > 1:
        reasons.append("the study was made larger after its result had been seen")
    text = f"The intervals are wider than usual, because {' and '.join(reasons)}."
    if look.until_decided and len({each.n_pairs for each in rows}) > 1:
        text += (
            " A wording that was decided early has its score, and its change, from fewer answers."
        )
    return text


def best_sentence(best: Best, result: Comparisons) -> str:
    """Give the leader's gain, allowing for its having been picked."""
    units = Units(result.scale).fitted(best.low, best.high)
    if best.fresh:
        return (
            f"{quoted(best.level)} was picked from {best.among:,} candidates and then measured on "
            "fresh data, so luck in the picking is no part of its score."
        )
    return (
        f"The best of {best.among:,} is partly the luckiest. Allowing for that, the range for "
        f"{quoted(best.level)} is {units.difference_interval(best.low, best.high)}."
    )


def sequential_methods(result: Comparisons) -> Iterator[str]:
    """The methods paragraph's sentences on stopping and on choosing."""
    main = result.overall or result
    if look := _look(main.comparisons):
        if look.until_decided:
            yield (
                "The design was chosen in rounds, and each comparison was stopped at its first "
                "verdict. A stopped estimate tends to overstate the size of an effect."
            )
            of = "of the data that a verdict usually needs at the least, up to 1"
        else:
            of = "of the planned data that was in hand"
        yield (
            "To allow for repeated looks (Jennison and Turnbull 1989), each test and interval of "
            f"level α was taken at the level 2Φ(Φ⁻¹(α / {2 * look.divisor:g}) / √t), where t is "
            f"the share {of}; the divisor is shotstats' own, set by simulation."
        )
    if any(each.fresh for each in main.best):
        yield (
            "The level was chosen by successive halving (Karnin et al. 2013), on example sets and "
            "items that took no part in its measurement."
        )
    elif main.best:
        yield (
            "The leading level's own interval has Bonferroni's bound at its less favourable end "
            "(for 2k − 2 tests in place of k, with example sets), and the most favourable end of "
            "any level at the other."
        )


def best_fields(result: Comparisons) -> list[dict[str, Any]]:
    """The JSON rows of the leaders, over all tasks if there are several."""
    rows = (asdict(each) for each in (result.overall or result).best)
    return [with_group(row.pop("group"), row) for row in rows]


def _look(rows: Sequence[Comparison]) -> Look | None:
    looks = [each.look for each in rows if each.look]
    return most_cautious(looks) if looks else None
