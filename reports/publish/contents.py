"""The order of a report's parts."""

from dataclasses import dataclass

from shotstats.reports.document.bibliography import bibtex
from shotstats.reports.document.blocks import Block, Section
from shotstats.reports.results import Results
from shotstats.reports.topics.answers import answers_section
from shotstats.reports.topics.audit import audit_section
from shotstats.reports.topics.beside import beside_sections
from shotstats.reports.topics.calibration import calibration_section
from shotstats.reports.topics.changes import changes_sections
from shotstats.reports.topics.comparisons.section import effects_sections
from shotstats.reports.topics.label_bias import bias_section
from shotstats.reports.topics.means import means_section
from shotstats.reports.topics.methods import methods_paragraph, methods_section
from shotstats.reports.topics.opening import answer, opening
from shotstats.reports.topics.positions import positions_section
from shotstats.reports.topics.power.blocks import power_section
from shotstats.reports.topics.power.sentences import settle_sentence
from shotstats.reports.topics.provenance import checks_section, provenance_section
from shotstats.reports.topics.ranking import ranking_section
from shotstats.reports.topics.rates.section import rates_section
from shotstats.reports.topics.small_tasks import without_small_tasks
from shotstats.reports.topics.subgroups import subgroups_section
from shotstats.reports.topics.variation import variation_section


@dataclass(frozen=True)
class Contents:
    """A report and the BibTeX of what it cites."""

    report: Section
    references: str


def contents(results: Results) -> Contents:
    """Lay out the report. A part that the results do not support is left out."""
    results = without_small_tasks(results)
    result, plans, rates, audit = results.comparisons, results.plans, results.rates, results.audit
    first = opening(results, plan=_plan(results))
    blocks: list[Block] = [*first.blocks, *changes_sections(results)]
    blocks += effects_sections(results, result, first) if result else []
    if result or not rates:
        blocks.append(rates_section(rates) if rates else means_section(results))
    blocks += beside_sections(results)
    blocks += [audit_section(audit, include_text=results.include_text)] if audit else []
    blocks.append(variation_section(results))
    blocks += [power_section(plans)] if plans else []
    why = answers_section, positions_section, bias_section, ranking_section, calibration_section
    blocks.append(Section("Why the answers differ", [part(results) for part in why]))
    blocks += [subgroups_section(results, result)] if result else []
    methods = methods_paragraph(results)
    blocks += [methods_section(results, methods), checks_section(results)]
    blocks.append(provenance_section(results))
    return Contents(Section(first.title, blocks), bibtex(methods) + "\n")


def terminal_answer(results: Results) -> Section:
    """The report's first screen, for the terminal."""
    return answer(without_small_tasks(results), plan=_plan(results))


def _plan(results: Results) -> str:
    result, plans = results.comparisons, results.plans
    return settle_sentence(plans, result) if plans and result else ""
