"""A Python function from messages to text, as a model."""

import asyncio
import inspect
import marshal
from collections.abc import Callable
from functools import partial
from typing import Any

from shotstats.scoring.hosted.call import Failure, Redactor, Request
from shotstats.study.draws import digest
from shotstats.tasks.query import Message
from shotstats.tasks.reply import Reply

ModelFunction = Callable[[list[Message]], Any]


def ask_function(
    function: ModelFunction, redactor: Redactor, request: Request, seconds: float
) -> Reply | Failure:
    """Call ``function`` once. It sets its own time limit, and does its own retrying."""
    try:
        text = function(request.messages)
        if inspect.iscoroutine(text):
            text = asyncio.run(text)
    except Exception as error:
        return Failure("call", redactor.message(f"{type(error).__name__}: {error}"))
    except (KeyboardInterrupt, SystemExit):
        return Failure("run", "The function stopped the run")
    if text is None:
        return Failure("call", "The function returned None.")
    if not isinstance(text, str):
        return Failure("run", f"The function returned a {type(text).__name__}. Return the text")
    return Reply(text=redactor.text(text.encode(errors="replace").decode()), finish="end")


def function_name(function: ModelFunction) -> str:
    """Return what tables call the model."""
    if isinstance(function, partial) and not hasattr(function, "__name__"):
        return function_name(function.func)
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def function_version(function: Any) -> str:
    """Return its attribute ``version``, or a hash of its code and of the settings that it reads.

    Whole numbers and flags outside it are left out, since those often count its calls.
    """
    if hasattr(function, "version"):
        return str(function.version)
    if isinstance(function, partial):
        given = dict(enumerate(function.args)) | function.keywords
        return digest(function_version(function.func), _settings(given, str | int | float))
    owner = getattr(function, "__self__", function)
    code = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    read = dict(getattr(owner, "__dict__", {}))
    if not hasattr(code, "__code__"):
        return digest(_settings(read, str | float))
    outer = inspect.getclosurevars(code)
    read |= {**outer.globals, **outer.nonlocals}
    read |= {name: each.default for name, each in inspect.signature(code).parameters.items()}
    try:
        source = inspect.getsource(code)
    except OSError:  # typed at a prompt
        source = marshal.dumps(code.__code__.replace(co_filename="", co_firstlineno=1), 2).hex()
    return digest(source, _settings(read, str | float))


def _settings(values: dict[Any, Any], kinds: Any) -> list[tuple[str, Any]]:
    return sorted((str(name), value) for name, value in values.items() if isinstance(value, kinds))
