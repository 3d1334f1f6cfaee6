"""What ``results.json`` holds besides the JSON of the other commands."""

from dataclasses import asdict, replace
from typing import Any

from shotstats.reports.results import Input, Results
from shotstats.reports.topics.changes import on_paper
from shotstats.reports.topics.comparisons.rows import comparison_rows
from shotstats.reports.topics.joint import joint_fields
from shotstats.reports.topics.provenance import analysis_versions


def report_fields(results: Results) -> dict[str, Any]:
    """The joint models, the diagnostics and the provenance."""
    result, changes = results.comparisons, results.changes
    across = result.across if result else {}
    return {
        "joint": [joint_fields(each, result) for each in result.joints or ()] if result else [],
        "caveats": results.caveats,
        "across": {name: comparison_rows(changes) for name, changes in across.items()},
        "diagnostics": asdict(results.diagnosis),
        "changes": [asdict(each) for each in changes.counts] if changes else [],
        "items": on_paper(changes, results) if changes else [],
        "inputs": [_input_fields(each) for each in results.inputs],
        "packages": analysis_versions(),
        "seed": results.seed,
    }


def _input_fields(each: Input) -> dict[str, Any]:
    fields = asdict(replace(each, manifest=None))
    if each.manifest:
        fields["manifest"] = each.manifest.model_dump(include={"data_hashes", "packages", "models"})
        fields["study"] = each.manifest.study.model_dump()
    return fields
