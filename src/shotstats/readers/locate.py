"""From the arguments of a command to files: ``name=path``, globs and folders."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from shotstats.errors import ShotstatsError

TableLike = str | PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class Located:
    """A file, a folder or a data frame, with the level that the user named it."""

    source: Path | pd.DataFrame
    name: str | None = None


def locate(arguments: Sequence[TableLike]) -> Iterator[Located]:
    """Yield what each argument stands for."""
    if not arguments:
        raise ShotstatsError("No table was given. Name a file of results or a run folder.")
    for argument in arguments:
        if isinstance(argument, pd.DataFrame):
            yield Located(argument)
        elif not isinstance(argument, str | PathLike):
            raise ShotstatsError(
                f"A table is a path or a pandas DataFrame, not a {type(argument).__name__}. "
                "Pass several tables as separate arguments."
            )
        else:
            yield from _expand(argument if isinstance(argument, str) else str(Path(argument)))


def _expand(argument: str) -> Iterator[Located]:
    name, equals, pattern = argument.partition("=")
    # A path may hold "=" itself, as lm-eval's early file names do.
    if paths := _matches(argument):
        yield from map(Located, paths)
    elif equals and name.strip() and (paths := _matches(pattern)):
        yield from (Located(path, name.strip()) for path in paths)
    else:
        missing = pattern if equals and pattern else argument
        raise ShotstatsError(f"No file or folder matches {missing!r}. Check the path.")


def _matches(pattern: str) -> list[Path]:
    if not pattern:
        return []
    path = Path(pattern).expanduser() if pattern.startswith("~/") else Path(pattern)
    if path.exists():
        return [path]
    # Path.glob takes no absolute patterns.
    return sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
