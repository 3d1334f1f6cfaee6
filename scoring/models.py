"""From a study's models to their back ends. A new back end is named here, and nowhere else."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.scoring.backend import Backend
from shotstats.scoring.hosted.backend import FunctionBackend, HostedOptions, ServerBackend
from shotstats.scoring.hosted.function import ModelFunction, function_name
from shotstats.scoring.local.backend import LocalBackend
from shotstats.scoring.local.options import LocalOptions
from shotstats.study.file import model_name
from shotstats.study.models import OBJECT, provider_and_model

#: A model that is given as a Python object.
Given = Backend | ModelFunction


def source_of(given: Given) -> str:
    """Return what stands for an object among a saved study's models."""
    if isinstance(given, Backend):
        if all(isinstance(getattr(given, each, 0), str) for each in ("name", "version")):
            return OBJECT + given.name
    elif callable(given) and not isinstance(given, type):
        return OBJECT + function_name(given)
    raise ShotstatsError(
        f"{given!r} is not a back end. Give a function from messages to text, or an instance of a "
        "subclass of shotstats.scoring.backend.Backend, with a name and a version as text."
    )


def without_objects(study: Mapping[str, Any]) -> tuple[dict[str, Any], list[Given]]:
    """Take out of a study that is a dict the models that are objects, and leave their names."""
    models = study.get("models", [])
    models = models if isinstance(models, list | tuple) else [models]
    given = [each for each in models if isinstance(each, Backend) or callable(each)]
    sources = [source_of(each) if each in given else each for each in models]
    return {**study, "models": sources}, given


def find_backends(
    sources: Sequence[str],
    given: Sequence[Given],
    local: LocalOptions,
    hosted: HostedOptions,
    scheduler: Any,
) -> list[Backend]:
    """Return a back end for each of a study's models, downloading any that it must."""
    if not sources:
        raise ShotstatsError(
            'The study names no model. Add models = ["openai-community/gpt2"] at its top, or '
            "use `shotstats prompts` for a model that runs elsewhere."
        )
    objects = {source_of(each): each for each in given}

    def backend(source: str) -> Backend:
        if source in objects:
            found = objects[source]
            return found if isinstance(found, Backend) else FunctionBackend(found, hosted)
        if source.startswith(OBJECT):
            raise ShotstatsError(
                f"The model {model_name(source)!r} was given as a Python object. Give it again: "
                "shotstats.score(study, folder, backends=[...])."
            )
        if served := provider_and_model(source):
            return ServerBackend(*served, hosted)
        if not (find_spec("torch") and find_spec("transformers")):
            raise ShotstatsError(
                f"{model_name(source)} would run here, which needs torch and transformers. They "
                "are installed with shotstats only where torch has a wheel. Install them, or serve "
                "the model (with Ollama or llama.cpp, say) and name it as PROVIDER:MODEL."
            )
        return LocalBackend(source, local, scheduler)

    return list(map(backend, sources))
