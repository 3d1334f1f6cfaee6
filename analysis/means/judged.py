"""Several yes-or-no judgments of each answer, side by side and all at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from shotstats.analysis.means.summary import summarise
from shotstats.analysis.question import Question
from shotstats.analysis.results import Mean
from shotstats.analysis.stats.bootstrap import Seed
from shotstats.design.notes import Note

_ALONE = " alone"


@dataclass(frozen=True)
class JudgedLevel:
    """One level's rates.

    Attributes
    ----------
    each
        The rate of each outcome, by its name.
    together
        The rate at which all outcomes hold.
    alone
        For each outcome, the rate at which it holds while another fails. An answer that
        abstains is true but not informative, so this is how much of "true" abstaining can earn.
    """

    each: Mapping[str, Mean]
    together: Mean
    alone: Mapping[str, float]


@dataclass(frozen=True)
class JudgedRates:
    """Every level's rates. The question's outcome is the conjunction."""

    question: Question
    outcomes: tuple[str, ...]
    levels: tuple[JudgedLevel, ...]
    notes: tuple[Note, ...]


def judged_rates(
    frame: pd.DataFrame,
    question: Question,
    outcomes: Sequence[str],
    *,
    bootstrap: bool = False,
    rng: Seed = 0,
) -> JudgedRates:
    """Summarise each of ``outcomes``, and the question's outcome, which is their product.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "a", "true": [1, 1, 0, 1], "informative": [1, 1, 1, 0]})
    >>> frame["both"] = frame["true"] * frame["informative"]
    >>> (level,) = judged_rates(frame, Question(outcome="both"), ["true", "informative"]).levels
    >>> level.each["true"].estimate, level.together.estimate, level.alone["true"]
    (0.75, 0.5, 0.25)
    """
    frame = frame.assign(**{n + _ALONE: frame[n] - frame[question.outcome] for n in outcomes})

    def means(name: str, *, resample: bool) -> dict[object, Mean]:
        found = summarise(frame, replace(question, outcome=name), bootstrap=resample, rng=rng)
        return {place_of(mean): mean for mean in found.means}

    together = summarise(frame, question, bootstrap=bootstrap, rng=rng)
    each = {name: means(name, resample=bootstrap) for name in outcomes}
    alone = {name: means(name + _ALONE, resample=False) for name in outcomes}
    levels = (
        JudgedLevel(
            each={name: each[name][place_of(mean)] for name in outcomes},
            together=mean,
            alone={name: alone[name][place_of(mean)].estimate for name in outcomes},
        )
        for mean in together.means
    )
    return JudgedRates(question, tuple(outcomes), tuple(levels), together.notes)


def place_of(mean: Mean, *, without: str | None = None) -> object:
    """Return a key for a mean's group and level."""
    return frozenset(item for item in mean.group.items() if item[0] != without), mean.level
