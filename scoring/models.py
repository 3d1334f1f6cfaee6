"""From a study's models to their back ends. A new back end is named here, and nowhere else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.scoring.backend import Backend
from shotstats.scoring.local.backend import LocalBackend
from shotstats.scoring.local.options import LocalOptions
from shotstats.study.file import OBJECT, model_name, validate_study
from shotstats.study.schedule import Schedule


def with_backends(schedule: Schedule, given: Sequence[Backend]) -> Schedule:
    """Put the back ends that were given as objects, if any, in place of the study's models."""
    if not given:
        return schedule
    for backend in given:
        named = all(isinstance(getattr(backend, each, 0), str) for each in ("name", "version"))
        if not isinstance(backend, Backend) or not named:
            raise ShotstatsError(
                f"{backend!r} is not a back end. Give an instance of a subclass of "
                "shotstats.scoring.backend.Backend, with a name and a version as text."
            )
    content = schedule.study.model_dump() | {"models": [OBJECT + each.name for each in given]}
    return replace(schedule, study=validate_study(content, source="backends"))


def find_backends(sources: Sequence[str], options: LocalOptions, scheduler: Any) -> list[Backend]:
    """Find or download each of a study's models."""
    if not sources:
        raise ShotstatsError(
            'The study names no model. Add models = ["openai-community/gpt2"] at its top, or '
            "use `shotstats prompts` for a model that runs elsewhere."
        )
    for source in sources:
        if source.startswith(OBJECT):
            raise ShotstatsError(
                f"The model {model_name(source)!r} was given as a Python object. Give it again: "
                "shotstats.score(study, folder, backends=[...])."
            )
    return [LocalBackend(source, options, scheduler) for source in sources]
