"""Means by stratum, as drawn, and reweighted to a population."""

from dataclasses import replace
from typing import Any

from shotstats.analysis.means.strata import StratifiedMeans
from shotstats.analysis.results import Mean
from shotstats.analysis.scale import RATE
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.numbers import Units
from shotstats.reports.topics.design import join, outcome_name, quoted
from shotstats.reports.topics.rates.rows import (
    RateRow,
    capped,
    level_name,
    rate_table,
    size_columns,
    with_interval,
)


class StrataTopic:
    """The rows and the words of stratified means."""

    title, reference = "Stratified means", None
    method = (
        "A reweighted mean is the sum over strata of share times mean. Its interval combines "
        "those of the strata (the MOVER method), or comes from the mixed model where they share "
        "example sets."
    )

    def __init__(self, result: StratifiedMeans) -> None:
        self._result, self.question = result, result.question
        self._means: list[Mean] = []
        self.rows: list[RateRow] = []
        for level in result.levels:
            totals = [("as drawn", level.drawn), ("reweighted", level.reweighted)]
            for name, mean in (*level.each.items(), *totals):
                if mean:
                    placed = replace(mean, group=level.drawn.group)
                    self._means.append(mean)
                    self.rows.append(
                        RateRow.of(placed, name, main=mean is (level.reweighted or level.drawn))
                    )
        self.units = Units(result.scale).fitted(0, min(row.high - row.low for row in self.rows))
        self.axis = (
            "Rate (%)" if result.scale.is_rate else self.units.heading("Mean", of_values=True)
        )
        target = "population" if result.strata.shares else "whole sample"
        self.marks = f"Filled marks are the mean of the {target}."

    def fields(self) -> list[dict[str, Any]]:
        """The rows of `summary`."""
        return [
            row.fields(stratum=row.measure, n_items=mean.scope.n_items, n_missing=mean.n_missing)
            for row, mean in zip(self.rows, self._means, strict=True)
        ]

    def table(self) -> Tabular:
        """Each level's means, beside the population's shares."""
        strata = self._result.strata
        shares = {name: Units(RATE).value(share) for name, share in strata.shares.items()}
        return rate_table(
            self.rows,
            (self.question.factor, strata.column, "mean"),
            self.units,
            self.question.alpha,
            *size_columns(self._means),
            ("population", "r", [shares.get(row.measure, "") for row in self.rows]),
        )

    def sentences(self) -> list[str]:
        """Each level's mean in the sample and in the population."""
        found, outcome = [], outcome_name(self.question)
        for level, row in zip(self._result.levels, (r for r in self.rows if r.main), strict=True):
            means = {"the sample as drawn": level.drawn, "the population": level.reweighted}
            parts = [
                f"{with_interval(mean, self.units, self.question.alpha)} in {where}"
                for where, mean in means.items()
                if mean
            ]
            name = quoted(level_name(row, self.rows))
            found.append(f"For {name}, the mean of {outcome} is {join(parts)}.")
        if self._result.strata.shares:
            return [*capped(found), "The reweighted mean takes the population's shares as exact."]
        return [
            *capped(found),
            "Give each stratum's --share to reweight the sample to a population.",
        ]
