"""The order of a report's parts."""

from dataclasses import dataclass

from shotstats.analysis.audit.results import Audit
from shotstats.reports.document import Block, Section
from shotstats.reports.rates_text import Rates, account
from shotstats.reports.references import bibtex
from shotstats.reports.results import Results
from shotstats.reports.sections.audit import audit_caveats, audit_section
from shotstats.reports.sections.effects import effects_section
from shotstats.reports.sections.labels import answers_section, bias_section
from shotstats.reports.sections.means import means_section
from shotstats.reports.sections.mechanism import (
    calibration_section,
    ranking_section,
)
from shotstats.reports.sections.methods import methods_paragraph, methods_section
from shotstats.reports.sections.opening import opening, scope_line, title, warnings
from shotstats.reports.sections.provenance import checks_section, provenance_section
from shotstats.reports.sections.rates import rates_section
from shotstats.reports.sections.subgroups import subgroups_section
from shotstats.reports.sections.variation import variation_section


@dataclass(frozen=True)
class Contents:
    """A report, and the BibTeX of what it cites."""

    report: Section
    references: str


def contents(
    results: Results,
    *,
    rates: Rates | None = None,
    audit: Audit | None = None,
    include_text: bool = False,
) -> Contents:
    """Lay out the report. A part that the results do not support is left out.

    ``rates`` take the place of the plain means, which would not count ties or weigh strata.
    """
    caveats: list[Block] = [*(audit_caveats(audit) if audit else ()), *warnings(results)]
    result = results.comparisons
    first: list[Block]
    if rates and not result:
        heading = _rates_title(rates)
        first = [scope_line(results), *rates_section(rates).blocks, *caveats]
    else:
        heading = title(results)
        first = [*opening(results), *caveats]
        first += [effects_section(results, result)] if result else []
        first.append(rates_section(rates) if rates else means_section(results))
    why = [answers_section, bias_section, ranking_section, calibration_section]
    methods = methods_paragraph(results, means=rates is None)
    blocks = [
        *first,
        *([audit_section(audit, include_text=include_text)] if audit else []),
        variation_section(results),
        Section("Why the answers differ", [part(results) for part in why]),
        *([subgroups_section(results, result)] if result else []),
        methods_section(results, methods),
        checks_section(results),
        provenance_section(results),
    ]
    return Contents(Section(heading, blocks), bibtex(methods) + "\n")


def _rates_title(rates: Rates) -> str:
    told = account(rates)
    estimates = [line.mean.estimate for line in told.lines if line.main]
    low, high = min(estimates), max(estimates)
    size = told.units.value(low) if low == high else told.units.value_interval(low, high)
    return f"{told.title}: {size}"
