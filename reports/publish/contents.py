"""The order of a report's parts."""

from dataclasses import dataclass

from shotstats.reports.document.bibliography import bibtex
from shotstats.reports.document.blocks import Block, Section
from shotstats.reports.results import Results
from shotstats.reports.topics.answers import answers_section
from shotstats.reports.topics.audit import audit_caveats, audit_section
from shotstats.reports.topics.beside import beside_sections
from shotstats.reports.topics.calibration import calibration_section
from shotstats.reports.topics.comparisons.section import effects_sections
from shotstats.reports.topics.label_bias import bias_section
from shotstats.reports.topics.means import means_section
from shotstats.reports.topics.methods import methods_paragraph, methods_section
from shotstats.reports.topics.opening import opening, scope_line, title, warnings
from shotstats.reports.topics.positions import positions_section
from shotstats.reports.topics.power.blocks import power_section
from shotstats.reports.topics.power.sentences import settle_sentence
from shotstats.reports.topics.provenance import checks_section, provenance_section
from shotstats.reports.topics.ranking import ranking_section
from shotstats.reports.topics.rates.section import rates_section, rates_title
from shotstats.reports.topics.subgroups import subgroups_section
from shotstats.reports.topics.variation import variation_section


@dataclass(frozen=True)
class Contents:
    """A report, the BibTeX of what it cites, and its sentence on what would settle the rest."""

    report: Section
    references: str
    plan: str


def contents(results: Results) -> Contents:
    """Lay out the report. A part that the results do not support is left out."""
    result, plans, rates, audit = results.comparisons, results.plans, results.rates, results.audit
    plan = settle_sentence(plans, result) if plans and result else ""
    caveats: list[Block] = [*(audit_caveats(audit) if audit else ()), *warnings(results)]
    blocks: list[Block]
    if rates and not result:
        heading = rates_title(rates)
        blocks = [scope_line(results), *rates_section(rates).blocks, *caveats]
    else:
        heading = title(results)
        blocks = [*opening(results, plan=plan), *caveats]
        blocks += effects_sections(results, result) if result else []
        blocks.append(rates_section(rates) if rates else means_section(results))
    blocks += beside_sections(results)
    blocks += [audit_section(audit, include_text=results.include_text)] if audit else []
    blocks.append(variation_section(results))
    blocks += [power_section(plans, result)] if plans and result else []
    why = answers_section, positions_section, bias_section, ranking_section, calibration_section
    blocks.append(Section("Why the answers differ", [part(results) for part in why]))
    blocks += [subgroups_section(results, result)] if result else []
    methods = methods_paragraph(results)
    blocks += [methods_section(results, methods), checks_section(results)]
    blocks.append(provenance_section(results))
    return Contents(Section(heading, blocks), bibtex(methods) + "\n", plan)
