"""From what a command is given as its study to the study, with its options put in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from shotstats.errors import ShotstatsError
from shotstats.runs.folder import RunFolder, is_run_folder
from shotstats.study.file import STUDY_FILE, load_study, study_from, validate_study
from shotstats.study.schedule import Schedule, make_schedule
from shotstats.study.schema import Study

StudyLike = str | PathLike[str] | dict[str, Any]


@dataclass(frozen=True)
class StudyInput:
    """A study, with the data frames that it names, or the draws of the folder that it is from."""

    study: Study
    frames: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    drawn: Schedule | None = None

    def schedule(self) -> Schedule:
        """Draw the study at its fixed size, or take up a run folder's draws."""
        if self.drawn:
            return replace(self.drawn, study=self.study)
        return make_schedule(self.study, self.frames)

    def changed(self, source: str, **keys: object) -> Self:
        """Replace some top-level keys. A table only adds to the study's, in every task."""
        content = self.study.model_dump()
        for name, value in keys.items():
            for tables in (content, *content["tasks"].values()):
                if name in tables:
                    tables[name] = tables[name] | value if isinstance(value, dict) else value
        return replace(self, study=validate_study(content, source=source))

    def with_stop(self, stop: str | Sequence[str]) -> Self:
        """Replace the stop strings of a generation study."""
        content = self.study.model_dump()
        generating = [t for t in content["tasks"].values() or [content] if t["data"]["answer"]]
        if not generating:
            raise ShotstatsError("--stop is for generation studies, and this one scores labels.")
        for tables in generating:
            tables["generation"] = (tables["generation"] or {}) | {"stop": stop}
            for wording in tables["wordings"].values():
                if isinstance(wording, dict):
                    wording["stop"] = None
        return replace(self, study=validate_study(content, source="--stop"))


def read_study(study: StudyLike) -> StudyInput:
    """Read a study file, a dict with its keys, or a run folder's own study."""
    if isinstance(study, Mapping):
        return StudyInput(*study_from(study))
    if is_run_folder(path := Path(study)) and not (path / STUDY_FILE).exists():
        return StudyInput((schedule := RunFolder(path).schedule).study, drawn=schedule)
    return StudyInput(load_study(path))


def schedule_for(study: StudyLike) -> Schedule:
    """Draw a study's schedule, or take up a run folder's."""
    return read_study(study).schedule()
