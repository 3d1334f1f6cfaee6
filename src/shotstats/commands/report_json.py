"""What ``results.json`` holds besides the JSON of the other commands."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from shotstats.reports.results import Input, Results
from shotstats.reports.topics.comparisons.rows import comparison_rows
from shotstats.reports.topics.joint import joint_fields
from shotstats.reports.topics.provenance import analysis_versions
from shotstats.study.file import model_name


def report_fields(results: Results) -> dict[str, Any]:
    """The joint model, the diagnostics and the provenance, with files named but not placed."""
    result, joints = results.comparisons, results.joints
    return {
        "joint": [joint_fields(each, result) for each in joints.joints]
        if joints and result
        else [],
        "caveats": results.caveats,
        "across": {name: comparison_rows(rows) for name, rows in results.across.items()},
        "diagnostics": asdict(results.diagnosis),
        "items": [asdict(each) for each in results.moved],
        "inputs": [_input_fields(each) for each in results.inputs],
        "packages": analysis_versions(),
        "seed": results.seed,
    }


def _input_fields(each: Input) -> dict[str, Any]:
    fields = asdict(replace(each, manifest=None))
    if each.manifest:
        fields["manifest"] = each.manifest.model_dump(include={"data_hashes", "packages", "models"})
        study = each.manifest.study.model_dump()
        study["models"] = [model_name(model) for model in study["models"]]
        for role in ("items", "examples"):
            study["data"][role] = study["data"][role] and Path(study["data"][role]).name
        fields["study"] = study
    return fields
