"""From the arguments of a command to files: ``name=path``, globs and folders."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Protocol

import pandas as pd
import pyarrow as pa

from shotstats.errors import ShotstatsError
from shotstats.readers.files.text import STANDARD_INPUT
from shotstats.table import Table


class ArrowTable(Protocol):
    """A table of any library that speaks Arrow, such as polars or pyarrow."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


TableLike = str | PathLike[str] | pd.DataFrame | ArrowTable | Table


@dataclass(frozen=True)
class Located:
    """A file, a folder or a data frame, with the level that the user named it."""

    source: Path | pd.DataFrame | Table
    name: str | None = None


def locate(arguments: Sequence[TableLike]) -> Iterator[Located]:
    """Yield what each argument stands for."""
    if not arguments:
        raise ShotstatsError("No table was given. Name a file of results or a run folder.")
    for argument in arguments:
        if isinstance(argument, pd.DataFrame | Table):
            yield Located(argument)
        elif isinstance(argument, str | PathLike):
            yield from _expand(argument if isinstance(argument, str) else str(Path(argument)))
        else:
            yield Located(_from_arrow(argument))


def _from_arrow(table: ArrowTable) -> pd.DataFrame:
    try:
        arrow = pa.RecordBatchReader.from_stream(table).read_all()
    except (TypeError, pa.ArrowException) as error:
        lazy = hasattr(table, "collect")
        remedy = "Collect it first." if lazy else "Pass several tables as separate arguments."
        raise ShotstatsError(
            "A table is a path, or a data frame of pandas, polars or pyarrow, not this "
            f"{type(table).__name__}. {remedy}"
        ) from error
    # pyarrow cannot turn polars' lists of text into objects, so they stay as they are.
    nested = {kind: pd.ArrowDtype(kind) for kind in arrow.schema.types if pa.types.is_nested(kind)}
    frame: pd.DataFrame = arrow.to_pandas(types_mapper=nested.get)
    return frame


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
    if pattern in ("-", "/dev/stdin"):
        return [STANDARD_INPUT]
    path = Path(pattern).expanduser() if pattern.startswith("~/") else Path(pattern)
    if path.exists():
        return [path]
    # Path.glob takes no absolute patterns.
    return sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
