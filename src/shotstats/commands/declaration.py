"""A command is declared once, by its Python function: `help` and the command line both read it.

An option of one command is a keyword with a line in the docstring. An option that several share
carries that line in its annotation, as an `Option`.
"""

import functools
import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, ParamSpec, TypeVar, Union, get_args, get_origin

from shotstats.errors import ShotstatsError, suggestion

P = ParamSpec("P")
R = TypeVar("R")

_AFTER_PARAMETERS = re.compile(r"\n\n(?=(?:Returns|Raises|Examples)\n-+\n)|\Z")


@dataclass(frozen=True)
class Option:
    """What an annotation adds to an option's type.

    Attributes
    ----------
    default
        For a key of a ``TypedDict``, which cannot have one of its own.
    group
        Its heading in ``--help``.
    hyphen
        On the command line, its value may start with a hyphen.
    from_text
        Undoes the escapes of a value that was typed on the command line.
    python_only
        It takes objects, so the command line lacks it.
    """

    help: str = ""
    default: Any = None
    group: str = "Parameters"
    hyphen: bool = False
    from_text: Callable[[str], str] = str
    python_only: bool = False


def command(function: Callable[P, R]) -> Callable[P, R]:
    """Spell out a function's shared options in its signature and docstring, and check them all."""
    own = inspect.signature(function)
    signature = own.replace(parameters=list(_spelt_out(own)))
    keywords = {n: p for n, p in signature.parameters.items() if p.kind is not p.VAR_POSITIONAL}

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        for name, value in kwargs.items():
            if name not in keywords:
                raise ShotstatsError(f"There is no option {name!r}. {suggestion(name, keywords)}")
            if keywords[name].kind is inspect.Parameter.KEYWORD_ONLY:
                _check_shape(name, value, keywords[name].annotation)
        return function(*args, **kwargs)

    plain = [p.replace(annotation=type_of(p.annotation)) for p in signature.parameters.values()]
    vars(checked).update(__signature__=signature.replace(parameters=plain), declared=signature)
    checked.__doc__ = _documented(inspect.getdoc(function) or "", keywords)
    return checked


def with_defaults(shared: type[R], given: Mapping[str, object]) -> R:
    """Return the options of the ``TypedDict`` ``shared``, as ``given`` or by default."""
    defaults = {name: option_of(hint).default for name, hint in shared.__annotations__.items()}
    return shared(**{**defaults, **given})


def option_of(hint: Any) -> Option:
    """Return the `Option` of an annotation, which is blank if it has none."""
    option: Option = get_args(hint)[1] if get_origin(hint) is Annotated else Option()
    return option


def type_of(hint: Any) -> Any:
    """Return an annotation without its `Option`."""
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def kinds_of(hint: Any) -> list[Any]:
    """Return the classes that an annotation allows, such as ``str`` and ``Sequence``."""
    hint = type_of(hint)
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    return [get_origin(member) or member for member in members]


def _spelt_out(signature: inspect.Signature) -> Iterator[inspect.Parameter]:
    for each in signature.parameters.values():
        if each.kind is not each.VAR_KEYWORD:
            yield each
            continue
        for name, hint in get_args(each.annotation)[0].__annotations__.items():
            default = option_of(hint).default
            yield inspect.Parameter(name, each.KEYWORD_ONLY, default=default, annotation=hint)


def _documented(docstring: str, keywords: Mapping[str, inspect.Parameter]) -> str:
    helps = {name: option_of(each.annotation).help for name, each in keywords.items()}
    lines = "".join(
        f"\n{name}\n{textwrap.indent(textwrap.fill(text, 92), '    ')}"
        for name, text in helps.items()
        if text
    )
    return _AFTER_PARAMETERS.sub(lambda end: lines + end[0], docstring, count=1)


def _check_shape(name: str, value: object, hint: Any) -> None:
    """Refuse several values where one is taken, and anything else where a dictionary is."""
    kinds = kinds_of(hint)
    if value is None or Any in kinds:
        return
    if Mapping in kinds:
        if not isinstance(value, Mapping):
            raise ShotstatsError(f"{name} takes a dictionary, as in {name}={{'name': 'value'}}.")
    elif Sequence not in kinds and isinstance(value, Collection) and not isinstance(value, str):
        raise ShotstatsError(f"{name} takes one value, not a {type(value).__name__}. Give one.")
