"""From what a command is given as its study to the schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.runs.folder import RunFolder, is_run_folder
from shotstats.study.file import STUDY_FILE, load_study, study_from, validate_study
from shotstats.study.schedule import Schedule, make_schedule


def schedule_for(
    study: str | PathLike[str] | dict[str, Any], *, stop: str | Sequence[str] = ()
) -> Schedule:
    """Draw a study's schedule, or take up a run folder's. ``stop`` replaces its stops."""
    if isinstance(study, Mapping):
        schedule = make_schedule(*study_from(study))
    elif is_run_folder(path := Path(study)) and not (path / STUDY_FILE).exists():
        schedule = RunFolder(path).schedule
    else:
        schedule = make_schedule(load_study(path))
    if not stop:
        return schedule
    content = schedule.study.model_dump()
    generating = [t for t in content["tasks"].values() or [content] if t["data"]["answer"]]
    if not generating:
        raise ShotstatsError("--stop is for generation studies, and this one scores labels.")
    for tables in generating:
        tables["generation"] = (tables["generation"] or {}) | {"stop": stop}
        for wording in tables["wordings"].values():
            if isinstance(wording, dict):
                wording["stop"] = None
    return replace(schedule, study=validate_study(content, source="--stop"))
