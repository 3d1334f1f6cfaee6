"""Everything that a report says, as result objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from shotstats.analysis.audit.results import Audit
from shotstats.analysis.checked.more import MoreChecks
from shotstats.analysis.diagnostics.diagnosis import Diagnosis
from shotstats.analysis.diagnostics.items import Changes
from shotstats.analysis.planning.results import Plans
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons, Summary
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.topics.costs import NO_PRICES, Prices
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.rates.section import Rates
from shotstats.reports.topics.sorting import Grouped, Row, by_interest
from shotstats.runs.manifest import Manifest

InGroup = TypeVar("InGroup", bound=Grouped)


@dataclass(frozen=True)
class Input:
    """One input of the table, by its name alone. A file has its SHA-256; a run, its manifest."""

    name: str
    kind: str
    n_rows: int
    sha256: str | None = None
    manifest: Manifest | None = None


@dataclass(frozen=True, kw_only=True)
class Results:
    """What the report is written from.

    Attributes
    ----------
    comparisons, plans
        ``None`` for a table with one level.
    rates
        Win rates, judged rates or stratified means. They take the place of the plain means.
    withheld
        The columns that describe the items, but whose values the user did not ask to show.
    beside
        The tables of a judge's checks, of length-normalised means and of costs.
    changes
        The items that changed. Its ``items`` is the whole list, as in ``tables/changes.csv``.
    prompt
        One whole prompt. Empty without ``include_text``.
    notes, caveats
        What the readers and the analyses said of the table, as others may read it.
    """

    summary: Summary
    comparisons: Comparisons | None
    diagnosis: Diagnosis
    plans: Plans | None = None
    rates: Rates | None = None
    audit: Audit | None = None
    include_text: bool = False
    withheld: Sequence[str] = ()
    beside: Sequence[Tabular] = ()
    prices: Prices = NO_PRICES
    more_checks: Sequence[MoreChecks] = ()
    changes: Changes | None = None
    prompt: str = ""
    inputs: Sequence[Input] = ()
    notes: Sequence[str] = ()
    caveats: Sequence[str] = ()
    seed: int = 0

    @property
    def question(self) -> Question:
        """What was asked of the table."""
        return self.summary.question

    @property
    def main_comparisons(self) -> Comparisons | None:
        """The contrasts that lead the report: with several tasks, the overall ones."""
        return self.comparisons and (self.comparisons.overall or self.comparisons)

    @property
    def main_summary(self) -> Summary:
        """The means that it leads with, likewise."""
        return self.summary.overall or self.summary

    @property
    def manifests(self) -> list[Manifest]:
        """Those of the inputs that are runs."""
        return [each.manifest for each in self.inputs if each.manifest]

    @cached_property
    def groups(self) -> GroupNames:
        """The short names of the groups that are analysed apart."""
        return GroupNames(mean.group for mean in self.summary.means)

    def in_focus(self, rows: Sequence[InGroup]) -> list[InGroup]:
        """The rows of the leading contrast's group, or the largest task's, or else the likest."""
        lead = by_interest(self.comparisons)[0] if self.comparisons else self.summary.means[0]
        if self.comparisons and self.comparisons.overall:
            # Of many small tasks, the one with the most striking result is mostly noise.
            lead = max(self.comparisons.comparisons, key=lambda each: each.scope.n_items)
        group = max((row.group for row in rows), key=lambda g: len(g.items() & lead.group.items()))
        return [row for row in rows if row.group == group]

    def baseline_of(self, rows: Sequence[Row]) -> Row:
        """The baseline's row in the group in focus, or else that group's first row."""
        return max(self.in_focus(rows), key=lambda row: row.level == self.question.baseline)
