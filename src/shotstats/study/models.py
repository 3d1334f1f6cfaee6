"""What a model's name says about where it runs."""

import re

#: In a saved study, this starts the name of a model that was given as a Python object.
OBJECT = "python:"

_HOSTED = re.compile(r"([A-Za-z][A-Za-z0-9_-]+):(.+)")  # one letter would be a Windows drive


def provider_and_model(name: str) -> tuple[str, str] | None:
    """Split ``PROVIDER:MODEL``, or return ``None`` for any other model.

    Examples
    --------
    >>> provider_and_model("ollama:qwen3:8b"), provider_and_model("openai-community/gpt2")
    (('ollama', 'qwen3:8b'), None)
    """
    found = None if name.startswith(OBJECT) else _HOSTED.fullmatch(name)
    return (found[1], found[2]) if found else None


def may_reply(name: str) -> bool:
    """Say whether a model may be a hosted one, as any that is given as an object may."""
    return name.startswith(OBJECT) or provider_and_model(name) is not None
