"""Several yes-or-no outcomes, side by side and all at once."""

from collections.abc import Sequence
from typing import Any

from shotstats.analysis.means.judged import JudgedLevel, JudgedRates
from shotstats.analysis.scale import RATE
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.numbers import Units
from shotstats.reports.topics.design import quoted
from shotstats.reports.topics.rates.rows import (
    RateRow,
    capped,
    level_name,
    rate_table,
    size_columns,
    with_interval,
)

_UNITS = Units(RATE)


class JudgedTopic:
    """The rows and the words of judged rates."""

    title, axis, reference, units = "Judged rates", "Rate (%)", None, _UNITS
    marks = "Filled marks are the rate of passing on every outcome, and open ones on each."
    method = (
        "An answer passes on all outcomes at once only if it was judged on each. Intervals are "
        "Wilson's for independent items, and the mixed model's where example sets were sampled."
    )

    def __init__(self, result: JudgedRates) -> None:
        self._result, self.question = result, result.question
        together = result.question.outcome
        self._means = [
            (name, mean)
            for level in result.levels
            for name, mean in (*level.each.items(), (together, level.together))
        ]
        self.rows = [RateRow.of(mean, name, main=name == together) for name, mean in self._means]

    def fields(self) -> list[dict[str, Any]]:
        """The rows of `summary`."""
        return [
            row.fields(outcome=name, n_items=mean.scope.n_items, n_missing=mean.n_missing)
            for row, (name, mean) in zip(self.rows, self._means, strict=True)
        ]

    def table(self) -> Tabular:
        """Each level's rate on each outcome."""
        sizes = size_columns([mean for _, mean in self._means])
        headings = self.question.factor, "outcome", "rate"
        return rate_table(self.rows, headings, _UNITS, self.question.alpha, *sizes)

    def sentences(self) -> list[str]:
        """How many answers pass on everything, and where one outcome alone would mislead."""
        result, names = self._result, [level_name(row, self.rows) for row in self.rows if row.main]
        found = [_judged_sentence(*each, result) for each in zip(result.levels, names, strict=True)]
        return [*capped(found), *_inflated_leads(result, names)]


def _judged_sentence(level: JudgedLevel, name: str, result: JudgedRates) -> str:
    first, *others = result.outcomes
    rate = with_interval(level.together, _UNITS, result.question.alpha)
    sentence = f"For {quoted(name)}, {rate} of answers pass on {result.question.outcome}."
    if not level.alone[first]:
        return sentence
    return (
        f"{sentence} Of its {_UNITS.value(level.each[first].estimate)} on {first}, "
        f"{_UNITS.size(level.alone[first])} come from answers that fail on {' or '.join(others)}, "
        "as an abstention would."
    )


def _inflated_leads(result: JudgedRates, names: Sequence[str]) -> list[str]:
    """Say where the leader on the first outcome is not the leader on all of them."""
    first = result.outcomes[0]
    groups: dict[object, list[tuple[JudgedLevel, str]]] = {}
    for level, name in zip(result.levels, names, strict=True):
        groups.setdefault(frozenset(level.together.group.items()), []).append((level, name))
    sentences = []
    for levels in groups.values():
        lead, name = max(levels, key=lambda pair: pair[0].each[first].estimate)
        best, other = max(levels, key=lambda pair: pair[0].together.estimate)
        ahead = lead.each[first].estimate > best.each[first].estimate
        if ahead and lead.together.estimate < best.together.estimate:
            sentences.append(
                f"The rate on {first} is inflated: by it alone {quoted(name)} would lead, but "
                f"on {result.question.outcome} it is behind {quoted(other)}."
            )
    return sentences
