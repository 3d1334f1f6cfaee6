"""From what a command is given as its study to the plan."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from shotstats.errors import ShotstatsError
from shotstats.runs.folder import RunFolder, is_run_folder
from shotstats.study.file import STUDY_FILE, load_study, validate_study
from shotstats.study.schedule import Schedule, make_schedule


def plan_for(study: str | PathLike[str], *, stop: str | Sequence[str] = ()) -> Schedule:
    """Schedule a study file, or take up a run folder's plan; ``stop`` replaces its stop strings."""
    path = Path(study)
    resumed = is_run_folder(path) and not (path / STUDY_FILE).exists()
    plan = RunFolder(path).saved.plan if resumed else make_schedule(load_study(path))
    if not stop:
        return plan
    if not plan.study.decoding:
        raise ShotstatsError("--stop is for generation studies, and this one scores labels.")
    generation = plan.study.decoding.model_dump() | {"stop": stop}
    content = plan.study.model_dump() | {"generation": generation}
    return replace(plan, study=validate_study(content, source="--stop"))
