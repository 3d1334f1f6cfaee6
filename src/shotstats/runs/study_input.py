"""From what a command is given as its study to the schedule."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from shotstats.errors import ShotstatsError
from shotstats.runs.folder import RunFolder, is_run_folder
from shotstats.study.file import STUDY_FILE, load_study, validate_study
from shotstats.study.schedule import Schedule, make_schedule


def schedule_for(study: str | PathLike[str], *, stop: str | Sequence[str] = ()) -> Schedule:
    """Draw a study file's schedule, or take up a run folder's. ``stop`` replaces its stops."""
    path = Path(study)
    resumed = is_run_folder(path) and not (path / STUDY_FILE).exists()
    schedule = RunFolder(path).schedule if resumed else make_schedule(load_study(path))
    if not stop:
        return schedule
    if not schedule.study.decoding:
        raise ShotstatsError("--stop is for generation studies, and this one scores labels.")
    generation = schedule.study.decoding.model_dump() | {"stop": stop}
    content = schedule.study.model_dump() | {"generation": generation}
    return replace(schedule, study=validate_study(content, source="--stop"))
