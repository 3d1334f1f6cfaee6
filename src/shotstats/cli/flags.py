"""Each command's flags, derived from its Python function. The attributes here are the commands."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import shotstats
from shotstats.cli.printing import show
from shotstats.commands.declaration import kinds_of, option_of, type_of
from shotstats.errors import ShotstatsError

if TYPE_CHECKING:
    from shotstats.commands.output import Output

_JSON = inspect.Parameter(
    "json",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, Parameter(help="Print one JSON object.")],
)


def __getattr__(name: str) -> Callable[..., bool | None]:
    function = getattr(shotstats, name)
    declared: Mapping[str, inspect.Parameter] = function.declared.parameters

    def call(*arguments: object, json: bool = False, **typed: Any) -> bool | None:
        options = {key: _value(declared[key], value) for key, value in typed.items()}
        answer: Output[Any] = function(*arguments, **options)
        show(answer, json=json)
        return answer.passed

    flags = [_flag(p) for p in declared.values() if not option_of(p.annotation).python_only]
    flags.append(_JSON)
    vars(call)["__signature__"] = inspect.Signature(flags)
    call.__annotations__ = {flag.name: flag.annotation for flag in flags}
    call.__name__, call.__doc__ = name, _plain(function.__doc__)
    return call


def _plain(docstring: str) -> str:
    """Return a docstring with no markup, and with each option's help on one line."""
    return re.sub(
        r"(\n    .*(?:\n    .*)+)",
        lambda m: "\n    " + " ".join(m[0].split()),
        docstring.replace("`", ""),
    )


def _flag(declared: inspect.Parameter) -> inspect.Parameter:
    """Return the parameter as it is typed: as text, and repeated where it takes several values."""
    if declared.kind is declared.VAR_POSITIONAL:
        return declared.replace(annotation=str)
    kinds, option = kinds_of(declared.annotation), option_of(declared.annotation)
    hint = type_of(declared.annotation)
    if Mapping in kinds or Sequence in kinds:
        hint, declared = list[str] | None, declared.replace(default=None)
    elif str in kinds or Any in kinds:
        hint = str if declared.default is not None else str | None
    settings = Parameter(group=option.group, allow_leading_hyphen=option.hyphen, json_list=False)
    if declared.name == "output":
        hint = Annotated[hint, Parameter(alias="-o")]
    elif declared.kind is declared.POSITIONAL_OR_KEYWORD:
        return declared.replace(kind=declared.POSITIONAL_ONLY, annotation=hint)
    return declared.replace(kind=declared.KEYWORD_ONLY, annotation=Annotated[hint, settings])


def _value(declared: inspect.Parameter, typed: Any) -> Any:
    if not isinstance(typed, list):
        return typed
    if Mapping in kinds_of(declared.annotation):
        return _pairs(typed, f"--{declared.name}")
    return list(map(option_of(declared.annotation).from_text, typed))


def _pairs(values: Sequence[str], flag: str) -> dict[str, str]:
    """Split each ``name=value`` of a repeated option."""
    for value in values:
        if "=" not in value:
            raise ShotstatsError(f"{flag} takes name=value, but got {value!r}.")
    found = dict(value.split("=", 1) for value in values)
    if len(found) < len(set(values)):
        raise ShotstatsError(f"{flag} gives one name two values. Keep one of them.")
    return found
